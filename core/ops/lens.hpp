#pragma once

#include "core/files/calibration.hpp"
#include "core/ops/warping.hpp"

namespace cudafilters {

/// Whether it is for pictures of this shape.
bool is_made_for(const Calibration& calibration, const Picture& picture);
void require_fit(const Calibration& calibration, const Picture& picture);

/// Throws unless the calibration is made for the picture.
Warping undistortion(const Calibration& calibration, const Picture& picture, double zoom);

}  // namespace cudafilters
