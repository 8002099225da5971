// Mosaic. A thread makes 4x2 pixels from the 8x6 samples around them, all in registers.
#include "core/steps/mosaic.hpp"
#include "cuda/kernels/reader.cuh"
#include "cuda/kernels/writer.cuh"

namespace cudafilters::cuda {
namespace {

constexpr int kColumns = 4;
constexpr int kRows = 2;
constexpr int kWarps = 4;
constexpr int kReach = Mosaic::kReach;

/// As they are read, each is too large by `kBias`.
using Samples = Array<Array<float, kColumns + (2 * kReach)>, kRows + (2 * kReach)>;
using ColourPatch = Patch<float, kColumns, kRows>;

/// For aligned rows, away from the picture's sides.
template <int Bytes>
__device__ __forceinline__ void read_wide(const Job<Mosaic>& job, int x, int y, Samples& samples) {
  constexpr int kInWord = 4 / Bytes;
  const Mosaic& step = job.step;
#pragma unroll
  for (int row = 0; row < kRows + (2 * kReach); ++row) {
    Run<Bytes, kColumns + (2 * kInWord)> run;
    run.template load<4>(job.in[0], x - kInWord, Mosaic::mirrored(y + row - kReach, step.height));
#pragma unroll
    for (int column = 0; column < kColumns + (2 * kReach); ++column) {
      const int byte = (column - kReach + kInWord) * Bytes;
      samples[row][column] =
          biased_level<Bytes>(step.in, step.in[0], run.words[byte / 4], byte % 4);
    }
  }
}

__device__ __forceinline__ float read_sample(const Job<Mosaic>& job, int x, int y) {
  const Mosaic& step = job.step;
  const unsigned level =
      read_level(step.in, step.in[0], job.in[0].at(0, Mosaic::mirrored(y, step.height)),
                 Mosaic::mirrored(min(x, step.width + 1), step.width));
  return __uint_as_float(level | kBiasBits);
}

template <Demosaicing Method, bool GreenFirst>
__device__ __forceinline__ void interpolate(const Samples& samples, ColourPatch& patch) {
#pragma unroll
  for (int index = 0; index < kColumns * kRows; ++index) {
    const int row = index / kColumns;
    const int column = index % kColumns;
    const Colour colour = Mosaic::interpolated<Method, float>(
        GreenFirst == ((row + column) % 2 == 0),
        [&](int right, int down) { return samples[row + kReach + down][column + kReach + right]; });
    patch[2 * row][row][column] = colour.first;
    patch[1][row][column] = colour.second;
    patch[2 - (2 * row)][row][column] = colour.third;
  }
}

template <class Function>
__device__ __forceinline__ void for_each_colour_sample(const Function& function) {
#pragma unroll
  for (int index = 0; index < 3 * kColumns * kRows; ++index) {
    function(index / (kColumns * kRows), index / kColumns % kRows, index % kColumns);
  }
}

struct Arguments {
  bool aligned = false;
  Job<Mosaic> job;
};

__global__ __launch_bounds__(kWarps* kWarpSize,
                             6) void demosaic(const __grid_constant__ Arguments arguments) {
  const Job<Mosaic>& job = arguments.job;
  const Mosaic& step = job.step;
  const int x = static_cast<int>((blockIdx.x * kWarpSize) + threadIdx.x) * kColumns;
  const int y = job.area.y + (static_cast<int>((blockIdx.y * kWarps) + threadIdx.y) * kRows);
  if (x >= step.width || y >= job.area.bottom()) {
    return;
  }

  Samples samples;  // NOLINT(*-member-init)
  const bool wide = arguments.aligned && x > 0 && x + (2 * kColumns) <= step.width;
  if (wide) {
    step.in[0].step == 1 ? read_wide<1>(job, x, y, samples) : read_wide<2>(job, x, y, samples);
  }
  const auto for_each_sample = [](const auto& function) {
#pragma unroll
    for (int index = 0; index < (kRows + (2 * kReach)) * (kColumns + (2 * kReach)); ++index) {
      function(index / (kColumns + (2 * kReach)), index % (kColumns + (2 * kReach)));
    }
  };
  if (!wide) {
    for_each_sample([&](int row, int column) {
      samples[row][column] = read_sample(job, x + column - kReach, y + row - kReach);
    });
  }
  for_each_sample([&](int row, int column) {
    samples[row][column] =
        step.normalised(samples[row][column], step.gains[row % 2][column % 2], kBias);
  });

  ColourPatch patch{};
  with_constant<Demosaicing::malvar, Demosaicing::bilinear>(step.method, [&](auto method) {
    step.starts_with_green ? interpolate<decltype(method)::value, true>(samples, patch)
                           : interpolate<decltype(method)::value, false>(samples, patch);
  });
  if (step.transfer == Transfer::srgb) {
    for_each_colour_sample([&](int component, int row, int column) {
      patch[component][row][column] = Mosaic::in_srgb(patch[component][row][column]);
    });
  }
  Patch<unsigned, kColumns, kRows> levels{};
  const unsigned max = step.out[0].max;
  for_each_colour_sample([&](int component, int row, int column) {
    levels[component][row][column] = quantise(step.level(patch[component][row][column]), max);
    levels[kAlpha][row][column] = step.out[kAlpha].max;
  });
  PatchWriter(step.out, job.out, levels, x, y, step.width, step.height).write();
}

}  // namespace

void launch(const Mosaic& step, const Task& task, const Launcher& launcher) {
  const Job job = task.job(step);
  Arguments arguments{is_aligned(job.in[0], 4), job};
  launcher({reinterpret_cast<const void*>(demosaic),
            dim3(divide_up(job.area.width, kWarpSize * kColumns),
                 divide_up(job.area.height, kWarps * kRows)),
            dim3(kWarpSize, kWarps)},
           &arguments);
}

std::vector<const void*> mosaic_kernels() {
  return {reinterpret_cast<const void*>(demosaic)};
}

}  // namespace cudafilters::cuda
