// Blur, in any mode and format. A block makes a tile, a component at a time: down the columns into
// shared memory, and then along the rows; or from a coarse grid. At the end each thread writes 4x2
// pixels, from those levels or from the input.
#include <array>
#include <cstdint>

#include "cuda/kernels/blur_bytes.cuh"
#include "cuda/kernels/blur_grid.cuh"
#include "cuda/kernels/blur_lane_enlarging.cuh"
#include "cuda/kernels/blur_lane_sums.cuh"
#include "cuda/kernels/blur_weighed.cuh"
#include "cuda/kernels/reader.cuh"
#include "cuda/kernels/writer.cuh"

namespace cudafilters::cuda {
namespace {

constexpr int kTileWidth = 64;
constexpr int kTileHeight = 16;
constexpr int kColumns = 4;
constexpr int kRows = 2;
constexpr int kThreads = kTileWidth * kTileHeight / (kColumns * kRows);
/// A thread filters this many samples at once, since they share most of their taps.
constexpr int kRun = 8;

/// Padded, so that the rows start in different banks.
using TileLevels = Array<Array<std::uint16_t, kTileWidth + 2>, kTileHeight>;

/// Of the rows between the two directions. It is odd, for the same reason.
constexpr int line_pitch(const Blur& step) {
  return kTileWidth + (2 * step.of_pixels.across.radius) + 1;
}

/// Makes one component's levels for the block's tile.
class TileFilter {
 public:
  __device__ __forceinline__ TileFilter(const Job<Blur>& job, int index, const Rect& tile,
                                        float* lines, TileLevels& levels)
      : step_(job.step),
        component_(step_.component(index)),
        plane_(job.in[component_.plane]),
        columns_(component_.columns(step_.width)),
        rows_(component_.rows(step_.height)),
        samples_{tile.x >> component_.shift_x, tile.y >> component_.shift_y,
                 component_.columns(tile.width), component_.rows(tile.height)},
        pitch_(line_pitch(step_)),
        lines_(lines),
        levels_(levels) {}

  template <bool Bytes>
  __device__ __forceinline__ void filter_down() const {
    const auto& [across, down] = step_.kernels_for(component_);
    const int width = samples_.width + (2 * across.radius);
    // A column has two runs: its upper and its lower half, or its two fields.
    for (int task = static_cast<int>(threadIdx.x); task < 2 * width; task += kThreads) {
      const int column = task < width ? task : task - width;
      const int first = (task < width ? 0 : 1) * (step_.fields == 2 ? 1 : kRun);
      const int x = samples_.x - across.radius + column;
      std::array<float, kRun> sums{};
      if (Span{0, columns_}.contains(x) && first < samples_.height) {
        sums = step_.sums<kRun, float, Bytes>(down, [&](int at) {
          const int y = samples_.y + first + (at * step_.fields);
          return Span{0, rows_}.contains(y) ? centred<Bytes>(x, y) : 0.0F;
        });
      }
#pragma unroll
      for (int at = 0; at < kRun; ++at) {
        if (const int row = first + (at * step_.fields); row < samples_.height) {
          lines_[(row * pitch_) + column] =
              sums[at] * *down.scales.in(step_.tables, samples_.y + row);
        }
      }
    }
  }

  /// What a run reads past the picture's edge only reaches the samples that are past it too.
  __device__ __forceinline__ void filter_along() const {
    const Blur::Kernel& across = step_.kernels_for(component_).across;
    const int row = static_cast<int>(threadIdx.x) % kTileHeight;
    const int first = static_cast<int>(threadIdx.x) / kTileHeight * kRun;
    if (row >= samples_.height || first >= samples_.width) {
      return;
    }
    const float* line = lines_ + (row * pitch_) + across.radius + first;
    const auto sums = step_.sums<kRun, float>(across, [&](int at) { return line[at]; });
#pragma unroll
    for (int at = 0; at < kRun; ++at) {
      const int x = min(samples_.x + first + at, columns_ - 1);
      const float blurred = sums[at] * *across.scales.in(step_.tables, x);
      levels_[row][first + at] = level_for(blurred, x, samples_.y + row);
    }
  }

