// What happens to frames' times on their way out of the source.
#pragma once

#include <gst/gst.h>

namespace cudafilters::media {

/// Drops the frames outside the segment, and shortens those that reach over its ends.
void clip_to_segment(GstPad* pad);

/// For a live source's pad. Its first frame gets the time 0, and is due when it was made.
void start_live_times_at_zero(GstPad* pad);

}  // namespace cudafilters::media
