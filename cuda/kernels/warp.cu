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
using Weights = Warp::Weights<float>;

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

/// For a component's samples. They are plain unless `Weighs`.
template <bool Weighs>
__device__ __forceinline__ Weights weights_at(const Job<Warp>& job, const Component& colour,
                                              const Place& place) {
  if constexpr (Weighs) {
    const Warp& step = job.step;
    const ConstPlane plane = job.in[step.layout[kAlpha].plane];
    const auto load = [&](int x, int y) {
      return static_cast<float>(step.opacity.at(step.layout, colour, plane, x, y));
    };
    return place.weights(taps_at(place, colour.columns(step.width), colour.rows(step.height),
                                 step.border_alpha(colour), load),
                         static_cast<float>(Opacity::full(step.layout, colour)));
  } else {
    return {};
  }
}

template <bool Bytes>
__device__ __forceinline__ unsigned sample(const Job<Warp>& job, int index, const Place& place,
                                           const Weights& weights) {
  const Warp& step = job.step;
  const Component& component = step.layout[index];
  const ConstPlane plane = job.in[component.plane];
  const auto load = [&](int x, int y) {
    const unsigned level = Bytes ? __ldg(plane.at((x * component.step) + (component.bit >> 3), y))
                                 : read_level(step.layout, component, plane.at(0, y), x);
    return __uint_as_float(level | kBiasBits) - kBias;
  };
  const auto taps = taps_at(place, component.columns(step.width), component.rows(step.height),
                            step.border[index], load);
  const bool is_plain = index == kAlpha || weights.reciprocal == 0;
  return quantise(is_plain ? place.between(taps) : weights.mean(taps), component.max);
}

/// A thread makes 2x2 pixels, which are whole chroma blocks.
template <bool Bytes, bool Weighs>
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
    const Weights weights = weights_at<Weighs>(job, Component{}, place);
#pragma unroll
    for (int index = 0; index < kComponents; ++index) {
      if (step.layout[index].exists() && step.layout[index].shift_x == 0) {
        levels[index][pixel / 2][pixel % 2] = sample<Bytes>(job, index, place, weights);
      }
    }
  }
  const int shift_y = step.layout[1].shift_y;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    if (step.layout.is_subsampled() && (row & shift_y) == 0) {
      const Place place = step.source_of_block(site(x / 2, (y + row) >> shift_y));
      const Weights weights = weights_at<Weighs>(job, step.layout[1], place);
      levels[1][row][0] = sample<Bytes>(job, 1, place, weights);
      levels[2][row][0] = sample<Bytes>(job, 2, place, weights);
    }
  }
  PatchWriter(step.layout, job.out, levels, x, y, step.width, step.height).write();
}

__device__ __forceinline__ bool has_taps_inside(const Place& place, const Warp& step) {
  return Span{0, step.width - 1}.contains(static_cast<int>(place.first.x)) &&
         Span{0, step.height - 1}.contains(static_cast<int>(place.first.y));
}

/// The four taps of a pixel of four bytes, which are all inside.
class TapWords {
 public:
  TapWords() = default;
  __device__ __forceinline__ TapWords(ConstPlane plane, const Place& place) {
    const std::uint8_t* first =
        plane.at(4 * static_cast<int>(place.first.x), static_cast<int>(place.first.y));
    const auto* upper = reinterpret_cast<const std::uint32_t*>(first);
    const auto* lower = reinterpret_cast<const std::uint32_t*>(first + plane.pitch);
    words_ = {__ldg(upper), __ldg(upper + 1), __ldg(lower), __ldg(lower + 1)};
  }

  [[nodiscard]] __device__ __forceinline__ std::uint32_t common_bits() const {
    return words_[0] & words_[1] & words_[2] & words_[3];
  }

  /// Each byte is mixed alike, whatever it holds.
  [[nodiscard]] __device__ __forceinline__ std::uint32_t plain(const Place& place) const {
    std::uint32_t pixel = 0;
#pragma unroll
    for (int byte = 0; byte < 4; ++byte) {
      pixel += quantise(place.between(levels(byte)), 255) << (8 * byte);
    }
    return pixel;
  }

  [[nodiscard]] __device__ __forceinline__ std::uint32_t weighed(const Layout& layout,
                                                                 const Place& place) const {
    const auto alphas = levels(layout[kAlpha].bit >> 3);
    const Weights weights = place.weights(alphas, 255);
    if (weights.reciprocal == 0) {
      return plain(place);
    }
    std::uint32_t pixel = quantise(place.between(alphas), 255) * layout[kAlpha].unit;
#pragma unroll
    for (int index = 0; index < 3; ++index) {
      pixel += quantise(weights.mean(levels(layout[index].bit >> 3)), 255) * layout[index].unit;
    }
    return pixel;
  }

 private:
  [[nodiscard]] __device__ __forceinline__ std::array<float, 4> levels(int byte) const {
    const auto level = [&](int tap) { return biased_level<1>({}, {}, words_[tap], byte) - kBias; };
    return {level(0), level(1), level(2), level(3)};
  }

  std::array<std::uint32_t, 4> words_{};
};

/// Such a pixel whose taps may be outside, where the border stands in for them.
template <bool Weighs>
__device__ __forceinline__ std::uint32_t outer_pixel(const Job<Warp>& job, const Place& place) {
  const Weights weights = weights_at<Weighs>(job, Component{}, place);
  std::uint32_t pixel = 0;
#pragma unroll
  for (int index = 0; index < kComponents; ++index) {
    pixel += sample<true>(job, index, place, weights) << job.step.layout[index].bit;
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
  if (!inside) {
#pragma unroll 1
    for (int row = 0; row < min(kPixelRows, job.area.bottom() - y); ++row) {
      out(row) = step.opacity.weighs() ? outer_pixel<true>(job, places[0])
                                       : outer_pixel<false>(job, places[0]);
      // An index that is not a constant would take the places out of their registers.
      places = {places[1], places[2], places[3]};
    }
    return;
  }
  std::array<TapWords, kPixelRows> taps;
  std::uint32_t common_bits = ~0U;
#pragma unroll
  for (int row = 0; row < kPixelRows; ++row) {
    taps[row] = {job.in[0], places[row]};
    common_bits &= taps[row].common_bits();
  }
  if ((static_cast<std::uint32_t>(step.opacity.opaque_bits) & ~common_bits) == 0) {
#pragma unroll
    for (int row = 0; row < kPixelRows; ++row) {
      out(row) = taps[row].plain(places[row]);
    }
  } else {
#pragma unroll
    for (int row = 0; row < kPixelRows; ++row) {
      out(row) = taps[row].weighed(step.layout, places[row]);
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
  const auto plain = bytes ? warp<true, false> : warp<false, false>;
  const auto by_blocks = step.opacity.weighs() ? warp<false, true> : plain;
  Job<Warp> argument = job;
  launcher({reinterpret_cast<const void*>(whole_pixels ? warp_pixels : by_blocks),
            dim3(divide_up(job.area.width, kWarpSize * (whole_pixels ? 1 : 2)),
                 divide_up(job.area.height, kWarps * (whole_pixels ? kPixelRows : kRows))),
            dim3(kWarpSize, kWarps)},
           &argument);
}

std::vector<const void*> warp_kernels() {
  return {reinterpret_cast<const void*>(warp<true, false>),
          reinterpret_cast<const void*>(warp<false, false>),
          reinterpret_cast<const void*>(warp<false, true>),
          reinterpret_cast<const void*>(warp_pixels)};
}

}  // namespace cudafilters::cuda
