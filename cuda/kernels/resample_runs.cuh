// Resample's arithmetic in integers, for a thread that takes sixteen bytes of each row.
#pragma once

#include <cstdint>

#include "core/steps/integer_taps.hpp"
#include "cuda/kernels/resample_tile.cuh"

namespace cudafilters::cuda::runs {

/// All that filtering one group down needs, in one place: a kernel pays for each lookup.
struct Feed {
  ConstPlane plane;
  int step = 0;
  std::uint32_t high_bits = 0;  ///< Of two samples, if those are not bytes.
  int columns = 0;
  int wide_columns = 0;  ///< Those that wide loads may take.
  int line_shift = 0;
  Span lines;
  Taps down;
  int first_sum = 0;
  Resample::Window window;
  int items = 0;                                      ///< Runs, of all the window's lines.
  Array<int, kComponents> offsets{{-1, -1, -1, -1}};  ///< Of each member's window.
};

struct Arguments {
  Array<Feed, 2 * kComponents> feeds;
  ResampleArguments shared;
};

inline Feed feed_of(const ResampleArguments& arguments, const Group& group) {
  const Resample& step = arguments.job.step;
  const Resample::Sites& sites = step.sites[group.kind];
  const Resample::Source& source = sites.sources[group.leader];
  const Component& component = step.in[group.leader];
  const ConstPlane plane = arguments.job.in[component.plane];
  const int columns = component.columns(step.in_width);
  Feed feed{.plane = plane,
            .step = group.step,
            .high_bits = high_bits_of(step.in) * 0x10001,
            .columns = columns,
            .wide_columns = is_aligned(plane, 16) ? columns - (columns % source.window.run) : 0,
            .line_shift = sites.line_shift,
            .lines = sites.lines.within(Grid{1 << sites.line_shift}.covering(arguments.lines)),
            .down = source.down,
            .first_sum = first_sum_down(source.down),
            .window = source.window,
            .items = source.window.runs * (Resample::kTileLines >> sites.line_shift)};
  for (int place = 0; place < kComponents; ++place) {
    if (group.members[place] >= 0) {
      feed.offsets[place] = sites.sources[group.members[place]].window.offset;
    }
  }
  return feed;
}

/// One run of columns: sixteen bytes, or twelve where a texel has three.
using Words = Array<std::uint32_t, 4>;
using Sums = Array<int, 16>;

__device__ __forceinline__ Words load_wide(const std::uint8_t* from) {
  const uint4 words = __ldg(reinterpret_cast<const uint4*>(from));
  return {{words.x, words.y, words.z, words.w}};
}

__device__ __forceinline__ Words load_three_words(const std::uint8_t* from) {
  const auto* words = reinterpret_cast<const std::uint32_t*>(from);
  return {{__ldg(words), __ldg(words + 1), __ldg(words + 2), 0}};
}

__device__ __forceinline__ Words load_bytes(const std::uint8_t* from, int count) {
  Words words{};
#pragma unroll
  for (int byte = 0; byte < 16; ++byte) {
    words[byte / 4] |= byte < count ? std::uint32_t{__ldg(from + byte)} << (8 * (byte % 4)) : 0;
  }
  return words;
}

struct Rows {
  const std::uint8_t* first;
  int pitch;

