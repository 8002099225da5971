#pragma once

#include <cstddef>

#include "core/steps/blur_grid.hpp"

namespace cudafilters::cpu {

/// Makes a large blur's grids for one patch. It works in `lines`, of `grid_lines_floats`. It gives
/// how many layers it has made, since one will do where the picture is opaque.
[[nodiscard]] int make_grids(const Job<Blur>& job, const Rect& patch, float* lines);
std::size_t grid_lines_floats(const Blur& step);

}  // namespace cudafilters::cpu
