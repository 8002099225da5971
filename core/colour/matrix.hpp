#pragma once

#include <array>
#include <cstdint>

#include "core/image/colour.hpp"
#include "core/image/picture.hpp"

namespace cudafilters {

/// Takes a colour from one picture's levels to another's: matrix, range and depth in one.
struct ColourMatrix {
  struct Row {
    std::array<float, 3> gains{};
    float offset = 0;

    template <class Number>
    CUDAFILTERS_ARITHMETIC Number operator()(const Colour<Number>& in) const {
      return ((in.first * gains[0]) + offset) + (in.second * gains[1]) + (in.third * gains[2]);
    }
  };
  std::array<Row, 3> rows{};

  static ColourMatrix between(const Picture& in, const Picture& out);

  template <class Number>
  CUDAFILTERS_ARITHMETIC Colour<Number> operator()(const Colour<Number>& in) const {
    return {rows[0](in), rows[1](in), rows[2](in)};
  }

  /// Whether an input component has a say in an output component.
  [[nodiscard]] bool depends(int output, int input) const { return rows[output].gains[input] != 0; }
};

/// R'G'B' of 0 to 1, as a side of a matrix.
Picture unit_rgb();

/// A colour that was given as 0xAARRGGBB, in a picture's unrounded levels. A filler is at its most.
std::array<float, kComponents> levels_of(std::uint32_t argb, const Picture& picture);

// The two usual shapes of such a matrix, with a third and two thirds of the arithmetic.

/// Each component comes from its own.
struct Rescale {
  ColourMatrix matrix;

  template <class Number>
  CUDAFILTERS_ARITHMETIC Colour<Number> operator()(const Colour<Number>& in) const {
    const auto& [first, second, third] = matrix.rows;
    return {(in.first * first.gains[0]) + first.offset,
            (in.second * second.gains[1]) + second.offset,
            (in.third * third.gains[2]) + third.offset};
  }

  [[nodiscard]] bool depends(int output, int input) const { return matrix.depends(output, input); }
  static bool fits(const ColourMatrix& matrix);
};

/// Luma counts alike in all three, U not in red and V not in blue.
struct YuvToRgb {
  ColourMatrix matrix;

  template <class Number>
  CUDAFILTERS_ARITHMETIC Colour<Number> operator()(const Colour<Number>& in) const {
    const auto& [red, green, blue] = matrix.rows;
    const Number luma = in.first * red.gains[0];
    return {(luma + red.offset) + (in.third * red.gains[2]),
            (luma + green.offset) + (in.second * green.gains[1]) + (in.third * green.gains[2]),
            (luma + blue.offset) + (in.second * blue.gains[1])};
  }

  [[nodiscard]] bool depends(int output, int input) const { return matrix.depends(output, input); }
  static bool fits(const ColourMatrix& matrix);
};

}  // namespace cudafilters
