#include "gst/media/write/steady_stream.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "gst/media/common/elements.hpp"
#include "gst/media/common/libav.hpp"

namespace cudafilters::media {
namespace {

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

Size size_in(const GstCaps* caps) {
  Size size;
  gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &size.width, "height",
                    G_TYPE_INT, &size.height, nullptr);
  return size;
}

/// What the converter has cut off an odd size by itself. Told the even size, it would scale.
Size trimmed(Size input, Size output) {
  for (const Size upright : {input, Size{input.height, input.width}}) {
    if (Size{upright.width & ~1, upright.height & ~1} == output) {
      return {upright.width & 1, upright.height & 1};
    }
  }
  return {};
}

Owned<GstCaps> what_pixels_are(const GstCaps* caps) {
  Owned<GstCaps> part(gst_caps_copy(caps));
  gst_structure_filter_and_map_in_place(
      gst_caps_get_structure(part.get(), 0),
      [](GQuark field, GValue* /*value*/, gpointer /*data*/) -> gboolean {
        constexpr std::array<const char*, 7> kNames{
            "format", "width", "height", "pixel-aspect-ratio", "colorimetry", "chroma-site"};
        return g_strv_contains(kNames.data(), g_quark_to_string(field));
      },
      nullptr);
  return part;
}

class Timeline {
 public:
  Timeline() { gst_segment_init(&segment_, GST_FORMAT_TIME); }

  GstPadProbeReturn note(GstPadProbeInfo* info) {
    GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
    if (const GstCaps* caps = caps_in(info)) {
      gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &rate_.num,
                                 &rate_.den);
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) {
      shift_.reset();
      last_ = next_ = {};
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
      gst_event_copy_segment(event, &segment_);
      GstSegment endless;
      gst_segment_init(&endless, GST_FORMAT_TIME);
      segment_ = segment_.format == GST_FORMAT_TIME ? segment_ : endless;
      info->data = gst_event_new_segment(&endless);
      gst_event_unref(event);
    }
    return GST_PAD_PROBE_OK;
  }

  GstPadProbeReturn place(GstPadProbeInfo* info) {
    const GstBuffer& given = *GST_PAD_PROBE_INFO_BUFFER(info);
    Time time = next_;
    Time duration = GST_BUFFER_DURATION_IS_VALID(&given) ? Time(given.duration) : frame_time(rate_);
    if (GST_BUFFER_PTS_IS_VALID(&given)) {
      guint64 start = 0;
      guint64 stop = 0;
      if (gst_segment_clip(&segment_, GST_FORMAT_TIME, given.pts, given.pts + duration.count(),
                           &start, &stop) == FALSE) {
        return GST_PAD_PROBE_DROP;
      }
      const Time from(gst_segment_to_running_time(&segment_, GST_FORMAT_TIME, start));
      const Time to(gst_segment_to_running_time(&segment_, GST_FORMAT_TIME, stop));
      const Time position(gst_segment_to_stream_time(&segment_, GST_FORMAT_TIME, start));
      const bool is_first = !shift_;
      shift_ = shift_.value_or(std::max<Time>(position, 0s) - std::min(from, to));
      time = std::max(std::min(from, to) + *shift_, is_first ? 0s : last_ + 1us);
      duration = std::chrono::abs(to - from);
    }
    last_ = time;
    next_ = time + duration;
    GstBuffer* frame = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
    frame->pts = time.count();
    frame->dts = GST_CLOCK_TIME_NONE;
    frame->duration = duration.count();
    info->data = frame;
    return GST_PAD_PROBE_OK;
  }

 private:
  GstSegment segment_{};
  AVRational rate_{};
  std::optional<Time> shift_;  // From running time.
  Time last_{};
  Time next_{};
};

}  // namespace

void hold_to_first_frame(GstElement* converter, GstElement* filter) {
  const auto held = std::make_shared<std::optional<Size>>();
  const auto trim_for = [converter, held](const GstCaps* input) {
    const Size trim = trimmed(size_in(input), **held);
    g_object_set(converter, "right", trim.width, "bottom", trim.height, nullptr);
  };
  const ObjectPtr<GstPad> inlet = pad_of(converter, "sink");
  const ObjectPtr<GstPad> outlet = pad_of(filter, "src");
  add_probe(inlet.get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [=](GstPadProbeInfo* info) {
    if (const GstCaps* input = caps_in(info); input != nullptr && *held) {
      trim_for(input);
    }
    return GST_PAD_PROBE_OK;
  });
  add_probe(outlet.get(), GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
            [=, inlet = inlet.get(), outlet = outlet.get()](GstPadProbeInfo* info) {
              if (GST_IS_BUFFER(info->data) && !*held) {
                const Owned<GstCaps> first(gst_pad_get_current_caps(outlet));
                *held = size_in(first.get());
                trim_for(Owned<GstCaps>(gst_pad_get_current_caps(inlet)).get());
                g_object_set(filter, "caps", what_pixels_are(first.get()).get(), nullptr);
              }
              return *held && caps_in(info) != nullptr ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
            });
}

void keep_one_timeline(GstPad* pad) {
  add_probe(pad,
            unsigned{GST_PAD_PROBE_TYPE_BUFFER} | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM |
                GST_PAD_PROBE_TYPE_EVENT_FLUSH,
            [timeline = Timeline()](GstPadProbeInfo* info) mutable {
              return GST_IS_BUFFER(info->data) ? timeline.place(info) : timeline.note(info);
            });
}

}  // namespace cudafilters::media
