// The steps that measure a picture. They add whole numbers to the operation's results, so the order
// of the sums cannot matter.
#pragma once

#include <array>
#include <cstdint>

#include "core/image/layout.hpp"
#include "core/image/number.hpp"
#include "core/image/view.hpp"

namespace cudafilters {

/// Counts the pixels at each level of luma, in a `std::uint32_t` each.
struct Histogram {
  static constexpr const char* kName = "histogram";
  static constexpr int kPlanes = kMaxPlanes;
  static constexpr int kWeightBits = 15;

  Layout layout;
  bool is_rgb = false;
  std::array<std::uint32_t, 3> weights{};  ///< Of red, green and blue.

  [[nodiscard]] constexpr int levels() const { return static_cast<int>(layout[0].max) + 1; }

  [[nodiscard]] constexpr unsigned luma_of(unsigned red, unsigned green, unsigned blue) const {
    const unsigned sum = (weights[0] * red) + (weights[1] * green) + (weights[2] * blue);
    return (sum + (1U << (kWeightBits - 1))) >> kWeightBits;
  }
};

/// Sums each of the four samples of a mosaic's 2x2 cells, in a `std::uint64_t` each, row by row.
/// Its target is measured in cells.
struct CellSums {
  static constexpr const char* kName = "cell sums";

  Layout layout;
  float black = 0;

  /// A cell with a clipped sample says nothing of the light's colour, and is left out. The sums are
  /// exact for up to 256 cells.
  template <class Number>
  CUDAFILTERS_ARITHMETIC void add(const std::array<Number, 4>& cell,
                                  std::array<Number, 4>& sums) const {
    const Number largest = greater(greater(cell[0], cell[1]), greater(cell[2], cell[3]));
    const Number dropped = if_less(largest, constant<Number>(static_cast<float>(layout[0].max)),
                                   constant<Number>(black), largest);
    CUDAFILTERS_UNROLL
    for (int at = 0; at < 4; ++at) {
      sums[at] = sums[at] + greater(cell[at] - dropped, Number{});
    }
  }
};

}  // namespace cudafilters
