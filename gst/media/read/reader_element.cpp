#include "gst/media/read/reader_element.hpp"

#include <gst/base/gstpushsrc.h>

#include <atomic>
#include <optional>
#include <utility>

#include "gst/base/common_properties.hpp"
#include "gst/caps/video_stream.hpp"
#include "gst/common/reporter.hpp"
#include "gst/media/common/profile_tag.hpp"
#include "gst/media/read/pixel_formats.hpp"
#include "gst/media/read/video_reader.hpp"

namespace cudafilters::media {
namespace {

/// How unevenly a server's frames may arrive, and still be on time.
constexpr Time kNetworkLatency = 200ms;

/// All but the first three methods are for the streaming thread, or for when there is none.
class Reader {
 public:
  Reader(GstBaseSrc* element, ReaderSettings settings)
      : element_(element), settings_(std::move(settings)) {}

  [[nodiscard]] Reporter& reporter() { return reporter_; }
  void set_interrupted(bool interrupted) { interrupted_ = interrupted; }
  [[nodiscard]] bool answer(GstQuery* query) const;

  void start();
  void seek(const GstSegment& segment);
  [[nodiscard]] bool negotiate() const;
  void decide_allocation(GstQuery* query) const;
  GstFlowReturn create(GstBuffer** result);
  void stop();

 private:
  void open();
  void prepare_for_frames();
  [[nodiscard]] bool is_past_the_stop(const DecodedFrame& frame);
  void report_on_decoder();
  GstFlowReturn set_caps(Owned<GstCaps> caps);
  GstFlowReturn copy_out(DecodedFrame& frame);

  GstBaseSrc* const element_;
  const ReaderSettings settings_;
  Reporter reporter_{GST_ELEMENT(element_)};
  std::atomic<bool> interrupted_ = false;
  std::atomic<gint64> duration_ = -1;

  std::optional<VideoReader> video_;
  bool is_prepared_ = false;
  std::optional<Time> start_;  // Of a seek that has yet to be made.
  std::optional<Time> stop_;
  int frames_past_the_stop_ = 0;
  Owned<GstCaps> caps_;
  GstVideoInfo info_{};
  FrameCopier copier_;
  bool has_met_fields_ = false;
  bool copies_frames_ = false;
  std::string decoder_;
  bool has_warned_of_damage_ = false;
};

bool Reader::answer(GstQuery* query) const {
  if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY && settings_.location.is_live()) {
    gst_query_set_latency(query, TRUE, kNetworkLatency.count(), GST_CLOCK_TIME_NONE);
    return true;
  }
  GstFormat format = GST_FORMAT_UNDEFINED;
  if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION) {
    gst_query_parse_duration(query, &format, nullptr);
  }
  const bool knows = format == GST_FORMAT_TIME && duration_ >= 0;
  if (knows) {
    gst_query_set_duration(query, format, duration_);
  }
  return knows;
}

void Reader::seek(const GstSegment& segment) {
  start_ = Time(segment.start);
  stop_ = GST_CLOCK_TIME_IS_VALID(segment.stop) ? std::optional(Time(segment.stop)) : std::nullopt;
  frames_past_the_stop_ = 0;
  reporter_.recovered();
}

// A bad file fails the change of state. A server is left to the streaming thread, where a wait can
// be interrupted.
void Reader::start() {
  if (settings_.location.kind == Location::Kind::file) {
    open();
  }
}

void Reader::open() {
  video_.emplace(settings_.location, Patience{settings_.timeout, &interrupted_}, settings_.stream,
                 settings_.backend);
  if (const std::optional<Time> duration = video_->duration()) {
    duration_ = duration->count();
  }
}

void Reader::prepare_for_frames() {
  video_->try_gpu(element_->srcpad, settings_.reuses_decoder);
  if (video_->is_live()) {
    settings_.on_live();
  }
  settings_.on_turn(video_->turn());
  GstElement* element = GST_ELEMENT(element_);
  if (duration_ >= 0) {
    gst_element_post_message(element, gst_message_new_duration_changed(GST_OBJECT(element)));
  }
  if (const Bytes profile = video_->colour_profile(); !profile.empty()) {
    gst_element_send_event(element, new_profile_event(profile).release());
  }
}

// A deinterlacer needs the frame after the last that is shown.
bool Reader::is_past_the_stop(const DecodedFrame& frame) {
  return stop_ && *frame.time >= *stop_ && ++frames_past_the_stop_ > (has_met_fields_ ? 1 : 0);
}

void Reader::report_on_decoder() {
  if (std::string name = video_->decoder_name(); name != decoder_) {
    decoder_ = std::move(name);
    settings_.on_decoder(decoder_);
  }
  if (video_->has_met_damage() && !std::exchange(has_warned_of_damage_, true)) {
    reporter_.warn(
        Error(Error::Kind::undecodable, settings_.location.name + " has frames that are damaged"));
  }
}

