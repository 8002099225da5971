// Turn: the step that moves whole texels.
#include "core/steps/turn.hpp"
#include "cuda/kernels/traversal.cuh"

namespace cudafilters::cuda {
namespace {

/// Runs of three 16-byte pieces, stored as they are, would leave each store a third of every line.
/// So the lanes of a warp, which hold neighbouring runs, trade pieces through shared memory.
__device__ __forceinline__ void store_with_warp(const Run<3, 16>& run, unsigned lanes,
                                                std::uint8_t* to) {
  constexpr int kPieces = 3;
  __shared__ uint4 shared[kBlockThreads * kPieces];  // NOLINT(*-avoid-c-arrays)
  const int thread = static_cast<int>((threadIdx.y * kBlockWidth) + threadIdx.x);
  const int lane = thread % kWarpSize;
  run.store(reinterpret_cast<std::uint8_t*>(&shared[thread * kPieces]));
  __syncwarp(lanes);
#pragma unroll
  for (int round = 0; round < kPieces; ++round) {
    const int piece = (round * __popc(lanes)) + lane;
    reinterpret_cast<uint4*>(to)[piece - (lane * kPieces)] =
        shared[((thread - lane) * kPieces) + piece];
  }
  __syncwarp(lanes);
}

template <int Bytes, bool Mirror>
__device__ __forceinline__ void move_patch(const Job<Turn>& job, int block_row) {
  constexpr PatchSize kSize = patch_size(Bytes);
  using TexelRun = Run<Bytes, kSize.texels>;
  const Turn& turn = job.step;
  const Rect patch = own_patch(job.area, block_row, kSize);
  const int in_x = Mirror ? turn.width - patch.x - kSize.texels : patch.x;
  const bool wide = is_whole(patch, kSize) && TexelRun::fits(job.out[0], patch.x) &&
                    TexelRun::template fits<4>(job.in[0], in_x);
  // Only the last lanes of a warp can be narrow, unless all are.
  [[maybe_unused]] const unsigned wide_lanes = Bytes == 3 ? __ballot_sync(~0U, wide) : 0;
  if (!wide) {
    for_each_texel(patch, [&](int x, int y) { turn_texel<Bytes>(job, x, y); });
    return;
  }

  std::array<TexelRun, kSize.rows> in;
  const auto load_rows = [&](auto width) {
#pragma unroll
    for (int row = 0; row < kSize.rows; ++row) {
      in[row].template load<decltype(width)::value>(job.in[0], in_x,
                                                    turn.source_row(patch.y + row));
    }
  };
  // Mirroring starts from the row's end, which at a width such as 1080 is only word-aligned.
  if (TexelRun::fits(job.in[0], in_x)) {
    load_rows(Constant<16>{});
  } else {
    load_rows(Constant<4>{});
  }
#pragma unroll
  for (int row = 0; row < kSize.rows; ++row) {
    TexelRun out;
    if constexpr (Mirror) {
#pragma unroll
      for (int texel = 0; texel < kSize.texels; ++texel) {
        out.set(texel, turn.reorder<Bytes>(in[row].get(kSize.texels - 1 - texel)));
      }
    } else {
      out = in[row];
    }
    if constexpr (Bytes == 3) {
      store_with_warp(out, wide_lanes, job.out[0].at(patch.x * Bytes, patch.y + row));
    } else {
      out.store(job.out[0], patch.x, patch.y + row);
    }
  }
}

/// Planes whose columns stay as they are come as single bytes.
__global__ __launch_bounds__(kBlockThreads) void copy(const __grid_constant__ Batch<Turn> batch) {
  with_own_job(batch,
               [](const Job<Turn>& job, int block_row) { move_patch<1, false>(job, block_row); });
}

__global__ __launch_bounds__(kBlockThreads, kResidentBlocks) void mirror(
    const __grid_constant__ Batch<Turn> batch) {
  with_own_job(batch, [](const Job<Turn>& job, int block_row) {
    with_texel_bytes(job.step.texel_bytes,
                     [&](auto bytes) { move_patch<decltype(bytes)::value, true>(job, block_row); });
  });
}

// A transposing block takes a tile of the input. Each thread loads one run from four rows, and
// puts each of its columns into shared memory as whole words of an output row. The block then
// stores those rows in 16-byte pieces, so that both sides of device memory see wide accesses.
constexpr int kTileRuns = 8;
constexpr int kTileRowGroups = 32;
constexpr int kTileThreads = kTileRuns * kTileRowGroups;
constexpr int kGroupRows = 4;
constexpr int kTileRows = kTileRowGroups * kGroupRows;
/// Shifts each run's columns to other banks than its neighbours'.
constexpr int kRunPaddingBytes = 16;
constexpr int kTileBytes = kTileRuns * ((16 * kTileRows) + kRunPaddingBytes);

constexpr int tile_run_texels(int texel_bytes) {
  return texel_bytes == 3 ? 4 : 16 / texel_bytes;
}

template <int Bytes>
struct Tile {
  static constexpr int kRunTexels = tile_run_texels(Bytes);
  static constexpr int kColumns = kTileRuns * kRunTexels;
  static constexpr int kColumnBytes = kTileRows * Bytes;

