// The colour function of cudaaccent. docs/tutorial.md explains it.
#pragma once

#include "core/colour/matrix.hpp"
#include "core/image/number.hpp"

namespace cudafilters {

/// Keeps what is red, and makes the rest gray.
struct Accent {
  ColourMatrix to_rgb;    ///< From the picture's levels to R'G'B' of 0 to 1,
  ColourMatrix from_rgb;  ///< and back.
  float gain = 0;

  template <class Number>
  CUDAFILTERS_ARITHMETIC Colour<Number> operator()(const Colour<Number>& in) const {
    const auto [red, green, blue] = to_rgb(in);
    const Number gray = (red * 0.299F) + (green * 0.587F) + (blue * 0.114F);
    const Number kept = saturated((red - greater(green, blue)) * gain);
    return from_rgb(
        Colour<Number>{mixed(gray, red, kept), mixed(gray, green, kept), mixed(gray, blue, kept)});
  }

  [[nodiscard]] static bool depends(int /*output*/, int /*input*/) { return true; }
};

}  // namespace cudafilters
