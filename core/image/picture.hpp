#pragma once

#include <cstddef>

#include "core/image/format.hpp"
#include "core/image/light.hpp"
#include "core/image/view.hpp"

namespace cudafilters {

// These limits also keep every offset within a row, and every row count, well inside an int.
constexpr int kMaxSide = 32768;
constexpr std::size_t kMaxFrameBytes = std::size_t{1} << 30;

enum class Range { full, limited };

/// The shares of red and blue in luma. BT.601 by default.
struct LumaShares {
  double red = 0.299;
  double blue = 0.114;

  [[nodiscard]] double green() const { return 1 - red - blue; }
  bool operator==(const LumaShares&) const = default;
};

/// Along which axes a chroma sample sits on its block's first pixel, and not at the centre.
struct Siting {
  bool cosited_x = false;
  bool cosited_y = false;
};

/// The samples that stand for black and white, and for no and all colour.
struct Levels {
  double black;
  double luma_span;
  double neutral;
  double chroma_span;
};

/// What the pixel work needs to know of a stream's frames.
struct Picture {
  const Format* format = nullptr;
  int width = 0;
  int height = 0;
  Range range = Range::full;
  LumaShares matrix{};
  Siting siting{};
  Light light{};

  [[nodiscard]] Rect bounds() const { return {0, 0, width, height}; }
  [[nodiscard]] int texels_per_row(int plane) const {
    return divide_up(width, format->texel_width(plane));
  }
  [[nodiscard]] int rows(int plane) const {
    return divide_up(height, 1 << format->subsampling(plane).y);
  }

  [[nodiscard]] Extent extent(int plane) const {
    return {texels_per_row(plane) * format->texel_bytes(plane), rows(plane)};
  }

  /// The bytes and rows of a plane that hold any of these pixels.
  [[nodiscard]] Rect bytes_of(int plane, const Rect& pixels) const {
    const int across = format->texel_width(plane);
    const int down = 1 << format->subsampling(plane).y;
    const int bytes = format->texel_bytes(plane);
    const int left = pixels.x / across;
    const int top = pixels.y / down;
    return {left * bytes, top, (divide_up(pixels.right(), across) - left) * bytes,
            divide_up(pixels.bottom(), down) - top};
  }

  [[nodiscard]] Geometry geometry() const {
    Geometry geometry{.plane_count = format->plane_count()};
    for (int plane = 0; plane < geometry.plane_count; ++plane) {
      geometry.planes[plane] = extent(plane);
    }
    return geometry;
  }

  [[nodiscard]] Levels levels() const {
    const double step = format->step();
    const double max = format->max();
    return range == Range::limited ? Levels{16 * step, 219 * step, 128 * step, 224 * step}
                                   : Levels{0, max, 128 * step, max};
  }
};

}  // namespace cudafilters
