#include "gst/media/read/gpu_decoder.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "gst/caps/caps.hpp"
#include "gst/media/common/codec_caps.hpp"

namespace cudafilters::media {
namespace {

/// Added to each time, so that a packet before the file's zero is inside the decoder's segment.
/// In 1.22, nvh264dec crashes on a frame that is outside.
constexpr Time kHeadroom = 1000h;

struct NvcodecName {
  AVCodecID id;
  const char* name;
};

/// Not MPEG-2, whose decoders differ in their pixels: a frame would depend on where software took
/// over.
constexpr auto kNvcodecNames = std::to_array<NvcodecName>({{AV_CODEC_ID_H264, "h264"},
                                                           {AV_CODEC_ID_HEVC, "h265"},
                                                           {AV_CODEC_ID_AV1, "av1"},
                                                           {AV_CODEC_ID_VP9, "vp9"},
                                                           {AV_CODEC_ID_VP8, "vp8"}});

/// Empty if there is none for that codec.
std::string decoder_name(AVCodecID id, const BackendSettings& settings) {
  const auto* found = std::ranges::find(kNvcodecNames, id, &NvcodecName::id);
  if (found != kNvcodecNames.end()) {
    return nvcodec_name(found->name, settings.device_id, "dec");
  }
  return id == AV_CODEC_ID_MJPEG ? "cudajpegdec" : "";
}

Element make_decoder(AVCodecID id, const BackendSettings& settings) {
  const std::string name = decoder_name(id, settings);
  return id == AV_CODEC_ID_MJPEG ? make_ours(name.c_str(), settings) : make_if_ranked(name);
}

ObjectPtr<GstPad> new_pad(GstPadDirection direction) {
  ObjectPtr<GstPad> pad(GST_PAD(gst_object_ref_sink(gst_pad_new(nullptr, direction))));
  gst_pad_set_active(pad.get(), TRUE);
  return pad;
}

GstVideoInfo info_of(const GstCaps* caps) {
  GstVideoInfo info{};
  if (caps == nullptr || gst_video_info_from_caps(&info, caps) == FALSE) {
    gst_video_info_init(&info);
  }
  return info;
}

/// The same samples, if perhaps in another arrangement.
bool has_same_samples(const GstVideoInfo& one, const GstVideoInfo& other) {
  const auto samples = [](const GstVideoInfo& info) {
    const GstVideoFormatInfo& format = *info.finfo;
    return std::tuple(info.width, info.height, format.n_components, format.depth[0] > 8,
                      format.w_sub[1], format.h_sub[1], GST_VIDEO_INFO_IS_RGB(&info));
  };
  return samples(one) == samples(other);
}

DecodedFrame::Fields fields_of(GstBuffer* buffer, const GstVideoInfo& info) {
  using Fields = DecodedFrame::Fields;
  if (info.interlace_mode != GST_VIDEO_INTERLACE_MODE_INTERLEAVED &&
      !GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED)) {
    return Fields::none;
  }
  return GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF) ||
                 GST_VIDEO_INFO_FIELD_ORDER(&info) == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
             ? Fields::top_first
             : Fields::bottom_first;
}

}  // namespace

std::unique_ptr<GpuDecoder> GpuDecoder::open(const AVStream& stream, const DecodedFrame& first,
                                             const BackendSettings& settings, GstPad* outlet) {
  Element element = make_decoder(stream.codecpar->codec_id, settings);
  if (!element) {
    return nullptr;
  }
  auto decoder =
      std::make_unique<GpuDecoder>(std::move(element), kind_for(stream, first, settings), outlet);
  return decoder->start(*stream.codecpar) ? std::move(decoder) : nullptr;
}

bool GpuDecoder::may_exist(AVCodecID codec, const BackendSettings& settings) {
  return settings.backend != WantedBackend::cpu &&
         ObjectPtr<GstElementFactory>(
             gst_element_factory_find(decoder_name(codec, settings).c_str())) != nullptr;
}

// The labels count too: what a stream's headers leave unsaid would stay from the last stream.
std::string GpuDecoder::kind_for(const AVStream& stream, const DecodedFrame& first,
                                 const BackendSettings& settings) {
  const AVCodecParameters& codec = *stream.codecpar;
  const Owned<GstStructure> frames = copy_of(gst_caps_get_structure(first.caps.get(), 0));
  gst_structure_remove_field(frames.get(), "framerate");
  return decoder_name(codec.codec_id, settings) + " on " + std::to_string(settings.device_id) +
         (has_configuration_record(codec) ? " with a record" : "") +
         (first.fields != DecodedFrame::Fields::none ? " for fields of " : " for ") +
         Owned<gchar>(gst_structure_to_string(frames.get())).get();
}