GstFlowReturn Reader::create(GstBuffer** result) {
  if (!video_) {
    open();
  }
  if (!std::exchange(is_prepared_, true)) {
    prepare_for_frames();
  }
  if (start_) {
    video_->seek(*start_);
    start_.reset();
  }
  std::optional<DecodedFrame> frame = video_->next();
  if (!frame || is_past_the_stop(*frame)) {
    return GST_FLOW_EOS;
  }
  report_on_decoder();
  has_met_fields_ = has_met_fields_ || frame->fields != DecodedFrame::Fields::none;
  if (has_met_fields_) {
    frame->caps.reset(gst_caps_make_writable(frame->caps.release()));
    gst_caps_set_simple(frame->caps.get(), "interlace-mode", G_TYPE_STRING, "mixed", nullptr);
  }
  GstFlowReturn flow = GST_FLOW_OK;
  const bool copied_frames = std::exchange(copies_frames_, frame->in_libav != nullptr);
  if (!caps_ || copied_frames != copies_frames_ ||
      gst_caps_is_strictly_equal(caps_.get(), frame->caps.get()) == FALSE) {
    flow = set_caps(std::move(frame->caps));
  }
  if (flow == GST_FLOW_OK && copies_frames_) {
    flow = copy_out(*frame);
  }
  if (flow != GST_FLOW_OK) {
    return flow;
  }

  GstBuffer* buffer = gst_buffer_make_writable(frame->in_gstreamer.release());
  GST_BUFFER_PTS(buffer) = frame->time->count();
  GST_BUFFER_DTS(buffer) = GST_CLOCK_TIME_NONE;
  GST_BUFFER_DURATION(buffer) =
      frame->duration > 0s ? frame->duration.count() : GST_CLOCK_TIME_NONE;
  GST_BUFFER_FLAG_UNSET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF |
                                    GST_VIDEO_BUFFER_FLAG_RFF | GST_BUFFER_FLAG_DISCONT);
  if (frame->fields != DecodedFrame::Fields::none) {
    GST_BUFFER_FLAG_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
  }
  if (frame->fields == DecodedFrame::Fields::top_first) {
    GST_BUFFER_FLAG_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF);
  }
  *result = buffer;
  return GST_FLOW_OK;
}

GstFlowReturn Reader::set_caps(Owned<GstCaps> caps) {
  info_ = VideoStream::from_caps(caps.get()).info;
  caps_ = std::move(caps);
  if (gst_base_src_negotiate(element_) != FALSE) {
    return GST_FLOW_OK;
  }
  return GST_PAD_IS_FLUSHING(element_->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
}

bool Reader::negotiate() const {
  return !caps_ || gst_base_src_set_caps(element_, caps_.get()) != FALSE;
}

// Our filters offer a pool of pinned frames, so the one copy that is made serves the upload too.
void Reader::decide_allocation(GstQuery* query) const {
  GstBufferPool* offered = nullptr;
  guint size = 0;
  guint least = 0;
  guint most = 0;
  if (gst_query_get_n_allocation_pools(query) > 0) {
    gst_query_parse_nth_allocation_pool(query, 0, &offered, &size, &least, &most);
  }
  ObjectPtr<GstBufferPool> pool(offered);
  while (gst_query_get_n_allocation_pools(query) > 0) {
    gst_query_remove_nth_allocation_pool(query, 0);
  }
  if (!copies_frames_) {
    if (caps_ && video_->gpu() != nullptr) {
      video_->gpu()->follow_allocation(query);
    }
    return;
  }
  size = std::max<guint>(size, info_.size);
  const auto configure = [&] {
    GstStructure* config = gst_buffer_pool_get_config(pool.get());
    gst_buffer_pool_config_set_params(config, caps_.get(), size, least, most);
    if (gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr) != FALSE) {
      gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    }
    return gst_buffer_pool_set_config(pool.get(), config) != FALSE;
  };
  if (!pool || !configure()) {
    pool.reset(gst_video_buffer_pool_new());
    configure();
  }
  gst_query_add_allocation_pool(query, pool.get(), size, least, most);
}

GstFlowReturn Reader::copy_out(DecodedFrame& frame) {
  const ObjectPtr<GstBufferPool> pool(gst_base_src_get_buffer_pool(element_));
  GstBuffer* buffer = nullptr;
  const GstFlowReturn flow =
      pool ? gst_buffer_pool_acquire_buffer(pool.get(), &buffer, nullptr) : GST_FLOW_NOT_NEGOTIATED;
  frame.in_gstreamer.reset(buffer);
  if (flow == GST_FLOW_ERROR) {
    throw OutOfHostMemory();
  }
  if (flow == GST_FLOW_OK) {
    copier_.copy(*frame.in_libav, MappedFrame(info_, buffer, GST_MAP_WRITE));
  }
  return flow;
}

