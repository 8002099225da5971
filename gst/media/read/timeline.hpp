// What happens to frames' times on their way out of the source.
#pragma once

#include <gst/gst.h>

#include <atomic>

namespace cudafilters::media {

/// Drops the frames outside the segment, and shortens those that reach over its ends. After a seek
/// for a key unit, which each frame is, the first keeps its own time. `first_seek`, which may be
/// null, is one that does not pass the pad.
void clip_to_segment(GstPad* pad, GstEvent* first_seek);

/// Passes each segment's first frame, and then one in `step`, which outlives the pad.
void skip_frames(GstPad* pad, const std::atomic<guint>& step);

/// For a live source's pad. Its first frame gets the time 0, and is due when it was made.
void start_live_times_at_zero(GstPad* pad);

}  // namespace cudafilters::media
