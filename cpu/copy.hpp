#pragma once

#include "core/image/view.hpp"

namespace cudafilters::cpu {

void copy_rows(ConstPlane from, Plane to, Extent extent);

/// The same, past the cache: for rows that the GPU reads next, and the CPU never does.
void stream_rows(ConstPlane from, Plane to, Extent extent);

}  // namespace cudafilters::cpu
