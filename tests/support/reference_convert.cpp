#include "tests/support/reference_convert.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <numbers>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "tests/support/reference_alpha.hpp"

namespace test::reference {
namespace {

struct Turn {
  bool sideways;
  /// Whether each axis of the output runs against the input axis that it comes from.
  bool reverses_x;
  bool reverses_y;
};

Turn turn_of(const std::string& direction) {
  static const std::map<std::string, Turn> turns{
      {"identity", {false, false, false}}, {"horiz", {false, true, false}},
      {"vert", {false, false, true}},      {"180", {false, true, true}},
      {"ul-lr", {true, false, false}},     {"90r", {true, true, false}},
      {"90l", {true, false, true}},        {"ur-ll", {true, true, true}}};
  return turns.at(direction);
}

/// Pixels along one axis.
struct Span {
  int first;
  int size;
};

/// One component's samples along one axis.
struct Grid {
  int count;
  int spacing;
  bool cosited;

  /// In half pixels, which makes it a whole number.
  [[nodiscard]] std::int64_t position(int index) const {
    return (std::int64_t{2} * index * spacing) + (cosited ? 1 : spacing);
  }
  [[nodiscard]] bool has_a_pixel_in(int index, Span span) const {
    return (index + 1) * spacing > span.first && index * spacing < span.first + span.size;
  }
};

Grid grid_of(const Spec& spec, const Colour& colour, int component, bool vertical) {
  const GstVideoFormatInfo& format = spec.description();
  const int spacing = 1 << (vertical ? format.h_sub : format.w_sub)[component];
  return {((vertical ? spec.height : spec.width) + spacing - 1) / spacing, spacing,
          vertical ? colour.cosited_y : colour.cosited_x};
}

/// How one axis of the output comes from the input.
struct Axis {
  Span crop;
  Span picture;
  bool reversed;
  bool by_field;
  std::string method;
};

double sinc(double t) {
  return t == 0 ? 1 : std::sin(std::numbers::pi * t) / (std::numbers::pi * t);
}

/// For samples `t` apart, where the input's are spaced by `a` and the output's by `b`.
double weight_of(const std::string& method, double t, double a, double b) {
  const double x = t / std::max(a, b);
  if (method == "area" && b >= a) {
    return std::max(0.0, std::min(t + (a / 2), b / 2) - std::max(t - (a / 2), -b / 2));
  }
  if (method == "area" || method == "bilinear") {
    return std::max(0.0, 1 - x);
  }
  if (method == "bicubic") {
    if (x < 1) {
      return (1.5 * x * x * x) - (2.5 * x * x) + 1;
    }
    return x < 2 ? (-0.5 * x * x * x) + (2.5 * x * x) - (4 * x) + 2 : 0;
  }
  if (method == "lanczos") {
    return x < 3 ? sinc(x) * sinc(x / 3) : 0;
  }
  throw std::invalid_argument("no method " + method);
}

/// An input sample, at its place in the cropped and turned picture.
struct Site {
  int index;
  std::int64_t position;
};

struct Tap {
  int index;
  double weight;
};

using Taps = std::vector<Tap>;

Taps nearest(const std::vector<Site>& sites, std::int64_t position) {
  auto site = std::ranges::lower_bound(sites, position, {}, &Site::position);
  if (site == sites.end() ||
      (site != sites.begin() && position - (site - 1)->position < site->position - position)) {
    --site;
  }
  return {{site->index, 1}};
}

Taps weighted(const std::vector<Site>& sites, std::int64_t position, const std::string& method,
              std::int64_t a, std::int64_t b) {
  const std::int64_t reach = 3 * std::max(a, b);
  Taps taps;
  double sum = 0;
  for (auto site = std::ranges::lower_bound(sites, position - reach, {}, &Site::position);
       site != sites.end() && site->position <= position + reach; ++site) {
    const double weight =
        weight_of(method, static_cast<double>(std::abs(site->position - position)),
                  static_cast<double>(a), static_cast<double>(b));
    if (weight != 0) {
      taps.push_back({site->index, weight});
      sum += weight;
    }
  }
  if (std::abs(sum) < 1e-9) {
    return nearest(sites, position);
  }
  for (Tap& tap : taps) {
    tap.weight /= sum;
  }
  return taps;
}

/// The taps of each output sample; a border sample has none. Lengths are in half input pixels times
/// the picture's size, so that they are whole numbers and ties are exact.
std::vector<Taps> taps_along(const Axis& axis, const Grid& in, const Grid& out) {
  const auto [crop, picture] = std::pair(axis.crop, axis.picture);
  std::vector<Site> all;
  for (int index = 0; index < in.count; ++index) {
    if (in.has_a_pixel_in(index, crop)) {
      const std::int64_t along = in.position(index) - (2 * crop.first);
      all.push_back({index, (axis.reversed ? (2 * crop.size) - along : along) * picture.size});
    }
  }
  std::ranges::sort(all, {}, &Site::position);
  std::array<std::vector<Site>, 2> fields;
  for (const Site& site : all) {
    fields.at(site.index % 2).push_back(site);
  }

  const int first_row = axis.reversed ? crop.first + crop.size - 1 : crop.first;
  const std::int64_t halves = axis.by_field ? 4 : 2;
  const std::int64_t a = halves * in.spacing * picture.size;
  const std::int64_t b = halves * out.spacing * crop.size;
  const std::string method = crop.size == picture.size ? "area" : axis.method;
  std::vector<Taps> taps(out.count);
  for (int index = 0; index < out.count; ++index) {
    if (!out.has_a_pixel_in(index, picture)) {
      continue;
    }
    const std::int64_t position = (out.position(index) - (2 * picture.first)) * crop.size;
    const auto& sites = axis.by_field ? fields.at((index + first_row + picture.first) % 2) : all;
    if (sites.empty()) {
      taps[index] = nearest(all, position);
    } else {
      taps[index] =
          method == "nearest" ? nearest(sites, position) : weighted(sites, position, method, a, b);
    }
  }
  return taps;
}

ExactComponent zeros(int width, int height) {
  return {width, height, std::vector<double>(std::size_t{1} * width * height)};
}

ExactComponent resample(const ExactComponent& in, const std::vector<Taps>& across,
                        const std::vector<Taps>& down) {
  ExactComponent rows = zeros(static_cast<int>(across.size()), in.height);
  for (int y = 0; y < rows.height; ++y) {
    for (int x = 0; x < rows.width; ++x) {
      for (const Tap& tap : across[x]) {
        rows.at(x, y) += tap.weight * in.at(tap.index, y);
      }
    }
  }
  ExactComponent out = zeros(rows.width, static_cast<int>(down.size()));
  for (int y = 0; y < out.height; ++y) {
    for (const Tap& tap : down[y]) {
      for (int x = 0; x < out.width; ++x) {
        out.at(x, y) += tap.weight * rows.at(x, tap.index);
      }
    }
  }
  return out;
}

ExactComponent turned(const ExactComponent& in, bool transposed) {
  ExactComponent out = transposed ? zeros(in.height, in.width) : in;
  for (int y = 0; transposed && y < in.height; ++y) {
    for (int x = 0; x < in.width; ++x) {
      out.at(y, x) = in.at(x, y);
    }
  }
  return out;
}

ExactComponent values_of(const Image& image, int component) {
  const Component& words = image.components[component];
  const Coding coding = coding_of(image.spec, component);
  ExactComponent values = zeros(words.width, words.height);
  for (int y = 0; y < words.height; ++y) {
    for (int x = 0; x < words.width; ++x) {
      values.at(x, y) = (image.value(component, x, y) - coding.zero) / coding.unit;
    }
  }
  return values;
}

/// Gray is the first of three values, whose other two are 0 on the way in and unused on the way
/// out.
Triple recolour(const Triple& values, const Spec& in, const Spec& out,
                const ConvertOptions& options) {
  if (in.is_rgb()) {
    return from_rgb(values, out, options.out);
  }
  if (out.is_rgb() || (in.is_yuv() && out.is_yuv())) {
    return from_rgb(to_rgb(values, options.in), out, options.out);
  }
  return values;
}

/// An output component's value is `constant` plus these shares of the input's components.
struct Mix {
  std::array<double, 4> shares{};
  double constant = 0;
};

Mix mix_for(int component, const Spec& in, const Spec& out, const ConvertOptions& options) {
  Mix mix;
  if (component == 3) {
    const bool carried = in.components() == 4 && has_alpha(in) == has_alpha(out);
    (carried ? mix.shares[3] : mix.constant) = 1;
    return mix;
  }
  for (int source = 0; source < std::min(in.components(), 3); ++source) {
    Triple alone{};
    alone.at(source) = 1;
    mix.shares.at(source) = recolour(alone, in, out, options).at(component);
  }
  return mix;
}

/// The output's horizontal and vertical axes.
std::pair<Axis, Axis> axes_of(const Spec& in, const Spec& out, const ConvertOptions& options) {
  const Turn turn = turn_of(options.direction);
  const Span columns{options.left, in.width - options.left - options.right};
  const Span rows{options.top, in.height - options.top - options.bottom};
  if (columns.size < 1 || rows.size < 1 || (options.interlaced && turn.sideways)) {
    throw std::invalid_argument("this conversion is an error");
  }
  const auto [x, y, width, height] =
      options.picture.value_or(std::array{0, 0, out.width, out.height});
  return {{turn.sideways ? rows : columns, {x, width}, turn.reverses_x, false, options.method},
          {turn.sideways ? columns : rows,
           {y, height},
           turn.reverses_y,
           options.interlaced,
           options.method}};
}

/// One output component, as the input's are added to it.
struct Sums {
  ExactComponent plain;
  ExactComponent weighed = plain;
  /// The lowest of what those components' alphas come out as. It is empty if the weights are plain.
  std::vector<double> alphas;

