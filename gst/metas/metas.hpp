// Carries over what describes a picture, where it can stay true.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gst/base/effect.hpp"
#include "gst/base/video_stream.hpp"

namespace cudafilters {

/// Where a box in the input's picture ends up, if in the picture at all.
using Bending = std::function<std::optional<Rect>(const Rect& box)>;

/// Copies timestamps, flags and each meta that the effect leaves true, moves those that can be
/// moved, and drops the rest.
void carry_metadata(GstBuffer* in, const VideoStream& in_stream, GstBuffer* out,
                    const VideoStream& out_stream, const Effect& effect,
                    const Bending& bending = nullptr);

/// The part of each region of interest that is in the picture, which may be empty. An empty `type`
/// means all.
std::vector<Rect> regions_of(GstBuffer* buffer, const Picture& picture, const std::string& type);

}  // namespace cudafilters
