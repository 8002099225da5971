// Takes boxes through a warp. The map runs the other way, so a box's outline is traced back to find
// most of the answer, and the map itself has the last word on each side.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "core/image/box.hpp"
#include "core/ops/warping.hpp"

namespace cudafilters {
namespace {

using Vector = Point<double>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// Stands for an infinite radius.
constexpr double kFar = 1e4;

double length(Vector vector) {
  return std::sqrt((vector.x * vector.x) + (vector.y * vector.y));
}

/// The ray within the fold that lands on a pixel, by Newton's method, which may lose its way.
std::optional<Vector> find_ray(const LensMap& map, Vector pixel, Vector ray) {
  constexpr double kStep = 1e-6;
  for (int round = 0; round < 12 && std::pow(length(ray), 2) < map.squared_fold_radius; ++round) {
    const Vector at = map.project(ray);
    const Vector miss{pixel.x - at.x, pixel.y - at.y};
    if (length(miss) < 1e-5) {
      return ray;
    }
    const auto slope = [&](Vector moved) {
      const Vector to = map.project(moved);
      return Vector{(to.x - at.x) / kStep, (to.y - at.y) / kStep};
    };
    const Vector right = slope({ray.x + kStep, ray.y});
    const Vector down = slope({ray.x, ray.y + kStep});
    const double area = (right.x * down.y) - (right.y * down.x);
    if (area <= 0) {
      break;
    }
    ray.x += ((miss.x * down.y) - (miss.y * down.x)) / area;
    ray.y += ((miss.y * right.x) - (miss.x * right.y)) / area;
  }
  return std::nullopt;
}

/// Of the last rays that the model takes.
double last_radius(const LensMap& map) {
  return std::min(0.999999 * std::sqrt(double{map.squared_fold_radius}), kFar);
}

/// On the plane one unit before the camera.
Vector from_centre(const LensMap& map, Vector pixel) {
  return {(pixel.x - map.centre.x) / map.focal.x, (pixel.y - map.centre.y) / map.focal.y};
}

/// Tangential terms turn one side back a little before the fold. If a ray's pixel so comes a second
/// time, this gives the last ray in its direction.
std::optional<Vector> ray_past_repeat(const LensMap& map, Vector ray) {
  const double growth = last_radius(map) / length(ray);
  if (growth > 1.5) {
    return std::nullopt;
  }
  const Vector last{ray.x * growth, ray.y * growth};
  const auto bent_radius = [&](Vector each) { return length(from_centre(map, map.project(each))); };
  return bent_radius(last) < bent_radius(ray) ? std::optional(last) : std::nullopt;
}

/// The slow and sure way. If no ray gets as far as the pixel, it gives the last in that direction.
Vector nearest_ray(const LensMap& map, Vector pixel) {
  const Vector target = from_centre(map, pixel);
  const double last = last_radius(map);
  const double bearing = std::atan2(target.y, target.x);
  double aim = bearing;
  Vector ray{};
  for (int round = 0; round < 3; ++round) {
    const Vector unit{std::cos(aim), std::sin(aim)};
    // Halving the range of r / (1 + r) is as exact near the centre as far out.
    double low = 0;
    double high = last / (1 + last);
    Vector bent{};
    for (int halving = 0; halving < 22; ++halving) {
      const double middle = std::midpoint(low, high);
      ray = {unit.x * middle / (1 - middle), unit.y * middle / (1 - middle)};
      bent = from_centre(map, map.project(ray));
      (length(bent) < length(target) ? low : high) = middle;
    }
    aim += bearing - std::atan2(bent.y, bent.x);  // The tangential terms turn a ray.
  }
  return ray;
}

/// The part of a convex outline whose product with `side` is not negative. A point is its x, its y
/// and the depth that divides both.
std::vector<Vector3> part_on(const Vector3& side, const std::vector<Vector3>& outline) {
  std::vector<Vector3> part;
  for (std::size_t index = 0; index < outline.size(); ++index) {
    const Vector3& from = outline[index];
    const Vector3& to = outline[(index + 1) % outline.size()];
    const double before = std::inner_product(side.begin(), side.end(), from.begin(), 0.0);
    const double after = std::inner_product(side.begin(), side.end(), to.begin(), 0.0);
    if (before >= 0) {
      part.push_back(from);
    }
    if ((before >= 0) != (after >= 0)) {
      const double share = before / (before - after);
      std::ranges::transform(from, to, part.emplace_back().begin(), [&](double one, double other) {
        return std::lerp(one, other, share);
      });
    }
  }
  return part;
}

/// A stretch of one axis, in pixels.
struct Stretch {
  double low = kInfinity;
  double high = -kInfinity;

