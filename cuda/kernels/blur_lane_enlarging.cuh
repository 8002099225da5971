// Makes a plane's lanes from the nodes. A block is a warp of words wide, and each thread makes a
// few rows of one field.
#pragma once

#include <array>
#include <cstdint>

#include "cuda/kernels/blur_lanes.cuh"
#include "cuda/kernels/writer.cuh"

namespace cudafilters::cuda::blur_lanes {

constexpr int kEnlargingWarps = 4;
constexpr int kRowsOfThread = 16;
constexpr int kEnlargedRows = kEnlargingWarps * kRowsOfThread;

/// Where the samples of one lane come from.
struct Lane {
  CellAxis::Place across;
  const float* nodes;  ///< Its first, in the first row. They can be read even if it is not treated.
  int index;           ///< Of its colour.
  int x;               ///< Its sample, or -1 if it is not treated.

  static __device__ __forceinline__ Lane at(const blur_grid::Patch& patch, Span colours, int byte) {
    Lane lane{.index = colours.begin, .x = -1};
#pragma unroll
    for (int index = 0; index < 3; ++index) {
      const Component& colour = patch.job.step.stored[index];
      const int x = colour.step == 3 ? byte / 3 : byte >> (__ffs(colour.step) - 1);
      if (colours.contains(index) && byte - (x * colour.step) == colour.bit >> 3 &&
          patch.grids[index].sample_columns.contains(x)) {
        lane.index = index;
        lane.x = x;
      }
    }
    const BlurGrid& grid = patch.grids[lane.index];
    lane.across = grid.place_across(max(lane.x, grid.sample_columns.begin));
    lane.nodes = grid.result(lane.across.node, grid.rows.begin);
    return lane;
  }
};

template <int Bytes, bool Smooth>
class LaneEnlarger {
 public:
  static constexpr int kLanes = 4 / Bytes;

  /// `lanes` are those of the word at `byte`. `places` are those of the rows from `top` on.
  __device__ __forceinline__ LaneEnlarger(const Arguments& arguments, int byte, int top,
                                          const Lane* lanes, const CellAxis::Place* places)
      : patch_(arguments.patch),
        step_(patch_.job.step),
        index_(arguments.planes[blockIdx.z].colours.begin),
        bytes_(min(arguments.planes[blockIdx.z].bytes.end - byte, 4)),
        top_(top),
        rows_(min(kRowsOfThread,
                  (step_.stored[index_].rows(patch_.job.area.bottom()) - top + step_.fields - 1) >>
                      (step_.fields - 1))),
        in_(patch_.job.in[step_.stored[index_].plane].from(byte, top)),
        out_(patch_.job.out[step_.stored[index_].plane].from(byte, top)),
        first_node_row_(patch_.grids[index_].rows.begin),
        lanes_(lanes),
        places_(places) {
#pragma unroll
    for (int at = 0; at < kLanes; ++at) {
      nodes_[at] = lanes[at].nodes;
      treated_ |= lanes[at].x >= 0 ? bits_of(at) : 0;
    }
  }

  __device__ __forceinline__ void make() {
    const bool weighs = Smooth && patch_.has_nodes() && blur_grid::layers_in_use(step_) > 1;
    if (step_.region.has_all && step_.mode != BlurMode::sharpen && !weighs && bytes_ == 4) {
      make_rows<false>(false);
    } else {
      make_rows<true>(weighs);
    }
  }

 private:
  using Levels = Floats<kLanes>;

  static constexpr std::uint32_t bits_of(int lane) {
    return ((1U << (8 * Bytes)) - 1) << (8 * Bytes * lane);
  }

