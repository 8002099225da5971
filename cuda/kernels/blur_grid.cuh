// The coarse grids of a large blur. The grid's third dimension is the component.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/steps/blur_grid.hpp"
#include "cuda/kernels/reader.cuh"

namespace cudafilters::cuda::blur_grid {

constexpr int kSummingThreads = 512;
constexpr int kFilteringThreads = 128;

struct Arguments {
  int lanes = 0;  ///< How many threads share a node's columns. It is a power of two.
  Job<Blur> job;  ///< Its area is one patch.
};

__global__ __launch_bounds__(kSummingThreads) void sum_onto_nodes(
    const __grid_constant__ Arguments arguments) {
  __shared__ Array<std::int64_t, kSummingThreads> sums;
  const auto& [lanes, job] = arguments;
  const Blur& step = job.step;
  const int index = static_cast<int>(blockIdx.z);
  const int thread = static_cast<int>(threadIdx.x);
  const BlurGrid grid(step, index, job.area);
  const int lane = thread % lanes;
  const int column = grid.summed_columns.begin +
                     (((static_cast<int>(blockIdx.x) * kSummingThreads) + thread) / lanes);
  const int row = grid.summed_rows.begin + static_cast<int>(blockIdx.y);
  const bool is_wanted = column < grid.summed_columns.end && row < grid.summed_rows.end;

  const Component component = step.component(index);
  const ConstPlane plane = job.in[component.plane];
  const int middle = static_cast<int>(step.middle);
  const Span columns = is_wanted ? grid.across.samples_of(column) : Span{};
  const Span rows = grid.down.samples_of(row);
  std::int64_t sum = 0;
  for (int x = columns.begin + lane; x < columns.end; x += lanes) {
    int down = 0;
#pragma unroll 4
    for (int y = rows.begin; y < rows.end; y += step.fields) {
      const auto level = static_cast<int>(read_level(step.stored, component, plane.at(0, y), x));
      down += (level - middle) * grid.down.weight(row, y);
    }
    sum += std::int64_t{down} * grid.across.weight(column, x);
  }

  sums[thread] = sum;
  for (int half = lanes / 2; half > 0; half /= 2) {
    __syncthreads();
    if (lane < half) {
      sums[thread] += sums[thread + half];
    }
  }
  if (is_wanted && lane == 0) {
    *grid.node(column, row) = grid.value_of(sums[thread], column, row, middle);
  }
}

template <bool Down>
__global__ __launch_bounds__(kFilteringThreads) void filter_nodes(
    const __grid_constant__ Arguments arguments) {
  const Blur& step = arguments.job.step;
  const int index = static_cast<int>(blockIdx.z);
  const BlurGrid grid(step, index, arguments.job.area);
  const Span columns = Down ? grid.summed_columns : grid.columns;
  const int column =
      columns.begin + static_cast<int>((blockIdx.x * kFilteringThreads) + threadIdx.x);
  const int row = grid.rows.begin + static_cast<int>(blockIdx.y);
  if (column >= columns.end || row >= grid.rows.end) {
    return;
  }
  const Blur::Kernels& kernels = step.kernels_for(step.stored[index]);
  const Blur::Kernel& kernel = Down ? kernels.down : kernels.across;
  const float* from = Down ? grid.node(column, row) : grid.spare(column, row);
  float* to = Down ? grid.spare(column, row) : grid.node(column, row);
  const int stride = Down ? step.grid_pitch * step.fields : 1;
  const float sum = step.sums<1, float>(kernel, [&](int tap) { return from[tap * stride]; })[0];
  *to = sum * *kernel.scales.in(step.tables, Down ? row : column);
}

/// For a job whose area is one patch.
inline void make(const Job<Blur>& job, const Launcher& launcher) {
  const Blur& step = job.step;
  const BlurGrid first(step, 0, job.area);
  const BlurGrid last(step, step.colours() - 1, job.area);
  if (first.rows.size() == 0) {
    return;
  }
  const auto most = [&](Span BlurGrid::* nodes) {
    return std::max((first.*nodes).size(), (last.*nodes).size());
  };
  const auto cell = static_cast<unsigned>(std::min(first.across.cell, kSummingThreads));
  Arguments arguments{static_cast<int>(std::bit_floor(cell)), job};
  const auto run = [&](auto* kernel, int threads, int columns, int rows) {
    launcher({reinterpret_cast<const void*>(kernel),
              dim3(divide_up(columns, threads), rows, step.colours()), dim3(threads)},
             &arguments);
  };
  run(sum_onto_nodes, kSummingThreads, most(&BlurGrid::summed_columns) * arguments.lanes,
      most(&BlurGrid::summed_rows));
  if (first.across.smooth) {
    run(filter_nodes<true>, kFilteringThreads, most(&BlurGrid::summed_columns),
        most(&BlurGrid::rows));
    run(filter_nodes<false>, kFilteringThreads, most(&BlurGrid::columns), most(&BlurGrid::rows));
  }
}

}  // namespace cudafilters::cuda::blur_grid