  void include(double at) {
    low = std::fmin(low, at);
    high = std::fmax(high, at);
  }
  [[nodiscard]] bool holds(double at, double margin = 0) const {
    return at > low - margin && at < high + margin;
  }
  [[nodiscard]] double at(double share) const { return low + (share * (high - low)); }
};

/// The samples from `first` to before `end`.
struct Run {
  int first = 0;
  int end = 0;
};

/// Where a component's samples lie along one axis.
struct Sites {
  int shift = 0;
  double origin = 0;
  int pixels = 0;

  [[nodiscard]] int count() const { return divide_up(pixels, 1 << shift); }
  [[nodiscard]] double pixel_of(int sample) const { return origin + (sample * (1 << shift)); }
  [[nodiscard]] Stretch all() const {
    return {pixel_of(0) - Warping::kMapError, pixel_of(count() - 1) + Warping::kMapError};
  }

  /// Whence bilinear taps get to any sample of these pixels.
  [[nodiscard]] Stretch reach_of(int first, int end, double margin) const {
    return {pixel_of((first >> shift) - 1) - margin, pixel_of(divide_up(end, 1 << shift)) + margin};
  }

  /// Those within a stretch, or one beside it if it is too short to have any.
  [[nodiscard]] Run samples_in(const Stretch& stretch) const {
    const double first = std::floor((stretch.low - origin) / (1 << shift)) + 1;
    const double end = std::ceil((stretch.high - origin) / (1 << shift));
    const auto within = [&](double at) {
      return static_cast<int>(std::clamp<double>(at, 0, count()));
    };
    return {within(std::min(first, end - 1)), within(end)};
  }

  [[nodiscard]] Run pixels_of(Run samples) const {
    return {samples.first << shift, std::min(samples.end << shift, pixels)};
  }
};

/// Finds the output's samples of one component that show any of a box.
class BoxTracer {
 public:
  /// The taps are taken to reach `margin` pixels further.
  BoxTracer(const LensMap& map, const Matrix3& from_ray, Point<Sites> sites, const Rect& box,
            double margin)
      : map_(map),
        from_ray_(from_ray),
        sites_(sites),
        reach_{sites.x.reach_of(box.x, box.right(), margin),
               sites.y.reach_of(box.y, box.bottom(), margin)} {}

  /// The bounds of their pixels.
  [[nodiscard]] std::optional<Rect> trace() const {
    const std::optional<Point<Stretch>> bounds = map_.distorts ? bent_bounds() : straight_bounds();
    if (!bounds) {
      return std::nullopt;
    }
    Point<Run> samples{sites_.x.samples_in(bounds->x), sites_.y.samples_in(bounds->y)};
    while (widen(samples)) {
    }
    const Run columns = sites_.x.pixels_of(samples.x);
    const Run rows = sites_.y.pixels_of(samples.y);
    if (columns.first >= columns.end || rows.first >= rows.end) {
      return std::nullopt;
    }
    return Rect{columns.first, rows.first, columns.end - columns.first, rows.end - rows.first};
  }

 private:
  [[nodiscard]] bool is_in_reach(Vector pixel, double margin = 0) const {
    return reach_.x.holds(pixel.x, margin) && reach_.y.holds(pixel.y, margin);
  }

  [[nodiscard]] Vector3 in_output(Vector ray) const { return from_ray_ * Vector3{ray.x, ray.y, 1}; }

  /// Of the part that is in the picture. A turned outline's own bounds may be there when it is not.
  [[nodiscard]] std::optional<Point<Stretch>> straight_bounds() const {
    std::vector<Vector3> outline(4);
    for (int side = 0; side < 4; ++side) {
      outline[side] = in_output(from_centre(map_, on_outline(side, 0)));
    }
    const Stretch across = sites_.x.all();
    const Stretch down = sites_.y.all();
    // These also cut off what is behind the camera.
    for (const Vector3& side : {Vector3{1, 0, -across.low}, Vector3{-1, 0, across.high},
                                Vector3{0, 1, -down.low}, Vector3{0, -1, down.high}}) {
      outline = part_on(side, outline);
    }
    Point<Stretch> bounds;
    for (const auto& [x, y, depth] : outline) {
      bounds.x.include(x / depth);
      bounds.y.include(y / depth);
    }
    return outline.empty() ? std::nullopt : std::optional(bounds);
  }

