#include "tests/support/reference_lens.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/support/reference_alpha.hpp"

namespace test::reference {
namespace {

double coefficient(const LensOptions& options, std::size_t index) {
  return index < options.distortion.size() ? options.distortion[index] : 0;
}

Point through_brown(Point ray, const LensOptions& options) {
  const auto k = [&](std::size_t index) { return coefficient(options, index); };
  const auto [x, y] = ray;
  const double r2 = (x * x) + (y * y);
  const double r4 = r2 * r2;
  const double r6 = r4 * r2;
  const double radial =
      (1 + (k(0) * r2) + (k(1) * r4) + (k(4) * r6)) / (1 + (k(5) * r2) + (k(6) * r4) + (k(7) * r6));
  return {
      (x * radial) + (2 * k(2) * x * y) + (k(3) * (r2 + (2 * x * x))) + (k(8) * r2) + (k(9) * r4),
      (y * radial) + (k(2) * (r2 + (2 * y * y))) + (2 * k(3) * x * y) + (k(10) * r2) +
          (k(11) * r4)};
}

Point through_fisheye(Point ray, const LensOptions& options) {
  const double radius = std::hypot(ray.x, ray.y);
  const double angle = std::atan(radius);
  double bent = angle;
  for (int index = 0; index < 4; ++index) {
    bent += coefficient(options, index) * std::pow(angle, 3 + (2 * index));
  }
  const double scale = radius == 0 ? 1 : bent / radius;
  return {ray.x * scale, ray.y * scale};
}

/// Where a pixel's ray meets the plane one unit before the camera, and whether it goes forward.
struct Ray {
  Point at;
  bool forward;
};

Ray ray_of(Point point, const LensOptions& options) {
  const Camera view = options.projection.value_or(options.camera);
  const double x = (point.x - view.cx) / (view.fx * options.zoom);
  const double y = (point.y - view.cy) / (view.fy * options.zoom);
  // A rotation's inverse is its transpose.
  const double* turn = options.rectification.data();
  const double depth = (turn[2] * x) + (turn[5] * y) + turn[8];
  return {{((turn[0] * x) + (turn[3] * y) + turn[6]) / depth,
           ((turn[1] * x) + (turn[4] * y) + turn[7]) / depth},
          depth > 0};
}

Point through_lens(Point ray, const LensOptions& options) {
  return options.fisheye ? through_fisheye(ray, options) : through_brown(ray, options);
}

constexpr double kAngleStep = 0.001;

/// Turns a ray away from the axis, until it no longer lands further out. Gives that angle.
double first_turn(const LensOptions& options, double bearing) {
  const Point unit{std::cos(bearing), std::sin(bearing)};
  double furthest = 0;
  for (int step = 1; step * kAngleStep < std::numbers::pi / 2; ++step) {
    const double radius = std::tan(step * kAngleStep);
    const Point bent = through_lens({unit.x * radius, unit.y * radius}, options);
    const double out = (bent.x * unit.x) + (bent.y * unit.y);
    if (out <= furthest) {
      return (step - 1) * kAngleStep;
    }
    furthest = out;
  }
  return std::numbers::pi / 2;
}

/// That of the radial terms, unless the others fold one side within this share of its radius.
double fold_angle(const LensOptions& options, double share) {
  if (options.fisheye) {
    return first_turn(options, 0);
  }
  LensOptions radial = options;
  radial.distortion.resize(8);
  radial.distortion[2] = 0;
  radial.distortion[3] = 0;
  const double round = first_turn(radial, 0);
  double soonest = round;
  for (int side = 0; side < 64; ++side) {
    soonest = std::min(soonest, first_turn(options, side * std::numbers::pi / 32));
  }
  return std::tan(soonest) < share * std::tan(round) ? soonest : round;
}

/// Where a component's samples are along one axis.
struct Sites {
  double spacing;
  double first;

  Sites(int pixels_apart, bool cosited)
      : spacing(pixels_apart), first(cosited ? 0 : (pixels_apart - 1) / 2.0) {}

  [[nodiscard]] double pixel_of(int sample) const { return first + (sample * spacing); }
  [[nodiscard]] double sample_of(double pixel) const { return (pixel - first) / spacing; }
};

double bilinear(const ExactComponent& in, double border, double x, double y) {
  const bool touches_picture = x > -1 && x < in.width && y > -1 && y < in.height;
  if (!touches_picture) {
    return border;
  }
  const auto tap = [&](int column, int row) {
    return column >= 0 && column < in.width && row >= 0 && row < in.height ? in.at(column, row)
                                                                           : border;
  };
  const int left = static_cast<int>(std::floor(x));
  const int top = static_cast<int>(std::floor(y));
  const double upper = tap(left, top);
  const double lower = tap(left, top + 1);
  const double above = upper + ((x - left) * (tap(left + 1, top) - upper));
  const double below = lower + ((x - left) * (tap(left + 1, top + 1) - lower));
  return above + ((y - top) * (below - above));
}

/// Calls `visit` with each end of a stretch under a sample long, and with any sample within it.
/// Interpolation is straight in between, so its extremes are among these.
template <class Visit>
void at_ends_and_kink(double middle, double reach, Visit visit) {
  visit(middle - reach);
  visit(middle + reach);
  if (const double kink = std::round(middle); std::abs(kink - middle) < reach) {
    visit(kink);
  }
}

struct Extremes {
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;

