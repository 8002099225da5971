// Resample, as two kernels with lines of floats in scratch memory between them.
#include <algorithm>
#include <bit>
#include <cstdint>

#include "cuda/kernels/reader.cuh"
#include "cuda/kernels/writer.cuh"

namespace cudafilters::cuda {
namespace {

constexpr int kRun = Resample::kRun;
constexpr int kTileSide = Resample::kTileSide;
constexpr int kTileShift = std::countr_zero(unsigned{kTileSide});
constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;

/// Components that lie side by side in a plane and go to the same sites, so one load serves them.
struct Group {
  int kind = 0;
  int leader = 0;
  int step = 0;  ///< Bytes from one column to the next, or 0 for a component read sample by sample.
  Array<int, kComponents> members{{-1, -1, -1, -1}};  ///< By their place within those bytes.
};

/// A wide thread takes about sixteen bytes of each row: in this many runs, a warp's width apart.
constexpr int runs_a_thread(int step) {
  return step == 0 ? 1 : std::max(4 / step, 1);
}

struct Arguments {
  Span lines;  ///< In pixels. Scratch memory starts at the first.
  Workspace workspace;
  Job<Resample> job;
  Array<Group, 2 * kComponents> groups;

  [[nodiscard]] __device__ __forceinline__ float* scratch(int kind, int component, int line) const {
    const Resample::Sites& sites = job.step.sites[kind];
    return workspace.scratch +
           (((line - (lines.begin >> sites.line_shift)) * job.step.scratch_pitch) +
            sites.sources[component].scratch);
  }
};

__device__ __forceinline__ void store_floats(float* to, float a, float b, float c, float d) {
  *reinterpret_cast<float4*>(to) = {a, b, c, d};
}

__device__ __forceinline__ void filter_any(const Arguments& arguments, int kind, int index,
                                           const Taps::Column& taps, int line, int x) {
  const Resample& step = arguments.job.step;
  const Component& component = step.in[index];
  const ConstPlane plane = arguments.job.in[component.plane];
  const int last = step.columns_of(component) - 1;
  const int row_step = step.sites[kind].sources[index].down.step;
  const auto sum = weighted_sum<Floats<kRun>>(taps, [&](int tap) {
    return Floats<kRun>::from([&](int column) {
      return step.level(component, plane, min(x + column, last), taps.first + (tap * row_step));
    });
  });
  store_floats(arguments.scratch(kind, index, line) + x, sum[0], sum[1], sum[2], sum[3]);
}

/// Filters the runs that lie wholly within `end`, from column `x` on.
template <int Bytes, int Step>
__device__ __forceinline__ void filter_wide(const Arguments& arguments, const Group& group,
                                            const Taps::Column& taps, int line, int x, int end) {
  constexpr int kRuns = runs_a_thread(Step);
  constexpr int kPlaces = Step / Bytes;
  constexpr int kEach = kRun * kPlaces;
  const Resample& step = arguments.job.step;
  const Component& leader = step.in[group.leader];
  const ConstPlane plane = arguments.job.in[leader.plane];
  const std::ptrdiff_t pitch = plane.pitch * step.sites[group.kind].sources[group.leader].down.step;
  const std::uint8_t* row = plane.at(x * Step, taps.first);
  const auto has_run = [&](int run) { return x + (run * kWarpSize * kRun) + kRun <= end; };

  const auto sum = weighted_sum<Floats<kRuns * kEach>, kTapsInOneSum>(taps, [&](int /*tap*/) {
    Array<Run<Step, kRun>, kRuns> runs{};
#pragma unroll
    for (int run = 0; run < kRuns; ++run) {
      if (run == 0 || has_run(run)) {
        runs[run].load({row, 0}, run * kWarpSize * kRun, 0);
      }
    }
    row += pitch;
    return Biased<kRuns * kEach>{Floats<kRuns * kEach>::from([&](int index) {
      const int byte = index % kEach * Bytes;
      return biased_level<Bytes>(step.in, leader, runs[index / kEach].words[byte / 4], byte % 4);
    })};
  });
#pragma unroll
  for (int place = 0; place < kPlaces; ++place) {
    if (group.members[place] < 0) {
      continue;
    }
    float* to = arguments.scratch(group.kind, group.members[place], line) + x;
#pragma unroll
    for (int run = 0; run < kRuns; ++run) {
      const int first = (run * kEach) + place;
      if (has_run(run)) {
        store_floats(to + (run * kWarpSize * kRun), sum[first], sum[first + kPlaces],
                     sum[first + (2 * kPlaces)], sum[first + (3 * kPlaces)]);
      }
    }
  }
}

/// A warp makes part of one line, for one group.
__global__ __launch_bounds__(kThreads, DOWN_BLOCKS) void filter_down(
    const __grid_constant__ Arguments arguments) {
  const Resample& step = arguments.job.step;
  const Group& group = arguments.groups[static_cast<int>(blockIdx.z)];
  const Resample::Sites& sites = step.sites[group.kind];
  const Resample::Source& source = sites.sources[group.leader];
  const int runs = runs_a_thread(group.step);
  const int x =
      source.columns.begin +
      (((static_cast<int>(blockIdx.x) * runs * kWarpSize) + static_cast<int>(threadIdx.x)) * kRun);
  const int line = (arguments.lines.begin >> sites.line_shift) +
                   static_cast<int>((blockIdx.y * kWarps) + threadIdx.y);
  if (x >= source.columns.end || !sites.lines.contains(line) ||
      (line << sites.line_shift) >= arguments.lines.end) {
    return;
  }
  const Taps::Column taps = source.down.of(arguments.workspace.tables, line);

  const int end =
      group.step == 0 ? 0 : min(source.columns.end, step.columns_of(step.in[group.leader]));
  if (x + kRun <= end && sample_bytes(step.in) == 1) {
    with_constant<1, 2, 3, 4>(group.step, [&](auto bytes) {
      filter_wide<1, decltype(bytes)::value>(arguments, group, taps, line, x, end);
    });
  } else if (x + kRun <= end) {
    with_constant<2, 4>(group.step, [&](auto bytes) {
      filter_wide<2, decltype(bytes)::value>(arguments, group, taps, line, x, end);
    });
  }

  // What is left is at most one run: the only one, or the one that the picture's edge cuts.
  const int left = group.step == 0 ? x : end & ~(kRun - 1);
  if (left < source.columns.end && (left - x) % (kWarpSize * kRun) == 0 && left >= x &&
      left < x + (runs * kWarpSize * kRun)) {
#pragma unroll 1
    for (const int member : group.members.items) {
      if (member >= 0) {
        filter_any(arguments, group.kind, member, taps, line, left);
      }
    }
  }
}

/// The output's levels, by component, row and column. The rows are padded so that a column is
/// spread over the banks.
using Tile = Array<Array<Array<std::uint16_t, kTileSide + kRun>, kTileSide>, kComponents>;

/// How many lines a thread filters with each weight that it loads.
constexpr int kLines = 4;

/// Puts the samples of one kind of site into the tile that starts at pixel `place`, `line`.
__device__ __forceinline__ void fill_tile(const Arguments& arguments, int kind, int tile_place,
                                          int tile_line, Tile& tile) {
  using Lines = Floats<kLines>;
  const Resample& step = arguments.job.step;
  const Resample::Sites& sites = step.sites[kind];
  const int width_shift = kTileShift - sites.place_shift;
  const int items = (kTileSide / kLines >> sites.line_shift) << width_shift;
#pragma unroll 1
  for (int item = static_cast<int>(threadIdx.x); item < items; item += kThreads) {
    const int across = item & ((1 << width_shift) - 1);
    const int down = (item >> width_shift) * kLines;
    const int place = (tile_place >> sites.place_shift) + across;
    const int line = (tile_line >> sites.line_shift) + down;
    const bool has_picture =
        sites.places.contains(place) && line + kLines > sites.lines.begin && line < sites.lines.end;

    // Lines that are border, or past the end, have stale numbers. What comes of them is not used.
    const auto filter = [&](int component) {
      const Resample::Source& source = sites.sources[component];
      if (!has_picture || !source.is_used()) {
        return Lines{};
      }
      const Taps::Column taps = source.along.of(arguments.workspace.tables, place);
      const float* from = arguments.scratch(kind, component, line) + taps.first;
      const int stride = source.along.step;
      return weighted_sum<Lines>(taps, [&](int tap) {
        return Lines::from(
            [&](int index) { return __ldg(from + (index * step.scratch_pitch) + (tap * stride)); });
      });
    };
    const auto put = [&](int component, const Lines& levels, float border) {
      if (!step.makes(kind, component)) {
        return;
      }
#pragma unroll
      for (int index = 0; index < kLines; ++index) {
        const bool shows = has_picture && sites.lines.contains(line + index);
        auto& rows = tile[component];
        (step.transposed ? rows[across][down + index] : rows[down + index][across]) =
            quantise(shows ? levels[index] : border, step.out[component].max);
      }
    };
    const Colour colour = step.matrix(Colour{filter(0), filter(1), filter(2)});
    put(0, colour.first, step.border.first);
    put(1, colour.second, step.border.second);
    put(2, colour.third, step.border.third);
    const float missing = step.alpha.carried ? 0 : static_cast<float>(step.out[kAlpha].max);
    put(kAlpha, (filter(kAlpha) * step.alpha.gain) + missing, step.border_alpha);
  }
}

/// A block makes one tile of the output. Neighbouring threads first take neighbouring places, which
/// suits the loads, and then patches, which suits the stores.
__global__ __launch_bounds__(kThreads, ALONG_BLOCKS) void filter_along(
    const __grid_constant__ Arguments arguments) {
  __shared__ alignas(8) Tile tile;
  const Resample& step = arguments.job.step;
  const int place = static_cast<int>(blockIdx.x) * kTileSide;
  const int line = arguments.lines.begin + (static_cast<int>(blockIdx.y) * kTileSide);
#pragma unroll 1
  for (int kind = 0; kind < step.kinds_of_site(); ++kind) {
    fill_tile(arguments, kind, place, line, tile);
  }
  __syncthreads();

  constexpr int kRows = 2;
  static_assert(kThreads * kRun * kRows == kTileSide * kTileSide);
  const int left = static_cast<int>(threadIdx.x) % (kTileSide / kRun) * kRun;
  const int top = static_cast<int>(threadIdx.x) / (kTileSide / kRun) * kRows;
  const int x = (step.transposed ? line : place) + left;
  const int y = (step.transposed ? place : line) + top;
  if (x >= step.out_width || y >= step.out_height ||
      (step.transposed ? x : y) >= arguments.lines.end) {
    return;
  }
  Patch<unsigned, kRun, kRows> levels{};
#pragma unroll
  for (int index = 0; index < kComponents * kRows; ++index) {
    const Component& component = step.out[index / kRows];
    const auto& row = tile[index / kRows][(top + (index % kRows)) >> component.shift_y];
#pragma unroll
    for (int column = 0; column < kRun && component.exists(); ++column) {
      levels[index / kRows][index % kRows][column] = row[(left >> component.shift_x) + column];
    }
  }
  PatchWriter(step.out, arguments.job.out, levels, x, y, step.out_width, step.out_height).write();
}

/// Returns how many there are.
int make_groups(const Job<Resample>& job, Array<Group, 2 * kComponents>& groups) {
  const Resample& step = job.step;
  const int bytes = sample_bytes(step.in);
  int count = 0;
  for (int kind = 0; kind < step.kinds_of_site(); ++kind) {
    for (int index = 0; index < kComponents; ++index) {
      const Component& component = step.in[index];
      const Resample::Source& source = step.sites[kind].sources[index];
      if (!source.is_used()) {
        continue;
      }
      const bool wide = bytes > 0 && component.step <= 4 && !step.sideways &&
                        source.down.longest <= kTapsInOneSum &&
                        is_aligned(job.in[component.plane], 16);
      Group* group = std::find_if(groups.items, groups.items + count, [&](const Group& other) {
        return wide && other.kind == kind && other.step == component.step &&
               step.in[other.leader].plane == component.plane;
      });
      if (group == groups.items + count) {
        groups[count++] = {.kind = kind, .leader = index, .step = wide ? component.step : 0};
      }
      group->members[wide ? component.bit / (8 * bytes) : 0] = index;
    }
  }
  return count;
}

}  // namespace

void launch(const Job<Resample>& job, Workspace workspace, const Launcher& launcher) {
  const Resample& step = job.step;
  Arguments arguments{.workspace = workspace, .job = job};
  const int groups = make_groups(job, arguments.groups);
  int warps = 0;
  for (int index = 0; index < groups; ++index) {
    const Group& group = arguments.groups[index];
    const int columns = step.sites[group.kind].sources[group.leader].columns.size();
    warps = std::max(warps, divide_up(columns, runs_a_thread(group.step) * kWarpSize * kRun));
  }
  const Rect& area = job.area;
  const Span lines = step.transposed ? Span{area.x, area.right()} : Span{area.y, area.bottom()};
  const int tiles = divide_up(step.transposed ? area.height : area.width, kTileSide);
  for (int first = lines.begin; first < lines.end; first += step.scratch_lines) {
    arguments.lines = Span{first, first + step.scratch_lines}.within(lines);
    launcher(
        {reinterpret_cast<const void*>(filter_down),
         dim3(warps, divide_up(arguments.lines.size(), kWarps), groups), dim3(kWarpSize, kWarps)},
        &arguments);
    launcher({reinterpret_cast<const void*>(filter_along),
              dim3(tiles, divide_up(arguments.lines.size(), kTileSide)), dim3(kThreads)},
             &arguments);
  }
}

std::vector<const void*> resample_kernels() {
  return {reinterpret_cast<const void*>(filter_down), reinterpret_cast<const void*>(filter_along)};
}

}  // namespace cudafilters::cuda
