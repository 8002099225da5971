// Pitched views of pixels, in host or device memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cudafilters {

constexpr int kMaxPlanes = 4;

constexpr int divide_up(int value, int divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int round_up(int value, int multiple) {
  return divide_up(value, multiple) * multiple;
}

/// Rows of bytes, `pitch` apart. The pitch is negative for a picture stored bottom row first.
template <class Byte>
struct BasicPlane {
  Byte* data = nullptr;
  std::ptrdiff_t pitch = 0;

  [[nodiscard]] constexpr Byte* at(int byte, int row) const { return data + (row * pitch) + byte; }
  [[nodiscard]] constexpr BasicPlane from(int byte, int row) const {
    return {at(byte, row), pitch};
  }
  /// Adds const, as a pointer conversion does.
  template <class Other>
    requires std::is_same_v<Other, const Byte>
  constexpr operator BasicPlane<Other>() const {  // NOLINT(google-explicit-constructor)
    return {data, pitch};
  }
  constexpr bool operator==(const BasicPlane&) const = default;
};

using Plane = BasicPlane<std::uint8_t>;
using ConstPlane = BasicPlane<const std::uint8_t>;
using Planes = std::array<Plane, kMaxPlanes>;
using ConstPlanes = std::array<ConstPlane, kMaxPlanes>;

constexpr ConstPlanes read_only(const Planes& planes) {
  return {planes[0], planes[1], planes[2], planes[3]};
}

/// The size of a plane without its padding.
struct Extent {
  int row_bytes = 0;
  int rows = 0;

  [[nodiscard]] constexpr std::size_t bytes() const {
    return static_cast<std::size_t>(row_bytes) * static_cast<std::size_t>(rows);
  }
  constexpr bool operator==(const Extent&) const = default;
};

/// The sizes of a frame's planes.
struct Geometry {
  int plane_count = 0;
  std::array<Extent, kMaxPlanes> planes{};

  [[nodiscard]] constexpr std::size_t bytes() const {
    std::size_t sum = 0;
    for (const Extent& plane : planes) {
      sum += plane.bytes();
    }
    return sum;
  }
  constexpr bool operator==(const Geometry&) const = default;
};

constexpr Geometry one_row(std::size_t bytes) {
  return {1, {{{static_cast<int>(bytes), 1}}}};
}

/// A frame's planes, one below the other at the width of the widest.
constexpr Extent stacked(const Geometry& geometry) {
  Extent whole;
  for (const Extent& plane : geometry.planes) {
    whole = {std::max(whole.row_bytes, plane.row_bytes), whole.rows + plane.rows};
  }
  return whole;
}

constexpr Planes stack_planes(Plane whole, const Geometry& geometry) {
  Planes planes{};
  int row = 0;
  for (int plane = 0; plane < geometry.plane_count; ++plane) {
    planes[plane] = whole.from(0, row);
    row += geometry.planes[plane].rows;
  }
  return planes;
}

/// Indices from `begin` up to, and not including, `end`.
struct Span {
  int begin = 0;
  int end = 0;

  [[nodiscard]] constexpr int size() const { return end - begin; }
  [[nodiscard]] constexpr bool contains(int index) const {
    return static_cast<unsigned>(index - begin) < static_cast<unsigned>(size());
  }
  [[nodiscard]] constexpr Span within(Span limits) const {
    const int first = std::max(begin, limits.begin);
    return {first, std::max(first, std::min(end, limits.end))};
  }
  /// The smallest span that has both. An empty one adds nothing.
  [[nodiscard]] constexpr Span joined(Span other) const {
    if (size() == 0 || other.size() == 0) {
      return size() == 0 ? other : *this;
    }
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
};

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  [[nodiscard]] constexpr int right() const { return x + width; }
  [[nodiscard]] constexpr int bottom() const { return y + height; }
  constexpr bool operator==(const Rect&) const = default;
};

}  // namespace cudafilters
