// From NV12 or P010 to NV12 of half the width, as from 4K to 1080p. Each output then has its taps
// at the same distances, so a thread filters along in its registers, with a few columns from each
// neighbour in the warp. On an H200, a whole 4K frame in CUDAMemory takes 26 microseconds in NV12
// and 30 in P010, where tiles take 32 and 37.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/kernels/resample_runs.cuh"

namespace cudafilters::cuda::halves {

constexpr int kWarps = 4;
constexpr int kLinesOfThread = 6;
/// The first and the last thread of a warp only work for their neighbours.
constexpr int kRunsOfWarp = kWarpSize - 2;

/// The luma or the chroma of a few lines. A thread makes a sample for each two columns of its run.
template <int Bytes, int Kind>
class Strip {
 public:
  __device__ __forceinline__ Strip(const runs::Arguments& arguments, int run)
      : shared_(arguments.shared),
        step_(shared_.job.step),
        feed_(arguments.feeds[Kind]),
        source_(step_.sites[Kind].sources[Kind]),
        x_(run * 2 * kPlaces),
        is_inside_(run >= 0 && x_ < feed_.columns),
        writes_(is_inside_ && threadIdx.x - 1 < kRunsOfWarp) {
    const WeightPair* first =
        source_.halving.pairs.in(shared_.workspace.tables, writes_ ? x_ / 2 : 0);
#pragma unroll
    for (int pair = 0; pair < Halving::kPairs; ++pair) {
      weights_[pair].load(
          {reinterpret_cast<const std::uint8_t*>(first + (pair * source_.halving.pitch)), 0}, 0, 0);
#pragma unroll
      for (std::uint32_t& weights : weights_[pair].words) {
        weights = runs::in_bytes(weights);
      }
    }
  }

  __device__ __forceinline__ void make(int line) const {
    const Taps::Column taps = feed_.down.pairs_of(shared_.workspace.tables, line);
    const runs::Sums sums = runs::filtered_run<Bytes, true>(feed_, taps, is_inside_ ? x_ : 0);
    const Levels first = filter_along(sums, 0);
    Levels levels;
    Levels others;
    if constexpr (Kind == 0) {
      levels = step_.matrix.rows[0](Colour{first, Levels{}, Levels{}});
    } else {
      const Levels second = filter_along(sums, 1);
      const bool is_swapped = step_.in[1].bit > step_.in[2].bit;
      const Colour colour{Levels{}, is_swapped ? second : first, is_swapped ? first : second};
      levels = step_.matrix.rows[1](colour);
      others = step_.matrix.rows[2](colour);
    }
    if (writes_) {
      store_run<1 + Kind, kPlaces, true>(
          shared_.job.out[Kind].at(x_ / 2 * (1 + Kind), line), kPlaces, [&](int place) {
            return Kind == 0 ? quantise(levels[place], 255)
                             : (quantise(levels[place], 255) * step_.out[1].unit) +
                                   (quantise(others[place], 255) * step_.out[2].unit);
          });
    }
  }

 private:
  static constexpr int kStep = Bytes * (1 + Kind);
  static constexpr int kPlaces = 8 / kStep;
  using Levels = Floats<kPlaces>;

  /// For the sample at that place in a texel. Columns outside the picture have no weight.
  [[nodiscard]] __device__ __forceinline__ Levels filter_along(const runs::Sums& sums,
                                                               int place) const {
    constexpr int kBefore = Halving::kPairsBefore;
    Array<std::uint32_t, kPlaces + Halving::kPairs - 1> columns{};
#pragma unroll
    for (int index = 0; index < kPlaces; ++index) {
      columns[kBefore + index] = runs::two_columns<Bytes, kStep>(feed_, sums, place, index);
    }
#pragma unroll
    for (int index = 0; index < kBefore; ++index) {
      columns[index] = __shfl_up_sync(~0U, columns[kPlaces + index], 1);
      columns[kBefore + kPlaces + index] = __shfl_down_sync(~0U, columns[kBefore + index], 1);
    }
    return source_.scale(Levels::from([&](int index) {
      runs::SumAlong sum;
#pragma unroll
      for (int pair = 0; pair < Halving::kPairs; ++pair) {
        sum.add(columns[index + pair], weights_[pair].words[index]);
      }
      return sum.total();
    }));
  }

  const ResampleArguments& shared_;
  const Resample& step_;
  const runs::Feed& feed_;
  const Resample::Source& source_;
  int x_;
  bool is_inside_;
  bool writes_;
  Array<Run<4, kPlaces>, Halving::kPairs> weights_;
};

/// Every third row of blocks is for chroma.
template <int Bytes>
__global__ __launch_bounds__(kWarps* kWarpSize,
                             5) void halve(const __grid_constant__ runs::Arguments arguments) {
  const int run = (static_cast<int>(blockIdx.x) * kRunsOfWarp) + static_cast<int>(threadIdx.x) - 1;
  const auto make = [&](const auto& strip, Span lines, unsigned block) {
    const int first =
        lines.begin + (static_cast<int>((block * kWarps) + threadIdx.y) * kLinesOfThread);
#pragma unroll 1
    for (int line = first; line < min(first + kLinesOfThread, lines.end); ++line) {
      strip.make(line);
    }
  };
  if (blockIdx.y % 3 < 2) {
    make(Strip<Bytes, 0>(arguments, run), arguments.feeds[0].lines, blockIdx.y - (blockIdx.y / 3));
  } else {
    make(Strip<Bytes, 1>(arguments, run), arguments.feeds[1].lines, blockIdx.y / 3);
  }
}

inline const void* kernel_for(bool has_words) {
  return reinterpret_cast<const void*>(has_words ? halve<2> : halve<1>);
}

/// Given that the output is upright NV12, whose luma and chroma each come from their own.
inline bool fits(const runs::Arguments& arguments) {
  const Job<Resample>& job = arguments.shared.job;
  const Resample& step = job.step;
  const auto plane_fits = [&](int kind) {
    const Resample::Sites& sites = step.sites[kind];
    const runs::Feed& feed = arguments.feeds[kind];
    return sites.sources[kind].halving.pitch > 0 && feed.wide_columns == feed.columns &&
           sites.places.begin == 0 && 2 * sites.places.end == feed.columns &&
           sites.places.end == step.out[kind].columns(step.out_width) && sites.lines.begin == 0 &&
           sites.lines.end == step.out[kind].rows(step.out_height) && is_aligned(job.out[kind], 8);
  };
  return step.in.arrangement == Arrangement::semi_planar && arguments.shared.group_count == 2 &&
         plane_fits(0) && plane_fits(1);
}

inline void launch(runs::Arguments& arguments, const Launcher& launcher) {
  const runs::Feed& luma = arguments.feeds[0];
  launcher({kernel_for(luma.high_bits != 0),
            dim3(divide_up(luma.columns * luma.step, 16 * kRunsOfWarp),
                 3 * divide_up(arguments.feeds[1].lines.size(), kWarps * kLinesOfThread)),
            dim3(kWarpSize, kWarps)},
           &arguments);
}

}  // namespace cudafilters::cuda::halves
