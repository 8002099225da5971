#pragma once

#include "core/ops/measurement.hpp"

namespace cudafilters {

/// The black and the white point, beyond each of which lies a share `clip` of the pixels.
Measurement measure_levels(const Picture& picture, double clip);

/// What multiplies the saturation under such a window. One that is narrow has found a plain surface
/// and not a haze, and must not make its colour a primary. At the narrowest, colour stays as it is.
double share_of_colour(const Picture& picture, const Measurement::Values& window);

}  // namespace cudafilters
