// Resample in integers. A block filters down into shared memory what its tile needs, and then
// filters along from there.
#include <cstdint>

#include "core/steps/integer_taps.hpp"
#include "cuda/kernels/resample_tile.cuh"
#include "cuda/kernels/shape.cuh"

namespace cudafilters::cuda {
namespace {

constexpr int kThreads = TileMaker::kThreads;

/// All that filtering one group down needs, in one place: a kernel pays for each lookup.
struct Feed {
  ConstPlane plane;
  int step = 0;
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

Feed feed_of(const ResampleArguments& arguments, const Group& group) {
  const Resample& step = arguments.job.step;
  const Resample::Sites& sites = step.sites[group.kind];
  const Resample::Source& source = sites.sources[group.leader];
  const Component& component = step.in[group.leader];
  const ConstPlane plane = arguments.job.in[component.plane];
  const int columns = component.columns(step.in_width);
  Feed feed{.plane = plane,
            .step = group.step,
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

/// Each word has two neighbouring columns.
extern __shared__ __align__(16) std::uint32_t windows[];  // NOLINT(*-avoid-c-arrays)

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

  /// Left to itself, the compiler takes five instructions for this one.
  [[nodiscard]] __device__ __forceinline__ const std::uint8_t* at(int row) const {
    const std::uint8_t* address = nullptr;
    asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(address) : "r"(row), "r"(pitch), "l"(first));
    return address;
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

/// Sorts the sums by component. `run` is where they would go in a window with no offset.
template <int Step>
__device__ __forceinline__ void store_run(const Feed& feed, const Sums& sums, std::uint32_t* run) {
  static_assert(kDroppedBits == 8);
#pragma unroll
  for (int place = 0; place < Step; ++place) {
    if (Step == 1 || feed.offsets[place] >= 0) {
      std::uint32_t* to = run + feed.offsets[place];
      const auto word = [&](int index) {
        return __byte_perm(sums[(2 * index * Step) + place],
                           sums[(((2 * index) + 1) * Step) + place], 0x6521);
      };
      if constexpr (Step > 2) {
        *reinterpret_cast<uint2*>(to) = {word(0), word(1)};
      } else {
#pragma unroll
        for (int first = 0; first < 8 / Step; first += 4) {
          *reinterpret_cast<uint4*>(to + first) = {word(first), word(first + 1), word(first + 2),
                                                   word(first + 3)};
        }
      }
    }
  }
}

__device__ __forceinline__ void fill_run(const Feed& feed, const Taps::Column<WeightPair>& taps,
                                         int x, std::uint32_t* run) {
  const Rows rows{feed.plane.at(x * feed.step, taps.first),
                  static_cast<int>(feed.plane.pitch) * feed.down.step};
  Sums sums;  // NOLINT(*-member-init)
#pragma unroll
  for (int& sum : sums.items) {
    sum = feed.first_sum;
  }
  if (x >= feed.wide_columns) {
    filter_down<1>(taps, rows, sums,
                   [bytes = (feed.columns - x) * feed.step](const std::uint8_t* from) {
                     return load_bytes(from, bytes);
                   });
  } else if (feed.step == 3) {
    filter_down<2>(taps, rows, sums, load_three_words);
  } else if (feed.down.longest <= 2) {
    filter_down<1>(taps, rows, sums, load_wide);
  } else {
    filter_down<2>(taps, rows, sums, load_wide);
  }
  with_constant<1, 2, 3, 4>(
      feed.step, [&](auto bytes) { store_run<decltype(bytes)::value>(feed, sums, run); });
}

/// The groups' runs follow each other round the block's warps.
__device__ __forceinline__ void fill_windows(const Arguments& arguments) {
  const void* tables = arguments.shared.workspace.tables;
  int index = 0;
#pragma unroll 1
  for (int item = static_cast<int>(threadIdx.x);; item += kThreads) {
    while (item >= ((arguments.feeds[index].items + kWarpSize - 1) & -kWarpSize)) {
      item -= (arguments.feeds[index].items + kWarpSize - 1) & -kWarpSize;
      if (++index == arguments.shared.group_count) {
        return;
      }
    }
    const Feed& feed = arguments.feeds[index];
    const Resample::Window& window = feed.window;
    const int row = (item * window.per_run) >> Resample::Window::kPerRunBits;
    const int column = (item - (row * window.runs)) * window.run;
    const int line = (TileMaker::first_line(arguments.shared) >> feed.line_shift) + row;
    if (item < feed.items && feed.lines.contains(line)) {
      const Span columns = *window.columns.in(tables, static_cast<int>(blockIdx.x));
      const Taps::Column taps = feed.down.pairs_of(tables, line);
      if (column < columns.size()) {
        fill_run(feed, taps, columns.begin + column,
                 windows + ((row * window.pitch) + (column >> 1)));
      }
    }
  }
}

/// Every thread goes round as often as the longest needs. What it reads too many has no weight.
template <int Lines>
__device__ __forceinline__ void filter_along(const void* tables, const Resample::Source& source,
                                             int place, int row, Floats<Lines>& levels) {
  const Resample::Window& window = source.window;
  const Taps::Column taps = source.along.pairs_of(tables, place);
  const int column = taps.first - window.columns.in(tables, static_cast<int>(blockIdx.x))->begin;
  const std::uint32_t* from = windows + (window.offset + (row * window.pitch) + (column >> 1));
  constexpr int kAhead = 5;
  // The instruction has only 8 bits for its other factor, so the weights go in a byte at a time.
  Array<int, Lines> low{};
  Array<int, Lines> high{};
  const WeightPair* weight = taps.weights;
  int left = source.along.longest;
#pragma unroll 1
  do {  // NOLINT(*-avoid-do-while): there is always a first tap.
    // These mostly miss the cache, so they must be under way together.
    Array<std::uint32_t, kAhead> weights;  // NOLINT(*-member-init)
#pragma unroll
    for (int pair = 0; pair < kAhead; ++pair, weight += taps.pitch) {
      asm volatile("{.reg .pred p; setp.gt.s32 p, %2, %3; @p ld.global.nc.u32 %0, [%1];}"
                   : "=r"(weights[pair])
                   : "l"(weight), "r"(left), "r"(2 * pair));
    }
#pragma unroll
    for (int pair = 0; pair < kAhead && (pair == 0 || 2 * pair < left); ++pair) {
      const std::uint32_t bytes = __byte_perm(weights[pair], 0, 0x3120);
#pragma unroll
      for (int line = 0; line < Lines; ++line) {
        const std::uint32_t samples = from[(line * window.pitch) + pair];
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(low[line]) : "r"(samples), "r"(bytes));
        asm("dp2a.hi.s32.s32 %0, %1, %2, %0;" : "+r"(high[line]) : "r"(samples), "r"(bytes));
      }
    }
    from += kAhead;
    left -= 2 * kAhead;
  } while (left > 0);
  levels = level_of_sum(Floats<Lines>::from([&](int line) {
                          return static_cast<float>((high[line] * 256) + low[line]);
                        }),
                        source.unit);
}

/// From YUV to upright NV12, as for an encoder. On an H200, a whole frame of NV12 from 4K to 1080p
/// in CUDAMemory takes 29 microseconds with it, and 34 without.
struct ToNv12 {
  template <class Fix>
  static constexpr void settle(ResampleArguments& arguments, const Fix& fix) {
    Resample& step = arguments.job.step;
    fix(step.transposed, false);
    settle_nv12(step.out, fix);
    fix(step.sites[1].line_shift, 1);
    fix(step.sites[1].place_shift, 1);
    // Luma and chroma have no say in each other.
    for (int index = 0; index < 3; ++index) {
      Span& unused = step.sites[index > 0 ? 0 : 1].sources[index].columns;
      fix(unused.begin, 0);
      fix(unused.end, 0);
    }
  }
};

template <class Shape, int Blocks>
__global__ __launch_bounds__(kThreads, Blocks) void resample_integers(
    const __grid_constant__ Arguments arguments) {
  __shared__ TileMaker::Tile tile;
  fill_windows(arguments);
  __syncthreads();
  with_shape<Shape>(arguments.shared, [&](const ResampleArguments& shared) {
    TileMaker(shared, tile)
        .make<8>(
            [&](const Resample::Sites& sites, int component, int place, int row, auto& levels) {
              filter_along(shared.workspace.tables, sites.sources[component], place, row, levels);
            });
  });
}

const void* kernel_for(bool to_nv12) {
  return reinterpret_cast<const void*>(to_nv12 ? resample_integers<ToNv12, 8>
                                               : resample_integers<AnyShape, 7>);
}

static_assert(sizeof(TileMaker::Tile) + (Resample::kMostWindowWords * sizeof(std::uint32_t)) <=
              48 << 10);

}  // namespace

void launch_in_integers(const Job<Resample>& job, Workspace workspace, const Launcher& launcher) {
  Arguments arguments{.shared = {job, workspace, [](const auto&...) { return true; }}};
  for (int index = 0; index < arguments.shared.group_count; ++index) {
    arguments.feeds[index] = feed_of(arguments.shared, arguments.shared.groups[index]);
  }
  launcher({kernel_for(has_shape<ToNv12>(arguments.shared)), arguments.shared.tiles(),
            dim3(kThreads), job.step.window_words * sizeof(std::uint32_t)},
           &arguments);
}

std::vector<const void*> resample_integers_kernels() {
  return {kernel_for(false), kernel_for(true)};
}

}  // namespace cudafilters::cuda
