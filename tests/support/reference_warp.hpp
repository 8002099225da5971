// What cudawarp computes, on real numbers. A pixel's centre is at 0.5.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "tests/support/reference_lens.hpp"

namespace test::reference {

struct WarpOptions {
  double angle = 0;
  double zoom = 1;
  std::optional<std::array<Point, 4>> corners;
  double pixel_shape = 1;
  std::uint32_t border_color = 0xff000000;
  Colour colour;
};

/// Where in the input a point of the output comes from.
Point source_of(Point point, const Spec& spec, const WarpOptions& options);
/// All that each sample can be, if the map is up to 1/32 pixel off along each axis.
Bounds warp_bounds(const Image& in, const WarpOptions& options);

}  // namespace test::reference
