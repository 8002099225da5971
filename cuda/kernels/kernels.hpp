// The built-in kernels, as host code sees them. There is one for each kind of step, whatever the
// format: a block picks its loop from the step's data.
#pragma once

#include <vector_types.h>

#include <array>
#include <functional>
#include <vector>

#include "core/steps/blur.hpp"
#include "core/steps/mosaic.hpp"
#include "core/steps/pixel_map.hpp"
#include "core/steps/resample.hpp"
#include "core/steps/texel_maps.hpp"
#include "core/steps/warp.hpp"

namespace cudafilters::cuda {

/// A kernel's one argument: the jobs of one launch, each with its share of the grid's rows.
template <class Step>
struct Batch {
  /// Past the grid's end for an unused job. It comes first, since a block reads it first.
  std::array<int, kMaxPlanes> first_block_row{};
  std::array<Job<Step>, kMaxPlanes> jobs{};
  int count = 0;
};

struct Launch {
  const void* kernel = nullptr;
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
};

// Each shares out the grid among the batch's jobs.
Launch plan_launch(Batch<Remap>& batch);
Launch plan_launch(Batch<ByteRemap>& batch);
Launch plan_launch(Batch<Mix>& batch);
Launch plan_launch(Batch<Fill>& batch);
Launch plan_launch(Batch<Gradient>& batch);
Launch plan_launch(Batch<Turn>& batch);
Launch plan_launch(Batch<Turn422>& batch);

/// Queues a kernel with its one argument.
using Launcher = std::function<void(const Launch& launch, void* argument)>;

// These steps make all planes at once, so their jobs come one at a time.
void launch(const Job<PixelMap>& job, const Launcher& launcher);
void launch(const Job<Mosaic>& job, const Launcher& launcher);
void launch(const Job<Warp>& job, const Launcher& launcher);
void launch(const Job<Blur>& job, const Launcher& launcher);
void launch_in_floats(const Job<Resample>& job, Workspace workspace, const Launcher& launcher);
void launch_in_integers(const Job<Resample>& job, Workspace workspace, const Launcher& launcher);

inline void launch(const Job<Resample>& job, Workspace workspace, const Launcher& launcher) {
  (job.step.is_in_integers() ? launch_in_integers : launch_in_floats)(job, workspace, launcher);
}

std::vector<const void*> convert_kernels();
std::vector<const void*> map_pixels_kernels();
std::vector<const void*> resample_floats_kernels();
std::vector<const void*> resample_integers_kernels();
std::vector<const void*> mosaic_kernels();
std::vector<const void*> warp_kernels();
std::vector<const void*> blur_kernels();
std::vector<const void*> draw_kernels();
std::vector<const void*> turn_kernels();
std::vector<const void*> turn_422_kernels();

}  // namespace cudafilters::cuda
