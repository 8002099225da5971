// Which pixels a step treats, as a bit for each. Rows that are alike are kept once, so a few boxes
// take a few kilobytes.
#pragma once

#include <span>
#include <vector>

#include "core/image/picture.hpp"
#include "core/steps/taps.hpp"

namespace cudafilters {

struct RegionMask {
  static constexpr int kPixelsInWord = 32;

  int rows = -1;  ///< Where the tables say where each row's words are. Negative for all pixels.

  /// The pixels inside the boxes, or those outside. The boxes are within the picture.
  static RegionMask append(const Picture& picture, std::span<const Rect> boxes, bool inside,
                           std::vector<float>& tables);

  /// Bit 0 is for pixel `x`, and those above it for the rest of its word.
  [[nodiscard]] CUDAFILTERS_ARITHMETIC unsigned bits(const float* tables, int x, int y) const {
    if (rows < 0) {
      return ~0U;
    }
    const float* words = tables + int_in_table(tables + (rows + y));
    return static_cast<unsigned>(int_in_table(words + (x / kPixelsInWord))) >> (x % kPixelsInWord);
  }
};

}  // namespace cudafilters
