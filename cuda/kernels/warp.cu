// Warp. Neighbouring threads make neighbouring pixels, so their taps share cache lines.
#include <array>
#include <type_traits>

#include "core/steps/warp.hpp"
#include "cuda/kernels/reader.cuh"
#include "cuda/kernels/shape.cuh"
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

/// Where the map takes `Count` sites from. Its model is chosen only once for them all.
template <int Count, class SiteOf>
__device__ __forceinline__ std::array<Point<float>, Count> sources_of(const Warp& step,
                                                                      const SiteOf& site_of) {
  const auto [x, y] = step.map(Point{Floats<Count>::from([&](int at) { return site_of(at).x; }),
                                     Floats<Count>::from([&](int at) { return site_of(at).y; })});
  std::array<Point<float>, Count> sources{};
#pragma unroll
  for (int at = 0; at < Count; ++at) {
    sources[at] = {x[at], y[at]};
  }
  return sources;
}

__device__ __forceinline__ bool has_taps_inside(const Point<float>& at, const Warp& step,
                                                const Component& component) {
  // The bits of a float that is not negative are in its order, and all others are above those.
  const auto is_within = [](float place, int last) {
    return __float_as_uint(place) < __float_as_uint(static_cast<float>(last));
  };
  return is_within(at.x, component.columns(step.width) - 1) &&
         is_within(at.y, component.rows(step.height) - 1);
}

/// A sample that is a byte, and whose taps are all inside.
__device__ __forceinline__ unsigned inner_sample(const Job<Warp>& job, int index,
                                                 const Place& place) {
  const Component& component = job.step.layout[index];
  const ConstPlane plane = job.in[component.plane];
  const auto pitch = static_cast<int>(plane.pitch);
  const std::uint8_t* column =
      advanced(plane.data + (component.bit >> 3), static_cast<int>(place.first.x), component.step);
  const std::uint8_t* upper = advanced(column, static_cast<int>(place.first.y), pitch);
  const auto biased = [](const std::uint8_t* tap) {
    return __uint_as_float(__ldg(tap) | kBiasBits);
  };
  const auto along = [&](const std::uint8_t* row) {
    const float left = biased(row);
    return (left - kBias) + ((biased(row + component.step) - left) * place.share.x);
  };
  // A mean needs no upper limit.
  return quantise(mixed(along(upper), along(advanced(upper, 1, pitch)), place.share.y), ~0U);
}

/// Where a thread's 2x2 pixels come from, and then the chroma blocks that they make up.
class Sources {
 public:
  __device__ __forceinline__ Sources(const Warp& step, int x, int y) : step_(step) {
    points_ = sources_of<kPixels + kRows>(step, [&](int at) {
      const int row = (y + at - kPixels) >> step.layout[1].shift_y;
      return at < kPixels ? site(x + (at % 2), y + (at / 2)) : step.site_of_block(site(x / 2, row));
    });
  }

  [[nodiscard]] __device__ __forceinline__ bool are_inside() const {
    bool inside = true;
#pragma unroll
    for (int at = 0; at < kPixels; ++at) {
      inside &= has_taps_inside(points_[at], step_, Component{});
    }
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      inside &= !has_block(row) || has_taps_inside(block(row), step_, step_.layout[1]);
    }
    return inside;
  }

  /// `sampler(component, point)` gives a function from each such component's index to its level.
  template <class Sampler>
  [[nodiscard]] __device__ __forceinline__ Patch<unsigned, 2, kRows> levels(
      const Sampler& sampler) const {
    Patch<unsigned, 2, kRows> levels{};
#pragma unroll
    for (int at = 0; at < kPixels; ++at) {
      const auto level_of = sampler(Component{}, points_[at]);
#pragma unroll
      for (int index = 0; index < kComponents; ++index) {
        if (step_.layout[index].exists() && step_.layout[index].shift_x == 0) {
          levels[index][at / 2][at % 2] = level_of(index);
        }
      }
    }
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (has_block(row)) {
        const auto level_of = sampler(step_.layout[1], block(row));
        levels[1][row][0] = level_of(1);
        levels[2][row][0] = level_of(2);
      }
    }
    return levels;
  }

 private:
  static constexpr int kPixels = 2 * kRows;

  [[nodiscard]] __device__ __forceinline__ bool has_block(int row) const {
    return step_.layout.is_subsampled() && (row & step_.layout[1].shift_y) == 0;
  }
  [[nodiscard]] __device__ __forceinline__ Point<float> block(int row) const {
    return step_.among_blocks(points_[kPixels + row]);
  }

  const Warp& step_;
  std::array<Point<float>, kPixels + kRows> points_{};
};