  /// Unless `Any`, these are whole words that are all made alike.
  template <bool Any>
  __device__ __forceinline__ void make_rows(bool weighs) {
    constexpr int kLoadsAtOnce = Any ? 4 : 8;
    // The sums have shown whether there is any alpha to keep.
    const bool is_opaque = !Any && step_.opacity.weighs() && blur_grid::is_opaque(step_) != 0;
    const bool reads = Any || (treated_ != ~0U && !is_opaque);
    const int in_pitch = static_cast<int>(in_.pitch) * step_.fields;
    const std::ptrdiff_t out_pitch = static_cast<int>(out_.pitch) * step_.fields;
#pragma unroll 1
    for (int first = 0; first < rows_; first += kLoadsAtOnce) {
      std::array<std::uint32_t, kLoadsAtOnce> own{};
      own.fill(~0U);
#pragma unroll
      for (int at = 0; at < kLoadsAtOnce && reads; ++at) {
        const std::uint8_t* from = advanced(in_.data, min(first + at, rows_ - 1), in_pitch);
        own[at] = __ldg(reinterpret_cast<const std::uint32_t*>(from));
      }
      if constexpr (Any) {
#pragma unroll 1
        for (int row = first; row < min(first + kLoadsAtOnce, rows_); ++row) {
          store(any_word(own[0], row, weighs), out_.data + (out_pitch * row));
          own = {own[1], own[2], own[3]};
        }
      } else {
#pragma unroll
        for (int at = 0; at < kLoadsAtOnce && first + at < rows_; ++at) {
          const std::uint32_t made = plain_word(places_[(first + at) * step_.fields]);
          *reinterpret_cast<std::uint32_t*>(out_.data + (out_pitch * (first + at))) =
              (made & treated_) | (own[at] & ~treated_);
        }
      }
    }
  }

  __device__ __forceinline__ void store(std::uint32_t word, std::uint8_t* to) const {
    if (bytes_ == 4) {
      *reinterpret_cast<std::uint32_t*>(to) = word;
      return;
    }
#pragma unroll 1
    for (int at = 0; at < bytes_; ++at) {
      to[at] = static_cast<std::uint8_t>(word >> (8 * at));
    }
  }

  [[nodiscard]] __device__ __forceinline__ std::uint32_t plain_word(const CellAxis::Place& down) {
    if (move_to(down.node) || Smooth) {
      made_ = stored(blurred(down) + step_.middle);
    }
    return made_;
  }

  [[nodiscard]] __device__ __forceinline__ std::uint32_t any_word(std::uint32_t own, int row,
                                                                  bool weighs) {
    const std::uint32_t treated = treated_in(top_ + (row * step_.fields));
    if (treated == 0) {
      return own;
    }
    const CellAxis::Place& down = places_[row * step_.fields];
    Levels levels;
    if (weighs) {
#pragma unroll 1
      for (int at = 0; at < kLanes; ++at) {
        const Lane& lane = lanes_[at];
        const float level = blur_grid::enlarged(patch_.grids[lane.index], lane.across, down, true);
        levels = Levels::from([&](int other) { return other == at ? level : levels[other]; });
      }
    } else {
      move_to(down.node);
      levels = blurred(down);
    }
    if (Smooth && step_.mode == BlurMode::sharpen) {
      const Component colour = step_.component(index_);
      levels = step_.sharpened(Levels::from([&](int at) {
                                 return biased_level<Bytes>(step_.stored, colour, own, at * Bytes) -
                                        (kBias + step_.middle);
                               }),
                               levels);
    } else {
      levels = levels + step_.middle;
    }
    return (stored(levels) & treated) | (own & ~treated);
  }

  /// The bits of a row's word that are to be made.
  [[nodiscard]] __device__ __forceinline__ std::uint32_t treated_in(int y) const {
    std::uint32_t treated =
        treated_ != 0 && patch_.grids[index_].sample_rows.contains(y) ? treated_ : 0;
    if (treated != 0 && !step_.region.has_all) {
#pragma unroll
      for (int at = 0; at < kLanes; ++at) {
        const Component& colour = step_.stored[lanes_[at].index];
        const unsigned bits = step_.region_bits(colour, max(lanes_[at].x, 0) << colour.shift_x, y);
        treated &= Blur::covers(bits, colour, 0) ? ~0U : ~bits_of(at);
      }
    }
    return treated;
  }

  /// Has `lines_` start at that row of nodes, and says whether they did not.
  __device__ __forceinline__ bool move_to(int node) {
    if (node == node_row_) {
      return false;
    }
    const int count = Smooth && node != node_row_ + step_.fields ? 3 : 1;
    node_row_ = node;
#pragma unroll 1
    for (int later = Smooth ? 3 - count : 0; later < (Smooth ? 3 : 1); ++later) {
      const int offset = (node + (later * step_.fields) - first_node_row_) * step_.grid_pitch;
      lines_ = {lines_[1], lines_[2], Levels::from([&](int at) {
                  const float* nodes = advanced(nodes_[at], offset);
                  const auto load = [&](int column) { return __ldg(nodes + column); };
                  return Smooth ? CellAxis::between(lanes_[at].across.weights, load) : load(0);
                })};
    }
    return true;
  }

