// Histogram and CellSums. A block sums its own rectangle, and adds that to the results once.
#include <array>
#include <cstdint>

#include "core/steps/tally.hpp"
#include "cuda/kernels/reader.cuh"

namespace cudafilters::cuda {
namespace {

constexpr int kWarps = 8;
constexpr int kRunBytes = 16;
/// A thread has a run from each of so many rows in flight at once.
constexpr int kRows = 8;
constexpr int kBlockRows = kWarps * kRows;
/// The levels that a block counts in shared memory. That is all of them up to 12 bits, and a
/// thermal camera's scene at 16.
constexpr int kNearLevels = 4096;

/// A thread's samples of a row, if each has `Step` bytes. With 0, they are read one by one.
template <int Step>
constexpr int kColumns = kRunBytes / (Step > 0 ? Step : 4);

/// Whether whole runs of the first plane can be loaded, and if so how far apart its samples are.
int run_step(const Layout& layout, ConstPlane plane) {
  return is_aligned(plane, kRunBytes) && !layout.big_endian ? layout[0].step : 0;
}

__device__ __forceinline__ unsigned level_in(TexelBits texel, const Component& component) {
  return min((static_cast<unsigned>(texel) >> component.bit) & component.mask(), component.max);
}

template <int Step>
__device__ __forceinline__ Rect own_rows(const Rect& area) {
  const int x = static_cast<int>((blockIdx.x * kWarpSize) + threadIdx.x) * kColumns<Step>;
  const int y = area.y + (static_cast<int>((blockIdx.y * kWarps) + threadIdx.y) * kRows);
  return {x, y, min(kColumns<Step>, area.right() - x), min(kRows, area.bottom() - y)};
}

template <int Step>
__device__ __forceinline__ auto load_rows(ConstPlane plane, const Rect& patch) {
  std::array<Run<Step, kColumns<Step>>, kRows> runs;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    runs[row].load(plane, patch.x, patch.y + row);
  }
  return runs;
}

__device__ __forceinline__ unsigned luma_at(const Job<Histogram>& job, int x, int y) {
  const Histogram& step = job.step;
  const auto level = [&](int index) {
    const Component& component = step.layout[index];
    return read_level(step.layout, component, job.in[component.plane].at(0, y), x);
  };
  return step.is_rgb ? step.luma_of(level(0), level(1), level(2)) : level(0);
}

/// A `Step` of 4 is for RGB, and 1 and 2 for luma.
template <int Step>
__global__ __launch_bounds__(kWarps* kWarpSize) void count_levels(
    const __grid_constant__ Job<Histogram> job) {
  __shared__ Array<unsigned, kNearLevels> near;
  const Histogram& step = job.step;
  const Layout& layout = step.layout;
  auto* const counts = reinterpret_cast<unsigned*>(job.out[0].data);
  const int thread = static_cast<int>((threadIdx.y * kWarpSize) + threadIdx.x);
  const int near_count = min(step.levels(), kNearLevels);
  int first_near = 0;
  if (Step != 1 && step.levels() > kNearLevels) {
    const int corner =
        static_cast<int>(luma_at(job, static_cast<int>(blockIdx.x) * kWarpSize * kColumns<Step>,
                                 job.area.y + (static_cast<int>(blockIdx.y) * kBlockRows)));
    first_near = min(max(corner - (kNearLevels / 2), 0), step.levels() - kNearLevels);
  }
  for (int at = thread; at < near_count; at += kWarps * kWarpSize) {
    near[at] = 0;
  }
  __syncthreads();

  const auto count = [&](unsigned luma) {
    const int at = static_cast<int>(luma) - first_near;
    if (Step == 1 || Span{0, kNearLevels}.contains(at)) {
      atomicAdd(&near[at], 1U);
    } else {
      atomicAdd(counts + luma, 1U);
    }
  };
  const Rect patch = own_rows<Step>(job.area);
  if (Step == 0 || !is_whole(patch, {kColumns<Step>, kRows})) {
    for_each_texel(patch, [&](int x, int y) { count(luma_at(job, x, y)); });
  } else if constexpr (Step > 0) {
    const auto runs = load_rows<Step>(job.in[0], patch);
#pragma unroll
    for (int at = 0; at < kRows * kColumns<Step>; ++at) {
      const TexelBits texel = runs[at / kColumns<Step>].get(at % kColumns<Step>);
      if constexpr (Step == 4) {
        count(step.luma_of(level_in(texel, layout[0]), level_in(texel, layout[1]),
                           level_in(texel, layout[2])));
      } else {
        count(Step == 1 ? static_cast<unsigned>(texel) : level_in(texel, layout[0]));
      }
    }
  }
  __syncthreads();

  for (int at = thread; at < near_count; at += kWarps * kWarpSize) {
    if (near[at] != 0) {
      atomicAdd(counts + first_near + at, near[at]);
    }
  }
}

/// Its area is in samples.
template <int Step>
__global__ __launch_bounds__(kWarps* kWarpSize) void sum_cells(
    const __grid_constant__ Job<CellSums> job) {
  __shared__ Array<Array<unsigned, 4>, kWarps> of_warps;
  const CellSums& step = job.step;
  const Component& component = step.layout[0];
  std::array<float, 4> own{};
  const Rect patch = own_rows<Step>(job.area);
  if (Step == 0 || !is_whole(patch, {kColumns<Step>, kRows})) {
    for_each_texel({0, 0, patch.width / 2, patch.height / 2}, [&](int column, int row) {
      const auto level = [&](int right, int down) {
        return static_cast<float>(read_level(step.layout, component,
                                             job.in[0].at(0, patch.y + (2 * row) + down),
                                             patch.x + (2 * column) + right));
      };
      step.add({level(0, 0), level(1, 0), level(0, 1), level(1, 1)}, own);
    });
  } else if constexpr (Step > 0) {
    const auto runs = load_rows<Step>(job.in[0], patch);
#pragma unroll
    for (int row = 0; row < kRows; row += 2) {
#pragma unroll
      for (int column = 0; column < kColumns<Step>; column += 2) {
        // A sample above the largest leaves its cell out just as well.
        const auto level = [&](int right, int down) {
          const auto bits = static_cast<unsigned>(runs[row + down].get(column + right));
          return __uint_as_float(bits | kBiasBits) - kBias;
        };
        step.add({level(0, 0), level(1, 0), level(0, 1), level(1, 1)}, own);
      }
    }
  }

#pragma unroll
  for (int at = 0; at < 4; ++at) {
    auto sum = static_cast<unsigned>(own[at]);
#pragma unroll
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
      sum += __shfl_down_sync(~0U, sum, distance);
    }
    if (threadIdx.x == 0) {
      of_warps[static_cast<int>(threadIdx.y)][at] = sum;
    }
  }
  __syncthreads();
  if (threadIdx.y == 0 && threadIdx.x < 4) {
    using Total = unsigned long long;  // NOLINT(google-runtime-int): as atomicAdd has it.
    Total total = 0;
#pragma unroll
    for (int warp = 0; warp < kWarps; ++warp) {
      total += of_warps[warp][static_cast<int>(threadIdx.x)];
    }
    atomicAdd(reinterpret_cast<Total*>(job.out[0].data) + threadIdx.x, total);
  }
}

