// Undistortion, with the models and the pixel coordinates of OpenCV: centres are whole numbers.
#pragma once

#include <array>
#include <limits>

#include "core/files/calibration.hpp"
#include "core/image/number.hpp"
#include "core/image/picture.hpp"
#include "core/image/point.hpp"

namespace cudafilters {

/// Where in the camera's picture a pixel of the undistorted one is. It is worked out for each pixel
/// of each frame, so a new zoom costs nothing. The result may be infinite or NaN.
struct LensMap {
  std::array<std::array<float, 3>, 3> to_ray{};
  LensModel model = LensModel::brown;
  std::array<float, 12> coefficients{};
  Point<float> focal{};
  Point<float> centre{};
  /// Of a ray. From there on, the model would show the picture a second time.
  float squared_fold_radius = std::numeric_limits<float>::infinity();
  // Most calibrations are neither, and each saves a division by 1.
  bool tilted = true;    ///< Whether a ray's depth can be other than 1.
  bool rational = true;  ///< Whether any of k4 to k6 is set.
  bool distorts = true;  ///< A perspective does not.

  template <class Number>
  CUDAFILTERS_ARITHMETIC Point<Number> operator()(const Point<Number>& pixel) const {
    Point<Number> ray{along(to_ray[0], pixel), along(to_ray[1], pixel)};
    auto limit = constant<Number>(squared_fold_radius);
    if (tilted) {
      const Number depth = along(to_ray[2], pixel);
      const Number per_depth = constant<Number>(1) / depth;
      ray = {ray.x * per_depth, ray.y * per_depth};
      limit = if_less(Number{}, depth, limit, Number{});
    }
    const Point<Number> seen = project(ray);
    // What is past the fold, or behind the camera, is outside its picture.
    return {if_less((ray.x * ray.x) + (ray.y * ray.y), limit, seen.x, constant<Number>(-kMaxSide)),
            seen.y};
  }

  /// From where a ray meets the plane one unit before the camera.
  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Point<Number> project(const Point<Number>& ray) const {
    Point<Number> bent = ray;
    if (distorts) {
      bent = model == LensModel::brown ? brown(ray) : fisheye(ray);
    }
    return {(bent.x * focal.x) + centre.x, (bent.y * focal.y) + centre.y};
  }

 private:
  template <class Number>
  static CUDAFILTERS_ARITHMETIC Number along(const std::array<float, 3>& row,
                                             const Point<Number>& pixel) {
    return (pixel.x * row[0]) + ((pixel.y * row[1]) + row[2]);
  }

  /// `x * (first + x * (second + ...))`
  template <class Number, class... Rest>
  static CUDAFILTERS_ARITHMETIC Number series(const Number& x, float first, Rest... rest) {
    if constexpr (sizeof...(rest) == 0) {
      return x * first;
    } else {
      return x * (series(x, rest...) + first);
    }
  }

  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Point<Number> brown(const Point<Number>& ray) const {
    const auto& [k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4] = coefficients;
    const Number square = (ray.x * ray.x) + (ray.y * ray.y);
    Number radial = series(square, k1, k2, k3) + 1.0F;
    if (rational) {
      radial = radial / (series(square, k4, k5, k6) + 1.0F);
    }
    // The tangential terms, split into a part along the ray and one that goes with the prism's.
    const Number scale = radial + (((ray.y * p1) + (ray.x * p2)) * 2.0F);
    return {(ray.x * scale) + series(square, p2 + s1, s2),
            (ray.y * scale) + series(square, p1 + s3, s4)};
  }

  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Point<Number> fisheye(const Point<Number>& ray) const {
    // The ray's angle is halved twice, after which the arc tangent's series is short. All is kept
    // as a multiple of the radius, so the centre needs no case of its own.
    const Number square = (ray.x * ray.x) + (ray.y * ray.y);
    const Number halved = constant<Number>(1) / (square_root(square + 1.0F) + 1.0F);
    const Number quartered = halved / (square_root((square * halved * halved) + 1.0F) + 1.0F);
    const Number arc = series(square * quartered * quartered, -1.0F / 3, 1.0F / 5, -1.0F / 7,
                              1.0F / 9, -1.0F / 11, 1.0F / 13, -1.0F / 15);
    const Number angle = (arc + 1.0F) * quartered * 4.0F;
    const Number scale = angle * (series(square * angle * angle, coefficients[0], coefficients[1],
                                         coefficients[2], coefficients[3]) +
                                  1.0F);
    return {ray.x * scale, ray.y * scale};
  }
};

}  // namespace cudafilters