/// Or NV21, of an even size in aligned planes. On an H200, the kernel takes 40 microseconds for a
/// 4K frame, and that for any shape 60 in I420.
struct Nv12 {
  template <class Fix>
  static constexpr void settle(Job<Warp>& job, const Fix& fix) {
    Layout& layout = job.step.layout;
    settle_nv12(layout, fix);
    fix(layout.components[0].bit, 0);
    fix(layout.components[1].step, 2);
    fix(layout.components[2].step, 2);
  }
};

template <class Shape, bool Bytes, bool Weighs>
__global__ __launch_bounds__(kWarps* kWarpSize) void warp(const __grid_constant__ Job<Warp> given) {
  with_shape<Shape>(given, [](const Job<Warp>& job) __attribute__((always_inline)) {
    const Warp& step = job.step;
    const int x = static_cast<int>((blockIdx.x * kWarpSize) + threadIdx.x) * 2;
    const int y = job.area.y + (static_cast<int>((blockIdx.y * kWarps) + threadIdx.y) * kRows);
    if (x >= step.width || y >= job.area.bottom()) {
      return;
    }
    const auto inner = [&](const Component& /*component*/, const Point<float>& at) {
      return [&, place = Warp::inner_place_of(at)](int index) {
        return inner_sample(job, index, place);
      };
    };
    const auto any = [&](const Component& component, const Point<float>& at) {
      const Place place = step.place_of(at, component);
      return [&, place, weights = weights_at<Weighs>(job, component, place)](int index) {
        return sample<Bytes>(job, index, place, weights);
      };
    };
    const Sources sources(step, x, y);
    const auto levels = Bytes && sources.are_inside() ? sources.levels(inner) : sources.levels(any);
    PatchWriter<2, kRows, Planes, std::is_same_v<Shape, Nv12>>(step.layout, job.out, levels, x, y,
                                                               step.width, step.height)
        .write();
  });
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
  auto sources = sources_of<kPixelRows>(step, [&](int row) { return site(x, y + row); });
  bool inside = y + kPixelRows <= job.area.bottom();
#pragma unroll
  for (const Point<float>& source : sources) {
    inside &= has_taps_inside(source, step, Component{});
  }
  if (!inside) {
#pragma unroll 1
    for (int row = 0; row < min(kPixelRows, job.area.bottom() - y); ++row) {
      const Place place = step.place_of(sources[0], Component{});
      out(row) =
          step.opacity.weighs() ? outer_pixel<true>(job, place) : outer_pixel<false>(job, place);
      // An index that is not a constant would take the sources out of their registers.
      sources = {sources[1], sources[2], sources[3]};
    }
    return;
  }
  std::array<Place, kPixelRows> places{};
  std::array<TapWords, kPixelRows> taps;
  std::uint32_t common_bits = ~0U;
#pragma unroll
  for (int row = 0; row < kPixelRows; ++row) {
    places[row] = Warp::inner_place_of(sources[row]);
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
  Job<Warp> argument = job;
  const bool is_nv12 = has_shape<Nv12>(argument) && step.width % 2 == 0 && step.height % 2 == 0 &&
                       is_aligned(job.out[0], 2) && is_aligned(job.out[1], 2);
  const auto of_bytes = is_nv12 ? warp<Nv12, true, false> : warp<AnyShape, true, false>;
  const auto plain = bytes ? of_bytes : warp<AnyShape, false, false>;
  const auto by_blocks = step.opacity.weighs() ? warp<AnyShape, false, true> : plain;
  launcher({reinterpret_cast<const void*>(whole_pixels ? warp_pixels : by_blocks),
            dim3(divide_up(job.area.width, kWarpSize * (whole_pixels ? 1 : 2)),
                 divide_up(job.area.height, kWarps * (whole_pixels ? kPixelRows : kRows))),
            dim3(kWarpSize, kWarps)},
           &argument);
}

std::vector<const void*> warp_kernels() {
  return {reinterpret_cast<const void*>(warp<Nv12, true, false>),
          reinterpret_cast<const void*>(warp<AnyShape, true, false>),
          reinterpret_cast<const void*>(warp<AnyShape, false, false>),
          reinterpret_cast<const void*>(warp<AnyShape, false, true>),
          reinterpret_cast<const void*>(warp_pixels)};
}

}  // namespace cudafilters::cuda
