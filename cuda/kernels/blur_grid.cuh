// The coarse grids of a large blur, in any format. A launch's third dimension is the colour.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "core/steps/blur_grid.hpp"
#include "cuda/kernels/reader.cuh"

namespace cudafilters::cuda::blur_grid {

/// From a sigma of 16 on, a 4K frame is one patch. The grids of a patch take 14 MB in NV12, and
/// three times that with alpha.
constexpr int kCellsInPatch = 1024;

/// The argument of every kernel on the grids.
struct Patch {
  std::array<BlurGrid, 3> grids;  ///< A gray picture has its one thrice.
  Job<Blur> job;

  explicit Patch(const Job<Blur>& own)
      : grids{BlurGrid(own.step, 0, own.area), BlurGrid(own.step, own.step.colours() / 2, own.area),
              BlurGrid(own.step, own.step.colours() - 1, own.area)},
        job(own) {}

  [[nodiscard]] constexpr bool has_nodes() const { return grids[0].rows.size() > 0; }
  /// In any colour's grid.
  [[nodiscard]] int most(Span BlurGrid::* nodes) const {
    return std::max((grids[0].*nodes).size(), (grids[2].*nodes).size());
  }
};

/// After the grids comes one word, which says whether all that they are summed from is opaque.
/// The work of weighing by alpha is then skipped, which is two thirds of it.
inline std::size_t scratch_floats(const Blur& step) {
  return step.floats_of_grids() + 1;
}

__device__ __forceinline__ int& is_opaque(const Blur& step) {
  return *reinterpret_cast<int*>(step.scratch + step.floats_of_grids());
}

__device__ __forceinline__ int layers_in_use(const Blur& step) {
  return step.layers() > 1 && is_opaque(step) == 0 ? step.layers() : 1;
}

struct Presumption {
  bool is_opaque = false;
  Blur step;
};

__global__ void set_opaque(const __grid_constant__ Presumption presumption) {
  is_opaque(presumption.step) = presumption.is_opaque ? 1 : 0;
}

inline void presume_opaque(const Patch& patch, bool opaque, const Launcher& launcher) {
  if (patch.job.step.opacity.weighs()) {
    Presumption presumption{opaque, patch.job.step};
    launcher({reinterpret_cast<const void*>(set_opaque), dim3(1), dim3(1)}, &presumption);
  }
}

constexpr int kSummingThreads = 512;

/// How many threads share a node's columns.
constexpr int threads_of_node(const Patch& patch) {
  return static_cast<int>(std::bit_floor(
      static_cast<unsigned>(std::min(patch.grids[0].across.cell, +kSummingThreads))));
}

/// A thread's share of a node: every so many of its columns, from `first` on.
template <bool Weighs>
__device__ __forceinline__ BlurGrid::Sums share_of_node(const Patch& patch, int column, int row,
                                                        int first, int every) {
  const Blur& step = patch.job.step;
  const BlurGrid& grid = patch.grids[blockIdx.z];
  const Component component = step.component(static_cast<int>(blockIdx.z));
  const ConstPlane plane = patch.job.in[component.plane];
  const int middle = static_cast<int>(step.middle);
  const Span columns = grid.across.samples_of(column);
  const Span rows = grid.down.samples_of(row);
  BlurGrid::Sums sums;
  for (int x = columns.begin + first; x < columns.end; x += every) {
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
            step.opacity.at(step.stored, component, patch.job.in[step.stored[kAlpha].plane], x, y);
        hidden += std::int64_t{term} * own;
        lack += own * grid.down.weight(row, y);
      }
    }
    const std::int64_t weight = grid.across.weight(column, x);
    sums = {sums.levels + (levels * weight), sums.hidden + (hidden * weight),
            sums.lack + (lack * weight)};
  }
  return sums;
}

