// What the kernels share: how a grid covers a batch, and runs of texels held in registers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "core/image/texel.hpp"
#include "cuda/kernels/kernels.hpp"

namespace cudafilters::cuda {

// Row-wise kernels: a thread takes one run of texels from each of a few rows, and has all their
// loads in flight before it uses the first. A warp lies within one row of a block.
constexpr int kWarpSize = 32;
constexpr int kBlockWidth = 128;
constexpr int kBlockHeight = 2;
constexpr int kBlockThreads = kBlockWidth * kBlockHeight;
// Measured on an H200: 64 bytes a thread cost gray a quarter of its speed, since a 4K frame is then
// too few threads for arithmetic to overlap loads, and 16 bytes cost a tenth. Block shapes, cache
// hints, a kernel for each packing and fixed addresses for the first job changed little.
constexpr int kBytesPerThread = 32;

/// Asks the compiler for few enough registers to fill a multiprocessor.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int kResidentBlocks = 2048 / kBlockThreads;
#else
constexpr int kResidentBlocks = 1024 / kBlockThreads;
#endif

/// The texels of one thread.
struct PatchSize {
  int texels;
  int rows;
};

/// The fewest texels that make whole 16-byte accesses, on enough rows to keep memory busy.
constexpr PatchSize patch_size(int texel_bytes, int planes = 1) {
  const int texels = texel_bytes == 3 ? 16 : 16 / texel_bytes;
  return {texels, std::max(kBytesPerThread / (texels * texel_bytes * planes), 1)};
}

constexpr bool is_whole(const Rect& patch, PatchSize size) {
  return patch.width == size.texels && patch.height == size.rows;
}

struct Blocks {
  int columns;
  int rows;
};

inline Blocks row_wise_blocks(const Rect& area, PatchSize patch) {
  return {divide_up(area.width, kBlockWidth * patch.texels),
          divide_up(area.height, kBlockHeight * patch.rows)};
}

/// A kernel's one argument: the jobs of one launch, each with its share of the grid's rows.
template <class Step>
struct Batch {
  /// Past the grid's end for an unused job. It comes first, since a block reads it first.
  std::array<int, kMaxPlanes> first_block_row{};
  std::array<Job<Step>, kMaxPlanes> jobs{};
};

/// Launches the leading tasks of one stage and one kind of step, in one grid that is as wide as the
/// widest. Returns how many that was.
template <class Step, class BlocksOf>
std::size_t launch_batch(void (*kernel)(Batch<Step>), dim3 block, std::span<const Task> tasks,
                         const Launcher& launcher, const BlocksOf& blocks_of) {
  Batch<Step> batch;
  batch.first_block_row.fill(std::numeric_limits<int>::max());
  Blocks grid{0, 0};
  std::size_t count = 0;
  for (const Task& task : tasks.first(std::min<std::size_t>(tasks.size(), kMaxPlanes))) {
    const Step* step = task.step->as<Step>();
    if (step == nullptr || task.stage != tasks[0].stage) {
      break;
    }
    batch.jobs[count] = task.job(*step);
    const Blocks blocks = blocks_of(batch.jobs[count]);
    batch.first_block_row[count++] = grid.rows;
    grid = {std::max(grid.columns, blocks.columns), grid.rows + blocks.rows};
  }
  launcher({reinterpret_cast<const void*>(kernel), dim3(grid.columns, grid.rows), block}, &batch);
  return count;
}

/// Calls `function(job, block_row)` with this block's job, and its row among that job's blocks.
template <class Step, class Function>
__device__ __forceinline__ void with_own_job(const Batch<Step>& batch, const Function& function) {
  const int row = static_cast<int>(blockIdx.y);
  int job = 0;
#pragma unroll
  for (int next = 1; next < kMaxPlanes; ++next) {
    job = row >= batch.first_block_row[next] ? next : job;
  }
  function(batch.jobs[job], row - batch.first_block_row[job]);
}

/// The same value, which the compiler cannot know. So it works out afresh what follows from it,
/// where it would keep that from an earlier stage of a kernel in more registers than there are.
__device__ __forceinline__ int afresh(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// The output texels of this thread in a row-wise kernel. It may be empty.
__device__ __forceinline__ Rect own_patch(const Rect& area, int block_row, PatchSize size) {
  const int x = area.x + (static_cast<int>((blockIdx.x * kBlockWidth) + threadIdx.x) * size.texels);
  const int y = area.y + (((block_row * kBlockHeight) + static_cast<int>(threadIdx.y)) * size.rows);
  return {x, y, min(size.texels, area.right() - x), min(size.rows, area.bottom() - y)};
}

/// The narrow path: texel by texel, for ragged edges and for rows at any alignment.
template <class Function>
__device__ __forceinline__ void for_each_texel(const Rect& patch, const Function& function) {
#pragma unroll 1
  for (int y = patch.y; y < patch.bottom(); ++y) {
#pragma unroll 1
    for (int x = patch.x; x < patch.right(); ++x) {
      function(x, y);
    }
  }
}

/// `Count` texels in registers. Indices must be constants after unrolling.
template <int TexelBytes, int Count>
struct Run {
  static constexpr int kBytes = TexelBytes * Count;
  /// The widest access that divides the run.
  static constexpr int kAlignment = (kBytes & -kBytes) < 16 ? (kBytes & -kBytes) : 16;

  std::array<std::uint32_t, divide_up(kBytes, 4)> words{};

  /// Whether `Width`-byte accesses suit the run at texel `x` of every row.
  template <int Width = kAlignment>
  static __device__ __forceinline__ bool fits(ConstPlane plane, int x) {
    const auto address = reinterpret_cast<std::uintptr_t>(plane.data) + (x * TexelBytes);
    return (address | static_cast<std::uintptr_t>(plane.pitch)) % Width == 0;
  }

  template <int Width = kAlignment>
  __device__ __forceinline__ void load(ConstPlane plane, int x, int y) {
    const std::uint8_t* from = plane.at(x * TexelBytes, y);
#pragma unroll
    for (int access = 0; access < kBytes / Width; ++access) {
      if constexpr (Width == 16) {
        const uint4 four = __ldg(reinterpret_cast<const uint4*>(from) + access);
        words[4 * access] = four.x;
        words[(4 * access) + 1] = four.y;
        words[(4 * access) + 2] = four.z;
        words[(4 * access) + 3] = four.w;
      } else if constexpr (Width == 8) {
        const uint2 two = __ldg(reinterpret_cast<const uint2*>(from) + access);
        words[2 * access] = two.x;
        words[(2 * access) + 1] = two.y;
      } else if constexpr (Width == 4) {
        words[access] = __ldg(reinterpret_cast<const std::uint32_t*>(from) + access);
      } else {
        static_assert(kBytes == 2);
        words[0] = __ldg(reinterpret_cast<const std::uint16_t*>(from));
      }
    }
  }

  __device__ __forceinline__ void store(std::uint8_t* to) const {
#pragma unroll
    for (int access = 0; access < kBytes / kAlignment; ++access) {
      if constexpr (kAlignment == 16) {
        reinterpret_cast<uint4*>(to)[access] = {words[4 * access], words[(4 * access) + 1],
                                                words[(4 * access) + 2], words[(4 * access) + 3]};
      } else if constexpr (kAlignment == 8) {
        reinterpret_cast<uint2*>(to)[access] = {words[2 * access], words[(2 * access) + 1]};
      } else if constexpr (kAlignment == 4) {
        reinterpret_cast<std::uint32_t*>(to)[access] = words[access];
      } else {
        static_assert(kBytes == 2);
        *reinterpret_cast<std::uint16_t*>(to) = static_cast<std::uint16_t>(words[0]);
      }
    }
  }

  __device__ __forceinline__ void store(Plane plane, int x, int y) const {
    store(plane.at(x * TexelBytes, y));
  }

  [[nodiscard]] __device__ __forceinline__ TexelBits get(int texel) const {
    const int word = texel * TexelBytes / 4;
    const int shift = 8 * (texel * TexelBytes % 4);
    TexelBits bits = words[word];
    if (shift + (8 * TexelBytes) > 32) {
      bits |= TexelBits{words[word + 1]} << 32;
    }
    return (bits >> shift) & kTexelMask;
  }

  /// Each texel may be set once.
  __device__ __forceinline__ void set(int texel, TexelBits bits) {
    const int word = texel * TexelBytes / 4;
    const int shift = 8 * (texel * TexelBytes % 4);
    bits = (bits & kTexelMask) << shift;
    words[word] |= static_cast<std::uint32_t>(bits);
    if (shift + (8 * TexelBytes) > 32) {
      words[word + 1] |= static_cast<std::uint32_t>(bits >> 32);
    }
  }

 private:
  static constexpr TexelBits kTexelMask = ~TexelBits{0} >> (64 - (8 * TexelBytes));
};

}  // namespace cudafilters::cuda
