// The CPU's traversal of each step. None allocates or throws.
#pragma once

#include <cstddef>

#include "core/steps/blur.hpp"
#include "core/steps/mosaic.hpp"
#include "core/steps/pixel_map.hpp"
#include "core/steps/resample.hpp"
#include "core/steps/texel_maps.hpp"
#include "core/steps/warp.hpp"

namespace cudafilters::cpu {

void run(const Job<Remap>& job);
void run(const Job<ByteRemap>& job);
void run(const Job<Mix>& job);
void run(const Job<Fill>& job);
void run(const Job<Gradient>& job);
void run(const Job<Turn>& job);
void run(const Job<Turn422>& job);
void run(const Job<PixelMap>& job);
void run(const Job<Warp>& job);

// These work in scratch memory.
void run(const Job<Resample>& job, Workspace workspace);
void run(const Job<Mosaic>& job, Workspace workspace);
void run(const Job<Blur>& job, Workspace workspace);
std::size_t scratch_floats(const Resample& step);
std::size_t scratch_floats(const Mosaic& step);
std::size_t scratch_floats(const Blur& step);

/// Makes a large blur's grids for one patch. It works in `lines`, of `grid_lines_floats`.
void make_grids(const Job<Blur>& job, const Rect& patch, float* lines);
std::size_t grid_lines_floats(const Blur& step);

}  // namespace cudafilters::cpu