  /// Samples that the grid does not reach are outside the region. Past the picture's edge, the last
  /// column repeats.
  __device__ __forceinline__ void enlarge(const BlurGrid& grid, bool weighs) const {
    const int column = static_cast<int>(threadIdx.x) % kTileWidth;
    const int x = min(samples_.x + column, columns_ - 1);
    if (!grid.sample_columns.contains(x)) {
      return;
    }
    const CellAxis::Place across = grid.place_across(x);
    for (int row = static_cast<int>(threadIdx.x) / kTileWidth; row < samples_.height;
         row += kThreads / kTileWidth) {
      const int y = samples_.y + row;
      if (!grid.sample_rows.contains(y)) {
        continue;
      }
      const float blurred = blur_grid::enlarged(grid, across, grid.place_down(y), weighs);
      levels_[row][column] = level_for(blurred, x, y);
    }
  }

 private:
  [[nodiscard]] __device__ __forceinline__ unsigned level_for(float blurred, int x, int y) const {
    return quantise(step_.mode == BlurMode::sharpen ? step_.sharpened(centred<false>(x, y), blurred)
                                                    : blurred + step_.middle,
                    step_.max);
  }

  [[nodiscard]] __device__ __forceinline__ unsigned level(int x, int y) const {
    return read_level(step_.stored, component_, plane_.at(0, y), x);
  }

  template <bool Bytes>
  [[nodiscard]] __device__ __forceinline__ float centred(int x, int y) const {
    const unsigned sample =
        Bytes ? __ldg(plane_.at((x * component_.step) + (component_.bit >> 3), y)) : level(x, y);
    return __uint_as_float(sample | kBiasBits) - (kBias + step_.middle);
  }

