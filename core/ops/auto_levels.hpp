#pragma once

#include "core/ops/measurement.hpp"

namespace cudafilters {

/// The black and the white point, beyond each of which lies a share `clip` of the pixels.
Measurement measure_levels(const Picture& picture, double clip);

}  // namespace cudafilters
