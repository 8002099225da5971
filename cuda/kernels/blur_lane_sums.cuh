// Sums a plane's lanes onto the nodes: down into shared memory, and then along.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/kernels/blur_lanes.cuh"

namespace cudafilters::cuda::blur_lanes {

constexpr int kSummingThreads = 128;
constexpr int kSummedBytes = kSummingThreads * kAlignment;

/// The byte of the texel at which a node starts.
constexpr int start_of(const blur_grid::Patch& patch, int index, int column) {
  return patch.grids[index].across.first_tap(column) * patch.job.step.stored[index].step;
}

/// What a block has left once it has room for a whole node of the colour.
inline int stride_for(const Blur& step, int index) {
  const Component& colour = step.stored[index];
  return (kSummedBytes - (step.cells_across(colour).taps() * colour.step)) & -kAlignment;
}

inline bool can_sum(const Blur& step) {
  return std::min(stride_for(step, 0), stride_for(step, step.colours() - 1)) >= kSummedBytes / 4;
}

template <int Bytes, bool Smooth>
class LaneSummer {
 public:
  /// The nodes of one colour that the block makes.
  struct alignas(16) Nodes {
    int first;
    int count;
    int first_lane;
    int taps;
    Array<int, CellAxis::kMostTaps> weights;
  };

  /// A gap after every 32 spreads the lanes of neighbouring nodes over the banks.
  static constexpr int spread(int lane) { return lane + (lane >> 5); }

  struct Shared {
    Array<int, spread(kSummedBytes / Bytes)> sums;
    Array<int, CellAxis::kMostTaps> weights_down;
    Array<Nodes, 3> nodes;
  };

  __device__ __forceinline__ LaneSummer(const Arguments& arguments, Shared& shared)
      : patch_(arguments.patch),
        step_(patch_.job.step),
        work_(arguments.planes[blockIdx.z]),
        colour_(step_.component(work_.colours.begin)),
        down_(patch_.grids[work_.colours.begin].down),
        origin_(work_.first_summed + (static_cast<int>(blockIdx.x) * work_.stride)),
        byte_(origin_ + (kAlignment * thread())),
        inside_(bits_in_row<Word>(byte_, work_.row_bytes)),
        plane_(patch_.job.in[colour_.plane].from(byte_, 0)),
        shared_(shared) {
    down_.smooth = Smooth;
  }

  /// A warp for each colour, and the last for the rows.
  __device__ __forceinline__ void prepare() const {
    static_assert(kSummingThreads == 4 * kWarpSize);
    const int index = thread() / kWarpSize;
    const auto fill = [&](const CellAxis& axis, int* weights) {
      for (int tap = thread() % kWarpSize; Smooth && tap < axis.taps(); tap += kWarpSize) {
        weights[tap] = axis.weight_of_tap(tap);
      }
    };
    if (index == 3) {
      fill(down_, shared_.weights_down.items);
    } else if (work_.colours.contains(index)) {
      Nodes& nodes = shared_.nodes[index];
      fill(patch_.grids[index].across, nodes.weights.items);
      if (thread() % kWarpSize == 0) {
        nodes.first = first_from(index, origin_);
        nodes.count = first_from(index, origin_ + work_.stride) - nodes.first;
        const int start = start_of(patch_, index, nodes.first);
        nodes.first_lane = (start + (step_.stored[index].bit >> 3) - origin_) / Bytes;
        nodes.taps = patch_.grids[index].across.taps();
      }
    }
  }

  /// Lanes outside the picture get 0, and so a node need not know where that ends.
  __device__ __forceinline__ void sum_down(int row) const {
    constexpr int kLoadsAtOnce = Smooth ? 5 : 8;
    const Span rows = down_.samples_of(row);
    const int count = inside_ != 0 ? down_.count_of(row) : 0;
    const int* weight = shared_.weights_down.items + (rows.begin >> (down_.fields - 1)) -
                        (Smooth ? down_.first_tap(row >> (down_.fields - 1)) : 0);
    const std::uint8_t* first = plane_.at(0, rows.begin);
    const int pitch = static_cast<int>(plane_.pitch) * down_.fields;
    Array<int, kLanes> sums{};
    int total = 0;
    Word common_bits = ~Word{0};
#pragma unroll 1
    for (int done = 0; done < count; done += kLoadsAtOnce) {
      Array<Word, kLoadsAtOnce> words;  // NOLINT(*-member-init)
#pragma unroll
      for (int at = 0; at < kLoadsAtOnce; ++at) {
        words[at] =
            __ldg(reinterpret_cast<const Word*>(advanced(first, min(done + at, count - 1), pitch)));
      }
#pragma unroll
      for (int at = 0; at < kLoadsAtOnce && done + at < count; ++at) {
        const int own = Smooth ? weight[done + at] : 1;
        total += own;
        common_bits &= words[at];
#pragma unroll
        for (int lane = 0; lane < kLanes; ++lane) {
          sums[lane] = plus_level(sums[lane], words[at], lane, own);
        }
      }
    }
    if ((step_.opacity.opaque_bits & inside_ & ~common_bits) != 0) {
      blur_grid::is_opaque(step_) = 0;
    }
    int* const to = &shared_.sums[spread(kLanes * thread())];
    const int middle = static_cast<int>(step_.middle) * total;
#pragma unroll
    for (int lane = 0; lane < kLanes; ++lane) {
      to[lane] = byte_ + (lane * Bytes) < work_.row_bytes ? sums[lane] - middle : 0;
    }
  }

