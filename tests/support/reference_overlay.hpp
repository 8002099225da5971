// What cudaoverlay computes, on real numbers.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "tests/support/reference_blur.hpp"
#include "tests/support/reference_filter.hpp"

namespace test::reference {

/// R'G'B' times alpha, and alpha, all from 0 to 1.
using Tint = std::array<double, 4>;
/// What it lays on each pixel.
using Sheet = std::function<Tint(int x, int y)>;

/// A picture in BGRA or AYUV, scaled to its place.
Sheet picture_sheet(const Image& picture, const Box& place, double opacity = 1,
                    bool premultiplied = false);
/// `angle` is in radians, clockwise.
Sheet outline_sheet(const Box& box, int line_width, const Triple& colour, double angle = 0);

struct OverlayOptions {
  Colour colour;
  bool interlaced = false;
  double tolerance = 1;  ///< In levels, under something.
};

/// Empty if `actual` is the input with the sheets laid on it in turn, and keeps all other samples.
std::string overlay_difference(const Image& actual, const Image& in,
                               const std::vector<Sheet>& sheets,
                               const OverlayOptions& options = {});

}  // namespace test::reference
