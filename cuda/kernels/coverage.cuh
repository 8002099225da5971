// Whether a block of threads has anything to weigh by alpha.
#pragma once

#include <cstdint>

#include "core/steps/opacity.hpp"
#include "cuda/kernels/reader.cuh"

namespace cudafilters::cuda {

/// Given the bits that all, and that any, of each thread's words have. Those are of whole texels.
template <class Word>
__device__ __forceinline__ bool block_is_mixed(const Opacity& opacity, Word all, Word any) {
  const auto in_each_thread = [](bool own) { return __syncthreads_and(own ? 1 : 0) != 0; };
  return !in_each_thread((static_cast<Word>(opacity.opaque_bits) & ~all) == 0) &&
         !in_each_thread((static_cast<Word>(opacity.alpha_bits) & any) == 0);
}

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
  return block_is_mixed(opacity, all, any);
}

}  // namespace cudafilters::cuda
