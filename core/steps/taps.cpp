#include "core/steps/taps.hpp"

#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>

namespace cudafilters {
namespace {

/// Below this, a weight or a sum of weights is only what is left of a zero.
constexpr double kNothing = 1e-9;

double catmull_rom(double t) {
  if (t < 1) {
    return (((1.5 * t) - 2.5) * t * t) + 1;
  }
  return t < 2 ? (((((-0.5 * t) + 2.5) * t) - 4) * t) + 2 : 0;
}

double lanczos(double t) {
  const double angle = std::numbers::pi * t;
  if (t >= 3) {
    return 0;
  }
  return t == 0 ? 1 : 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle);
}

/// An axis in whole numbers, so that ties are exact: an input pixel is `2 * to.size()` long.
class Ruler {
 public:
  explicit Ruler(const Axis& axis)
      : axis_(axis),
        pitch_(std::int64_t{2} * axis.in.spacing * axis.to.size()),
        in_spacing_(static_cast<double>(pitch_ * axis.step())),
        out_spacing_(2.0 * axis.out.spacing * axis.from.size() * axis.step()),
        method_(axis.from.size() == axis.to.size() ? Method::area : axis.method) {
    if (method_ == Method::area && out_spacing_ < in_spacing_) {
      method_ = Method::bilinear;
    }
  }

  /// From input sample `input` on to output sample `output`.
  [[nodiscard]] std::int64_t distance(int input, int output) const {
    const std::int64_t along =
        (2 * axis_.out.spacing * output) + axis_.out.offset() - (2 * axis_.to.begin);
    const std::int64_t target =
        (axis_.reversed ? (2 * axis_.to.size()) - along : along) * axis_.from.size();
    const std::int64_t origin =
        std::int64_t{axis_.in.offset() - (2 * axis_.from.begin)} * axis_.to.size();
    return target - origin - (input * pitch_);
  }

  /// The inputs that may have weight, and the nearest of each field. It is never empty.
  [[nodiscard]] Span near(int output) const {
    const Span all = axis_.in.covering(axis_.from);
    const double centre = static_cast<double>(distance(0, output)) / static_cast<double>(pitch_);
    const double radius = support() / static_cast<double>(pitch_);
    const int first =
        std::min(static_cast<int>(std::ceil(centre - radius)), all.end - axis_.step());
    const int last =
        std::max(static_cast<int>(std::floor(centre + radius)), all.begin + axis_.step() - 1);
    return Span{first, last + 1}.within(all);
  }

  [[nodiscard]] double weight(int input, int output) const {
    const double t = std::abs(static_cast<double>(distance(input, output)));
    switch (method_) {
      case Method::area:
        return std::clamp((((in_spacing_ + out_spacing_) / 2) - t) / in_spacing_, 0.0, 1.0);
      case Method::bilinear:
        return std::max(1 - (t / wider_spacing()), 0.0);
      case Method::bicubic:
        return catmull_rom(t / wider_spacing());
      case Method::lanczos:
        return lanczos(t / wider_spacing());
      case Method::nearest:
        break;
    }
    return 0;
  }

 private:
  [[nodiscard]] double wider_spacing() const { return std::max(in_spacing_, out_spacing_); }

  [[nodiscard]] double support() const {
    switch (method_) {
      case Method::nearest:
        return in_spacing_;
      case Method::bicubic:
        return 2 * wider_spacing();
      case Method::lanczos:
        return 3 * wider_spacing();
      default:
        return wider_spacing();
    }
  }

  const Axis& axis_;
  std::int64_t pitch_;
  double in_spacing_;
  double out_spacing_;
  Method method_;
};

}  // namespace

Axis::Weights Axis::weights(int sample) const {
  const Ruler ruler(*this);
  Span near = ruler.near(sample);
  const bool wrong_field = interlaced && ((near.begin + sample) % 2 == 1) != swaps_fields;
  if (wrong_field && near.size() == 1) {
    return {near.begin, {1}};  // The crop has no row of this field.
  }
  near.begin += wrong_field ? 1 : 0;

  Weights weights;
  int nearest = near.begin;
  for (int input = near.begin; input < near.end; input += step()) {
    const double weight = ruler.weight(input, sample);
    if (weights.values.empty()) {
      weights.first = input;
    }
    if (!weights.values.empty() || std::abs(weight) >= kNothing) {
      weights.values.push_back(weight);
    }
    const auto gain =
        std::abs(ruler.distance(nearest, sample)) - std::abs(ruler.distance(input, sample));
    nearest = gain > 0 || (gain == 0 && !reversed) ? input : nearest;
  }
  const double sum = std::accumulate(weights.values.begin(), weights.values.end(), 0.0);
  if (std::abs(sum) < kNothing) {
    return {nearest, {1}};
  }
  while (std::abs(weights.values.back()) < kNothing) {
    weights.values.pop_back();
  }
  for (double& weight : weights.values) {
    weight /= sum;
  }
  return weights;
}

Span Axis::reach(Span samples) const {
  samples = samples.within(out.covering(to));
  const Ruler ruler(*this);
  return samples.size() == 0 ? Span{}
                             : ruler.near(samples.begin).joined(ruler.near(samples.end - 1));
}

std::vector<Axis::Weights> Axis::all_weights() const {
  std::vector<Weights> all;
  for (int sample = samples().begin; sample < samples().end; ++sample) {
    all.push_back(weights(sample));
  }
  return all;
}

Taps Taps::append_inputs(const Axis& axis, const std::vector<Axis::Weights>& columns,
                         Tables& tables) {
  constexpr int kInCacheLine = Tables::kCacheLineBytes / sizeof(float);
  const int size = axis.samples().size();
  // An odd number of cache lines, so that a column's weights do not evict each other.
  Taps taps{
      .pitch = size < kInCacheLine ? size : (divide_up(size, kInCacheLine) | 1) * kInCacheLine,
      .step = axis.step()};
  std::vector<Inputs> inputs;
  inputs.reserve(columns.size());
  for (const auto& [first, values] : columns) {
    inputs.push_back({first, static_cast<int>(values.size())});
    taps.longest = std::max(taps.longest, inputs.back().count);
  }
  taps.inputs = tables.append(inputs, axis.samples().begin);
  return taps;
}

Taps Taps::append(const Axis& axis, Tables& tables) {
  const std::vector<Axis::Weights> columns = axis.all_weights();
  Taps taps = append_inputs(axis, columns, tables);
  std::vector<float> weights(static_cast<std::size_t>(taps.longest) * taps.pitch);
  for (std::size_t column = 0; column < columns.size(); ++column) {
    for (std::size_t tap = 0; const double weight : columns[column].values) {
      weights[(tap++ * taps.pitch) + column] = static_cast<float>(weight);
    }
  }
  taps.weights = tables.append(weights, axis.samples().begin);
  return taps;
}

Span Taps::inputs_of(const void* tables, Span samples) const {
  Span all;
  for (int sample = samples.begin; sample < samples.end; ++sample) {
    const auto [first, count] = *inputs.in(tables, sample);
    all = all.joined({first, first + ((count - 1) * step) + 1});
  }
  return all;
}

}  // namespace cudafilters
