#pragma once

#include "core/image/orientation.hpp"
#include "core/image/view.hpp"

namespace cudafilters {

/// Where a picture goes: `crop` of the input is turned, and scaled to fill `target` of the output.
struct Placement {
  Rect crop;
  Orientation orientation;
  Rect target;

  [[nodiscard]] constexpr Rect turned_crop() const {
    return orientation.transpose ? Rect{0, 0, crop.height, crop.width}
                                 : Rect{0, 0, crop.width, crop.height};
  }
  [[nodiscard]] constexpr bool scales() const {
    return turned_crop().width != target.width || turned_crop().height != target.height;
  }
  [[nodiscard]] constexpr bool moves_pixels() const {
    return crop.x != 0 || crop.y != 0 || orientation != Orientation{} || target != turned_crop();
  }
  /// Whether the rows of the top field become those of the bottom field.
  [[nodiscard]] constexpr bool swaps_fields() const {
    return ((orientation.reverse_rows ? crop.bottom() - 1 : crop.y) + target.y) % 2 == 1;
  }

  constexpr bool operator==(const Placement&) const = default;
};

}  // namespace cudafilters
