// Resample in integers. A block filters down into shared memory what its tile needs, and then
// filters along from there.
#include <cstdint>

#include "cuda/kernels/resample_halves.cuh"
#include "cuda/kernels/resample_runs.cuh"
#include "cuda/kernels/shape.cuh"

namespace cudafilters::cuda {
namespace {

using namespace runs;  // NOLINT(google-build-using-namespace)

constexpr int kThreads = TileMaker::kThreads;

/// Each word has two neighbouring columns.
extern __shared__ __align__(16) std::uint32_t windows[];  // NOLINT(*-avoid-c-arrays)

/// Sorts the sums by component. `run` is where they would go in a window with no offset.
template <int Bytes, int Step>
__device__ __forceinline__ void store_run(const Feed& feed, const Sums& sums, std::uint32_t* run) {
#pragma unroll
  for (int place = 0; place < Step / Bytes; ++place) {
    if (Step == Bytes || feed.offsets[place] >= 0) {
      std::uint32_t* to = run + feed.offsets[place];
      const auto word = [&](int index) {
        return two_columns<Bytes, Step>(feed, sums, place, index);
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

template <int Bytes>
__device__ __forceinline__ void fill_run(const Feed& feed, const Taps::Column<WeightPair>& taps,
                                         int x, std::uint32_t* run) {
  const Sums sums = filtered_run<Bytes, false>(feed, taps, x);
  const auto store = [&](auto step) { store_run<Bytes, decltype(step)::value>(feed, sums, run); };
  if constexpr (Bytes == 1) {
    with_constant<1, 2, 3, 4>(feed.step, store);
  } else {
    with_constant<2, 4>(feed.step, store);
  }
}

/// The groups' runs follow each other round the block's warps.
template <int Bytes>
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
        fill_run<Bytes>(feed, taps, columns.begin + column,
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
  Array<SumAlong, Lines> sums{};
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
      const std::uint32_t bytes = in_bytes(weights[pair]);
#pragma unroll
      for (int line = 0; line < Lines; ++line) {
        sums[line].add(from[(line * window.pitch) + pair], bytes);
      }
    }
    from += kAhead;
    left -= 2 * kAhead;
  } while (left > 0);
  levels = source.scale(Floats<Lines>::from([&](int line) { return sums[line].total(); }));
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
  arguments.feeds[0].high_bits == 0 ? fill_windows<1>(arguments) : fill_windows<2>(arguments);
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
  const bool to_nv12 = has_shape<ToNv12>(arguments.shared);
  if (to_nv12 && halves::fits(arguments)) {
    halves::launch(arguments, launcher);
    return;
  }
  launcher({kernel_for(to_nv12), arguments.shared.tiles(), dim3(kThreads),
            job.step.window_words * sizeof(std::uint32_t)},
           &arguments);
}

std::vector<const void*> resample_integers_kernels() {
  return {kernel_for(false), kernel_for(true), halves::kernel_for(false), halves::kernel_for(true)};
}

}  // namespace cudafilters::cuda
