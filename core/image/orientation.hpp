#pragma once

#include "core/image/view.hpp"

namespace cudafilters {

/// One of the eight ways to turn a picture: reverse its columns, its rows or both, then swap the
/// axes or not. Sizes given to the members are the input's.
struct Orientation {
  bool reverse_columns = false;
  bool reverse_rows = false;
  bool transpose = false;

  struct Position {
    int x;
    int y;
  };

  /// The input position that an output position shows.
  [[nodiscard]] constexpr Position source(Position output, int width, int height) const {
    const int x = transpose ? output.y : output.x;
    const int y = transpose ? output.x : output.y;
    return {reverse_columns ? width - 1 - x : x, reverse_rows ? height - 1 - y : y};
  }

  /// Where an input box lands in the output.
  [[nodiscard]] constexpr Rect turn(Rect box, int width, int height) const {
    const int x = reverse_columns ? width - box.right() : box.x;
    const int y = reverse_rows ? height - box.bottom() : box.y;
    return transpose ? Rect{y, x, box.height, box.width} : Rect{x, y, box.width, box.height};
  }

  constexpr bool operator==(const Orientation&) const = default;
};

}  // namespace cudafilters
