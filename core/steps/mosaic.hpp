// The step that makes each pixel's colour from the 5x5 samples of a Bayer mosaic around it. The
// colour that shares even rows with green is called the first, whether it is red or blue.
#pragma once

#include <array>

#include "core/image/layout.hpp"
#include "core/image/power.hpp"
#include "core/image/view.hpp"

namespace cudafilters {

enum class Demosaicing { malvar, bilinear };
enum class Transfer { none, srgb };

struct Mosaic {
  static constexpr const char* kName = "demosaic";
  static constexpr int kPlanes = kMaxPlanes;
  static constexpr int kReach = 2;

  Layout in;
  Layout out;  ///< With the first colour as its first component.
  int width = 0;
  int height = 0;
  bool starts_with_green = false;
  Demosaicing method = Demosaicing::malvar;
  Transfer transfer = Transfer::none;
  float black = 0;
  // The output's levels.
  float out_black = 0;
  float out_span = 0;
  /// By row and column, odd or even.
  std::array<std::array<float, 2>, 2> gains{};

  /// For an index that is at most `kReach` outside.
  static constexpr int mirrored(int index, int size) {
    const int positive = index < 0 ? -index : index;
    return positive < size ? positive : (2 * (size - 1)) - positive;
  }

  /// From 0 to 1. `raw` is too large by `excess`, a whole number.
  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Number normalised(const Number& raw, float gain,
                                                         float excess = 0) const {
    return saturated((raw + -(black + excess)) * gain);
  }

  /// `at(right, down)` gives a normalised sample. The result has the colour of the pixel's row,
  /// green, and the colour of the next row. It is not clamped.
  template <Demosaicing Method, class Number, class Samples>
  static CUDAFILTERS_ARITHMETIC Colour<Number> interpolated(bool on_green, const Samples& at) {
    const Number own = at(0, 0);
    const Number beside = at(-1, 0) + at(1, 0);
    const Number above = at(0, -1) + at(0, 1);
    const Number corners = (at(-1, -1) + at(1, -1)) + (at(-1, 1) + at(1, 1));
    Colour<Number> colour = on_green ? Colour{beside * 0.5F, own, above * 0.5F}
                                     : Colour{own, (beside + above) * 0.25F, corners * 0.25F};
    if constexpr (Method == Demosaicing::malvar) {
      // Malvar, He and Cutler (2004) add a share of how far the pixel's own colour stands out.
      const Number across = (own + own) - (at(-2, 0) + at(2, 0));
      const Number down = (own + own) - (at(0, -2) + at(0, 2));
      if (on_green) {
        const Number diagonal = (own * 4.0F) - corners;
        colour.first = colour.first + (((diagonal + across) - (down * 0.5F)) * 0.125F);
        colour.third = colour.third + (((diagonal + down) - (across * 0.5F)) * 0.125F);
      } else {
        colour.second = colour.second + ((across + down) * 0.125F);
        colour.third = colour.third + ((across + down) * 0.1875F);
      }
    }
    return colour;
  }

  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Number level(const Number& value) const {
    return (value * out_span) + out_black;
  }

  /// What lies outside 0 to 1 stays outside, so clamping can wait until the level is written.
  template <class Number>
  static CUDAFILTERS_ARITHMETIC Number in_srgb(const Number& linear) {
    return if_less(constant<Number>(0.0031308F), linear,
                   (power(linear, 1 / 2.4F) * 1.055F) + -0.055F, linear * 12.92F);
  }
};

}  // namespace cudafilters
