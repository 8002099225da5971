// Whether a block of threads has anything to weigh by alpha.
#pragma once

#include <cstdint>

#include "core/steps/opacity.hpp"
#include "cuda/kernels/reader.cuh"

namespace cudafilters::cuda {

/// False only if these pixels are all opaque or all clear. `plane` has their alpha, and `width`
/// pixels in a row. Every thread of the block must ask, for the same pixels.
template <int Threads>
__device__ __forceinline__ bool may_be_mixed(const Opacity& opacity, const Component& alpha,
                                             ConstPlane plane, int width, const Rect& pixels) {
  constexpr int kBytes = sizeof(ulonglong2);
  constexpr int kLoadsAtOnce = 6;
  const int first = (pixels.x * alpha.step) & -kBytes;
  const int end = ((pixels.right() * alpha.step) + kBytes - 1) & -kBytes;
  if (end > width * alpha.step || !is_aligned(plane, kBytes)) {
    return true;
  }
  const auto columns = static_cast<unsigned>(end - first) / kBytes;
  const unsigned more_rows = Threads / columns;
  const unsigned more_columns = Threads % columns;
  unsigned row = threadIdx.x / columns;
  unsigned column = threadIdx.x % columns;
  std::uint64_t all = ~std::uint64_t{0};
  std::uint64_t any = 0;
#pragma unroll 1
  while (static_cast<int>(row) < pixels.height) {
#pragma unroll
    for (int load = 0; load < kLoadsAtOnce; ++load) {
      const int y = pixels.y + min(static_cast<int>(row), pixels.height - 1);
      const auto words = __ldg(reinterpret_cast<const ulonglong2*>(plane.at(first, y)) + column);
      all &= words.x & words.y;
      any |= words.x | words.y;
      column += more_columns;
      row += more_rows + (column >= columns ? 1 : 0);
      column -= column >= columns ? columns : 0;
    }
  }
  const auto whole_block = [](bool own) { return __syncthreads_and(own ? 1 : 0) != 0; };
  return !whole_block((all & opacity.opaque_bits) == opacity.opaque_bits) &&
         !whole_block((any & opacity.alpha_bits) == 0);
}

}  // namespace cudafilters::cuda
