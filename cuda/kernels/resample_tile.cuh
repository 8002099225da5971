// What both ways to resample share: which components one load serves, and how a block turns
// filtered samples into a tile of the output.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/steps/resample.hpp"
#include "cuda/kernels/reader.cuh"
#include "cuda/kernels/writer.cuh"

namespace cudafilters::cuda {

/// Components that lie side by side in a plane and go to the same sites.
struct Group {
  int kind = 0;
  int leader = 0;
  int step = 0;  ///< Bytes from one column to the next, or 0 for a component read sample by sample.
  Array<int, kComponents> members{{-1, -1, -1, -1}};  ///< By their place within those bytes.
};

struct ResampleArguments {
  Span lines;  ///< In pixels.
  Workspace workspace;
  int group_count = 0;
  Array<Group, 2 * kComponents> groups;
  Job<Resample> job;

  /// `is_wide(component, source)` says whether one may share its loads.
  template <class IsWide>
  ResampleArguments(const Job<Resample>& whole, Workspace memory, const IsWide& is_wide)
      : workspace(memory), job(whole) {
    const Resample& step = job.step;
    lines =
        step.transposed ? Span{job.area.x, job.area.right()} : Span{job.area.y, job.area.bottom()};
    for (int kind = 0; kind < step.kinds_of_site(); ++kind) {
      for (int index = 0; index < kComponents; ++index) {
        const Resample::Source& source = step.sites[kind].sources[index];
        if (source.is_used()) {
          add_to_a_group(kind, index, is_wide(step.in[index], source));
        }
      }
    }
  }

  [[nodiscard]] dim3 tiles() const {
    return dim3(divide_up(job.step.places(), Resample::kTilePlaces),
                divide_up(lines.size(), Resample::kTileLines));
  }

  [[nodiscard]] __device__ __forceinline__ bool wants(const Resample::Sites& sites,
                                                      int line) const {
    return sites.lines.contains(line) && (line << sites.line_shift) < lines.end;
  }

 private:
  void add_to_a_group(int kind, int index, bool wide) {
    const Layout& in = job.step.in;
    Group* const end = groups.items + group_count;
    Group* group = std::find_if(groups.items, end, [&](const Group& other) {
      return wide && other.kind == kind && other.step == in[index].step &&
             in[other.leader].plane == in[index].plane;
    });
    if (group == end) {
      groups[group_count++] = {.kind = kind, .leader = index, .step = wide ? in[index].step : 0};
    }
    group->members[wide ? in[index].bit / (8 * sample_bytes(in)) : 0] = index;
  }
};

void launch_in_integers(const Job<Resample>& job, Workspace workspace, const Launcher& launcher);

/// Neighbouring threads first take neighbouring places, which suits the loads, and then patches,
/// which suits the stores.
class TileMaker {
  static constexpr int kPlaces = Resample::kTilePlaces;
  static constexpr int kLines = Resample::kTileLines;
  static constexpr int kPatchColumns = 4;
  static constexpr int kPatchRows = 2;
  // Rows are padded, so that a column is spread over the banks.
  static constexpr int kUprightPitch = kPlaces + 4;
  static constexpr int kTransposedPitch = kLines + 4;

 public:
  static constexpr int kThreads = kPlaces * kLines / (kPatchColumns * kPatchRows);
  /// The output's levels, by component.
  struct alignas(8) Tile {
    Array<Array<std::uint16_t, kPlaces * kTransposedPitch>, kComponents> levels;
  };

  /// The first place and line of this block's tile, in pixels.
  static __device__ __forceinline__ int first_place() {
    return static_cast<int>(blockIdx.x) * kPlaces;
  }
  static __device__ __forceinline__ int first_line(const ResampleArguments& arguments) {
    return arguments.lines.begin + (static_cast<int>(blockIdx.y) * kLines);
  }

  /// Samples that are floats go straight to the output.
  __device__ __forceinline__ TileMaker(const ResampleArguments& arguments, Tile& tile,
                                       SampleType type = SampleType::whole)
      : arguments_(arguments), step_(arguments.job.step), tile_(tile), type_(type) {}

  /// `filter(sites, component, place, line, levels)` filters along as many lines as `levels` has,
  /// from that one of the tile on. Lines that are border, or past the end, may have any numbers.
  template <int LinesAtOnce, class Filter>
  __device__ __forceinline__ void make(const Filter& filter) const {
    fill<0, LinesAtOnce>(filter);
    if (step_.out.is_subsampled()) {
      fill<1, 4>(filter);
    }
    if (type_ == SampleType::whole) {
      __syncthreads();
      write();
    }
  }

