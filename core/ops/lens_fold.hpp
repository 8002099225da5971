// Where a lens model stops being one: past some radius, most bring rays back into the picture.
#pragma once

#include <array>

#include "core/files/calibration.hpp"

namespace cudafilters {

/// Brown's coefficients without the poles that a zero beside them all but cancels. OpenCV's
/// rational fits often have such a pair within the picture, where it tears a thin ring and changes
/// little else.
std::array<double, 12> without_cancelled_poles(std::array<double, 12> coefficients);

/// The square of the radius at which a model first folds back or has a pole, on the plane one unit
/// before the camera. It may be infinite.
double squared_fold_radius(LensModel model, const std::array<double, 12>& coefficients);

}  // namespace cudafilters