  void add_weighed(double share, const ExactComponent& products, const ExactComponent& own_alphas) {
    alphas.resize(plain.levels.size(), HUGE_VAL);
    for (std::size_t at = 0; at < alphas.size(); ++at) {
      weighed.levels[at] += share * products.levels[at] / own_alphas.levels[at];
      alphas[at] = std::min(alphas[at], own_alphas.levels[at]);
    }
  }

  [[nodiscard]] Weighed at(int x, int y) const {
    return alphas.empty()
               ? Weighed{plain.at(x, y), 0}
               : choose(plain.at(x, y), weighed.at(x, y), alphas[(y * plain.width) + x], 1);
  }
};

bool same_shape(const Spec& one, const Spec& other) {
  return one.format == other.format && one.width == other.width && one.height == other.height;
}

}  // namespace

ExactImage convert(const Image& in, const Spec& out, const ConvertOptions& options) {
  const auto [horizontal, vertical] = axes_of(in.spec, out, options);
  const bool sideways = turn_of(options.direction).sideways;
  std::vector<ExactComponent> values;
  values.reserve(in.components.size());
  for (int source = 0; source < in.spec.components(); ++source) {
    values.push_back(turned(values_of(in, source), sideways));
  }
  const std::array crop{options.left, options.top, in.spec.width - options.left - options.right,
                        in.spec.height - options.top - options.bottom};
  std::vector<ExactComponent> alphas;
  for (int source = 0; source < 3 && has_alpha(in.spec) && has_alpha(out); ++source) {
    alphas.push_back(turned(alphas_of(in, source, options.interlaced, crop), sideways));
  }

  ExactImage result{out, {}};
  for (int component = 0; component < out.components(); ++component) {
    const Grid columns = grid_of(out, options.out, component, false);
    const Grid rows = grid_of(out, options.out, component, true);
    const Mix mix = mix_for(component, in.spec, out, options);
    Sums sums{zeros(columns.count, rows.count)};
    for (int source = 0; source < in.spec.components(); ++source) {
      const double share = mix.shares.at(source);
      if (std::abs(share) < 1e-12) {
        continue;  // What a trip to RGB and back leaves of 0.
      }
      const auto across =
          taps_along(horizontal, grid_of(in.spec, options.in, source, sideways), columns);
      const auto down = taps_along(vertical, grid_of(in.spec, options.in, source, !sideways), rows);
      std::ranges::transform(sums.plain.levels, resample(values[source], across, down).levels,
                             sums.plain.levels.begin(),
                             [&](double so_far, double value) { return so_far + (share * value); });
      if (std::cmp_less(source, alphas.size())) {
        sums.add_weighed(share, resample(product(values[source], alphas[source]), across, down),
                         resample(alphas[source], across, down));
      }
    }

    ExactComponent sum = zeros(columns.count, rows.count);
    const Coding coding = coding_of(out, component);
    const double max = out.max(component);
    const double border = argb_value(options.border_color, component, out, options.out);
    for (int y = 0; y < sum.height; ++y) {
      for (int x = 0; x < sum.width; ++x) {
        const bool inside = columns.has_a_pixel_in(x, horizontal.picture) &&
                            rows.has_a_pixel_in(y, vertical.picture);
        const auto [own, slack] = sums.at(x, y);
        const double value = inside ? own + mix.constant : border;
        sum.slack.push_back(inside ? slack * max : 0);
        sum.at(x, y) = std::clamp(coding.zero + (coding.unit * value), 0.0, max);
      }
    }
    result.components.push_back(std::move(sum));
  }
  return result;
}

Spec cropped_and_turned(const Spec& in, const ConvertOptions& options) {
  Spec spec = in;
  spec.width -= options.left + options.right;
  spec.height -= options.top + options.bottom;
  if (turn_of(options.direction).sideways) {
    std::swap(spec.width, spec.height);
  }
  return spec;
}

std::array<int, 4> picture_within_borders(const Spec& in, const Spec& out,
                                          const ConvertOptions& options, Ratio in_pixel,
                                          Ratio out_pixel) {
  const Spec shown = cropped_and_turned(in, options);
  if (turn_of(options.direction).sideways) {
    std::swap(in_pixel.numerator, in_pixel.denominator);
  }
  // The picture's shape, in output pixels.
  const auto wide = std::int64_t{shown.width} * in_pixel.numerator * out_pixel.denominator;
  const auto tall = std::int64_t{shown.height} * in_pixel.denominator * out_pixel.numerator;
  // Over `tall` this is how many columns the output has to spare, and over `wide` the rows it
  // lacks.
  const std::int64_t excess = (out.width * tall) - (out.height * wide);
  if (std::abs(excess) < std::max(wide, tall)) {
    return {0, 0, out.width, out.height};
  }
  const int width =
      excess > 0 ? std::max(1, static_cast<int>(out.height * wide / tall)) : out.width;
  const int height =
      excess < 0 ? std::max(1, static_cast<int>(out.width * tall / wide)) : out.height;
  return {(out.width - width) / 2, (out.height - height) / 2, width, height};
}

std::string difference(const Image& actual, const ExactImage& expected, double tolerance) {
  std::ostringstream text;
  if (!same_shape(actual.spec, expected.spec)) {
    text << actual.spec << " is not " << expected.spec;
    return text.str();
  }
  Image clean(actual.spec);
  for (int index = 0; index < expected.spec.components(); ++index) {
    const ExactComponent& want = expected.components[index];
    for (int y = 0; y < want.height; ++y) {
      for (int x = 0; x < want.width; ++x) {
        const int value = actual.value(index, x, y);
        const double slack = want.slack.empty() ? 0 : want.slack[(y * want.width) + x];
        if (!(std::abs(value - want.at(x, y)) < tolerance + slack)) {
          text.precision(9);
          text << expected.spec << ": component " << index << " at (" << x << ", " << y << ") is "
               << value << ", not " << want.at(x, y);
          return text.str();
        }
        clean.set_value(index, x, y, value);
      }
    }
  }
  const std::string stray = test::difference(actual, clean);
  return stray.empty() ? "" : "unused bits are set in " + stray;
}

double mean_error(const Image& actual, const ExactImage& expected) {
  if (!same_shape(actual.spec, expected.spec)) {
    throw std::invalid_argument("the images differ in format or size");
  }
  double sum = 0;
  double count = 0;
  for (int index = 0; index < expected.spec.components(); ++index) {
    const ExactComponent& want = expected.components[index];
    for (int y = 0; y < want.height; ++y) {
      for (int x = 0; x < want.width; ++x) {
        sum += actual.value(index, x, y) - want.at(x, y);
        ++count;
      }
    }
  }
  return sum / count;
}

Image rounded(const ExactImage& exact) {
  Image image(exact.spec);
  for (int index = 0; index < exact.spec.components(); ++index) {
    const ExactComponent& from = exact.components[index];
    for (int y = 0; y < from.height; ++y) {
      for (int x = 0; x < from.width; ++x) {
        image.set_value(index, x, y, static_cast<int>(std::lround(from.at(x, y))));
      }
    }
  }
  return image;
}

}  // namespace test::reference
