// The Gaussian weighed by alpha, in any format. It writes over the plain one, where the two differ.
// A block takes a tile of the pixels, or if it is second in the launch's depth, of the chroma
// blocks.
#pragma once

#include <array>

#include "core/image/box.hpp"
#include "core/image/write_level.hpp"
#include "core/steps/blur.hpp"
#include "cuda/kernels/coverage.cuh"
#include "cuda/kernels/writer.cuh"

namespace cudafilters::cuda::blur_weighed {

constexpr int kTileWidth = 64;
constexpr int kTileHeight = 16;
/// A thread filters this many samples at once, since they share most of their taps.
constexpr int kRun = 4;
constexpr int kThreads = kTileWidth * kTileHeight / kRun;

/// Of the rows between the two directions. It is odd, so that they start in different banks.
constexpr int line_pitch(const Blur& step) {
  return kTileWidth + (2 * step.of_pixels.across.radius) + 1;
}

class Tile {
 public:
  __device__ __forceinline__ Tile(const Job<Blur>& job, float* lines)
      : job_(job),
        step_(job.step),
        sites_(step_.stored[static_cast<int>(blockIdx.z)]),
        alphas_(job.in[step_.stored[kAlpha].plane]),
        samples_(shared_part(
            {static_cast<int>(blockIdx.x) * kTileWidth,
             (job.area.y >> sites_.shift_y) + (static_cast<int>(blockIdx.y) * kTileHeight),
             kTileWidth, kTileHeight},
            {0, 0, sites_.columns(step_.width), sites_.rows(job.area.bottom())})),
        row_(static_cast<int>(threadIdx.x) % kTileHeight),
        first_(static_cast<int>(threadIdx.x) / kTileHeight * kRun),
        lines_(lines) {}

  __device__ __forceinline__ void make() const {
    const bool has_run = row_ < samples_.height && first_ < samples_.width;
    const int x = samples_.x + first_;
    const int y = samples_.y + row_;
    const unsigned bits = has_run ? step_.region_bits(sites_, x << sites_.shift_x, y) : 0;
    if (__syncthreads_or(static_cast<int>(bits)) == 0 || !may_weigh()) {
      return;
    }
    std::array<float, kRun> reciprocals{};
#pragma unroll 1
    for (int round = 0; round < kComponents; ++round) {
      const int index = (round + kAlpha) % kComponents;
      if (index != kAlpha && step_.stored[index].shift_x != sites_.shift_x) {
        continue;
      }
      filter_down(index);
      __syncthreads();
      const auto blurred = bits != 0 ? filter_along() : std::array<float, kRun>{};
      __syncthreads();
#pragma unroll
      for (int at = 0; at < kRun; ++at) {
        if (index == kAlpha) {
          reciprocals[at] = step_.reciprocal(
              blurred[at], static_cast<float>(Opacity::full(step_.stored, sites_)));
        } else if (first_ + at < samples_.width && Blur::covers(bits, sites_, at) &&
                   reciprocals[at] != 0) {
          write(index, x + at, y, blurred[at] * reciprocals[at]);
        }
      }
    }
  }

 private:
  [[nodiscard]] __device__ __forceinline__ bool may_weigh() const {
    const auto [columns, rows] = step_.window_of(sites_, samples_);
    return may_be_mixed<kThreads>(step_.opacity, step_.stored[kAlpha], alphas_, step_.width,
                                  step_.opacity.pixels_of(sites_, columns, rows));
  }

  /// Of alpha, or of a colour times that.
  __device__ __forceinline__ void filter_down(int index) const {
    const auto& [across, down] = step_.kernels_for(sites_);
    const int width = samples_.width + (2 * across.radius);
    const Span rows{0, sites_.rows(step_.height)};
    for (int task = static_cast<int>(threadIdx.x); task < width * (kTileHeight / kRun);
         task += kThreads) {
      const int run = task / width;
      const int column = task % width;
      const int first = (run / step_.fields * step_.fields * kRun) + (run % step_.fields);
      const int x = samples_.x - across.radius + column;
      std::array<float, kRun> sums{};
      if (Span{0, sites_.columns(step_.width)}.contains(x) && first < samples_.height) {
        sums = step_.sums<kRun, float>(down, [&](int at) {
          const int y = samples_.y + first + (at * step_.fields);
          if (!rows.contains(y)) {
            return 0.0F;
          }
          const auto alpha =
              static_cast<float>(step_.opacity.at(step_.stored, sites_, alphas_, x, y));
          return index == kAlpha ? alpha : centred(index, x, y) * alpha;
        });
      }
#pragma unroll
      for (int at = 0; at < kRun; ++at) {
        if (const int row = first + (at * step_.fields); row < samples_.height) {
          lines_[(row * line_pitch(step_)) + column] =
              sums[at] * *down.scales.in(step_.tables, samples_.y + row);
        }
      }
    }
  }

  /// What a run reads past the picture's edge only reaches the samples that are past it too.
  [[nodiscard]] __device__ __forceinline__ std::array<float, kRun> filter_along() const {
    const Blur::Kernel& across = step_.kernels_for(sites_).across;
    const float* line = lines_ + (row_ * line_pitch(step_)) + across.radius + first_;
    auto sums = step_.sums<kRun, float>(across, [&](int at) { return line[at]; });
#pragma unroll
    for (int at = 0; at < kRun; ++at) {
      sums[at] *= *across.scales.in(step_.tables, samples_.x + first_ + at);
    }
    return sums;
  }

  /// No format with alpha has unused bits.
  [[nodiscard]] __device__ __forceinline__ float centred(int index, int x, int y) const {
    const Component& colour = step_.stored[index];
    return static_cast<float>(read_level(step_.stored, colour, job_.in[colour.plane].at(0, y), x)) -
           step_.middle;
  }

  __device__ __forceinline__ void write(int index, int x, int y, float blurred) const {
    const Component& colour = step_.stored[index];
    const float level = step_.mode == BlurMode::sharpen
                            ? step_.sharpened(centred(index, x, y), blurred)
                            : blurred + step_.middle;
    write_level(step_.stored, colour, job_.out[colour.plane].at(0, y), x,
                quantise(level, step_.max));
  }

  const Job<Blur>& job_;
  const Blur& step_;
  const Component& sites_;  ///< One of the components that the block makes.
  ConstPlane alphas_;
  Rect samples_;
  int row_;  // Of the thread's run, in the tile.
  int first_;
  float* lines_;
};

__global__ __launch_bounds__(kThreads, 4) void weigh_tiles(const __grid_constant__ Job<Blur> job) {
  extern __shared__ float weighed_lines[];  // NOLINT(*-avoid-c-arrays, *-redundant-declaration)
  Tile(job, weighed_lines).make();
}

inline void launch_tiles(Job<Blur> job, const Launcher& launcher) {
  launcher({reinterpret_cast<const void*>(weigh_tiles),
            dim3(divide_up(job.area.width, kTileWidth), divide_up(job.area.height, kTileHeight),
                 job.step.stored.is_subsampled() ? 2 : 1),
            dim3(kThreads), sizeof(float) * kTileHeight * line_pitch(job.step)},
           &job);
}

}  // namespace cudafilters::cuda::blur_weighed
