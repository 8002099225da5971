// What cudalens computes, on real numbers. Pixel centres are at whole coordinates, as in OpenCV.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "tests/support/reference_filter.hpp"

namespace test::reference {

struct Camera {
  double fx = 1;
  double fy = 1;
  double cx = 0;
  double cy = 0;
};

struct LensOptions {
  Camera camera;
  /// In OpenCV's order. Those that are left off are 0.
  std::vector<double> distortion;
  bool fisheye = false;
  double zoom = 1;
  std::uint32_t border_color = 0xff000000;
  /// A rotation, row by row.
  std::array<double, 9> rectification{1, 0, 0, 0, 1, 0, 0, 0, 1};
  /// The new camera, if it is not the old one.
  std::optional<Camera> projection;
  Colour colour;
};

struct Point {
  double x;
  double y;
};

/// What a point of the output shows. On the edge of what a map can see, it may be either.
struct Sight {
  Point source{};
  bool may_be_border = false;
  bool may_be_seen = true;
};

/// All that each sample can be, if a map is up to `slack` pixels off along each axis.
Bounds sampling_bounds(const Image& in, std::uint32_t border_color, const Colour& colour,
                       const std::function<Sight(Point site)>& sight_of, double slack = 1.0 / 32);

/// Where in the input a point of the output comes from, with no regard to where the model folds.
Point source_of(Point point, const LensOptions& options);

ExactImage undistort(const Image& in, const LensOptions& options);
/// All that each sample can be, if the map is up to 1/32 pixel off along each axis.
Bounds undistortion_bounds(const Image& in, const LensOptions& options);

}  // namespace test::reference