  __device__ __forceinline__ void sum_along(int index, int row) const {
    const BlurGrid& grid = patch_.grids[index];
    const Nodes& nodes = shared_.nodes[index];
    const int step = step_.stored[index].step / Bytes;
    const int spacing = grid.across.cell * step;
    const int taps = nodes.taps;
    float* const to = grid.node(nodes.first, row);
    // Where a node is long and they are few, the colours go to different warps.
#pragma unroll 1
    for (int node = (thread() + (index * kWarpSize)) % kSummingThreads; node < nodes.count;
         node += kSummingThreads) {
      std::int64_t sum = 0;
#pragma unroll 2
      for (int tap = 0, lane = nodes.first_lane + (node * spacing); tap < taps;
           ++tap, lane += step) {
        sum += std::int64_t{shared_.sums[spread(lane)]} * (Smooth ? nodes.weights[tap] : 1);
      }
      to[node] = Smooth ? static_cast<float>(sum) : grid.plain_node(nodes.first + node, row, {sum});
    }
  }

 private:
  using Word = unsigned long long;  // NOLINT(google-runtime-int): what __ldg takes.
  static constexpr int kLanes = kAlignment / Bytes;

  static __device__ __forceinline__ int thread() { return static_cast<int>(threadIdx.x); }

  /// The colour's first node that does not start before that byte.
  [[nodiscard]] __device__ __forceinline__ int first_from(int index, int byte) const {
    const Span all = patch_.grids[index].summed_columns;
    const int spacing = patch_.grids[index].across.cell * step_.stored[index].step;
    return min(all.begin + divide_up(max(byte - start_of(patch_, index, all.begin), 0), spacing),
               all.end);
  }

  [[nodiscard]] __device__ __forceinline__ int plus_level(int sum, Word word, int lane,
                                                          unsigned weight) const {
    const auto half = static_cast<std::uint32_t>(word >> (lane * Bytes / 4 * 32));
    const auto before = static_cast<unsigned>(sum);
    if constexpr (Bytes == 1) {
      // One instruction picks the byte, multiplies and adds.
      const unsigned weights = weight << (16 * (lane % 2));
      return static_cast<int>(lane % 4 < 2 ? __dp2a_lo(weights, half, before)
                                           : __dp2a_hi(weights, half, before));
    } else {
      const float level = biased_level<2>(step_.stored, colour_, half, 2 * (lane % 2));
      return static_cast<int>(before + ((__float_as_uint(level) - kBiasBits) * weight));
    }
  }

  const blur_grid::Patch& patch_;
  const Blur& step_;
  const PlaneWork& work_;
  Component colour_;  // Any in the plane.
  CellAxis down_;
  int origin_;  // The block's first byte of each row,
  int byte_;    // and the thread's.
  Word inside_;
  ConstPlane plane_;
  Shared& shared_;
};

/// It takes the picture for opaque, and says so if it is not.
template <int Bytes, bool Smooth>
__global__ __launch_bounds__(kSummingThreads) void sum_lanes(
    const __grid_constant__ Arguments arguments) {
  __shared__ typename LaneSummer<Bytes, Smooth>::Shared shared;
  const Span colours = arguments.planes[blockIdx.z].colours;
  const int count = arguments.planes[blockIdx.z].node_rows;
  const Span all = arguments.patch.grids[colours.begin].summed_rows;
  const int first = all.begin + (static_cast<int>(blockIdx.y) * count);
  const int end = min(first + count, all.end);
  if (first >= end) {
    return;
  }
  const LaneSummer<Bytes, Smooth> summer(arguments, shared);
  summer.prepare();
#pragma unroll 1
  for (int row = first; row < end; ++row) {
    __syncthreads();
    summer.sum_down(row);
    __syncthreads();
#pragma unroll
    for (int index = 0; index < 3; ++index) {
      if (colours.contains(index)) {
        summer.sum_along(index, row);
      }
    }
  }
}

inline const void* summing_kernel(int bytes, bool smooth) {
  const auto of_bytes = smooth ? sum_lanes<1, true> : sum_lanes<1, false>;
  const auto of_words = smooth ? sum_lanes<2, true> : sum_lanes<2, false>;
  return reinterpret_cast<const void*>(bytes == 1 ? of_bytes : of_words);
}

inline void sum(const blur_grid::Patch& patch, const Launcher& launcher) {
  constexpr int kLeastRows = 8;  // Of the picture, so that a block is worth its start.
  const Blur& step = patch.job.step;
  const void* kernel = summing_kernel(sample_bytes(step.stored), patch.grids[0].across.smooth);
  launch_planes(kernel, kSummingThreads, patch, launcher, [&](PlaneWork& work) {
    Span starts;
    work.stride = kSummedBytes;
    for (int index = work.colours.begin; index < work.colours.end; ++index) {
      const Span columns = patch.grids[index].summed_columns;
      starts = starts.joined(
          {start_of(patch, index, columns.begin), start_of(patch, index, columns.end - 1) + 1});
      work.stride = std::min(work.stride, stride_for(step, index));
    }
    const BlurGrid& grid = patch.grids[work.colours.begin];
    work.first_summed = starts.begin & -kAlignment;
    work.node_rows = std::max(kLeastRows / grid.down.cell, 1);
    return Blocks{divide_up(starts.end - work.first_summed, work.stride),
                  divide_up(grid.summed_rows.size(), work.node_rows)};
  });
}

}  // namespace cudafilters::cuda::blur_lanes
