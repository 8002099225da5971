// Deinterlace. A thread makes a patch that is one quad wide.
#include "core/steps/deinterlace.hpp"
#include "cuda/kernels/deinterlace_bytes.cuh"
#include "cuda/kernels/traversal.cuh"

namespace cudafilters::cuda {
namespace {

using fields::Column;
using fields::Reach;
using Quad = Deinterlace::Quad;

// Measured on an H200: eight pairs in twice the registers, which load less, take a twelfth longer
// for bytes and a sixth for words.
constexpr int kPairs = 4;
constexpr int kLeastBlocks = 4;
constexpr PatchSize kPatch{Deinterlace::kQuadBytes, kPairs};

__device__ __forceinline__ Quad load_quad(const std::uint8_t* row, int x) {
  return __ldg(reinterpret_cast<const Quad*>(row + x));
}

template <int Count>
__device__ __forceinline__ std::array<Quad, Count> load_rows(const Deinterlace& step,
                                                             Deinterlace::Input input, int x,
                                                             int first) {
  std::array<Quad, Count> quads{};
#pragma unroll
  for (int row = 0; row < Count; ++row) {
    quads[row] = load_quad(step.row(input, first + row), x);
  }
  return quads;
}

/// Holds all the rows that a patch needs in registers, so that each is loaded once, and
/// neighbouring rows share their means and distances.
template <class Missing>
__device__ __forceinline__ void make_patch(const Job<Deinterlace>& job, const Rect& patch,
                                           const Missing& missing) {
  const Deinterlace& step = job.step;
  const int above = patch.y - step.parity;
  const auto own = load_rows<kPairs + 3>(step, Deinterlace::own, patch.x, above - 1);
  const auto before = load_rows<kPairs + 4>(step, Deinterlace::before, patch.x, patch.y - 2);
  const auto after = load_rows<kPairs + 4>(step, Deinterlace::after, patch.x, patch.y - 2);
  const auto two_before = load_rows<kPairs + 1>(step, Deinterlace::two_before, patch.x, above);
  const auto two_after = load_rows<kPairs + 1>(step, Deinterlace::two_after, patch.x, above);

  const int end = min(2 * patch.bottom(), step.rows);
  const auto store = [&](int y, Quad quad) {
    if (y < end) {
      *reinterpret_cast<Quad*>(job.out[0].at(patch.x, y)) = quad;
    }
  };
#pragma unroll
  for (int row = 0; row < kPairs; ++row) {
    const Column<Quad> column{
        {own[row], own[row + 1], own[row + 2], own[row + 3]},
        {before[row], before[row + 1], before[row + 2], before[row + 3], before[row + 4]},
        {after[row], after[row + 1], after[row + 2], after[row + 3], after[row + 4]},
        {two_before[row], two_before[row + 1]},
        {two_after[row], two_after[row + 1]}};
    store(step.kept_row(patch.y + row), step.parity == 0 ? column.own[1] : column.own[2]);
    store(step.missing_row(patch.y + row), missing(column));
  }
}

/// The narrow path: for ragged edges, an output at any alignment, and the rarer kinds of work.
__device__ __forceinline__ void make_row_by_row(const Job<Deinterlace>& job, const Rect& patch) {
  const Deinterlace& step = job.step;
  const auto store = [&](int y, Quad quad) {
    for (int byte = 0; byte < patch.width && y < step.rows; ++byte) {
      *job.out[0].at(patch.x + byte, y) = static_cast<std::uint8_t>(quad >> (8 * byte));
    }
  };
  const auto load = [&](const std::uint8_t* row) { return load_quad(row, patch.x); };
#pragma unroll 1
  for (int pair = patch.y; pair < patch.bottom(); ++pair) {
    store(step.kept_row(pair), load(step.row(Deinterlace::own, pair)));
    store(step.missing_row(pair), step.missing_quad(step.rows_about(pair).map(load)));
  }
}

/// For two words in the machine's byte order, of a field with neighbours.
__device__ __forceinline__ Quad missing_words(const Column<Quad>& column, const Deinterlace& step) {
  const Word word{step.word.max, step.word.shift};
  const Reach reach = step.reach == Reach::one_side ? Reach::one_side : Reach::both_sides;
  const auto at = [&](int bit) {
    const Column<int> samples = column.map(
        [&](Quad quad) { return static_cast<int>(word.decode((quad >> bit) & 0xffff)); });
    return word.encode(fields::missing_sample(samples, reach, static_cast<int>(word.max))) << bit;
  };
  return at(0) | at(16);
}

__global__ __launch_bounds__(kBlockThreads, kLeastBlocks) void deinterlace(
    const __grid_constant__ Batch<Deinterlace> batch) {
  with_own_job(batch, [](const Job<Deinterlace>& job, int block_row) {
    const Deinterlace& step = job.step;
    const Rect patch = own_patch(job.area, block_row, kPatch);
    if (patch.width <= 0 || patch.height <= 0) {
      return;
    }
    const bool is_usual = patch.width == kPatch.texels && step.reach != Reach::none &&
                          Run<1, kPatch.texels>::fits(job.out[0], patch.x);
    if (is_usual && step.packing == Packing::u8x4) {
      make_patch(job, patch, [&](const Column<Quad>& column) {
        return quads::missing_bytes(column, step.reach);
      });
    } else if (is_usual && step.packing == Packing::u16x2 && !step.word.big_endian) {
      make_patch(job, patch,
                 [&](const Column<Quad>& column) { return missing_words(column, step); });
    } else {
      make_row_by_row(job, patch);
    }
  });
}

}  // namespace

std::size_t launch_leading(const Deinterlace& /*step*/, std::span<const Task> tasks,
                           const Launcher& launcher) {
  return launch_batch(
      deinterlace, dim3(kBlockWidth, kBlockHeight), tasks, launcher,
      [](const Job<Deinterlace>& job) { return row_wise_blocks(job.area, kPatch); });
}

std::vector<const void*> deinterlace_kernels() {
  return {reinterpret_cast<const void*>(deinterlace)};
}

}  // namespace cudafilters::cuda
