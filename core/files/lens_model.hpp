// The many ways in which a file names its lens model.
#pragma once

#include <cstddef>
#include <optional>

#include "core/files/calibration.hpp"
#include "core/files/section.hpp"

namespace cudafilters {

/// Refuses a camera that is neither a pinhole nor a fisheye.
void refuse_other_projections(const Section& camera);

/// Nothing if a camera with this many coefficients names none. Other models than ours are refused.
std::optional<LensModel> model_of(const Section& camera, std::size_t coefficients);

}  // namespace cudafilters
