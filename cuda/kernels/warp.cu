// Warp. Neighbouring threads make neighbouring pixels, so their taps share cache lines.
#include <array>

#include "core/steps/warp.hpp"
#include "cuda/kernels/reader.cuh"
#include "cuda/kernels/writer.cuh"

namespace cudafilters::cuda {
namespace {

constexpr int kWarps = 4;
constexpr int kRows = 2;
constexpr int kPixelRows = 4;  ///< The same, for `warp_pixels`.

using Place = Warp::Place<float>;

__device__ __forceinline__ Point<float> site(int x, int y) {
  return {static_cast<float>(x), static_cast<float>(y)};
}

/// `load(x, y)` for each of the four taps that is inside, and `outside` for the others.
template <class Tap, class Load>
__device__ __forceinline__ std::array<Tap, 4> taps_at(const Place& place, int columns, int rows,
                                                      const Tap& outside, const Load& load) {
  std::array<Tap, 4> taps{};
#pragma unroll
  for (int tap = 0; tap < 4; ++tap) {
    const int x = static_cast<int>(place.first.x) + (tap % 2);
    const int y = static_cast<int>(place.first.y) + (tap / 2);
    taps[tap] = Span{0, columns}.contains(x) && Span{0, rows}.contains(y) ? load(x, y) : outside;
  }
  return taps;
}

template <bool Bytes>
__device__ __forceinline__ unsigned sample(const Job<Warp>& job, int index, const Place& place) {
  const Warp& step = job.step;
  const Component& component = step.layout[index];
  const ConstPlane plane = job.in[component.plane];
  const auto load = [&](int x, int y) {
    const unsigned level = Bytes ? __ldg(plane.at((x * component.step) + (component.bit >> 3), y))
                                 : read_level(step.layout, component, plane.at(0, y), x);
    return __uint_as_float(level | kBiasBits) - kBias;
  };
  return quantise(place.between(taps_at(place, component.columns(step.width),
                                        component.rows(step.height), step.border[index], load)),
                  component.max);
}

/// A thread makes 2x2 pixels, which are whole chroma blocks.
template <bool Bytes>
__global__ __launch_bounds__(kWarps* kWarpSize) void warp(const __grid_constant__ Job<Warp> job) {
  const Warp& step = job.step;
  const int x = static_cast<int>((blockIdx.x * kWarpSize) + threadIdx.x) * 2;
  const int y = job.area.y + (static_cast<int>((blockIdx.y * kWarps) + threadIdx.y) * kRows);
  if (x >= step.width || y >= job.area.bottom()) {
    return;
  }
  Patch<unsigned, 2, kRows> levels{};
#pragma unroll
  for (int pixel = 0; pixel < 2 * kRows; ++pixel) {
    const Place place = step.source_of_pixel(site(x + (pixel % 2), y + (pixel / 2)));
#pragma unroll
    for (int index = 0; index < kComponents; ++index) {
      if (step.layout[index].exists() && step.layout[index].shift_x == 0) {
        levels[index][pixel / 2][pixel % 2] = sample<Bytes>(job, index, place);
      }
    }
  }
  const int shift_y = step.layout[1].shift_y;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    if (step.layout.is_subsampled() && (row & shift_y) == 0) {
      const Place place = step.source_of_block(site(x / 2, (y + row) >> shift_y));
      levels[1][row][0] = sample<Bytes>(job, 1, place);
      levels[2][row][0] = sample<Bytes>(job, 2, place);
    }
  }
  PatchWriter(step.layout, job.out, levels, x, y, step.width, step.height).write();
}

__device__ __forceinline__ bool has_taps_inside(const Place& place, const Warp& step) {
  return Span{0, step.width - 1}.contains(static_cast<int>(place.first.x)) &&
         Span{0, step.height - 1}.contains(static_cast<int>(place.first.y));
}

/// A pixel of four bytes whose taps are all inside. Each byte is mixed alike, whatever it holds.
__device__ __forceinline__ std::uint32_t inner_pixel(const Job<Warp>& job, const Place& place) {
  const std::uint8_t* first =
      job.in[0].at(4 * static_cast<int>(place.first.x), static_cast<int>(place.first.y));
  const auto* upper = reinterpret_cast<const std::uint32_t*>(first);
  const auto* lower = reinterpret_cast<const std::uint32_t*>(first + job.in[0].pitch);
  const std::array taps{__ldg(upper), __ldg(upper + 1), __ldg(lower), __ldg(lower + 1)};
  std::uint32_t pixel = 0;
#pragma unroll
  for (int byte = 0; byte < 4; ++byte) {
    const auto level = [&](int tap) {
      return biased_level<1>(job.step.layout, job.step.layout[0], taps[tap], byte) - kBias;
    };
    pixel += quantise(place.between({level(0), level(1), level(2), level(3)}), 255) << (8 * byte);
  }
  return pixel;
}

/// One whose taps may be outside, where the border stands in for them.
__device__ __forceinline__ std::uint32_t outer_pixel(const Job<Warp>& job, const Place& place) {
  std::uint32_t pixel = 0;
#pragma unroll
  for (int index = 0; index < kComponents; ++index) {
    pixel += sample<true>(job, index, place) << job.step.layout[index].bit;
  }
  return pixel;
}

/// For aligned pixels of four bytes, where one load brings a tap of every component. A thread makes
/// a column of them, so that many loads are under way at once.
__global__ __launch_bounds__(kWarps* kWarpSize) void warp_pixels(
    const __grid_constant__ Job<Warp> job) {
  const Warp& step = job.step;
  const int x = static_cast<int>((blockIdx.x * kWarpSize) + threadIdx.x);
  const int y = job.area.y + (static_cast<int>((blockIdx.y * kWarps) + threadIdx.y) * kPixelRows);
  if (x >= step.width) {
    return;
  }
  const auto out = [&](int row) -> std::uint32_t& {
    return *reinterpret_cast<std::uint32_t*>(job.out[0].at(4 * x, y + row));
  };
  std::array<Place, kPixelRows> places{};
  bool inside = y + kPixelRows <= job.area.bottom();
#pragma unroll
  for (int row = 0; row < kPixelRows; ++row) {
    places[row] = step.source_of_pixel(site(x, y + row));
    inside &= has_taps_inside(places[row], step);
  }
  if (inside) {
    std::array<std::uint32_t, kPixelRows> pixels{};
#pragma unroll
    for (int row = 0; row < kPixelRows; ++row) {
      pixels[row] = inner_pixel(job, places[row]);
    }
#pragma unroll
    for (int row = 0; row < kPixelRows; ++row) {
      out(row) = pixels[row];
    }
    return;
  }
#pragma unroll
  for (int row = 0; row < kPixelRows; ++row) {
    if (y + row < job.area.bottom()) {
      out(row) = outer_pixel(job, places[row]);
    }
  }
}

}  // namespace

void launch(const Warp& step, const Task& task, const Launcher& launcher) {
  const Job job = task.job(step);
  const Layout& layout = job.step.layout;
  const bool bytes = sample_bytes(layout) == 1;
  const bool whole_pixels = bytes && layout.arrangement == Arrangement::pixels &&
                            layout[0].step == 4 && is_aligned(job.in[0], 4) &&
                            is_aligned(job.out[0], 4);
  const auto by_blocks = bytes ? warp<true> : warp<false>;
  Job<Warp> argument = job;
  launcher({reinterpret_cast<const void*>(whole_pixels ? warp_pixels : by_blocks),
            dim3(divide_up(job.area.width, kWarpSize * (whole_pixels ? 1 : 2)),
                 divide_up(job.area.height, kWarps * (whole_pixels ? kPixelRows : kRows))),
            dim3(kWarpSize, kWarps)},
           &argument);
}

std::vector<const void*> warp_kernels() {
  return {reinterpret_cast<const void*>(warp<true>), reinterpret_cast<const void*>(warp<false>),
          reinterpret_cast<const void*>(warp_pixels)};
}

}  // namespace cudafilters::cuda
