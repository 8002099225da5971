#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "core/image/box.hpp"
#include "core/plan/operation.hpp"
#include "core/steps/blend.hpp"

namespace cudafilters {

/// A small picture in SDR BT.709. Two with the same `pixels` are uploaded once.
struct Sprite {
  SharedBytes pixels;  ///< Words of 0xAARRGGBB or 0xAAYYUUVV, with no gap between rows.
  int width = 0;
  int height = 0;
  bool is_premultiplied = false;
  bool is_yuv = false;

  /// The limits are a frame's.
  static constexpr bool may_have_size(std::size_t columns, std::size_t rows) {
    return columns <= kMaxSide && rows <= kMaxSide &&
           columns * rows * sizeof(std::uint32_t) <= kMaxFrameBytes;
  }
  bool operator==(const Sprite&) const = default;
};

/// It is scaled to its place bilinearly, which suits no place that is smaller than it.
struct PlacedSprite {
  Sprite sprite;
  Box place;
  float opacity = 1;

  bool operator==(const PlacedSprite&) const = default;
};

/// A line just inside a box. One as wide as the box fills it.
struct OutlinedBox {
  Box box;
  float angle = 0;  ///< In radians, clockwise about its centre.
  int line_width = 0;
  std::uint32_t argb = 0;

  bool operator==(const OutlinedBox&) const = default;
};

using Mark = std::variant<PlacedSprite, OutlinedBox>;

/// Whether any of it is to be seen in the picture.
bool shows_in(const Mark& mark, const Picture& picture);

/// Draws on a stream's pictures.
class Overlay {
 public:
  explicit Overlay(const Picture& picture);

  /// The first mark is the lowest.
  [[nodiscard]] Operation operation(std::span<const Mark> marks, bool interlaced) const;

 private:
  Picture picture_;
  Blend blend_;               // With no layers.
  SharedBytes light_tables_;  // Null for SDR BT.709.
};

}  // namespace cudafilters