template <int Step, class Kind>
void launch_over_area(void (*kernel)(Job<Kind>), Job<Kind> job, const Launcher& launcher) {
  launcher({reinterpret_cast<const void*>(kernel),
            dim3(divide_up(job.area.width, kWarpSize * kColumns<Step>),
                 divide_up(job.area.height, kBlockRows)),
            dim3(kWarpSize, kWarps)},
           &job);
}

}  // namespace

void launch(const Histogram& step, const Task& task, const Launcher& launcher) {
  const Job job = task.job(step);
  const int bytes = run_step(step.layout, job.in[0]);
  if (step.is_rgb && bytes == 4) {
    launch_over_area<4>(count_levels<4>, job, launcher);
  } else if (!step.is_rgb && bytes == 2) {
    launch_over_area<2>(count_levels<2>, job, launcher);
  } else if (!step.is_rgb && bytes == 1) {
    launch_over_area<1>(count_levels<1>, job, launcher);
  } else {
    launch_over_area<0>(count_levels<0>, job, launcher);
  }
}

void launch(const CellSums& step, const Task& task, const Launcher& launcher) {
  Job job = task.job(step);
  job.area = {0, 2 * job.area.y, 2 * job.area.width, 2 * job.area.height};
  const int bytes = run_step(step.layout, job.in[0]);
  if (bytes == 1) {
    launch_over_area<1>(sum_cells<1>, job, launcher);
  } else if (bytes == 2) {
    launch_over_area<2>(sum_cells<2>, job, launcher);
  } else {
    launch_over_area<0>(sum_cells<0>, job, launcher);
  }
}

std::vector<const void*> tally_kernels() {
  return {reinterpret_cast<const void*>(count_levels<0>),
          reinterpret_cast<const void*>(count_levels<1>),
          reinterpret_cast<const void*>(count_levels<2>),
          reinterpret_cast<const void*>(count_levels<4>),
          reinterpret_cast<const void*>(sum_cells<0>),
          reinterpret_cast<const void*>(sum_cells<1>),
          reinterpret_cast<const void*>(sum_cells<2>)};
}

}  // namespace cudafilters::cuda
