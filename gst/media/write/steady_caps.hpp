#pragma once

#include <gst/gst.h>

namespace cudafilters::media {

/// Makes a cudavideoconvert and the capsfilter after it give every frame as they gave the first.
/// Other sizes get borders, and no new caps go on, since an encoder would start anew for them with
/// headers that the file does not have.
void hold_to_first_frame(GstElement* converter, GstElement* filter);

}  // namespace cudafilters::media
