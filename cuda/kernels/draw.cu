// Fill and Gradient: the steps with no input.
#include "core/steps/draw.hpp"
#include "cuda/kernels/traversal.cuh"

namespace cudafilters::cuda {
namespace {

/// With nothing to load, more rows only serve to share the work on each column.
constexpr PatchSize drawn_patch(int texel_bytes) {
  return {patch_size(texel_bytes).texels, 4};
}

/// Writes `shade(column(x), row(y))` over this thread's patch, and works out each column once.
template <int Bytes, class Step, class Column, class Row, class Shade>
__device__ __forceinline__ void draw_patch(const Job<Step>& job, int block_row,
                                           const Column& column, const Row& row,
                                           const Shade& shade) {
  constexpr int kTexels = drawn_patch(Bytes).texels;
  using OutRun = Run<Bytes, kTexels>;
  const Rect patch = own_patch(job.area, block_row, drawn_patch(Bytes));
  if (patch.width != kTexels || !OutRun::fits(job.out[0], patch.x)) {
    for_each_texel(patch, [&](int x, int y) {
      store_bytes<Bytes>(shade(column(x), row(y)), job.out[0].at(x * Bytes, y));
    });
    return;
  }
  std::array<std::uint32_t, kTexels> columns{};
#pragma unroll
  for (int texel = 0; texel < kTexels; ++texel) {
    columns[texel] = column(patch.x + texel);
  }
#pragma unroll 1
  for (int y = patch.y; y < patch.bottom(); ++y) {
    const std::uint32_t term = row(y);
    OutRun out;
#pragma unroll
    for (int texel = 0; texel < kTexels; ++texel) {
      out.set(texel, shade(columns[texel], term));
    }
    out.store(job.out[0], patch.x, y);
  }
}

__global__ __launch_bounds__(kBlockThreads) void fill(const __grid_constant__ Batch<Fill> batch) {
  with_own_job(batch, [](const Job<Fill>& job, int block_row) {
    draw_patch<1>(
        job, block_row, [&](int x) { return job.step.byte(x); }, [](int) { return 0U; },
        [](std::uint32_t byte, std::uint32_t) { return byte; });
  });
}

__global__ __launch_bounds__(kBlockThreads) void gradient(
    const __grid_constant__ Batch<Gradient> batch) {
  with_own_job(batch, [](const Job<Gradient>& job, int block_row) {
    const Gradient& step = job.step;
    step.with_packing([&](auto packing) {
      constexpr Packing kPacking = decltype(packing)::value;
      draw_patch<shape_of(kPacking).bytes>(
          job, block_row, [&](int x) { return step.red_sum(x); },
          [&](int y) { return step.green_sum(y); },
          [&](std::uint32_t red, std::uint32_t green) { return step.texel<kPacking>(red, green); });
    });
  });
}

}  // namespace

std::size_t launch_leading(const Fill& /*step*/, std::span<const Task> tasks,
                           const Launcher& launcher) {
  return launch_batch(
      fill, dim3(kBlockWidth, kBlockHeight), tasks, launcher,
      [](const Job<Fill>& job) { return row_wise_blocks(job.area, drawn_patch(1)); });
}

std::size_t launch_leading(const Gradient& /*step*/, std::span<const Task> tasks,
                           const Launcher& launcher) {
  return launch_batch(
      gradient, dim3(kBlockWidth, kBlockHeight), tasks, launcher, [](const Job<Gradient>& job) {
        return row_wise_blocks(job.area, drawn_patch(shape_of(job.step.packing).bytes));
      });
}

std::vector<const void*> draw_kernels() {
  return {reinterpret_cast<const void*>(fill), reinterpret_cast<const void*>(gradient)};
}

}  // namespace cudafilters::cuda
