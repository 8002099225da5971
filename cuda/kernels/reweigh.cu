// Reweigh. A block looks at the alpha under its tile, and mostly leaves. Otherwise each warp takes
// a line at a time: it filters some columns down into shared memory, adds those to its samples, and
// goes on to the next, so any scale fits.
#include <algorithm>
#include <cstdint>

#include "core/image/write_level.hpp"
#include "core/steps/reweigh.hpp"
#include "cuda/kernels/coverage.cuh"
#include "cuda/kernels/writer.cuh"

namespace cudafilters::cuda {
namespace {

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;
constexpr int kPlacesEach = 2;
constexpr int kTilePlaces = kPlacesEach * kWarpSize;
constexpr int kTileLines = 16;
/// Enough for a tile at half size.
constexpr int kColumnsEach = 5;
constexpr int kColumnsAtOnce = kColumnsEach * kWarpSize;

struct Arguments {
  const void* tables = nullptr;
  int kind = 0;
  /// Whether the input is upright, aligned pixels of four bytes, and the sums down are short.
  bool reads_words = false;
  Job<Reweigh> job;
};

/// Premultiplied, for each of some columns.
struct FilteredColumns {
  Array<float4, kColumnsAtOnce> sums;
  Array<float2, kColumnsAtOnce> alphas;  ///< The least and the most.
};

class LineMaker {
 public:
  __device__ __forceinline__ LineMaker(const Arguments& arguments, FilteredColumns& filtered,
                                       int line, Span places)
      : arguments_(arguments),
        step_(arguments.job.step),
        filtered_(filtered),
        line_(line),
        places_(places) {}

  __device__ __forceinline__ void make() const {
    Array<Reweigh::Sample<float>, kPlacesEach> samples;
#pragma unroll 1
    for (int kind = 0; kind < Reweigh::kKinds; ++kind) {
      const Reweigh::Source& source = step_.sites[arguments_.kind].sources[kind];
      if (source.outputs == 0) {
        continue;
      }
      Array<TapSum<float>, kPlacesEach> sums;
      const Span all = source.along.reach(arguments_.tables, places_);
      for (int x = all.begin; x < all.end; x += kColumnsAtOnce) {
        const Span columns{x, min(x + kColumnsAtOnce, all.end)};
        filter_down(kind, source.down.taps, columns);
        __syncwarp();
#pragma unroll
        for (int each = 0; each < kPlacesEach; ++each) {
          add_along(source.along.taps, min(place(each), places_.end - 1), columns, sums[each]);
        }
        __syncwarp();
      }
#pragma unroll
      for (int each = 0; each < kPlacesEach; ++each) {
        step_.add(samples[each], kind, source.outputs, sums[each].total());
      }
    }
#pragma unroll
    for (int each = 0; each < kPlacesEach; ++each) {
      if (place(each) < places_.end) {
        write(samples[each], place(each));
      }
    }
  }

 private:
  static __device__ __forceinline__ int lane() { return static_cast<int>(threadIdx.x % kWarpSize); }

  [[nodiscard]] __device__ __forceinline__ int place(int each) const {
    return places_.begin + (each * kWarpSize) + lane();
  }

  __device__ __forceinline__ void filter_down(int kind, const Taps& down, Span columns) const {
    const Taps::Column taps = down.of(arguments_.tables, line_);
    if (arguments_.reads_words) {
      columns.size() <= 2 * kWarpSize ? filter_words<2>(taps, down.step, columns)
                                      : filter_words<kColumnsEach>(taps, down.step, columns);
      return;
    }
#pragma unroll 1
    for (int x = columns.begin + lane(); x < columns.end; x += kWarpSize) {
      TapSum<float> sum;
#pragma unroll 1
      for (int tap = 0; tap < taps.count; ++tap) {
        sum.add(tap,
                any_tap(kind, x, taps.first + (tap * down.step), taps.weights[tap * taps.pitch]));
      }
      keep(x - columns.begin, sum.total());
    }
  }

  /// A thread's `Count` columns share each weight, and their loads are under way together.
  template <int Count>
  __device__ __forceinline__ void filter_words(const Taps::Column<float>& taps, int row_step,
                                               Span columns) const {
    const ConstPlane plane = arguments_.job.in[0];
    const std::uint8_t* row = plane.at(4 * (columns.begin + lane()), taps.first);
    const float* weights = taps.weights;
    Array<TapSum<float>, Count> sums;
#pragma unroll 2
    for (int tap = 0; tap < taps.count;
         ++tap, row += plane.pitch * row_step, weights += taps.pitch) {
      const auto* words = reinterpret_cast<const std::uint32_t*>(row);
      const float weight = __ldg(weights);
#pragma unroll
      for (int each = 0; each < Count; ++each) {
        const bool exists = (each * kWarpSize) + lane() < columns.size();
        sums[each].add_early(word_tap(exists ? __ldg(words + (each * kWarpSize)) : 0, weight));
      }
    }
#pragma unroll
    for (int each = 0; each < Count; ++each) {
      keep((each * kWarpSize) + lane(), sums[each].total());
    }
  }