  /// Less the middle level.
  [[nodiscard]] __device__ __forceinline__ Levels blurred(const CellAxis::Place& down) const {
    return Smooth ? CellAxis::between(down.weights, [&](int later) { return lines_[later]; })
                  : lines_[2];
  }

  [[nodiscard]] __device__ __forceinline__ std::uint32_t stored(const Levels& levels) const {
    std::uint32_t word = 0;
#pragma unroll
    for (int at = 0; at < kLanes; ++at) {
      word += quantise(levels[at], step_.max) << (8 * Bytes * at);
    }
    const unsigned order = step_.stored.big_endian ? 0x2301 : 0x3210;
    return Bytes == 1 ? word : __byte_perm(word << step_.shift, 0, order);
  }

  const blur_grid::Patch& patch_;
  const Blur& step_;
  int index_;  // Of any colour in the plane.
  int bytes_;  // Of the word, that are in the picture.
  int top_;
  int rows_;
  ConstPlane in_;
  Plane out_;
  int first_node_row_;
  const Lane* lanes_;
  const CellAxis::Place* places_;
  Array<const float*, kLanes> nodes_{};
  std::uint32_t treated_ = 0;  // The bits of the lanes that are in the region's bounds.
  int node_row_ = -kMaxSide;
  std::array<Levels, 3> lines_;  // Rows of nodes, enlarged along. The newest is the last.
  std::uint32_t made_ = 0;
};

template <int Bytes, bool Smooth>
__global__ __launch_bounds__(kEnlargingWarps* kWarpSize,
                             6) void enlarge_lanes(const __grid_constant__ Arguments arguments) {
  constexpr int kLanes = LaneEnlarger<Bytes, Smooth>::kLanes;
  // Each word's have room for one more, which spreads the words over the banks.
  __shared__ Array<Array<Lane, kLanes + 1>, kWarpSize> lanes;
  __shared__ Array<CellAxis::Place, kEnlargedRows> places;
  const blur_grid::Patch& patch = arguments.patch;
  const Job<Blur>& job = patch.job;
  const PlaneWork& work = arguments.planes[blockIdx.z];
  const Component& colour = job.step.stored[work.colours.begin];
  const int thread = static_cast<int>(threadIdx.x);
  const int left = work.bytes.begin + (4 * kWarpSize * static_cast<int>(blockIdx.x));
  const int top = (job.area.y >> colour.shift_y) + (static_cast<int>(blockIdx.y) * kEnlargedRows);
  const int bottom = colour.rows(job.area.bottom());
  if (left >= work.bytes.end || top >= bottom) {
    return;
  }
  if (thread < kWarpSize * kLanes) {
    lanes[thread / kLanes][thread % kLanes] =
        Lane::at(patch, work.colours, left + (thread * Bytes));
  }
  if (thread < min(kEnlargedRows, bottom - top)) {
    places[thread] = patch.grids[work.colours.begin].place_down(top + thread);
  }
  __syncthreads();
  const int warp = thread / kWarpSize;
  const int word = thread % kWarpSize;
  const int first =
      job.step.fields == 1 ? warp * kRowsOfThread : (warp / 2 * 2 * kRowsOfThread) + (warp % 2);
  if (left + (4 * word) < work.bytes.end && top + first < bottom) {
    LaneEnlarger<Bytes, Smooth>(arguments, left + (4 * word), top + first, lanes[word].items,
                                &places[first])
        .make();
  }
}

inline const void* enlarging_kernel(int bytes, bool smooth) {
  const auto of_bytes = smooth ? enlarge_lanes<1, true> : enlarge_lanes<1, false>;
  const auto of_words = smooth ? enlarge_lanes<2, true> : enlarge_lanes<2, false>;
  return reinterpret_cast<const void*>(bytes == 1 ? of_bytes : of_words);
}

inline void enlarge(const blur_grid::Patch& patch, const Launcher& launcher) {
  const Blur& step = patch.job.step;
  const void* kernel = enlarging_kernel(sample_bytes(step.stored), patch.grids[0].across.smooth);
  launch_planes(kernel, kEnlargingWarps * kWarpSize, patch, launcher, [&](const PlaneWork& work) {
    const int rows = step.stored[work.colours.begin].rows(patch.job.area.height);
    return Blocks{divide_up(work.bytes.size(), 4 * kWarpSize), divide_up(rows, kEnlargedRows)};
  });
}

}  // namespace cudafilters::cuda::blur_lanes