GpuDecoder::GpuDecoder(Element decoder, std::string kind, GstPad* outlet)
    : decoder_(std::move(decoder)),
      bin_(adopt(gst_bin_new("gpu-decoder"))),
      bus_(gst_bus_new()),
      feed_(new_pad(GST_PAD_SRC)),
      drain_(new_pad(GST_PAD_SINK)),
      kind_(std::move(kind)),
      outlet_(outlet) {
  gst_element_set_bus(bin_.get(), bus_.get());
  gst_pad_set_element_private(drain_.get(), this);
  gst_pad_set_chain_function(drain_.get(), [](GstPad* pad, GstObject*, GstBuffer* buffer) noexcept {
    auto* self = static_cast<GpuDecoder*>(gst_pad_get_element_private(pad));
    const std::scoped_lock lock(self->mutex_);
    self->outputs_.emplace_back(Owned<GstBuffer>(buffer),
                                Owned<GstCaps>(gst_pad_get_current_caps(pad)));
    return GST_FLOW_OK;
  });
  gst_pad_set_query_function(drain_.get(), [](GstPad* pad, GstObject*, GstQuery* query) noexcept {
    return static_cast<GpuDecoder*>(gst_pad_get_element_private(pad))->answer(query) ? TRUE : FALSE;
  });
  gst_pad_set_event_function(drain_.get(), [](GstPad*, GstObject*, GstEvent* event) -> gboolean {
    gst_event_unref(event);
    return TRUE;
  });
}

GpuDecoder::~GpuDecoder() {
  gst_element_set_state(bin_.get(), GST_STATE_NULL);
  gst_bus_set_flushing(bus_.get(), TRUE);
}

bool GpuDecoder::start(const AVCodecParameters& codec) {
  const bool needs_parser =
      codec.codec_id != AV_CODEC_ID_MJPEG && codec.codec_id != AV_CODEC_ID_VP8;
  const Element parser = needs_parser ? make_parser(caps_of_packets(codec).get()) : nullptr;
  add_in_line(GST_BIN(bin_.get()), {parser.get(), decoder_.get()});
  gst_pad_link_full(feed_.get(), pad_of((parser ? parser : decoder_).get(), "sink").get(),
                    GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_link_full(pad_of(decoder_.get(), "src").get(), drain_.get(), GST_PAD_LINK_CHECK_NOTHING);
  return gst_element_set_state(bin_.get(), GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE;
}

void GpuDecoder::enter_stream(const AVStream& stream, const DecodedFrame& first, GstPad* outlet) {
  outlet_ = outlet;
  time_unit_ = stream.time_base;
  labels_.reset(gst_caps_copy(first.caps.get()));
  const AVCodecParameters& codec = *stream.codecpar;
  const Owned<GstCaps> caps = caps_of_packets(codec);
  const GstVideoInfo labels = info_of(labels_.get());
  gst_caps_set_simple(caps.get(), "width", G_TYPE_INT, labels.width, "height", G_TYPE_INT,
                      labels.height, "framerate", GST_TYPE_FRACTION, labels.fps_n, labels.fps_d,
                      nullptr);
  if (gst_structure_has_field(gst_caps_get_structure(caps.get(), 0), "codec_data") == FALSE) {
    headers_.assign(codec.extradata, codec.extradata + codec.extradata_size);
  }
  gst_pad_push_event(drain_.get(), gst_event_new_reconfigure());  // It may want other memory.
  gst_pad_push_event(feed_.get(), gst_event_new_stream_start("packets"));
  gst_pad_push_event(feed_.get(), gst_event_new_caps(caps.get()));
  start_segment();
}

void GpuDecoder::leave_stream() {
  flush();
  outlet_ = nullptr;
  headers_.clear();
  first_output_.reset();
}

void GpuDecoder::start_segment() {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_push_event(feed_.get(), gst_event_new_segment(&segment));
}

bool GpuDecoder::answer(GstQuery* query) {
  GstPad* const outlet = outlet_;
  if (outlet == nullptr) {
    return false;
  }
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_CONTEXT:
      return gst_pad_peer_query(outlet, query) != FALSE;
    case GST_QUERY_ACCEPT_CAPS:
      gst_query_set_accept_caps_result(query, TRUE);
      return true;
    case GST_QUERY_CAPS: {
      // Only the memory is downstream's to choose.
      const Owned<GstCaps> taken(gst_pad_peer_query_caps(outlet, nullptr));
      const bool on_gpu = gst_caps_is_empty(only_cuda_memory(taken.get()).get()) == FALSE;
      Owned<GstCaps> caps(gst_caps_from_string(
          on_gpu ? "video/x-raw(memory:CUDAMemory); video/x-raw" : "video/x-raw"));
      GstCaps* wanted = nullptr;
      gst_query_parse_caps(query, &wanted);
      caps = wanted != nullptr ? intersect(caps.get(), wanted) : std::move(caps);
      gst_query_set_caps_result(query, caps.get());
      return true;
    }
    case GST_QUERY_ALLOCATION: {
      const std::scoped_lock lock(mutex_);
      for (const GType meta : metas_) {
        gst_query_add_allocation_meta(query, meta, nullptr);
      }
      return true;
    }
    default:
      return false;
  }
}

void GpuDecoder::follow_allocation(GstQuery* answer) {
  std::vector<GType> metas(gst_query_get_n_allocation_metas(answer));
  for (guint index = 0; index < metas.size(); ++index) {
    metas[index] = gst_query_parse_nth_allocation_meta(answer, index, nullptr);
  }
  std::erase(metas, GST_VIDEO_CROP_META_API_TYPE);
  std::unique_lock lock(mutex_);
  if (std::exchange(metas_, metas) != metas) {
    lock.unlock();
    gst_pad_push_event(drain_.get(), gst_event_new_reconfigure());
  }
}

void GpuDecoder::send(const AVPacket* packet) {
  GstFlowReturn flow = GST_FLOW_OK;
  if (packet == nullptr) {
    gst_pad_push_event(feed_.get(), gst_event_new_eos());
    has_ended_ = true;
  } else {
    const std::optional<Time> time = to_time(packet->pts, time_unit_);
    const Promise promise{*to_time(packet->duration, time_unit_),
                          (packet->flags & AV_PKT_FLAG_DISCARD) == 0};
    if (!time || *time < -kHeadroom || !promised_.emplace(*time, promise).second) {
      give_up("a packet has no time of its own");
    }
    GstBuffer* buffer = gst_buffer_new_memdup(packet->data, packet->size);
    if (!key_time_ && !headers_.empty()) {
      buffer = gst_buffer_append(gst_buffer_new_memdup(headers_.data(), headers_.size()), buffer);
    }
    GST_BUFFER_PTS(buffer) = (*time + kHeadroom).count();
    if ((packet->flags & AV_PKT_FLAG_KEY) == 0) {
      GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DELTA_UNIT);
    } else if (!key_time_) {
      key_time_ = time;
    }
    flow = gst_pad_push(feed_.get(), buffer);
  }
  // This also drops the messages before it.
  if (const Owned<GstMessage> message{gst_bus_pop_filtered(bus_.get(), GST_MESSAGE_ERROR)}) {
    GError* error = nullptr;
    gst_message_parse_error(message.get(), &error, nullptr);
    give_up(Owned<GError>(error)->message);
  }
  if (flow != GST_FLOW_OK) {
    give_up(gst_flow_get_name(flow));
  }
  if (constexpr std::size_t kLongestDelay = 64; promised_.size() > kLongestDelay) {
    give_up("it gives no frames");
  }
}

