// Blend. A warp takes a patch of cells, and its lanes look at 32 layers at once. Most blocks meet
// no layer, and end after that search.
#include "core/steps/blend.hpp"
#include "cuda/kernels/shape.cuh"
#include "cuda/kernels/traversal.cuh"

namespace cudafilters::cuda {
namespace {

// Of seven shapes of block, from 32x16 to 64x32 pixels, this was the fastest on an H200.
constexpr int kWarps = 4;
constexpr int kLeastBlocks = 8;
// Nearly square, since a warp takes as long over a thin line as over a full patch.
constexpr int kPatchCells = 8;
constexpr int kPatchWidth = 2 * kPatchCells;
constexpr int kPatchHeight = 2 * kWarpSize / kPatchCells;
constexpr int kTileWidth = 2 * kPatchWidth;
constexpr int kTileHeight = 4 * kPatchHeight;

/// Progressive, in SDR. On an H200, a 4K frame in CUDAMemory with a logo, a clock and 20 labelled
/// boxes takes a quarter less time with it.
struct Nv12 {
  template <class Fix>
  static constexpr void settle(Blend& step, const Fix& fix) {
    settle_nv12(step.layout, fix);
    for (int index = 0; index < 3; ++index) {
      fix(step.layout.components[index].step, index > 0 ? 2 : 1);
      fix(step.layout.components[index].bit, index > 1 ? 8 : 0);
      fix(step.layout.components[index].bits, 8);
    }
    fix(step.layout.big_endian, false);
    fix(step.layout.type, SampleType::whole);
    fix(step.has_alpha, false);
    fix(step.row_spacing, 1);
    fix(step.relights, false);
  }
};

__device__ __forceinline__ bool meets_any_layer(const Blend& step, const Rect& tile) {
  bool meets = false;
  for (int index = static_cast<int>((threadIdx.y * kWarpSize) + threadIdx.x);
       index < step.layer_count; index += kWarps * kWarpSize) {
    meets |= Reach(step.reaches[index]).meets(tile);
  }
  return __syncthreads_or(static_cast<int>(meets)) != 0;
}

__device__ __forceinline__ void blend_patch(const Blend& step, const Job<Blend>& job,
                                            const Rect& patch) {
  const int lane = static_cast<int>(threadIdx.x);
  Blend::Cell cell{patch.x + (2 * (lane % kPatchCells)),
                   step.top_of((patch.y / 2) + (lane / kPatchCells))};
  for (int first = 0; first < step.layer_count; first += kWarpSize) {
    const int own = first + lane;
    const bool meets = own < step.layer_count && Reach(step.reaches[own]).meets(patch);
    for (unsigned met = __ballot_sync(~0U, static_cast<int>(meets)); met != 0; met &= met - 1) {
      step.lay(first + __ffs(static_cast<int>(met)) - 1, cell);
    }
  }
  if (cell.y < job.area.bottom()) {
    step.write(cell, job.in, job.out);
  }
}

template <class Shape>
__global__ __launch_bounds__(kWarps* kWarpSize,
                             kLeastBlocks) void blend(const __grid_constant__ Job<Blend> job) {
  const Rect tile{job.area.x + (static_cast<int>(blockIdx.x) * kTileWidth),
                  job.area.y + (static_cast<int>(blockIdx.y) * kTileHeight), kTileWidth,
                  kTileHeight};
  if (!meets_any_layer(job.step, tile)) {
    return;
  }
  // The step alone. Planes are picked by index, which would keep a copy of the job on the stack.
  with_shape<Shape>(job.step, [&](const Blend& step) __attribute__((always_inline)) {
    constexpr int kAcross = kTileWidth / kPatchWidth;
#pragma unroll 1
    for (int at = static_cast<int>(threadIdx.y); at < kAcross * (kTileHeight / kPatchHeight);
         at += kWarps) {
      blend_patch(step, job,
                  {tile.x + (at % kAcross * kPatchWidth), tile.y + (at / kAcross * kPatchHeight),
                   kPatchWidth, kPatchHeight});
    }
  });
}

}  // namespace

void launch(const Blend& step, const Task& task, const Launcher& launcher) {
  Job job = task.job(step);
  launcher(
      {reinterpret_cast<const void*>(has_shape<Nv12>(job.step) ? blend<Nv12> : blend<AnyShape>),
       dim3(divide_up(job.area.width, kTileWidth), divide_up(job.area.height, kTileHeight)),
       dim3(kWarpSize, kWarps)},
      &job);
}

std::vector<const void*> blend_kernels() {
  return {reinterpret_cast<const void*>(blend<Nv12>),
          reinterpret_cast<const void*>(blend<AnyShape>)};
}

}  // namespace cudafilters::cuda