template <bool Weighs>
__global__ __launch_bounds__(kSummingThreads) void sum_onto_nodes(
    const __grid_constant__ Patch patch) {
  __shared__ Array<std::int64_t, kSummingThreads> shares;
  if (Weighs && is_opaque(patch.job.step) != 0) {
    return;
  }
  const BlurGrid& grid = patch.grids[blockIdx.z];
  const int sharers = threads_of_node(patch);
  const int thread = static_cast<int>(threadIdx.x);
  const int place = thread % sharers;
  const int column = grid.summed_columns.begin +
                     (((static_cast<int>(blockIdx.x) * kSummingThreads) + thread) / sharers);
  const bool is_wanted = column < grid.summed_columns.end;
  // Only the node's first thread gets it.
  const auto total = [&](std::int64_t own) {
    __syncthreads();
    shares[thread] = own;
    for (int half = sharers / 2; half > 0; half /= 2) {
      __syncthreads();
      if (place < half) {
        shares[thread] += shares[thread + half];
      }
    }
    return shares[thread];
  };

  for (int row = grid.summed_rows.begin + static_cast<int>(blockIdx.y); row < grid.summed_rows.end;
       row += static_cast<int>(gridDim.y)) {
    BlurGrid::Sums sums =
        is_wanted ? share_of_node<Weighs>(patch, column, row, place, sharers) : BlurGrid::Sums{};
    sums.levels = total(sums.levels);
    if (Weighs && __syncthreads_or(sums.lack != 0 ? 1 : 0) != 0) {
      sums.hidden = total(sums.hidden);
      sums.lack = total(sums.lack);
    }
    if (is_wanted && place == 0) {
      grid.set(column, row, sums);
    }
  }
}

inline void sum(Patch patch, const Launcher& launcher) {
  // Enough to fill a GPU, and few enough to cost little where the picture turns out opaque.
  constexpr int kMostBlockRows = 24;
  const Blur& step = patch.job.step;
  const int threads = patch.most(&BlurGrid::summed_columns) * threads_of_node(patch);
  launcher({reinterpret_cast<const void*>(step.opacity.weighs() ? sum_onto_nodes<true>
                                                                : sum_onto_nodes<false>),
            dim3(divide_up(threads, kSummingThreads),
                 std::min(patch.most(&BlurGrid::summed_rows), kMostBlockRows), step.colours()),
            dim3(kSummingThreads)},
           &patch);
}

/// The Gaussian of a tile of nodes, all of one field: down into shared memory, and then along.
class NodeTile {
 public:
  static constexpr int kThreads = 256;
  static constexpr int kRows = 16;
  /// With the taps on both sides, that is about a column for each thread.
  static constexpr int kColumns = 224;

  /// It is odd, so that the rows start in different banks.
  static constexpr int pitch_for(const BlurGrid& grid) {
    return kColumns + (2 * grid.across.radius) + 1;
  }

  __device__ __forceinline__ NodeTile(const Patch& patch, float* lines)
      : step_(patch.job.step),
        grid_(patch.grids[blockIdx.z]),
        kernels_(step_.kernels_for(step_.stored[static_cast<int>(blockIdx.z)])),
        left_(grid_.columns.begin + (static_cast<int>(blockIdx.x) * kColumns)),
        top_(grid_.rows.begin +
             (static_cast<int>(blockIdx.y) / step_.fields * step_.fields * kRows) +
             (static_cast<int>(blockIdx.y) % step_.fields)),
        width_(min(kColumns, grid_.columns.end - left_)),
        height_(min(kRows, divide_up(grid_.rows.end - top_, step_.fields))),
        lines_(lines) {}

  [[nodiscard]] __device__ __forceinline__ bool is_empty() const {
    return width_ <= 0 || height_ <= 0;
  }

