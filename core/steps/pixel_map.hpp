// The step for a function of each pixel's colour: read, spread chroma over its pixels, apply the
// function, gather chroma into its blocks, and write.
#pragma once

#include <array>

#include "core/colour/functions.hpp"
#include "core/image/picture.hpp"
#include "core/plan/operation.hpp"
#include "core/steps/alpha.hpp"

namespace cudafilters {

/// The shares that a chroma sample's two neighbours have in one of its pixels. They are eighths,
/// so the result is exact however it is computed.
struct Spread {
  float before = 0;
  float after = 0;

  /// Given how far each neighbour is above the sample's own level.
  template <class Number>
  CUDAFILTERS_ARITHMETIC Number operator()(const Number& own, const Number& to_before,
                                           const Number& to_after) const {
    return plus_exact_product(plus_exact_product(own, to_before, before), to_after, after);
  }
  /// The same where `before` is 0.
  template <class Number>
  CUDAFILTERS_ARITHMETIC Number operator()(const Number& own, const Number& to_after) const {
    return plus_exact_product(own, to_after, after);
  }
};

/// The weights in a chroma sample of the pixels from two before its block to three into it.
struct Gather {
  static constexpr int kBefore = 2;
  std::array<float, 6> weights{};

  /// For blocks `1 << Shift` wide. `pixel(0)` is the block's first. Equal pixels give their value.
  template <int Shift, class Pixel>
  CUDAFILTERS_ARITHMETIC auto apply(const Pixel& pixel) const {
    const auto first = pixel(0);
    auto sum = (pixel(-1) - first) * weights[kBefore - 1];
    sum = sum + ((pixel(1) - first) * weights[kBefore + 1]);
    if constexpr (Shift == 2) {
      sum = sum + ((pixel(-2) - first) * weights[kBefore - 2]);
      sum = sum + ((pixel(2) - first) * weights[kBefore + 2]);
      sum = sum + ((pixel(3) - first) * weights[kBefore + 3]);
    }
    return first + sum;
  }
};

template <class Number>
CUDAFILTERS_ARITHMETIC Number mean_of_rows(const Number& upper, const Number& lower) {
  return (upper + lower) * 0.5F;
}

/// An opaque colour behind the input, in its levels.
struct Backdrop {
  bool shows = false;
  Colour<float> colour{};
  float opaque = 0;     ///< The input's alpha then,
  float per_level = 0;  ///< and 1 over that.

  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Number behind(const Number& level, float own,
                                                     const Number& alpha) const {
    return mixed(level, constant<Number>(own), (constant<Number>(opaque) - alpha) * per_level);
  }
};

struct PixelMap {
  static constexpr const char* kName = "map colours";
  static constexpr int kPlanes = kMaxPlanes;
  /// Whole chroma blocks of every format.
  static constexpr int kPatchWidth = 4;
  static constexpr int kPatchHeight = 2;

  Layout in;
  Layout out;
  Rect window;  ///< The input pixels that are mapped. It has the output's size.
  Alpha alpha;
  Backdrop backdrop;
  bool reads_colour = true;  ///< Whether the second and third components are needed.
  /// Whether luma and chroma have no say in each other, and chroma keeps its columns. It then need
  /// not be spread along rows and gathered again, which would give the same.
  bool keeps_chroma_columns = false;
  bool spreads_across = false;  ///< Whether any of `across` is not zero.
  bool spreads_down = false;
  bool gathers_from_before = false;
  std::array<Spread, kPatchWidth> across{};
  std::array<Spread, kPatchHeight> down{};
  /// For the first block of a row, those in between, and the last.
  std::array<Gather, 3> gathers{};
  ColourFunction function;

  void bind(const Task& task);

  /// The usual siting, where even pixels have their chroma samples.
  [[nodiscard]] constexpr bool is_cosited() const {
    return in[1].shift_x == 1 && across[0].before == 0 && across[0].after == 0;
  }
  [[nodiscard]] constexpr bool reads_alpha() const { return alpha.carried || backdrop.shows; }

  [[nodiscard]] constexpr Gather gather_of(int block) const {
    const bool is_last = block + 1 >= out[1].columns(window.width);
    // Weight by weight: a kernel would copy the whole step to index it.
    Gather gather;
    for (std::size_t tap = 0; tap < gather.weights.size(); ++tap) {
      const float first = gathers[0].weights[tap];
      const float inner = gathers[1].weights[tap];
      const float last = gathers[2].weights[tap];
      const float later = is_last ? last : inner;
      gather.weights[tap] = block == 0 ? first : later;
    }
    return gather;
  }
};

/// Whether `map_pixels` gives what resampling each component to the output's sites would.
bool can_map_pixels(const Picture& in, const Rect& window, const Picture& out,
                    const ColourFunction& function, bool interlaced);

/// Makes each pixel of `out` from its own in `window` of the input. If both have the same
/// chroma blocks and the function mixes them with luma, each pixel takes its block's chroma, and
/// each block its pixels' mean. A backdrop is for input whose chroma is not subsampled, and an
/// output of floats is not subsampled either.
Operation map_pixels(const Picture& in, const Rect& window, const Picture& out,
                     const ColourFunction& function, const Backdrop& backdrop = {});

}  // namespace cudafilters
