// Turn422: the step that turns 4:2:2 chroma.
#include "core/steps/turn.hpp"
#include "cuda/kernels/traversal.cuh"

namespace cudafilters::cuda {
namespace {

// A block makes a tile of a warp's width in texels, and as many rows as those have pixels.
constexpr int kTileTexels = kWarpSize;
constexpr int kTilePixels = 2 * kTileTexels;
constexpr int kWarps = 8;

/// One texel more a row, so that a column is spread over the banks.
using Tile = std::array<std::array<std::uint32_t, kTileTexels + 1>, kTilePixels>;

template <int Bytes>
using TexelWord = std::conditional_t<Bytes == 4, std::uint32_t,
                                     std::conditional_t<Bytes == 2, std::uint16_t, std::uint8_t>>;

/// A warp loads along input rows, and after the barrier stores along output rows. The job's area
/// is a strip of whole output columns, so `first_column` counts the input's pixels.
template <Packing P>
__device__ __forceinline__ void transpose_tile(const Job<Turn422>& job, int first_x,
                                               int first_column, Tile& tile) {
  constexpr int kBytes = shape_of(P).bytes;
  using Stored = TexelWord<kBytes>;
  const Turn422& turn = job.step;
  const bool aligned = Run<kBytes, 1>::fits(job.in[0], 0) && Run<kBytes, 1>::fits(job.out[0], 0);
  const int lane = static_cast<int>(threadIdx.x);
  // From an output pixel's column to its input row, and back.
  const auto across = [&](int at) {
    return turn.orientation.reverse_rows ? turn.height - 1 - at : at;
  };

#pragma unroll
  for (int round = 0; round < kTilePixels / kWarps; ++round) {
    const int row = (round * kWarps) + static_cast<int>(threadIdx.y);
    const int pixel = (2 * first_x) + row;
    const int column = first_column + (2 * lane);
    if (pixel < min(turn.height, 2 * job.area.right()) && column < turn.width) {
      const std::uint8_t* from = job.in[0].at(column / 2 * kBytes, across(pixel));
      tile[row][lane] =
          aligned ? __ldg(reinterpret_cast<const Stored*>(from)) : load_bytes<kBytes>(from);
    }
  }
  __syncthreads();

  const int x = first_x + lane;
  const auto load = [&](int texel, int row) {
    return tile[across(row) - (2 * first_x)][texel - (first_column / 2)];
  };
#pragma unroll
  for (int round = 0; round < kTilePixels / kWarps; ++round) {
    const int column = first_column + (round * kWarps) + static_cast<int>(threadIdx.y);
    if (x < job.area.right() && column < turn.width) {
      const int y = turn.orientation.reverse_columns ? turn.width - 1 - column : column;
      const TexelBits bits = turned_422<P>(turn, x, y, load);
      if (aligned) {
        *reinterpret_cast<Stored*>(job.out[0].at(x * kBytes, y)) = static_cast<Stored>(bits);
      } else {
        store_texel<P>(bits, job.out, x, y);
      }
    }
  }
}

__global__ __launch_bounds__(kWarpSize* kWarps) void turn_422(
    const __grid_constant__ Batch<Turn422> batch) {
  __shared__ Tile tile;
  with_own_job(batch, [&](const Job<Turn422>& job, int block_row) {
    const Rect& area = job.area;
    const int x = area.x + (static_cast<int>(blockIdx.x) * kTileTexels);
    const int y = area.y + (block_row * kTilePixels);
    if (job.step.orientation.transpose) {
      job.step.with_packing(
          [&](auto packing) { transpose_tile<decltype(packing)::value>(job, x, y, tile); });
      return;
    }
    // Packed, and mirrored at an odd width.
    constexpr int kRows = kTilePixels / kWarps;
    const int own_x = x + static_cast<int>(threadIdx.x);
    const int own_y = y + (static_cast<int>(threadIdx.y) * kRows);
    for_each_texel({own_x, own_y, min(1, area.right() - own_x), min(kRows, area.bottom() - own_y)},
                   [&](int column, int row) { turn_422_texel<Packing::u8x4>(job, column, row); });
  });
}

}  // namespace

std::size_t launch_leading(const Turn422& /*step*/, std::span<const Task> tasks,
                           const Launcher& launcher) {
  return launch_batch(turn_422, dim3(kWarpSize, kWarps), tasks, launcher,
                      [](const Job<Turn422>& job) {
                        return Blocks{divide_up(job.area.width, kTileTexels),
                                      divide_up(job.area.height, kTilePixels)};
                      });
}

std::vector<const void*> turn_422_kernels() {
  return {reinterpret_cast<const void*>(turn_422)};
}

}  // namespace cudafilters::cuda
