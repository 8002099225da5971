// The built-in kernels, as host code sees them. Each serves its step whatever the format: a block
// picks its loop from the step's data.
#pragma once

#include <vector_types.h>

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "core/steps/kinds.hpp"

namespace cudafilters::cuda {

struct Launch {
  const void* kernel = nullptr;
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
};

/// Queues a kernel with its one argument.
using Launcher = std::function<void(const Launch& launch, void* argument)>;

// These make a plane at a time. Each launches the first task, whose step is given, with those after
// it that can join it, and returns how many that was.
std::size_t launch_leading(const Remap& step, std::span<const Task> tasks,
                           const Launcher& launcher);
std::size_t launch_leading(const ByteRemap& step, std::span<const Task> tasks,
                           const Launcher& launcher);
std::size_t launch_leading(const Mix& step, std::span<const Task> tasks, const Launcher& launcher);
std::size_t launch_leading(const Fill& step, std::span<const Task> tasks, const Launcher& launcher);
std::size_t launch_leading(const Gradient& step, std::span<const Task> tasks,
                           const Launcher& launcher);
std::size_t launch_leading(const Turn& step, std::span<const Task> tasks, const Launcher& launcher);
std::size_t launch_leading(const Turn422& step, std::span<const Task> tasks,
                           const Launcher& launcher);
std::size_t launch_leading(const Deinterlace& step, std::span<const Task> tasks,
                           const Launcher& launcher);
std::size_t launch_leading(const ToFloats& step, std::span<const Task> tasks,
                           const Launcher& launcher);
std::size_t launch_leading(const FromTensor& step, std::span<const Task> tasks,
                           const Launcher& launcher);

// These make all planes at once.
void launch(const PixelMap& step, const Task& task, const Launcher& launcher);
void launch(const Resample& step, const Task& task, const Launcher& launcher);
void launch(const Reweigh& step, const Task& task, const Launcher& launcher);
void launch(const Mosaic& step, const Task& task, const Launcher& launcher);
void launch(const Warp& step, const Task& task, const Launcher& launcher);
void launch(const Blur& step, const Task& task, const Launcher& launcher);
void launch(const Blend& step, const Task& task, const Launcher& launcher);
void launch(const Histogram& step, const Task& task, const Launcher& launcher);
void launch(const CellSums& step, const Task& task, const Launcher& launcher);

// How much scratch memory a task needs.
std::size_t scratch_floats(const Resample& step);
std::size_t scratch_floats(const Blur& step);
std::size_t scratch_floats(const UserCall& step);
template <class Step>
std::size_t scratch_floats(const Step& /*step*/) {
  return 0;
}

std::vector<const void*> texel_maps_kernels();
std::vector<const void*> map_pixels_kernels();
std::vector<const void*> resample_floats_kernels();
std::vector<const void*> resample_integers_kernels();
std::vector<const void*> reweigh_kernels();
std::vector<const void*> mosaic_kernels();
std::vector<const void*> warp_kernels();
std::vector<const void*> blur_kernels();
std::vector<const void*> blend_kernels();
std::vector<const void*> tally_kernels();
std::vector<const void*> deinterlace_kernels();
std::vector<const void*> draw_kernels();
std::vector<const void*> tensor_samples_kernels();
std::vector<const void*> turn_kernels();
std::vector<const void*> turn_422_kernels();

}  // namespace cudafilters::cuda