std::optional<DecodedFrame> GpuDecoder::receive() {
  const auto require_none_lost_before = [&](auto end) {
    if (std::any_of(promised_.begin(), end, [&](const auto& lost) {
          return lost.second.is_shown && lost.first >= key_time_;
        })) {
      give_up("it has lost a frame");
    }
  };
  while (true) {
    std::unique_lock lock(mutex_);
    if (outputs_.empty()) {
      require_none_lost_before(has_ended_ ? promised_.end() : promised_.begin());
      return std::nullopt;
    }
    Output output = std::move(outputs_.front());
    outputs_.pop_front();
    lock.unlock();

    const auto found = promised_.find(Time(GST_BUFFER_PTS(output.buffer.get())) - kHeadroom);
    if (found == promised_.end()) {
      give_up("a frame has another time than its packet");
    }
    require_none_lost_before(found);
    const auto [time, promise] = *found;
    promised_.erase(promised_.begin(), std::next(found));
    if (promise.is_shown && time >= key_time_) {
      const DecodedFrame::Fields fields =
          fields_of(output.buffer.get(), info_of(output.caps.get()));
      return DecodedFrame{.caps = labelled(output.caps.get()),
                          .in_gstreamer = std::move(output.buffer),
                          .time = time,
                          .duration = promise.duration,
                          .fields = fields};
    }
  }
}

Owned<GstCaps> GpuDecoder::labelled(const GstCaps* decoders) {
  const GstVideoInfo now = info_of(decoders);
  const GstVideoInfo& first = first_output_ ? *first_output_ : first_output_.emplace(now);
  if (!has_same_samples(now, info_of(labels_.get())) || now.par_n != first.par_n ||
      now.par_d != first.par_d ||
      gst_video_colorimetry_is_equal(&now.colorimetry, &first.colorimetry) == FALSE) {
    give_up("its frames are not like the stream's first");
  }
  Owned<GstCaps> caps(gst_caps_copy(labels_.get()));
  gst_caps_set_simple(caps.get(), "format", G_TYPE_STRING, GST_VIDEO_INFO_NAME(&now), nullptr);
  gst_caps_set_features_simple(caps.get(),
                               gst_caps_features_copy(gst_caps_get_features(decoders, 0)));
  return caps;
}

void GpuDecoder::flush() {
  gst_pad_push_event(feed_.get(), gst_event_new_flush_start());
  gst_pad_push_event(feed_.get(), gst_event_new_flush_stop(TRUE));
  start_segment();
  promised_.clear();
  key_time_.reset();
  has_ended_ = false;
  const std::scoped_lock lock(mutex_);
  outputs_.clear();
}

void GpuDecoder::give_up(const std::string& why) const {
  throw Error(Error::Kind::undecodable, name() + " cannot go on: " + why);
}

}  // namespace cudafilters::media
