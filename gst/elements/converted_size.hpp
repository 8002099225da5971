#pragma once

#include <gst/gst.h>

#include "gst/base/effect.hpp"

namespace cudafilters {

/// Fixes the structure's size and pixel aspect ratio as videoscale would, for a picture of this
/// size and pixel shape: it keeps the display aspect ratio first, and then as much of the size as
/// it can.
void fixate_size(GstStructure* structure, int width, int height, Fraction pixel);

}  // namespace cudafilters