  __device__ __forceinline__ void keep(int at, const Premultiplied<float>& column) const {
    filtered_.sums[at] = {column.sums[0], column.sums[1], column.sums[2], column.sums[kAlpha]};
    filtered_.alphas[at] = {column.least, column.most};
  }

  [[nodiscard]] __device__ __forceinline__ Premultiplied<float> word_tap(std::uint32_t word,
                                                                         float weight) const {
    const auto level = [&](int index) {
      return biased_level<1>(step_.in, step_.in[index], word, step_.in[index].bit >> 3) - kBias;
    };
    return Premultiplied<float>::of({level(0), level(1), level(2)}, level(kAlpha), weight);
  }

  [[nodiscard]] __device__ __forceinline__ Premultiplied<float> any_tap(int kind, int column,
                                                                        int row,
                                                                        float weight) const {
    const ConstPlanes& planes = arguments_.job.in;
    const auto level = [&](int index) {
      return step_.is_of_kind(index, kind) ? step_.level(planes, index, column, row) : 0.0F;
    };
    return Premultiplied<float>::of({level(0), level(1), level(2)},
                                    step_.alpha(planes, kind, column, row), weight);
  }

  /// Adds those of a place's taps that are among the columns.
  __device__ __forceinline__ void add_along(const Taps& along, int place, Span columns,
                                            TapSum<float>& sum) const {
    const Taps::Column taps = along.of(arguments_.tables, place);
    const int shift = along.step - 1;
    const auto first_tap_from = [&](int column) { return (column - taps.first + shift) >> shift; };
    const Span own{first_tap_from(columns.begin), first_tap_from(columns.end)};
    sum.add(own.within({0, taps.count}), [&](int tap) {
      const int at = taps.first + (tap << shift) - columns.begin;
      const float4 sums = filtered_.sums[at];
      const float2 alphas = filtered_.alphas[at];
      return Premultiplied<float>{{sums.x, sums.y, sums.z, sums.w}, alphas.x, alphas.y} *
             __ldg(taps.weights + (tap * taps.pitch));
    });
  }

  __device__ __forceinline__ void write(const Reweigh::Sample<float>& sample, int place) const {
    const int x = step_.transposed ? line_ : place;
    const int y = step_.transposed ? place : line_;
#pragma unroll
    for (int output = 0; output < 3; ++output) {
      if (sample.weighs(output) != 0) {
        const Component& component = step_.out[output];
        const float level = step_.matrix.rows[output](sample.colour);
        write_level(step_.out, component, arguments_.job.out[component.plane].at(0, y), x,
                    step_.out.type == SampleType::single ? __float_as_uint(level)
                                                         : quantise(level, component.max));
      }
    }
  }

  const Arguments& arguments_;
  const Reweigh& step_;
  FilteredColumns& filtered_;
  int line_;
  Span places_;
};

__global__ __launch_bounds__(kThreads,
                             4) void reweigh(const __grid_constant__ Arguments arguments) {
  __shared__ Array<FilteredColumns, kWarps> filtered;
  const Job<Reweigh>& job = arguments.job;
  const Reweigh& step = job.step;
  const Reweigh::Sites& sites = step.sites[arguments.kind];
  const auto part = [](Span all, unsigned index, int size) {
    const int first = all.begin + (static_cast<int>(index) * size);
    return Span{first, min(first + size, all.end)};
  };
  const Span lines = part(step.lines_in(sites, job.area), blockIdx.y, kTileLines);
  const Span places = part(sites.places, blockIdx.x, kTilePlaces);
  const Component& alpha = step.in[kAlpha];
  if (!may_be_mixed<kThreads>(step.opacity, alpha, job.in[alpha.plane], step.in_width,
                              step.window_of(arguments.tables, sites, lines, places))) {
    return;
  }
  const auto warp = static_cast<int>(threadIdx.x / kWarpSize);
#pragma unroll 1
  for (int line = lines.begin + warp; line < lines.end; line += kWarps) {
    LineMaker(arguments, filtered[warp], line, places).make();
  }
}

}  // namespace

void launch(const Reweigh& step, const Task& task, const Launcher& launcher) {
  Arguments arguments{.tables = task.workspace.tables, .job = task.job(step)};
  const bool has_words = step.in[0].step == 4 && step.in[0].bits == 8 && !step.sideways &&
                         is_aligned(arguments.job.in[0], 4);
  for (; arguments.kind < Reweigh::kKinds; ++arguments.kind) {
    const Reweigh::Sites& sites = step.sites[arguments.kind];
    arguments.reads_words = has_words && sites.sources[0].down.taps.longest < kTapsInOneSum;
    if (const Span lines = step.lines_in(sites, task.area); lines.size() > 0) {
      launcher(
          {reinterpret_cast<const void*>(reweigh),
           dim3(divide_up(sites.places.size(), kTilePlaces), divide_up(lines.size(), kTileLines)),
           dim3(kThreads)},
          &arguments);
    }
  }
}

std::vector<const void*> reweigh_kernels() {
  return {reinterpret_cast<const void*>(reweigh)};
}

}  // namespace cudafilters::cuda
