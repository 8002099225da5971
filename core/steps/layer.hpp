// What a Blend lays over a picture: sprites, and rectangles that are filled or outlined.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/colour/matrix.hpp"
#include "core/image/number.hpp"
#include "core/image/point.hpp"
#include "core/image/read_level.hpp"
#include "core/image/view.hpp"

namespace cudafilters {

/// A colour that has been multiplied by its alpha, which is 0 to 1.
struct Coat {
  Colour<float> colour{};
  float alpha = 0;

  CUDAFILTERS_ARITHMETIC Coat operator*(float factor) const {
    return {{colour.first * factor, colour.second * factor, colour.third * factor}, alpha * factor};
  }
  CUDAFILTERS_ARITHMETIC Coat operator+(const Coat& other) const {
    return {{colour.first + other.colour.first, colour.second + other.colour.second,
             colour.third + other.colour.third},
            alpha + other.alpha};
  }

  [[nodiscard]] CUDAFILTERS_ARITHMETIC Coat over(const Coat& under) const {
    return *this + (under * (1 - alpha));
  }

  [[nodiscard]] CUDAFILTERS_ARITHMETIC Coat through(const ColourMatrix& matrix) const {
    const auto along = [&](ColourMatrix::Row row) {
      row.offset *= alpha;
      return row(colour);
    };
    return {{along(matrix.rows[0]), along(matrix.rows[1]), along(matrix.rows[2])}, alpha};
  }
};

/// The pixels that a layer may touch. It is apart from the layer, since every tile reads it.
struct alignas(16) Reach {
  Rect area;  ///< Within the picture.
  Rect hole;  ///< It touches none of these.

  [[nodiscard]] constexpr bool meets(const Rect& tile) const {
    const bool overlaps = tile.x < area.right() && area.x < tile.right() &&
                          tile.y < area.bottom() && area.y < tile.bottom();
    const bool is_in_hole = tile.x >= hole.x && tile.right() <= hole.right() && tile.y >= hole.y &&
                            tile.bottom() <= hole.bottom();
    return overlaps && !is_in_hole;
  }
};

/// Its positions are from the corner of its Reach.
struct alignas(16) Layer {
  enum class Kind { outline, sprite, scaled_sprite };

  Kind kind = Kind::outline;
  bool is_premultiplied = false;
  bool is_yuv = false;
  float opacity = 1;
  /// Where the first pixel is: among the sprite's, or from the outline's centre.
  Point<float> start{};

  int sprite = 0;  ///< Which of the operation's constants. A pixel is 0xAARRGGBB or 0xAAYYUUVV.
  int width = 0;
  int height = 0;
  Point<float> stride{};  ///< In the sprite, from one of the picture's pixels to the next.

  std::uint32_t argb = 0;
  Point<float> across{};  ///< The direction of the outline's width.
  Point<float> half_size{};
  float line_width = 0;

  [[nodiscard]] CUDAFILTERS_ARITHMETIC bool is_on_line(int x, int y) const {
    const Point at{static_cast<float>(x) + start.x, static_cast<float>(y) + start.y};
    const float inset = lesser(half_size.x - std::abs((at.x * across.x) + (at.y * across.y)),
                               half_size.y - std::abs((at.y * across.x) - (at.x * across.y)));
    return inset > 0 && inset < line_width;
  }

  // Each of these is in R'G'B' of 0 to 1, or for a sprite in Y'CbCr, in 255ths of its levels.

  [[nodiscard]] CUDAFILTERS_ARITHMETIC Coat line() const { return coat_of(argb); }

  [[nodiscard]] CUDAFILTERS_ARITHMETIC Coat pixel(const std::uint32_t* pixels, int x, int y) const {
    return tap(pixels, x + static_cast<int>(start.x), y + static_cast<int>(start.y));
  }

  [[nodiscard]] CUDAFILTERS_ARITHMETIC Coat scaled_pixel(const std::uint32_t* pixels, int x,
                                                         int y) const {
    const auto place = [](int at, float per_pixel, float first, int size) {
      return clamped((static_cast<float>(at) * per_pixel) + first, 0, static_cast<float>(size - 1));
    };
    const Point at{place(x, stride.x, start.x, width), place(y, stride.y, start.y, height)};
    const int left = static_cast<int>(at.x);
    const int top = static_cast<int>(at.y);
    const Point share{at.x - static_cast<float>(left), at.y - static_cast<float>(top)};
    const auto along = [&](int row) {
      return (tap(pixels, left, row) * (1 - share.x)) +
             (tap(pixels, share.x > 0 ? left + 1 : left, row) * share.x);
    };
    return (along(top) * (1 - share.y)) + (along(share.y > 0 ? top + 1 : top) * share.y);
  }

 private:
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Coat coat_of(std::uint32_t pixel) const {
    const auto byte = [&](int index) {
      return static_cast<float>(static_cast<int>((pixel >> (8 * index)) & 0xff)) * (1.0F / 255);
    };
    const float alpha = byte(3);
    const float share = is_premultiplied && alpha > 0 ? 1 : alpha;
    return {{byte(2) * share, byte(1) * share, byte(0) * share}, alpha};
  }

  [[nodiscard]] CUDAFILTERS_ARITHMETIC Coat tap(const std::uint32_t* pixels, int x, int y) const {
    return coat_of(load_input(pixels + ((y * width) + x)));
  }
};

}  // namespace cudafilters
