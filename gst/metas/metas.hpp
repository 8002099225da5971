// Carries over what describes a picture, where it can stay true.
#pragma once

#include <gst/gst.h>

#include "gst/caps/effect.hpp"
#include "gst/caps/video_stream.hpp"
#include "gst/metas/box_mover.hpp"

namespace cudafilters {

/// Copies timestamps, flags and each meta that the effect leaves true, moves those that can be
/// moved, and drops the rest.
void carry_metadata(GstBuffer* in, const VideoStream& in_stream, GstBuffer* out,
                    const VideoStream& out_stream, const Effect& effect,
                    const Bending& bending = nullptr);

}  // namespace cudafilters