void Reader::stop() {
  if (video_ && settings_.reuses_decoder) {
    reporter_.guard([this] { video_->leave_decoder_idle(); });
  }
  video_.reset();
  caps_.reset();
  copies_frames_ = false;
}

struct GstCudaFiltersReader {
  GstPushSrc parent;
  Reader* reader;
};

struct GstCudaFiltersReaderClass {
  GstPushSrcClass parent;
};

G_DEFINE_TYPE(GstCudaFiltersReader, gst_cuda_filters_reader, GST_TYPE_PUSH_SRC)

Reader*& reader_of(gpointer element) {
  return static_cast<GstCudaFiltersReader*>(element)->reader;
}

GstFlowReturn create(GstPushSrc* element, GstBuffer** buffer) {
  GstFlowReturn flow = GST_FLOW_ERROR;
  reader_of(element)->reporter().guard([&] {
    try {
      flow = reader_of(element)->create(buffer);
    } catch (const Interrupted&) {
      flow = GST_FLOW_FLUSHING;
    }
  });
  return flow;
}

gboolean do_seek(GstBaseSrc* element, GstSegment* segment) {
  if (segment->rate < 0) {
    return FALSE;
  }
  segment->time = segment->position = segment->start;
  reader_of(element)->seek(*segment);
  return TRUE;
}

/// Before the base class has stopped the stream, as it has by the time of `do_seek`.
gboolean handle_event(GstBaseSrc* element, GstEvent* event) {
  gdouble rate = 1;
  GstFormat format = GST_FORMAT_TIME;
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK) {
    gst_event_parse_seek(event, &rate, &format, nullptr, nullptr, nullptr, nullptr, nullptr);
  }
  return rate > 0 && format == GST_FORMAT_TIME
             ? GST_BASE_SRC_CLASS(gst_cuda_filters_reader_parent_class)->event(element, event)
             : FALSE;
}

void gst_cuda_filters_reader_class_init(GstCudaFiltersReaderClass* klass) {
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    delete reader_of(object);
    G_OBJECT_CLASS(gst_cuda_filters_reader_parent_class)->finalize(object);
  };
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Video reader", "Source/Video",
                                        "The decoded frames of a file or a stream", kAuthor);
  const Owned<GstCaps> caps(gst_caps_from_string("video/x-raw; video/x-raw(memory:CUDAMemory)"));
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass),
      gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps.get()));

  klass->parent.create = create;
  GstBaseSrcClass* base = GST_BASE_SRC_CLASS(klass);
  base->do_seek = do_seek;
  base->event = handle_event;
  base->is_seekable = [](GstBaseSrc* element) -> gboolean {
    return gst_base_src_is_live(element) == FALSE;
  };
  base->negotiate = [](GstBaseSrc* element) -> gboolean { return reader_of(element)->negotiate(); };
  base->decide_allocation = [](GstBaseSrc* element, GstQuery* query) -> gboolean {
    Reader& reader = *reader_of(element);
    return reader.reporter().guard([&] { reader.decide_allocation(query); });
  };
  base->query = [](GstBaseSrc* element, GstQuery* query) -> gboolean {
    return reader_of(element)->answer(query) ||
           GST_BASE_SRC_CLASS(gst_cuda_filters_reader_parent_class)->query(element, query) != FALSE;
  };
  base->unlock = [](GstBaseSrc* element) -> gboolean {
    reader_of(element)->set_interrupted(true);
    return TRUE;
  };
  base->unlock_stop = [](GstBaseSrc* element) -> gboolean {
    reader_of(element)->set_interrupted(false);
    return TRUE;
  };
  base->start = [](GstBaseSrc* element) -> gboolean {
    Reader& reader = *reader_of(element);
    return reader.reporter().guard([&] { reader.start(); });
  };
  base->stop = [](GstBaseSrc* element) -> gboolean {
    reader_of(element)->stop();
    return TRUE;
  };
}

void gst_cuda_filters_reader_init(GstCudaFiltersReader* self) {
  gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
  gst_base_src_set_automatic_eos(GST_BASE_SRC(self), FALSE);
}

}  // namespace

Element make_reader(ReaderSettings settings) {
  Element element =
      adopt(g_object_new(gst_cuda_filters_reader_get_type(), "name", "reader", nullptr));
  gst_base_src_set_live(GST_BASE_SRC(element.get()), settings.location.is_live() ? TRUE : FALSE);
  reader_of(element.get()) = new Reader(GST_BASE_SRC(element.get()), std::move(settings));
  return element;
}

}  // namespace cudafilters::media
