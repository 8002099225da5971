#pragma once

#include <algorithm>
#include <cstdint>

#include "core/image/view.hpp"

namespace cudafilters {

/// A rectangle as a user or a detector gave it, which may lie far outside any picture.
struct Box {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;

  /// Its part of a window, from the window's corner. That may be empty.
  [[nodiscard]] constexpr Rect within(const Rect& window) const {
    const auto clamp = [](std::int64_t at, int size) {
      return static_cast<int>(std::clamp<std::int64_t>(at, 0, size));
    };
    const int left = clamp(x - window.x, window.width);
    const int top = clamp(y - window.y, window.height);
    return {left, top, clamp(x + width - window.x, window.width) - left,
            clamp(y + height - window.y, window.height) - top};
  }
};

}  // namespace cudafilters
