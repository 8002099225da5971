#pragma once

#include <gst/gst.h>

#include "gst/caps/effect.hpp"

namespace cudafilters {

/// Fixes the structure's size and pixel aspect ratio for a picture of this size and pixel shape.
/// It keeps the display aspect ratio: in square pixels if the size has to change and a side is
/// free, and otherwise as videoscale would.
void fixate_size(GstStructure* structure, int width, int height, Fraction pixel);

}  // namespace cudafilters
