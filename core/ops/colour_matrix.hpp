#pragma once

#include <array>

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

}  // namespace cudafilters
