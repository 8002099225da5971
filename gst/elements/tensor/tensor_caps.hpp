#pragma once

#include <gst/gst.h>

#include "gst/common/handles.hpp"

namespace cudafilters {

/// Whether anybody has named 16-bit RGB for the sink with this pad and this `caps` property, which
/// may be null. A converter would otherwise pick it for deep video, and a model expects bytes.
bool asks_for_deep_rgb(GstPad* sink_pad, const GstCaps* allowed);

Owned<GstCaps> tensor_caps(bool with_deep_rgb);

}  // namespace cudafilters