  void include(double value) {
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  void include(const Extremes& other) {
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }
};

/// One component, and what it can be anywhere within a small rectangle.
class Sampler {
 public:
  Sampler(const Image& in, const ExactComponent& levels, int index, std::uint32_t border_color,
          const Colour& colour)
      : levels_(levels),
        border_(level_of(argb_value(border_color, index, in.spec, colour), in.spec, index)),
        border_alpha_(argb_value(border_color, 3, in.spec, colour)),
        weighs_(index < 3 && has_alpha(in.spec)) {
    if (weighs_) {
      alphas_ = alphas_of(in, index, false);
      products_ = product(levels, alphas_);
    }
  }

  [[nodiscard]] double border() const { return border_; }

  /// A quotient of two straight lines has its extremes at the ends too.
  [[nodiscard]] Extremes around(Point middle, Point reach) const {
    Extremes plain;
    Extremes weighed;
    Extremes alphas;
    at_ends_and_kink(middle.y, reach.y, [&](double y) {
      at_ends_and_kink(middle.x, reach.x, [&](double x) {
        plain.include(bilinear(levels_, border_, x, y));
        const double alpha = weighs_ ? bilinear(alphas_, border_alpha_, x, y) : 0;
        alphas.include(alpha);
        if (alpha > 0) {
          weighed.include(bilinear(products_, border_ * border_alpha_, x, y) / alpha);
        }
      });
    });
    Extremes all = alphas.lowest < kLeastAlpha + kFloatError ? plain : Extremes{};
    all.include(alphas.highest > kLeastAlpha - kFloatError ? weighed : Extremes{});
    return all;
  }

 private:
  const ExactComponent& levels_;
  double border_;
  double border_alpha_;
  bool weighs_;
  ExactComponent alphas_;
  ExactComponent products_;
};

Bounds bounds_within(double slack, const Image& in, const LensOptions& options) {
  // The share is nine tenths, and our steps cannot tell on which side of that a close case lies.
  const double first_fold = fold_angle(options, 0.905);
  const double last_fold = fold_angle(options, 0.895);
  const auto sight_of = [&](Point site) {
    const Ray ray = ray_of(site, options);
    const double angle = std::atan(std::hypot(ray.at.x, ray.at.y));
    return Sight{source_of(site, options), !ray.forward || angle > first_fold - (2 * kAngleStep),
                 ray.forward && angle < last_fold + (2 * kAngleStep)};
  };
  return sampling_bounds(in, options.border_color, options.colour, sight_of, slack);
}

}  // namespace

Bounds sampling_bounds(const Image& in, std::uint32_t border_color, const Colour& colour,
                       const std::function<Sight(Point site)>& sight_of, double slack) {
  const ExactImage source = levels_of(in);
  Bounds bounds{source, source};
  for (int index = 0; index < in.spec.components(); ++index) {
    const ExactComponent& from = source.components[index];
    const Sites columns(spacing_across(in.spec, index), colour.cosited_x);
    const Sites rows(spacing_down(in.spec, index), colour.cosited_y);
    const Sampler sampler(in, from, index, border_color, colour);
    for (int y = 0; y < from.height; ++y) {
      for (int x = 0; x < from.width; ++x) {
        const auto [point, may_be_border, may_be_seen] =
            sight_of({columns.pixel_of(x), rows.pixel_of(y)});
        Extremes levels;
        if (may_be_border) {
          levels.include(sampler.border());
        }
        if (may_be_seen) {
          levels.include(sampler.around({columns.sample_of(point.x), rows.sample_of(point.y)},
                                        {slack / columns.spacing, slack / rows.spacing}));
        }
        bounds.lowest.components[index].at(x, y) = levels.lowest;
        bounds.highest.components[index].at(x, y) = levels.highest;
      }
    }
  }
  return bounds;
}

Point source_of(Point point, const LensOptions& options) {
  const Camera& camera = options.camera;
  const Point bent = through_lens(ray_of(point, options).at, options);
  return {(camera.fx * bent.x) + camera.cx, (camera.fy * bent.y) + camera.cy};
}

ExactImage undistort(const Image& in, const LensOptions& options) {
  return bounds_within(0, in, options).lowest;
}

Bounds undistortion_bounds(const Image& in, const LensOptions& options) {
  return bounds_within(1.0 / 32, in, options);
}

}  // namespace test::reference
