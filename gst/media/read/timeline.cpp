#include "gst/media/read/timeline.hpp"

#include <algorithm>
#include <optional>

#include "gst/media/common/elements.hpp"

namespace cudafilters::media {
namespace {

GstBuffer* writable_buffer(GstPadProbeInfo* info) {
  info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
  return GST_PAD_PROBE_INFO_BUFFER(info);
}

}  // namespace

void clip_to_segment(GstPad* pad) {
  add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, [pad](GstPadProbeInfo* info) {
    const Owned<GstEvent> event(gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0));
    const GstBuffer* frame = GST_PAD_PROBE_INFO_BUFFER(info);
    if (!event || !GST_BUFFER_PTS_IS_VALID(frame) || !GST_BUFFER_DURATION_IS_VALID(frame)) {
      return GST_PAD_PROBE_OK;
    }
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event.get(), &segment);
    const GstClockTime start = std::max(frame->pts, segment->start);
    const GstClockTime stop = std::min(frame->pts + frame->duration, segment->stop);
    if (start >= stop) {
      return GST_PAD_PROBE_DROP;
    }
    if (stop - start != frame->duration) {
      GstBuffer* clipped = writable_buffer(info);
      clipped->pts = start;
      clipped->duration = stop - start;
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
