// Encoders and files take only a stream whose frames are alike, and in order.
#pragma once

#include <gst/gst.h>

namespace cudafilters::media {

/// Makes a cudavideoconvert and the capsfilter after it give every frame as they gave the first.
/// Other sizes get borders, and no new caps go on, since an encoder would start anew for them with
/// headers that the file does not have.
void hold_to_first_frame(GstElement* converter, GstElement* filter);

/// Has each frame with no time follow on from the last. An encoder would mix up their order.
void fill_in_times(GstPad* pad);

}  // namespace cudafilters::media