  /// Where the box goes past what the model can see, the fold stands in for its outline.
  [[nodiscard]] std::optional<Point<Stretch>> bent_bounds() const {
    const double longer = std::max(reach_.x.high - reach_.x.low, reach_.y.high - reach_.y.low);
    const int steps = std::clamp(static_cast<int>(longer / 4), 4, 64);
    Point<Stretch> bounds;
    bool any_in_front = false;
    const auto include = [&](Vector ray) {
      const auto [x, y, depth] = in_output(ray);
      any_in_front = any_in_front || depth > 0;
      bounds.x.include(x / std::max(depth, 1 / kFar));
      bounds.y.include(y / std::max(depth, 1 / kFar));
    };
    Vector ray{};
    for (int step = 0; step < 4 * steps; ++step) {
      const Vector pixel = on_outline(step / steps, static_cast<double>(step % steps) / steps);
      const std::optional<Vector> found = find_ray(map_, pixel, ray);
      ray = found ? *found : nearest_ray(map_, pixel);
      if (!found && !is_in_reach(map_.project(ray), longer / steps)) {
        continue;
      }
      include(ray);
      if (const std::optional<Vector> last = ray_past_repeat(map_, ray)) {
        include(*last);
      }
    }
    return any_in_front ? std::optional(bounds) : std::nullopt;
  }

  /// The sides follow each other, so that each ray is a good guess at the next.
  [[nodiscard]] Vector on_outline(int side, double share) const {
    const std::array<Vector, 4> shares{{{share, 0}, {1, share}, {1 - share, 1}, {0, 1 - share}}};
    return {reach_.x.at(shares[side].x), reach_.y.at(shares[side].y)};
  }

  [[nodiscard]] bool shows_box(Run columns, Run rows) const {
    for (int y = std::max(rows.first, 0); y < std::min(rows.end, sites_.y.count()); ++y) {
      for (int x = std::max(columns.first, 0); x < std::min(columns.end, sites_.x.count()); ++x) {
        if (is_in_reach(map_(Vector{sites_.x.pixel_of(x), sites_.y.pixel_of(y)}))) {
          return true;
        }
      }
    }
    return false;
  }

  /// Takes in each line of samples beside these that shows the box, and says if there was one. Near
  /// the fold, a step along the outline can be many pixels of the output.
  bool widen(Point<Run>& samples) const {
    auto& [columns, rows] = samples;
    const Run across{columns.first - 1, columns.end + 1};
    const Run down{rows.first - 1, rows.end + 1};
    const bool left = shows_box({across.first, columns.first}, down);
    const bool right = shows_box({columns.end, across.end}, down);
    const bool top = shows_box(across, {down.first, rows.first});
    const bool bottom = shows_box(across, {rows.end, down.end});
    columns = {left ? across.first : columns.first, right ? across.end : columns.end};
    rows = {top ? down.first : rows.first, bottom ? down.end : rows.end};
    return left || right || top || bottom;
  }

  const LensMap& map_;
  const Matrix3& from_ray_;
  Point<Sites> sites_;
  Point<Stretch> reach_;
};

}  // namespace

std::optional<Rect> Warping::move(const Rect& box) const {
  // If no pixel moves, the error must not grow each box.
  const double margin = moves_pixels_ ? kMapError : -kMapError;
  const auto trace = [&](int shift_x, int shift_y, Point<float> origin) {
    const Point<Sites> sites{{shift_x, origin.x, picture_.width},
                             {shift_y, origin.y, picture_.height}};
    return BoxTracer(map_, from_ray_, sites, box, margin).trace();
  };
  const std::optional<Rect> pixels = trace(0, 0, {0, 0});
  const auto chroma = picture_.format->chroma;
  const std::optional<Rect> blocks =
      chroma.x > 0 ? trace(chroma.x, chroma.y, chroma_origin(picture_)) : std::nullopt;
  if (pixels && blocks) {
    return joined(*pixels, *blocks);
  }
  return pixels ? pixels : blocks;
}

}  // namespace cudafilters
