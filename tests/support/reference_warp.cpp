#include "tests/support/reference_warp.hpp"

#include <cmath>
#include <limits>
#include <numbers>

namespace test::reference {
namespace {

/// Heckbert's map from the unit square. Beyond the horizon it gives no number.
Point among_corners(Point unit, const std::array<Point, 4>& corners) {
  const auto& [a, b, c, d] = corners;
  const Point skew{a.x - b.x + c.x - d.x, a.y - b.y + c.y - d.y};
  const double area = ((b.x - c.x) * (d.y - c.y)) - ((d.x - c.x) * (b.y - c.y));
  const double g = ((skew.x * (d.y - c.y)) - ((d.x - c.x) * skew.y)) / area;
  const double h = (((b.x - c.x) * skew.y) - (skew.x * (b.y - c.y))) / area;
  double depth = (g * unit.x) + (h * unit.y) + 1;
  depth = depth > 0 ? depth : std::numeric_limits<double>::quiet_NaN();
  const auto along = [&](double first, double right, double below) {
    return (((right - first + (g * right)) * unit.x) + ((below - first + (h * below)) * unit.y) +
            first) /
           depth;
  };
  return {along(a.x, b.x, d.x), along(a.y, b.y, d.y)};
}

}  // namespace

Point source_of(Point point, const Spec& spec, const WarpOptions& options) {
  const Point shown{(point.x - (spec.width / 2.0)) * options.pixel_shape,
                    point.y - (spec.height / 2.0)};
  const double radius = std::hypot(shown.x, shown.y) / options.zoom;
  const double bearing = std::atan2(shown.y, shown.x) - (options.angle * std::numbers::pi / 180);
  const Point unturned{(radius * std::cos(bearing) / options.pixel_shape) + (spec.width / 2.0),
                       (radius * std::sin(bearing)) + (spec.height / 2.0)};
  return options.corners
             ? among_corners({unturned.x / spec.width, unturned.y / spec.height}, *options.corners)
             : unturned;
}

Bounds warp_bounds(const Image& in, const WarpOptions& options) {
  return sampling_bounds(in, options.border_color, options.colour, [&](Point site) {
    const Point source = source_of({site.x + 0.5, site.y + 0.5}, in.spec, options);
    return Sight{{source.x - 0.5, source.y - 0.5}, std::isnan(source.x), !std::isnan(source.x)};
  });
}

}  // namespace test::reference
