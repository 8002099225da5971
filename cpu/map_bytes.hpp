#pragma once

#include "core/steps/pixel_map.hpp"

namespace cudafilters::cpu {

/// Runs a matrix between two 8-bit layouts, or returns false if the step is anything else. It gives
/// the bytes of the general traversal.
bool try_map_bytes(const Job<PixelMap>& job);

}  // namespace cudafilters::cpu