  [[nodiscard]] __device__ __forceinline__ const std::uint8_t* at(int row) const {
    return advanced(first, row, pitch);
  }
};

/// Filters one run down, `Pairs` times two rows at a time. Rows past the last have no weight.
template <int Pairs, class Load>
__device__ __forceinline__ void filter_down(const Taps::Column<WeightPair>& taps, Rows rows,
                                            Sums& sums, const Load& load) {
  static_assert(kMostPairsAtOnce % Pairs == 0);
  const int last = taps.count - 1;
  const WeightPair* weight = taps.weights;
  int first = 0;
#pragma unroll 1
  do {                              // NOLINT(*-avoid-do-while): there is always a first tap.
    Array<Words, 2 * Pairs> words;  // NOLINT(*-member-init)
#pragma unroll
    for (int row = 0; row < 2 * Pairs; ++row) {
      words[row] = load(rows.at(row == 0 ? first : min(first + row, last)));
    }
#pragma unroll
    for (int pair = 0; pair < Pairs; ++pair, weight += taps.pitch) {
      const int weights = weight->bits;
#pragma unroll
      for (int half = 0; half < 8; ++half) {
        const std::uint32_t bytes =
            __byte_perm(words[2 * pair][half / 2], words[(2 * pair) + 1][half / 2],
                        half % 2 == 0 ? 0x5140 : 0x7362);
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sums[2 * half]) : "r"(weights), "r"(bytes));
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;"
            : "+r"(sums[(2 * half) + 1])
            : "r"(weights), "r"(bytes));
      }
    }
    first += 2 * Pairs;
  } while (first <= last);
}

/// The run at column `x`, filtered down. `Wide` promises that it is sixteen aligned bytes.
template <int Bytes, bool Wide>
__device__ __forceinline__ Sums filtered_run(const Feed& feed, const Taps::Column<WeightPair>& taps,
                                             int x) {
  const Rows rows{feed.plane.at(x * feed.step, taps.first),
                  static_cast<int>(feed.plane.pitch) * feed.down.step};
  Sums sums;  // NOLINT(*-member-init)
#pragma unroll
  for (int& sum : sums.items) {
    sum = feed.first_sum;
  }
  const auto masked = [&](Words words) {
#pragma unroll
    for (std::uint32_t& word : words.items) {
      word &= Bytes == 1 ? ~0U : feed.high_bits;
    }
    return words;
  };
  const auto wide = [&](const std::uint8_t* from) { return masked(load_wide(from)); };
  if (!Wide && x >= feed.wide_columns) {
    filter_down<1>(taps, rows, sums,
                   [&, bytes = (feed.columns - x) * feed.step](const std::uint8_t* from) {
                     return masked(load_bytes(from, bytes));
                   });
  } else if (!Wide && Bytes == 1 && feed.step == 3) {
    filter_down<2>(taps, rows, sums, load_three_words);
  } else if (!Wide && feed.down.longest <= 2) {
    filter_down<1>(taps, rows, sums, wide);
  } else {
    filter_down<2>(taps, rows, sums, wide);
  }
  return sums;
}

/// What is kept of the sums of two neighbouring columns, for the sample at that place in a texel.
template <int Bytes, int Step>
__device__ __forceinline__ std::uint32_t two_columns(const Feed& feed, const Sums& sums, int place,
                                                     int index) {
  static_assert(kDroppedBits == 8);
  const auto sum = [&](int column) -> std::uint32_t {
    const int first = (column * Step) + (place * Bytes);
    if constexpr (Bytes == 1) {
      return sums[first];
    } else {
      // The two bytes of a word have been filtered apart, and each has had a first sum.
      return (static_cast<std::uint32_t>(sums[first + 1]) << 8) + sums[first] - feed.first_sum;
    }
  };
  return __byte_perm(sum(2 * index), sum((2 * index) + 1), Bytes == 1 ? 0x6521 : 0x7632);
}

/// The instruction has only 8 bits for its other factor, so a pair of weights goes in as its low
/// bytes and then its high ones.
__device__ __forceinline__ std::uint32_t in_bytes(std::uint32_t weights) {
  return __byte_perm(weights, 0, 0x3120);
}

struct SumAlong {
  int low = 0;
  int high = 0;

  __device__ __forceinline__ void add(std::uint32_t columns, std::uint32_t weight_bytes) {
    asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(low) : "r"(columns), "r"(weight_bytes));
    asm("dp2a.hi.s32.s32 %0, %1, %2, %0;" : "+r"(high) : "r"(columns), "r"(weight_bytes));
  }
  [[nodiscard]] __device__ __forceinline__ float total() const {
    return static_cast<float>((high * 256) + low);
  }
};

}  // namespace cudafilters::cuda::runs
