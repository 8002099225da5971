// Cuts an operation into bands, so that threads can share it and transfers can overlap it.
#pragma once

#include <span>
#include <vector>

#include "core/plan/operation.hpp"

namespace cudafilters {

/// A rectangle of one plane, in bytes and rows.
struct Region {
  int plane = 0;
  Rect bytes;

  [[nodiscard]] Extent extent() const { return {bytes.width, bytes.height}; }
  [[nodiscard]] bool shares_rows_with(const Region& other) const {
    return plane == other.plane && bytes.y < other.bytes.bottom() && other.bytes.y < bytes.bottom();
  }
  template <class Byte>
  [[nodiscard]] BasicPlane<Byte> in(const std::array<BasicPlane<Byte>, kMaxPlanes>& planes) const {
    return planes[plane].from(bytes.x, bytes.y);
  }
};

/// Whole rows of a pass's target or, when it transposes, columns. The bands of an operation fetch
/// each input byte that is needed once, and finish each output byte once.
struct Band {
  int pass = 0;
  Rect area;
  /// Its pass needs only those of lower stages, so the bands of one stage can run at once.
  int stage = 0;
  std::vector<Region> reads;     ///< Of the input.
  std::vector<Region> fetches;   ///< What it reads and the bands before it do not.
  std::vector<Region> finishes;  ///< Of the output: what no later band writes.
};

/// Up to so many bands of each pass, each as early as what it needs allows.
std::vector<Band> cut_into_bands(const Operation& operation, std::span<const int> counts);

}  // namespace cudafilters
