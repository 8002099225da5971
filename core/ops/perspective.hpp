#pragma once

#include <optional>

#include "core/files/corners.hpp"
#include "core/ops/warping.hpp"

namespace cudafilters {

struct PerspectiveSettings {
  double angle = 0;  ///< In degrees, clockwise.
  double zoom = 1;
  bool crops_to_fill = false;
  std::optional<Corners> corners;

  [[nodiscard]] bool moves_pixels() const;
};

/// Squares the corners, and then turns and zooms. A pixel is `pixel_shape` times as wide as tall.
Warping perspective(const Picture& picture, double pixel_shape,
                    const PerspectiveSettings& settings);

}  // namespace cudafilters
