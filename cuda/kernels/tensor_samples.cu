// The steps between a frame's samples and a tensor's.
#include "core/steps/tensor_samples.hpp"
#include "cuda/kernels/traversal.cuh"

namespace cudafilters::cuda {
namespace {

/// One column, so that a warp's accesses lie side by side whatever a sample's size is.
constexpr PatchSize kColumn{1, 4};

template <class Step>
__global__ __launch_bounds__(kBlockThreads) void make_texels(
    const __grid_constant__ Batch<Step> batch) {
  with_own_job(batch, [](const Job<Step>& job, int block_row) {
    job.step.with_types([&](auto level_bytes, auto sample) {
      for_each_texel(own_patch(job.area, block_row, kColumn),
                     [&](int x, int y) { make_texel(job, x, y, level_bytes, sample); });
    });
  });
}

template <class Step>
std::size_t launch_texels(std::span<const Task> tasks, const Launcher& launcher) {
  return launch_batch(make_texels<Step>, dim3(kBlockWidth, kBlockHeight), tasks, launcher,
                      [](const Job<Step>& job) { return row_wise_blocks(job.area, kColumn); });
}

}  // namespace

std::size_t launch_leading(const ToFloats& /*step*/, std::span<const Task> tasks,
                           const Launcher& launcher) {
  return launch_texels<ToFloats>(tasks, launcher);
}

std::size_t launch_leading(const FromTensor& /*step*/, std::span<const Task> tasks,
                           const Launcher& launcher) {
  return launch_texels<FromTensor>(tasks, launcher);
}

std::vector<const void*> tensor_samples_kernels() {
  return {reinterpret_cast<const void*>(make_texels<ToFloats>),
          reinterpret_cast<const void*>(make_texels<FromTensor>)};
}

}  // namespace cudafilters::cuda
