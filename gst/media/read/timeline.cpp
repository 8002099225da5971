#include "gst/media/read/timeline.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "gst/media/common/elements.hpp"

namespace cudafilters::media {
namespace {

GstBuffer* writable_buffer(GstPadProbeInfo* info) {
  info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
  return GST_PAD_PROBE_INFO_BUFFER(info);
}

bool wants_whole_frames(GstEvent* seek) {
  GstSeekFlags flags{};
  gst_event_parse_seek(seek, nullptr, nullptr, &flags, nullptr, nullptr, nullptr, nullptr);
  return (flags & GST_SEEK_FLAG_KEY_UNIT) != 0;
}

}  // namespace

void clip_to_segment(GstPad* pad, GstEvent* first_seek) {
  const auto keeps_start =
      std::make_shared<std::atomic<bool>>(first_seek != nullptr && wants_whole_frames(first_seek));
  add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, [keeps_start](GstPadProbeInfo* info) {
    if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEEK) {
      *keeps_start = wants_whole_frames(GST_EVENT(info->data));
    }
    return GST_PAD_PROBE_OK;
  });
  add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, [pad, keeps_start](GstPadProbeInfo* info) {
    const Owned<GstEvent> event(gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0));
    const GstBuffer* frame = GST_PAD_PROBE_INFO_BUFFER(info);
    if (!event || !GST_BUFFER_PTS_IS_VALID(frame) || !GST_BUFFER_DURATION_IS_VALID(frame)) {
      return GST_PAD_PROBE_OK;
    }
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event.get(), &segment);
    GstClockTime start = std::max(frame->pts, segment->start);
    const GstClockTime stop = std::min(frame->pts + frame->duration, segment->stop);
    if (start >= stop) {
      return GST_PAD_PROBE_DROP;
    }
    if (*keeps_start) {
      start = frame->pts;
    }
    if (stop - start != frame->duration) {
      GstBuffer* clipped = writable_buffer(info);
      clipped->pts = start;
      clipped->duration = stop - start;
    }
    return GST_PAD_PROBE_OK;
  });
}

void skip_frames(GstPad* pad, const std::atomic<guint>& step) {
  add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
            [&step, count = guint64{0}](GstPadProbeInfo* info) mutable {
              if (GST_IS_BUFFER(info->data)) {
                return count++ % step == 0 ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
              }
              if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEGMENT) {
                count = 0;
              }
              return GST_PAD_PROBE_OK;
            });
}

void start_live_times_at_zero(GstPad* pad) {
  add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER,
            [pad, first = std::optional<GstClockTime>()](GstPadProbeInfo* info) mutable {
              GstBuffer* frame = writable_buffer(info);
              if (!GST_BUFFER_PTS_IS_VALID(frame)) {
                return GST_PAD_PROBE_OK;
              }
              if (!first) {
                // A camera stamps its frames by the pipeline's clock, and a server by its own.
                first = frame->pts;
                const GstClockTime now = gst_element_get_current_running_time(GST_PAD_PARENT(pad));
                const GstClockTime due = *first > 0 || !GST_CLOCK_TIME_IS_VALID(now) ? *first : now;
                gst_pad_set_offset(pad, static_cast<gint64>(due));
              }
              frame->pts -= std::min(frame->pts, *first);
              frame->dts = GST_CLOCK_TIME_NONE;
              return GST_PAD_PROBE_OK;
            });
}

}  // namespace cudafilters::media