  /// A run that passes the tile's end reads the grid's spare rows, and is not used.
  __device__ __forceinline__ void filter_down(int layer) const {
    const int width = width_ + (2 * grid_.across.radius);
    const int stride = step_.grid_pitch * step_.fields * static_cast<int>(sizeof(float));
#pragma unroll 1
    for (int task = static_cast<int>(threadIdx.x); task < width * divide_up(height_, kRun);
         task += kThreads) {
      const int first = task < width ? 0 : kRun;
      const int column = task < width ? task : task - width;
      const float* from = grid_.node(left_ - grid_.across.radius + column, row_of(first), layer);
      const auto sums = step_.sums<kRun, float>(
          kernels_.down, [&](int at) { return __ldg(advanced(from, at, stride)); });
#pragma unroll
      for (int at = 0; at < kRun; ++at) {
        lines_[((first + at) * pitch_for(grid_)) + column] = sums[at];
      }
    }
  }

  __device__ __forceinline__ void filter_along(int layer) const {
    const int row = static_cast<int>(threadIdx.x) % kRows;
#pragma unroll 1
    for (int first = static_cast<int>(threadIdx.x) / kRows * kRun; first < width_ && row < height_;
         first += kThreads / kRows * kRun) {
      const float* line = lines_ + (row * pitch_for(grid_)) + grid_.across.radius + first;
      const auto sums = step_.sums<kRun, float>(kernels_.across, [&](int at) { return line[at]; });
      auto* to = reinterpret_cast<float4*>(grid_.result(left_ + first, row_of(row), layer));
      to[0] = {sums[0], sums[1], sums[2], sums[3]};
      to[1] = {sums[4], sums[5], sums[6], sums[7]};
    }
  }

 private:
  /// A thread filters this many nodes at once, since they share most of their taps.
  static constexpr int kRun = 8;
  static_assert(kRows == 2 * kRun && kColumns % kRun == 0 && 2 * kRun <= Blur::kSpareScales);

  [[nodiscard]] __device__ __forceinline__ int row_of(int row) const {
    return top_ + (row * step_.fields);
  }

  const Blur& step_;
  const BlurGrid& grid_;
  const Blur::Kernels& kernels_;
  int left_;
  int top_;
  int width_;
  int height_;
  float* lines_;
};

__global__ __launch_bounds__(NodeTile::kThreads,
                             4) void filter_nodes(const __grid_constant__ Patch patch) {
  extern __shared__ float node_lines[];  // NOLINT(*-avoid-c-arrays, *-redundant-declaration)
  const NodeTile tile(patch, node_lines);
  const int layers = tile.is_empty() ? 0 : layers_in_use(patch.job.step);
#pragma unroll 1
  for (int layer = 0; layer < layers; ++layer) {
    tile.filter_down(layer);
    __syncthreads();
    tile.filter_along(layer);
    __syncthreads();
  }
}

inline void filter(Patch patch, const Launcher& launcher) {
  const Blur& step = patch.job.step;
  if (patch.grids[0].across.smooth) {
    const int pitch =
        std::max(NodeTile::pitch_for(patch.grids[0]), NodeTile::pitch_for(patch.grids[2]));
    launcher(
        {reinterpret_cast<const void*>(filter_nodes),
         dim3(divide_up(patch.most(&BlurGrid::columns), NodeTile::kColumns),
              divide_up(patch.most(&BlurGrid::rows), NodeTile::kRows * step.fields) * step.fields,
              step.colours()),
         dim3(NodeTile::kThreads), sizeof(float) * NodeTile::kRows * pitch},
        &patch);
  }
}

/// One sample, less the middle level.
__device__ __forceinline__ float enlarged(const BlurGrid& grid, const CellAxis::Place& across,
                                          const CellAxis::Place& down, bool weighs) {
  if (!grid.across.smooth) {
    return *grid.result(across.node, down.node);
  }
  const auto of_layer = [&](int layer) {
    return CellAxis::between(down.weights, [&](int later) {
      const float* row = grid.result(across.node, down.node + (later * grid.down.fields), layer);
      return CellAxis::between(across.weights, [&](int column) { return row[column]; });
    });
  };
  return weighs && of_layer(BlurGrid::kLack) > 0 ? grid.weighed<float>(of_layer) : of_layer(0);
}

}  // namespace cudafilters::cuda::blur_grid
