// The coarse grids of a large blur. The launch's third dimension is the component, and then the
// layer.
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

template <bool Weighs>
__global__ __launch_bounds__(kSummingThreads) void sum_onto_nodes(
    const __grid_constant__ Arguments arguments) {
  __shared__ Array<std::int64_t, kSummingThreads> shares;
  const int lanes = arguments.lanes;
  const Job<Blur>& job = arguments.job;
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
  BlurGrid::Sums sums;
  for (int x = columns.begin + lane; x < columns.end; x += lanes) {
    int levels = 0;
    std::int64_t hidden = 0;
    unsigned lack = 0;
#pragma unroll 4
    for (int y = rows.begin; y < rows.end; y += step.fields) {
      const auto level = static_cast<int>(read_level(step.stored, component, plane.at(0, y), x));
      const int term = (level - middle) * grid.down.weight(row, y);
      levels += term;
      if constexpr (Weighs) {
        const int own =
            Opacity::full(step.stored, component) -
            step.opacity.at(step.stored, component, job.in[step.stored[kAlpha].plane], x, y);
        hidden += std::int64_t{term} * own;
        lack += own * grid.down.weight(row, y);
      }
    }
    const std::int64_t weight = grid.across.weight(column, x);
    sums = {sums.levels + (levels * weight), sums.hidden + (hidden * weight),
            sums.lack + (lack * weight)};
  }

  // Only the node's first lane gets it.
  const auto total = [&](std::int64_t own) {
    shares[thread] = own;
    for (int half = lanes / 2; half > 0; half /= 2) {
      __syncthreads();
      if (lane < half) {
        shares[thread] += shares[thread + half];
      }
    }
    return shares[thread];
  };
  sums.levels = total(sums.levels);
  if (Weighs && __syncthreads_or(sums.lack != 0 ? 1 : 0) != 0) {
    sums.hidden = total(sums.hidden);
    __syncthreads();
    sums.lack = total(sums.lack);
  }
  if (is_wanted && lane == 0) {
    grid.set(column, row, sums);
  }
}

template <bool Down>
__global__ __launch_bounds__(kFilteringThreads) void filter_nodes(
    const __grid_constant__ Arguments arguments) {
  const Blur& step = arguments.job.step;
  const int index = static_cast<int>(blockIdx.z % 3);
  const int layer = static_cast<int>(blockIdx.z / 3);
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
  const float* from = Down ? grid.node(column, row, layer) : grid.spare(column, row, layer);
  float* to = Down ? grid.spare(column, row, layer) : grid.node(column, row, layer);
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
  const auto run = [&](auto* kernel, int threads, int columns, int rows, int layers) {
    launcher({reinterpret_cast<const void*>(kernel),
              dim3(divide_up(columns, threads), rows, step.colours() * layers), dim3(threads)},
             &arguments);
  };
  run(step.opacity.weighs() ? sum_onto_nodes<true> : sum_onto_nodes<false>, kSummingThreads,
      most(&BlurGrid::summed_columns) * arguments.lanes, most(&BlurGrid::summed_rows), 1);
  if (first.across.smooth) {
    run(filter_nodes<true>, kFilteringThreads, most(&BlurGrid::summed_columns),
        most(&BlurGrid::rows), step.layers());
    run(filter_nodes<false>, kFilteringThreads, most(&BlurGrid::columns), most(&BlurGrid::rows),
        step.layers());
  }
}

}  // namespace cudafilters::cuda::blur_grid
