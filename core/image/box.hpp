#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>

#include "core/image/view.hpp"

namespace cudafilters {

/// A rectangle as a user or a detector gave it, which may lie far outside any picture.
struct Box {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;

  static constexpr Box of(const Rect& rect) { return {rect.x, rect.y, rect.width, rect.height}; }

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

  /// By so much on each side.
  [[nodiscard]] constexpr Box grown(std::int64_t across, std::int64_t down) const {
    return {x - across, y - down, width + (2 * across), height + (2 * down)};
  }

  /// Once it is turned about its centre, by so many radians. They are rounded outward.
  [[nodiscard]] Box turned_bounds(float angle) const;

  constexpr auto operator<=>(const Box&) const = default;
};

constexpr bool is_empty(const Rect& rect) {
  return rect.width <= 0 || rect.height <= 0;
}

constexpr Rect shared_part(const Rect& one, const Rect& other) {
  const Rect part = Box::of(one).within(other);
  return {other.x + part.x, other.y + part.y, part.width, part.height};
}

/// The smallest rectangle that has both. An empty one adds nothing.
constexpr Rect joined(const Rect& one, const Rect& other) {
  if (is_empty(one) || is_empty(other)) {
    return is_empty(one) ? other : one;
  }
  const int left = std::min(one.x, other.x);
  const int top = std::min(one.y, other.y);
  return {left, top, std::max(one.right(), other.right()) - left,
          std::max(one.bottom(), other.bottom()) - top};
}

/// Rounded outward to a grid from the origin, which the rectangle is not left of or above.
constexpr Rect in_whole_blocks(const Rect& rect, int across, int down) {
  if (is_empty(rect)) {
    return rect;
  }
  const int left = rect.x - (rect.x % across);
  const int top = rect.y - (rect.y % down);
  return {left, top, round_up(rect.right(), across) - left, round_up(rect.bottom(), down) - top};
}

}  // namespace cudafilters
