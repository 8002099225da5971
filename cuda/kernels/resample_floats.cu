// Resample in floats, as two kernels with the filtered lines in scratch memory between them.
#include <algorithm>
#include <cstdint>

#include "cuda/kernels/resample_tile.cuh"

namespace cudafilters::cuda {
namespace {

constexpr int kRun = Resample::kRun;
constexpr int kWarps = 4;

/// A wide thread takes about sixteen bytes of each row: in this many runs, a warp's width apart.
constexpr int runs_a_thread(int step) {
  return step == 0 ? 1 : std::max(4 / step, 1);
}

using Arguments = ResampleArguments;

/// Where column 0 of a line would be. Scratch memory starts at the launch's first line.
__device__ __forceinline__ float* scratch_line(const Arguments& arguments,
                                               const Resample::Sites& sites, int component,
                                               int line) {
  const int row = line - (arguments.lines.begin >> sites.line_shift);
  return arguments.workspace.scratch +
         ((row * arguments.job.step.scratch_pitch) + sites.sources[component].scratch);
}

__device__ __forceinline__ void store_floats(float* to, float a, float b, float c, float d) {
  *reinterpret_cast<float4*>(to) = {a, b, c, d};
}

__device__ __forceinline__ void filter_any(const Arguments& arguments, int kind, int index,
                                           const Taps::Column<float>& taps, int line, int x) {
  const Resample& step = arguments.job.step;
  const Component& component = step.in[index];
  const ConstPlane plane = arguments.job.in[component.plane];
  const int last = step.columns_of(component) - 1;
  const int row_step = step.sites[kind].sources[index].down.step;
  const auto sum_of = [&](const auto& level) {
    return weighted_sum<Floats<kRun>>(taps, [&](int tap) {
      return Floats<kRun>::from(
          [&](int column) { return level(min(x + column, last), taps.first + (tap * row_step)); });
    });
  };
  const auto sum =
      step.in.type == SampleType::single
          ? sum_of([&](int column, int row) { return __ldg(step.float_at(plane, column, row)); })
          : sum_of([&](int column, int row) {
              return static_cast<float>(step.level(component, plane, column, row));
            });
  store_floats(scratch_line(arguments, step.sites[kind], index, line) + x, sum[0], sum[1], sum[2],
               sum[3]);
}

/// Filters the runs that lie wholly within `end`, from column `x` on.
template <int Bytes, int Step>
__device__ __forceinline__ void filter_wide(const Arguments& arguments, const Group& group,
                                            const Taps::Column<float>& taps, int line, int x,
                                            int end) {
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
    float* to = scratch_line(arguments, step.sites[group.kind], group.members[place], line) + x;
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
__global__ __launch_bounds__(kWarps* kWarpSize,
                             6) void filter_down(const __grid_constant__ Arguments arguments) {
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
  if (x >= source.columns.end || !arguments.wants(sites, line)) {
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

__global__ __launch_bounds__(TileMaker::kThreads,
                             8) void filter_along(const __grid_constant__ Arguments arguments) {
  __shared__ TileMaker::Tile tile;
  TileMaker(arguments, tile, arguments.job.step.out.type)
      .make<4>([&]<class Levels>(const Resample::Sites& sites, int component, int place, int row,
                                 Levels& levels) {
        const Taps& along = sites.sources[component].along;
        const Taps::Column taps = along.of(arguments.workspace.tables, place);
        const int line = (TileMaker::first_line(arguments) >> sites.line_shift) + row;
        const float* from = scratch_line(arguments, sites, component, line) + taps.first;
        levels = weighted_sum<Levels>(taps, [&](int tap) {
          return Levels::from([&](int index) {
            return __ldg(from + (index * arguments.job.step.scratch_pitch) + (tap * along.step));
          });
        });
      });
}

/// How many lines are made at a time.
int scratch_lines(const Resample& step) {
  constexpr int kMostFloats = 8 << 20;
  const int tiles = divide_up(step.lines(), Resample::kTileLines);
  const int most = std::max(kMostFloats / (step.scratch_pitch * Resample::kTileLines), 1);
  return divide_up(tiles, divide_up(tiles, most)) * Resample::kTileLines;
}

void launch_in_floats(const Job<Resample>& job, Workspace workspace, const Launcher& launcher) {
  const Resample& step = job.step;
  Arguments arguments(
      job, workspace, [&](const Component& component, const Resample::Source& source) {
        return sample_bytes(step.in) > 0 && component.step <= 4 && !step.sideways &&
               source.down.longest <= kTapsInOneSum && is_aligned(job.in[component.plane], 16);
      });
  int warps = 0;
  for (int index = 0; index < arguments.group_count; ++index) {
    const Group& group = arguments.groups[index];
    const int columns = step.sites[group.kind].sources[group.leader].columns.size();
    warps = std::max(warps, divide_up(columns, runs_a_thread(group.step) * kWarpSize * kRun));
  }
  const Span lines = arguments.lines;
  const int at_once = scratch_lines(step);
  for (int first = lines.begin; first < lines.end; first += at_once) {
    arguments.lines = Span{first, first + at_once}.within(lines);
    launcher({reinterpret_cast<const void*>(filter_down),
              dim3(warps, divide_up(arguments.lines.size(), kWarps), arguments.group_count),
              dim3(kWarpSize, kWarps)},
             &arguments);
    launcher(
        {reinterpret_cast<const void*>(filter_along), arguments.tiles(), dim3(TileMaker::kThreads)},
        &arguments);
  }
}

}  // namespace

void launch(const Resample& step, const Task& task, const Launcher& launcher) {
  (step.is_in_integers() ? launch_in_integers : launch_in_floats)(task.job(step), task.workspace,
                                                                  launcher);
}

std::size_t scratch_floats(const Resample& step) {
  return step.is_in_integers() ? 0
                               : static_cast<std::size_t>(step.scratch_pitch) * scratch_lines(step);
}

std::vector<const void*> resample_floats_kernels() {
  return {reinterpret_cast<const void*>(filter_down), reinterpret_cast<const void*>(filter_along)};
}

}  // namespace cudafilters::cuda
