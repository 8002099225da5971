// What elements note on a frame for the application. Each is a GstCustomMeta, so any language can
// read it, and takes the place of an earlier one of its kind.
#pragma once

#include <gst/gst.h>

#include <span>

#include "core/image/picture.hpp"
#include "core/image/placement.hpp"

namespace cudafilters {

/// The way back from the frame's pixels to those of `in`, once that is turned. It does not outlast
/// an element that moves pixels.
void note_placement(GstBuffer* frame, const Picture& in, const Placement& placement);

void note_results(GstBuffer* frame, std::span<const float> results);

}  // namespace cudafilters
