// The CPU's traversal of each step. None allocates or throws.
#pragma once

#include <cstddef>

#include "core/plan/pixel_map.hpp"
#include "core/plan/resample.hpp"
#include "core/plan/steps.hpp"

namespace cudafilters::cpu {

void run(const Job<Remap>& job);
void run(const Job<ByteRemap>& job);
void run(const Job<Mix>& job);
void run(const Job<Fill>& job);
void run(const Job<Gradient>& job);
void run(const Job<Turn>& job);
void run(const Job<Turn422>& job);
void run(const Job<PixelMap>& job);
void run(const Job<Resample>& job, Workspace workspace);

std::size_t scratch_floats(const Resample& step);

}  // namespace cudafilters::cpu
