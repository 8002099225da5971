// The tables of a Gaussian, for an axis of `size` samples whose fields are each filtered by
// themselves. `sigma` is in a field's samples.
#pragma once

#include "core/steps/blur.hpp"

namespace cudafilters {

/// Its weights have so many significant bits.
Blur::Kernel append_kernel(double sigma, int size, int fields, int bits, Tables& tables);

/// The same on a grid with a node every `cell` samples.
Blur::Kernel append_coarse_kernel(double sigma, int size, int fields, int cell, Tables& tables);

}  // namespace cudafilters
