#include "gst/elements/gradient/gradient_source.hpp"

#include <utility>

#include "gst/caps/audience.hpp"
#include "gst/caps/caps.hpp"
#include "gst/caps/colour.hpp"

namespace cudafilters {
namespace {

using gradient_properties::Corner;
using gradient_properties::Settings;

constexpr int kDefaultWidth = 1440;
constexpr int kDefaultHeight = 720;
constexpr int kDefaultRate = 30;

bool answer_duration(GstQuery* query, const GstVideoInfo& info, int frames) {
  GstFormat format = GST_FORMAT_UNDEFINED;
  gst_query_parse_duration(query, &format, nullptr);
  guint64 duration = 0;
  if (frames >= 0 && format == GST_FORMAT_TIME && info.fps_n > 0) {
    duration = gst_util_uint64_scale_int_round(frames * GST_SECOND, info.fps_d, info.fps_n);
  } else if (frames >= 0 && format == GST_FORMAT_BYTES) {
    duration = frames * info.size;
  } else {
    return false;
  }
  gst_query_set_duration(query, format, static_cast<gint64>(duration));
  return true;
}

bool answer_convert(GstQuery* query, const GstVideoInfo& info) {
  GstFormat from = GST_FORMAT_UNDEFINED;
  GstFormat to = GST_FORMAT_UNDEFINED;
  gint64 value = 0;
  gint64 converted = 0;
  gst_query_parse_convert(query, &from, &value, &to, nullptr);
  if (gst_video_info_convert(&info, from, value, to, &converted) == FALSE) {
    return false;
  }
  gst_query_set_convert(query, from, value, to, converted);
  return true;
}

}  // namespace

const char* GradientSource::after_setting(std::string_view name, Settings& settings) {
  if (name == "is-live") {
    gst_base_src_set_live(element_, settings.is_live ? TRUE : FALSE);
  }
  return nullptr;
}

void GradientSource::start() {
  clock_ = {};
  {
    const std::scoped_lock lock(mutex_);
    stream_ = {};
  }
  backend_.start(false);
}

Owned<GstCaps> GradientSource::caps(const GstCaps* wanted) const {
  Owned<GstCaps> caps(gst_pad_get_pad_template_caps(element_->srcpad));
  if (!backend_.readiness().takes_cuda_memory) {
    caps = without_features(caps.get());
  }
  return wanted != nullptr ? intersect(wanted, caps.get()) : std::move(caps);
}

Owned<GstCaps> GradientSource::fixate(const GstCaps* allowed) const {
  const Audience audience = Audience::of(element_->srcpad);
  const Format& rgb = *find_format("RGB");
  std::vector<FormatFilter> formats = audience.better_formats(rgb);
  formats.emplace_back([&](const Format& format) { return &format == &rgb; });
  const Owned<GstCaps> caps = narrow_to(without_features(allowed), formats);
  Owned<GstStructure> first = copy_of(gst_caps_get_structure(caps.get(), 0));
  gst_structure_fixate_field(first.get(), "format");
  gst_structure_fixate_field_nearest_int(first.get(), "width", kDefaultWidth);
  gst_structure_fixate_field_nearest_int(first.get(), "height", kDefaultHeight);
  if (gst_structure_has_field(first.get(), "pixel-aspect-ratio") == FALSE) {
    gst_structure_set(first.get(), "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, nullptr);
  }
  if (gst_structure_has_field(first.get(), "interlace-mode") == FALSE) {
    gst_structure_set(first.get(), "interlace-mode", G_TYPE_STRING, "progressive", nullptr);
  }

  // GStreamer's defaults for this format and size settle whatever else downstream leaves open.
  const Owned<GstCaps> plain = caps_of(copy_of(first.get()));
  gst_structure_remove_fields(gst_caps_get_structure(plain.get(), 0), "colorimetry", "chroma-site",
                              "interlace-mode", "pixel-aspect-ratio", "framerate", nullptr);
  const VideoStream usual =
      VideoStream::from_caps(Owned<GstCaps>(gst_caps_fixate(gst_caps_copy(plain.get()))).get());
  const Family family = usual.picture.format->family();
  GstVideoInfo defaults = usual.info;
  defaults.fps_n = kDefaultRate;
  defaults.colorimetry =
      audience.better_colorimetry(usual.info.colorimetry, family, family == Family::gray);
  if ((family == Family::yuv || defaults.colorimetry.range != usual.info.colorimetry.range) &&
      gst_structure_has_field(first.get(), "colorimetry") == FALSE) {
    set_colorimetry(first.get(), defaults.colorimetry);
  }
  if (GST_VIDEO_INFO_IS_YUV(&defaults) && defaults.finfo->w_sub[1] > 0) {
    defaults.chroma_site = GST_VIDEO_CHROMA_SITE_JPEG;  // Chroma is the mean of its block.
    if (gst_structure_has_field(first.get(), "chroma-site") == FALSE) {
      set_chroma_site(first.get(), defaults.chroma_site);
    }
  }
  return choose_memory(fixate_first(caps_of(std::move(first)).get(), defaults), allowed,
                       element_->srcpad, Passthrough::none);
}

void GradientSource::set_caps(const GstCaps* caps) {
  const VideoStream stream = VideoStream::from_caps(caps);
  clock_.set_rate(stream.info.fps_n, stream.info.fps_d);
  const std::scoped_lock lock(mutex_);
  stream_ = stream;
}

bool GradientSource::answer(GstQuery* query) {
  if (backend_.answer_context_query(query)) {
    return true;
  }
  std::unique_lock lock(mutex_);
  const GstVideoInfo info = stream_.info;
  lock.unlock();
  if (info.finfo == nullptr) {
    return false;
  }
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_LATENCY:
      if (info.fps_n > 0) {
        gst_query_set_latency(query, gst_base_src_is_live(element_),
                              gst_util_uint64_scale_int(GST_SECOND, info.fps_d, info.fps_n),
                              GST_CLOCK_TIME_NONE);
      }
      return info.fps_n > 0;
    case GST_QUERY_DURATION:
      return answer_duration(query, info, element_->num_buffers);
    case GST_QUERY_CONVERT:
      return answer_convert(query, info);
    default:
      return false;
  }
}

void GradientSource::seek(GstSegment* segment) {
  backend_.reporter().recovered();
  segment->time = segment->start;
  clock_.seek(segment->position, segment->rate < 0);
}

void GradientSource::decide_allocation(GstQuery* query) {
  backend_.decide_allocation(query);
  GstBufferPool* raw = nullptr;
  gst_query_parse_nth_allocation_pool(query, 0, &raw, nullptr, nullptr, nullptr);
  const ObjectPtr<GstBufferPool> pool(raw);
  // The base class would start it next, and on failure say only "Internal data stream error".
  if (gst_buffer_pool_set_active(raw, TRUE) == FALSE) {
    backend_.explain_missing_output(raw, stream_);
  }
}

void GradientSource::explain_missing_output() {
  const ObjectPtr<GstBufferPool> pool(gst_base_src_get_buffer_pool(element_));
  backend_.explain_missing_output(pool.get(), stream_);
}

GstFlowReturn GradientSource::fill(GstBuffer* buffer) {
  if (clock_.ended()) {
    return GST_FLOW_EOS;
  }
  const FrameClock::Tick tick = clock_.next();
  GST_BUFFER_PTS(buffer) = tick.time + wanted().timestamp_offset;
  GST_BUFFER_DTS(buffer) = GST_CLOCK_TIME_NONE;
  GST_BUFFER_DURATION(buffer) = tick.duration;
  GST_BUFFER_OFFSET(buffer) = tick.number;
  GST_BUFFER_OFFSET_END(buffer) = tick.number + 1;
  gst_object_sync_values(GST_OBJECT(element_), GST_BUFFER_PTS(buffer));

  const Settings now = wanted();
  const GradientSettings settings{.bottom_up = now.origin == Corner::bottom_left,
                                  .blue = now.blue,
                                  .scroll = tick.number % stream_.picture.width * now.speed};
  backend_.release(backend_.run(shared(gradient_operation(stream_.picture, settings)), std::nullopt,
                                {buffer, stream_}));
  return GST_FLOW_OK;
}

}  // namespace cudafilters
