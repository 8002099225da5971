#pragma once

#include <gst/video/video.h>

#include <optional>
#include <string>

#include "core/image/bayer.hpp"
#include "core/image/picture.hpp"

namespace cudafilters {

/// Fixed caps, parsed and within the limits.
struct VideoStream {
  GstVideoInfo info{};
  Picture picture;
  bool cuda_memory = false;
  std::optional<Bayer> bayer;  ///< For a mosaic, which the rest describes as gray.

  /// For a message: the size and the format.
  [[nodiscard]] std::string describe() const;
  /// Whether the caps say the same of the frames, in whatever memory.
  [[nodiscard]] bool is_like(const VideoStream& other) const {
    return gst_video_info_is_equal(&info, &other.info) != FALSE && bayer == other.bayer;
  }
  [[nodiscard]] bool is_interlaced(GstBuffer* buffer) const;

  /// Throws `bad_input`, naming the limit that the caps pass.
  static VideoStream from_caps(const GstCaps* caps);
};

}  // namespace cudafilters