 private:
  template <int Kind, int Lines, class Filter>
  __device__ __forceinline__ void fill(const Filter& filter) const {
    const int place_shift = Kind == 0 ? 0 : step_.sites[Kind].place_shift;
    const int line_shift = Kind == 0 ? 0 : step_.sites[Kind].line_shift;
    const unsigned scaled = (threadIdx.x % kThreads) << place_shift;
    const int across = static_cast<int>(scaled % kPlaces) >> place_shift;
#pragma unroll 1
    for (int down = static_cast<int>(scaled / kPlaces) * Lines; down < kLines >> line_shift;
         down += (kThreads / kPlaces * Lines) << place_shift) {
      fill_samples<Kind, Lines>(filter, across, down, (first_place() >> place_shift) + across,
                                (first_line(arguments_) >> line_shift) + down);
    }
  }

  template <int Kind, int Lines, class Filter>
  __device__ __forceinline__ void fill_samples(const Filter& filter, int across, int down,
                                               int place, int line) const {
    using Levels = Floats<Lines>;
    const Resample::Sites& sites = step_.sites[Kind];
    const bool has_picture =
        sites.places.contains(place) && line + Lines > sites.lines.begin && line < sites.lines.end;
    const bool has_border =
        !has_picture || line < sites.lines.begin || line + Lines > sites.lines.end;
    const auto filtered = [&](int component) {
      Levels levels;
      if (has_picture && sites.sources[component].is_used()) {
        filter(sites, component, place, down, levels);
      }
      return levels;
    };
    const auto put = [&](int component, Levels levels, float border) {
      if (has_border) {
        levels = Levels::from([&](int index) {
          return has_picture && sites.lines.contains(line + index) ? levels[index] : border;
        });
      }
      if (type_ != SampleType::whole) {
        write_floats(sites, component, place, line, levels);
        return;
      }
      const auto store = [&](int first, int stride) {
#pragma unroll
        for (int index = 0; index < Lines; ++index) {
          tile_.levels[component][first + (index * stride)] =
              quantise(levels[index], step_.out[component].max);
        }
      };
      step_.transposed ? store((across * kTransposedPitch) + down, 1)
                       : store((down * kUprightPitch) + across, kUprightPitch);
    };
    const Colour colour{filtered(0), filtered(1), filtered(2)};
    if constexpr (Kind == 0) {
      put(0, step_.matrix.rows[0](colour), step_.border.first);
    }
    if (Kind == 1 || step_.makes(Kind, 1)) {
      put(1, step_.matrix.rows[1](colour), step_.border.second);
      put(2, step_.matrix.rows[2](colour), step_.border.third);
    }
    if (Kind == 0 && step_.out[kAlpha].exists()) {
      const float missing = step_.alpha.carried ? 0 : static_cast<float>(step_.out[kAlpha].max);
      put(kAlpha, (filtered(kAlpha) * step_.alpha.gain) + missing, step_.border_alpha);
    }
  }

  template <int Lines>
  __device__ __forceinline__ void write_floats(const Resample::Sites& sites, int component,
                                               int place, int line,
                                               const Floats<Lines>& levels) const {
    const Plane plane = arguments_.job.out[component];
#pragma unroll
    for (int index = 0; index < Lines; ++index) {
      if ((place << sites.place_shift) < step_.places() &&
          ((line + index) << sites.line_shift) < arguments_.lines.end) {
        store_float(type_, plane.at(0, step_.transposed ? place : line + index),
                    step_.transposed ? line + index : place, levels[index]);
      }
    }
  }

  __device__ __forceinline__ void write() const {
    const bool transposed = step_.transposed;
    const unsigned first = threadIdx.x * kPatchColumns;
    const auto left = static_cast<int>(transposed ? first % kLines : first % kPlaces);
    const auto top = static_cast<int>(transposed ? first / kLines : first / kPlaces) * kPatchRows;
    const int x = (transposed ? first_line(arguments_) : first_place()) + left;
    const int y = (transposed ? first_place() : first_line(arguments_)) + top;
    if (x >= step_.out_width || y >= step_.out_height ||
        (transposed ? x : y) >= arguments_.lines.end) {
      return;
    }
    const int pitch = transposed ? kTransposedPitch : kUprightPitch;
    Patch<unsigned, kPatchColumns, kPatchRows> levels{};
#pragma unroll
    for (int index = 0; index < kComponents; ++index) {
      const Component& component = step_.out[index];
      if (index == 0 || component.exists()) {
        const std::uint16_t* from =
            &tile_
                 .levels[index][((top >> component.shift_y) * pitch) + (left >> component.shift_x)];
#pragma unroll
        for (int at = 0; at < kPatchColumns * kPatchRows; ++at) {
          levels[index][at / kPatchColumns][at % kPatchColumns] =
              from[(at / kPatchColumns * pitch) + (at % kPatchColumns)];
        }
      }
    }
    PatchWriter(step_.out, arguments_.job.out, levels, x, y, step_.out_width, step_.out_height)
        .write();
  }

  const ResampleArguments& arguments_;
  const Resample& step_;
  Tile& tile_;
  SampleType type_;
};

}  // namespace cudafilters::cuda
