// Which pixels a step treats, as a bit for each. Rows that are alike are kept once, so a few boxes
// take a few kilobytes.
#pragma once

#include <span>

#include "core/image/colour.hpp"
#include "core/image/picture.hpp"
#include "core/plan/tables.hpp"

namespace cudafilters {

struct RegionMask {
  static constexpr int kPixelsInWord = 32;

  bool has_all = true;
  Table<unsigned> words;
  Table<int> rows;  ///< Where each row's words start.

  /// The pixels inside the boxes, or those outside. The boxes are within the picture.
  static RegionMask append(const Picture& picture, std::span<const Rect> boxes, bool inside,
                           Tables& tables);

  /// Bit 0 is for pixel `x`, and those above it for the rest of its word.
  [[nodiscard]] CUDAFILTERS_ARITHMETIC unsigned bits(const void* tables, int x, int y) const {
    if (has_all) {
      return ~0U;
    }
    return *words.in(tables, *rows.in(tables, y) + (x / kPixelsInWord)) >> (x % kPixelsInWord);
  }
};

}  // namespace cudafilters