  std::uint8_t* shared;
  int in_x;   // The first input column.
  int out_x;  // The first output column.

  [[nodiscard]] __device__ __forceinline__ std::uint8_t* column(int index) const {
    return shared + (index * kColumnBytes) + (index / kRunTexels * kRunPaddingBytes);
  }

  __device__ __forceinline__ void gather(const Job<Turn>& job) const {
    using InRun = Run<Bytes, kRunTexels>;
    const Turn& turn = job.step;
    const int first_column = static_cast<int>(threadIdx.x) * kRunTexels;
    const int first_row = static_cast<int>(threadIdx.y) * kGroupRows;
    const Rect patch{first_column, first_row, min(kRunTexels, turn.width - in_x - first_column),
                     min(kGroupRows, job.area.right() - out_x - first_row)};
    if (patch.width != kRunTexels || patch.height <= 0 ||
        !InRun::fits(job.in[0], in_x + first_column)) {
      for_each_texel(patch, [&](int x, int y) {
        const std::uint8_t* from = job.in[0].at((in_x + x) * Bytes, turn.source_row(out_x + y));
        store_bytes<Bytes>(load_bytes<Bytes>(from), column(x) + (y * Bytes));
      });
      return;
    }
    std::array<InRun, kGroupRows> in;
#pragma unroll
    for (int row = 0; row < kGroupRows; ++row) {
      in[row].load(job.in[0], in_x + first_column,
                   turn.source_row(out_x + first_row + min(row, patch.height - 1)));
    }
#pragma unroll
    for (int texel = 0; texel < kRunTexels; ++texel) {
      Run<Bytes, kGroupRows> out;
#pragma unroll
      for (int row = 0; row < kGroupRows; ++row) {
        out.set(row, in[row].get(texel));
      }
      out.store(column(first_column) + (texel * kColumnBytes) + (first_row * Bytes));
    }
  }

  __device__ __forceinline__ void scatter(const Job<Turn>& job) const {
    constexpr int kPiecesPerRow = kColumnBytes / 16;
    const int row_bytes = min(job.area.right() - out_x, int{kTileRows}) * Bytes;
    const bool aligned = Run<1, 16>::fits(job.out[0], out_x * Bytes);
    const int thread = static_cast<int>((threadIdx.y * kTileRuns) + threadIdx.x);
#pragma unroll
    for (int round = 0; round < kColumns * kPiecesPerRow / kTileThreads; ++round) {
      const int piece = (round * kTileThreads) + thread;
      const int index = piece / kPiecesPerRow;
      const int offset = piece % kPiecesPerRow * 16;
      if (in_x + index >= job.step.width) {
        continue;
      }
      const std::uint8_t* from = column(index) + offset;
      std::uint8_t* to =
          job.out[0].at((out_x * Bytes) + offset, job.step.source_column(in_x + index));
      if (aligned && offset + 16 <= row_bytes) {
        *reinterpret_cast<uint4*>(to) = *reinterpret_cast<const uint4*>(from);
      } else {
        for_each_texel({0, 0, min(16, row_bytes - offset), 1},
                       [&](int byte, int) { to[byte] = from[byte]; });
      }
    }
  }
};

/// A job's area is a strip of whole output columns.
__global__ __launch_bounds__(kTileThreads) void transpose(
    const __grid_constant__ Batch<Turn> batch) {
  alignas(16) __shared__ std::uint8_t shared[kTileBytes];  // NOLINT(*-avoid-c-arrays)
  with_own_job(batch, [&](const Job<Turn>& job, int block_row) {
    with_texel_bytes(job.step.texel_bytes, [&](auto bytes) {
      using OwnTile = Tile<decltype(bytes)::value>;
      const OwnTile tile{shared, static_cast<int>(blockIdx.x) * OwnTile::kColumns,
                         job.area.x + (block_row * kTileRows)};
      tile.gather(job);
      __syncthreads();
      tile.scatter(job);
    });
  });
}

}  // namespace

std::size_t launch_leading(const Turn& step, std::span<const Task> tasks,
                           const Launcher& launcher) {
  // The tasks of a stage are planes of one frame, so they turn the same way.
  const Orientation orientation = step.orientation;
  if (orientation.transpose) {
    return launch_batch(
        transpose, dim3(kTileRuns, kTileRowGroups), tasks, launcher, [](const Job<Turn>& job) {
          return Blocks{
              divide_up(job.step.width, kTileRuns * tile_run_texels(job.step.texel_bytes)),
              divide_up(job.area.width, kTileRows)};
        });
  }
  return launch_batch(orientation.reverse_columns ? mirror : copy, dim3(kBlockWidth, kBlockHeight),
                      tasks, launcher, [](const Job<Turn>& job) {
                        return row_wise_blocks(job.area, patch_size(job.step.texel_bytes));
                      });
}

std::vector<const void*> turn_kernels() {
  return {reinterpret_cast<const void*>(copy), reinterpret_cast<const void*>(mirror),
          reinterpret_cast<const void*>(transpose)};
}

}  // namespace cudafilters::cuda
