// Blend. A warp takes a strip of cells, and its lanes look at 32 layers at once. Most blocks meet
// no layer, and end after that search.
#include "core/steps/blend.hpp"
#include "cuda/kernels/traversal.cuh"

namespace cudafilters::cuda {
namespace {

constexpr int kWarps = 8;
constexpr int kTileWidth = 2 * kWarpSize;
constexpr int kTileHeight = 32;

__device__ __forceinline__ bool meets_any_layer(const Blend& step, const Rect& tile) {
  bool meets = false;
  for (int index = static_cast<int>((threadIdx.y * kWarpSize) + threadIdx.x);
       index < step.layer_count; index += kWarps * kWarpSize) {
    meets |= step.reaches[index].meets(tile);
  }
  return __syncthreads_or(meets) != 0;
}

__global__ __launch_bounds__(kWarps* kWarpSize) void blend(const __grid_constant__ Job<Blend> job) {
  const Blend& step = job.step;
  const Rect tile{job.area.x + (static_cast<int>(blockIdx.x) * kTileWidth),
                  job.area.y + (static_cast<int>(blockIdx.y) * kTileHeight), kTileWidth,
                  kTileHeight};
  if (!meets_any_layer(step, tile)) {
    return;
  }
  const int lane = static_cast<int>(threadIdx.x);
  const int bottom = min(tile.bottom(), job.area.bottom());
#pragma unroll 1
  for (int row = (tile.y / 2) + static_cast<int>(threadIdx.y); step.top_of(row) < bottom;
       row += kWarps) {
    const Rect strip{tile.x, step.top_of(row), kTileWidth, step.row_spacing + 1};
    Blend::Cell cell{strip.x + (2 * lane), strip.y};
    for (int first = 0; first < step.layer_count; first += kWarpSize) {
      const int own = first + lane;
      unsigned met = __ballot_sync(~0U, own < step.layer_count && step.reaches[own].meets(strip));
      for (; met != 0; met &= met - 1) {
        step.lay(first + __ffs(static_cast<int>(met)) - 1, cell);
      }
    }
    step.write(cell, job.in, job.out);
  }
}

}  // namespace

void launch(const Blend& step, const Task& task, const Launcher& launcher) {
  Job job = task.job(step);
  launcher({reinterpret_cast<const void*>(blend),
            dim3(divide_up(job.area.width, kTileWidth), divide_up(job.area.height, kTileHeight)),
            dim3(kWarpSize, kWarps)},
           &job);
}

std::vector<const void*> blend_kernels() {
  return {reinterpret_cast<const void*>(blend)};
}

}  // namespace cudafilters::cuda
