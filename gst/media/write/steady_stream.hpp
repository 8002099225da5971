// Encoders and files take only a stream whose frames are alike, and in order.
#pragma once

#include <gst/gst.h>

namespace cudafilters::media {

/// Makes a cudavideoconvert and the capsfilter after it give every frame as they gave the first.
/// Other sizes get borders, and no new caps go on, since an encoder would start anew for them with
/// headers that the file does not have.
void hold_to_first_frame(GstElement* converter, GstElement* filter);

/// Lays the frames on one rising timeline, in one endless segment, where the first frame has its
/// stream time. An encoder would mix up frames with no times, and let a new segment overtake those
/// that it holds.
void keep_one_timeline(GstPad* pad);

}  // namespace cudafilters::media
