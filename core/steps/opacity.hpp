// What the steps share that weigh each colour by its alpha, so that hidden colour does not bleed.
//
// A sample keeps its plain weights if its taps are all opaque, or if its alpha comes out under one
// 8-bit level. So where a tile draws only on opaque or only on clear pixels, a backend can skip the
// weighing, and no byte depends on the tiles.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/image/number.hpp"
#include "core/image/picture.hpp"
#include "core/image/read_level.hpp"

namespace cudafilters {

/// The alpha that goes with each colour sample of a picture. That of a 4:2:0 chroma sample is the
/// sum of its block's four, which keeps it a whole number.
struct Opacity {
  static constexpr int kLevels = 255;

  /// In any eight bytes of whole texels of the plane with alpha: its bits, and those of opaque.
  std::uint64_t alpha_bits = 0;
  std::uint64_t opaque_bits = 0;
  Rect bounds;  ///< A block counts only these pixels.
  int fields = 1;

  /// One that weighs nothing, if the picture has no alpha.
  static Opacity of(const Picture& picture, const Rect& bounds, bool interlaced);

  [[nodiscard]] constexpr bool weighs() const { return alpha_bits != 0; }

  /// The alpha of a component's opaque samples.
  static constexpr int full(const Layout& layout, const Component& colour) {
    return static_cast<int>(layout[kAlpha].max << (2 * colour.shift_x));
  }

  /// For a sample's weighted sums: 1 over its alpha, or 0 if its weights are plain. `least` is the
  /// lowest alpha among its taps.
  template <class Number>
  static CUDAFILTERS_ARITHMETIC Number reciprocal(const Number& alpha, const Number& least,
                                                  float full) {
    const auto one_level = constant<Number>(full / kLevels);
    const Number quotient = constant<Number>(1) / greater(alpha, one_level);
    return if_less(alpha, one_level, Number{},
                   if_less(least, constant<Number>(full), quotient, Number{}));
  }

  /// Of a block's pixels. One that is out of bounds gives its place to the other.
  [[nodiscard]] constexpr std::array<int, 2> block_columns(int column) const {
    return pair_within(2 * column, 1, {bounds.x, bounds.right()});
  }
  [[nodiscard]] constexpr std::array<int, 2> block_rows(int row) const {
    return pair_within((2 * row) - (row & (fields - 1)), fields, {bounds.y, bounds.bottom()});
  }

  /// For one of a component's samples. `plane` has the alpha.
  [[nodiscard]] constexpr int at(const Layout& layout, const Component& colour, ConstPlane plane,
                                 int x, int y) const {
    if (colour.shift_x == 0) {
      return static_cast<int>(read_level(layout, layout[kAlpha], plane.at(0, y), x));
    }
    unsigned sum = 0;
    for (const int row : block_rows(y)) {
      for (const int column : block_columns(x)) {
        sum += load_input(plane.at(column, row));  // Only A420 has blocks and alpha.
      }
    }
    return static_cast<int>(sum);
  }

  /// At least the pixels that `at` reads for these samples, and none out of bounds.
  [[nodiscard]] constexpr Rect pixels_of(const Component& colour, Span columns, Span rows) const {
    if (colour.shift_x > 0 && rows.size() > 0) {
      columns = {2 * columns.begin, 2 * columns.end};
      rows = {(2 * rows.begin) - (fields - 1), (2 * rows.end) + (fields - 1)};
    }
    columns = columns.within({bounds.x, bounds.right()});
    rows = rows.within({bounds.y, bounds.bottom()});
    return {columns.begin, rows.begin, columns.size(), rows.size()};
  }

 private:
  static constexpr std::array<int, 2> pair_within(int first, int distance, Span limits) {
    const int second = limits.contains(first + distance) ? first + distance : first;
    const auto nearest = [&](int at) { return std::clamp(at, limits.begin, limits.end - 1); };
    return {nearest(limits.contains(first) ? first : second), nearest(second)};
  }
};

}  // namespace cudafilters
