// Pixel centres are whole numbers here, as in the map.
#include "core/ops/perspective.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace cudafilters {
namespace {

constexpr Matrix3 shift(double x, double y) {
  return {{{1, 0, x}, {0, 1, y}, {0, 0, 1}}};
}

/// From the squared picture to the input. The third coordinate is positive before the horizon.
Matrix3 to_corners(const Corners& corners, const Picture& picture) {
  const auto point = [&](int index) { return Vector3{corners[index][0], corners[index][1], 1}; };
  const auto side_by_side = [](const Vector3& a, const Vector3& b, const Vector3& c) {
    return Matrix3{{{a[0], b[0], c[0]}, {a[1], b[1], c[1]}, {a[2], b[2], c[2]}}};
  };
  // From the three axes and their sum to the top left, top right, bottom left and bottom right.
  const auto from_axes = [&](const Vector3& a, const Vector3& b, const Vector3& c,
                             const Vector3& last) {
    return side_by_side(a, b, c) * diagonal(inverse(side_by_side(a, b, c)) * last);
  };
  const double right = picture.width;
  const double bottom = picture.height;
  return shift(-0.5, -0.5) * from_axes(point(0), point(1), point(3), point(2)) *
         inverse(from_axes({0, 0, 1}, {right, 0, 1}, {0, bottom, 1}, {right, bottom, 1})) *
         shift(0.5, 0.5);
}

/// Takes an offset in the output back to where it was before the turn.
Matrix3 unturning(double degrees, double pixel_shape) {
  const double radians = degrees * std::numbers::pi / 180;
  // A quarter turn must move whole samples.
  const bool is_square = std::fmod(degrees, 90) == 0;
  const double cos = is_square ? std::round(std::cos(radians)) : std::cos(radians);
  const double sin = is_square ? std::round(std::sin(radians)) : std::sin(radians);
  return {{{cos, sin / pixel_shape, 0}, {-sin * pixel_shape, cos, 0}, {0, 0, 1}}};
}

/// A component's first and last sites.
struct Sites {
  Point<double> first;
  Point<double> last;
};

Sites sites_of(const Picture& picture, Subsampling spacing) {
  const Point<float> origin = spacing.x > 0 ? Warping::chroma_origin(picture) : Point<float>{};
  const auto last = [](double first, int pixels, int shift) {
    return first + (((pixels - 1) >> shift) << shift);
  };
  return {{origin.x, origin.y},
          {last(origin.x, picture.width, spacing.x), last(origin.y, picture.height, spacing.y)}};
}

/// The zoom at which the outermost sites' sources are `margin` inside the input's. `to_source`
/// takes an offset from the centre. A side that the centre itself is beyond cannot count.
double zoom_that_fills(const Sites& sites, Point<double> centre, const Matrix3& to_source,
                       double margin) {
  const std::array<Vector3, 4> sides{{{1, 0, -sites.first.x - margin},
                                      {-1, 0, sites.last.x - margin},
                                      {0, 1, -sites.first.y - margin},
                                      {0, -1, sites.last.y - margin}}};
  double least = 0;
  for (const Vector3& side : sides) {
    const auto inward = [&](const Vector3& offset) {
      const Vector3 source = to_source * offset;
      return (side[0] * source[0]) + (side[1] * source[1]) + (side[2] * source[2]);
    };
    const double room = inward({0, 0, 1});
    for (int corner = 0; corner < 4 && room > 0; ++corner) {
      const double x = corner % 2 == 0 ? sites.first.x : sites.last.x;
      const double y = corner / 2 == 0 ? sites.first.y : sites.last.y;
      least = std::max(least, -inward({x - centre.x, y - centre.y, 0}) / room);
    }
  }
  return least;
}

double zoom_of(const Picture& picture, Point<double> centre, const Matrix3& to_source,
               const PerspectiveSettings& settings) {
  const auto least = [&](double margin) {
    return std::max(
        zoom_that_fills(sites_of(picture, {}), centre, to_source, margin),
        zoom_that_fills(sites_of(picture, picture.format->chroma), centre, to_source, margin));
  };
  // With no margin first, or a half turn would no longer move whole samples.
  const bool fills = !settings.crops_to_fill || least(0) <= settings.zoom;
  return fills ? settings.zoom : std::max(settings.zoom, least(Warping::kMapError));
}

}  // namespace

bool PerspectiveSettings::moves_pixels() const {
  return corners || std::fmod(angle, 360) != 0 || zoom > 1 || (zoom < 1 && !crops_to_fill);
}

Warping perspective(const Picture& picture, double pixel_shape,
                    const PerspectiveSettings& settings) {
  const Point centre{(picture.width - 1) / 2.0, (picture.height - 1) / 2.0};
  const Matrix3 from_offset =
      (settings.corners ? to_corners(*settings.corners, picture) : kIdentityMatrix) *
      shift(centre.x, centre.y) * unturning(settings.angle, pixel_shape);
  const double zoom = zoom_of(picture, centre, from_offset, settings);
  const Matrix3 to_source =
      from_offset * diagonal({1 / zoom, 1 / zoom, 1}) * shift(-centre.x, -centre.y);
  // Any camera with no distortion will do. One whose focal length is a power of two rounds nothing.
  const double focal =
      std::bit_ceil(static_cast<unsigned>(std::max(picture.width, picture.height)));
  const Matrix3 camera = shift(centre.x, centre.y) * diagonal({focal, focal, 1});
  return {picture, {camera}, inverse(to_source) * camera};
}

}  // namespace cudafilters