  const Blur& step_;
  Component component_;
  ConstPlane plane_;
  int columns_;
  int rows_;
  Rect samples_;
  int pitch_;
  float* lines_;
  TileLevels& levels_;
};

__device__ __forceinline__ void filter_tile(const Job<Blur>& job, const Rect& tile,
                                            Array<TileLevels, 3>& levels) {
  extern __shared__ float lines[];  // NOLINT(*-avoid-c-arrays, *-redundant-declaration)
  const Blur& step = job.step;
#pragma unroll 1
  for (int index = 0; index < 3 && step.stored[index].exists(); ++index) {
    const TileFilter filter(job, index, tile, lines, levels[index]);
    if (step.is_coarse()) {
      filter.enlarge(BlurGrid(step, index, job.area), blur_grid::layers_in_use(step) > 1);
    } else {
      step.max == 255 ? filter.filter_down<true>() : filter.filter_down<false>();
      __syncthreads();
      filter.filter_along();
    }
    __syncthreads();
  }
}

__global__ __launch_bounds__(kThreads, 8) void blur(const __grid_constant__ Job<Blur> job) {
  __shared__ Array<TileLevels, 3> filtered;
  const Blur& step = job.step;
  Rect tile{job.area.x + (static_cast<int>(blockIdx.x) * kTileWidth),
            job.area.y + (static_cast<int>(blockIdx.y) * kTileHeight)};
  tile.width = min(kTileWidth, step.width - tile.x);
  tile.height = min(kTileHeight, job.area.bottom() - tile.y);
  const int left = static_cast<int>(threadIdx.x) % (kTileWidth / kColumns) * kColumns;
  const int top = static_cast<int>(threadIdx.x) / (kTileWidth / kColumns) * kRows;
  const int x = tile.x + left;
  const int y = tile.y + top;
  const bool inside = left < tile.width && top < tile.height;
  // A component's row for one of the patch's. Past the picture's edge, the last repeats.
  const auto row_of = [&](const Component& component, int row) {
    return min(y + row, step.height - 1) >> component.shift_y;
  };

  // By row, for the first component and for the other two.
  Array<Array<unsigned, kRows>, 2> bits{};
  unsigned any = 0;
#pragma unroll
  for (int at = 0; at < 2 * kRows && inside; ++at) {
    const Component& component = step.stored[at / kRows];
    bits[at / kRows][at % kRows] = step.region_bits(component, x, row_of(component, at % kRows));
    any |= bits[at / kRows][at % kRows] & ((1U << kColumns) - 1);
  }
  if (__syncthreads_or(static_cast<int>(any)) != 0 && step.mode != BlurMode::fill) {
    filter_tile(job, tile, filtered);
  }
  if (!inside) {
    return;
  }

  Patch<unsigned, kColumns, kRows> words{};
#pragma unroll
  for (int at = 0; at < kComponents * kRows * kColumns; ++at) {
    const int index = at / (kRows * kColumns);
    const int row = at / kColumns % kRows;
    const int column = at % kColumns;
    const Component& component = step.stored[index];
    if (!component.exists() || (column << component.shift_x) >= kColumns ||
        (row & component.shift_y) != 0) {
      continue;
    }
    if (index != kAlpha && Blur::covers(bits[min(index, 1)][row], component, column)) {
      const unsigned level = step.mode == BlurMode::fill
                                 ? step.fill[min(index, 2)]
                                 : filtered[min(index, 2)][(top + row) >> component.shift_y]
                                           [(left >> component.shift_x) + column];
      words[index][row][column] = level << step.shift;
    } else {
      words[index][row][column] =
          read_level(step.stored, component, job.in[component.plane].at(0, row_of(component, row)),
                     min((x >> component.shift_x) + column, component.columns(step.width) - 1));
    }
  }
  PatchWriter(step.stored, job.out, words, x, y, step.width, step.height).write();
}

void launch_tiles(Job<Blur> job, const Launcher& launcher) {
  const std::size_t lines = job.step.is_coarse() ? 0 : kTileHeight * line_pitch(job.step);
  launcher({reinterpret_cast<const void*>(blur),
            dim3(divide_up(job.area.width, kTileWidth), divide_up(job.area.height, kTileHeight)),
            dim3(kThreads), sizeof(float) * lines},
           &job);
}

/// For a job whose area is one patch.
void launch_on_grids(const Job<Blur>& job, const Launcher& launcher) {
  const blur_grid::Patch patch(job);
  const bool has_lanes = blur_lanes::fits(job);
  if (patch.has_nodes()) {
    const bool sums_lanes = has_lanes && blur_lanes::can_sum(job.step);
    blur_grid::presume_opaque(patch, sums_lanes, launcher);
    if (sums_lanes) {
      blur_lanes::sum(patch, launcher);
    }
    if (!sums_lanes || job.step.opacity.weighs()) {
      blur_grid::sum(patch, launcher);
    }
    blur_grid::filter(patch, launcher);
  }
  has_lanes ? blur_lanes::enlarge(patch, launcher) : launch_tiles(job, launcher);
}

}  // namespace

void launch(const Blur& step, const Task& task, const Launcher& launcher) {
  Job job = task.job(in_patches(step, blur_grid::kCellsInPatch));
  if (step.is_coarse()) {
    for_each_patch(job.step, task.area, [&](const Rect& patch) {
      job.area = patch;
      launch_on_grids(job, launcher);
    });
  } else if (blur_bytes::fits(job)) {
    blur_bytes::launch_planes(job, launcher);
  } else {
    launch_tiles(job, launcher);
    if (step.opacity.weighs()) {
      blur_weighed::launch_tiles(job, launcher);
    }
  }
}

std::size_t scratch_floats(const Blur& step) {
  return step.is_coarse() ? blur_grid::scratch_floats(in_patches(step, blur_grid::kCellsInPatch))
                          : 0;
}

std::vector<const void*> blur_kernels() {
  std::vector<const void*> kernels{reinterpret_cast<const void*>(blur),
                                   reinterpret_cast<const void*>(blur_weighed::weigh_tiles),
                                   reinterpret_cast<const void*>(blur_grid::set_opaque),
                                   reinterpret_cast<const void*>(blur_grid::sum_onto_nodes<false>),
                                   reinterpret_cast<const void*>(blur_grid::sum_onto_nodes<true>),
                                   reinterpret_cast<const void*>(blur_grid::filter_nodes)};
  for (const int bytes : {1, 2}) {
    for (const bool smooth : {false, true}) {
      kernels.push_back(blur_lanes::summing_kernel(bytes, smooth));
      kernels.push_back(blur_lanes::enlarging_kernel(bytes, smooth));
    }
  }
  for (int step = 1; step <= 4; ++step) {
    kernels.push_back(blur_bytes::kernel_for(step, true));
    kernels.push_back(blur_bytes::kernel_for(step, false));
  }
  return kernels;
}

}  // namespace cudafilters::cuda
