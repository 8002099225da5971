#pragma once

#include <string>
#include <vector>

#include "gst/media/common/elements.hpp"

namespace cudafilters::media {

/// Of a camera's caps, the largest mode of 24 frames a second or more, at its highest rate up to
/// 60. If all are slower, the fastest. Among equals, colour comes before gray and a mosaic, and
/// raw frames before JPEG, which comes before other codecs. Null if there is none.
Owned<GstCaps> best_camera_mode(const GstCaps* modes);

struct Camera {
  std::vector<Element> elements;  ///< From v4l2src to raw frames, not linked yet.
  std::string decoder;
};

/// `wanted` may be null.
Camera open_camera(const std::string& device, const GstCaps* wanted,
                   const BackendSettings& settings);

}  // namespace cudafilters::media
