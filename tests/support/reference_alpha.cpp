#include "tests/support/reference_alpha.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "tests/support/reference_filter.hpp"

namespace test::reference {
namespace {

/// The pixels of a sample along one axis.
std::vector<int> pixels_of(int sample, int spacing, bool by_field, int first, int size) {
  std::vector<int> pixels{sample};
  if (spacing == 2) {
    // Rows 0 and 2 of an interlaced frame share their chroma, as do rows 1 and 3.
    const int start = by_field ? (sample / 2 * 4) + (sample % 2) : 2 * sample;
    pixels = {start, start + (by_field ? 2 : 1)};
  }
  const int nearest = std::clamp(pixels[0], first, first + size - 1);
  std::erase_if(pixels, [&](int pixel) { return pixel < first || pixel >= first + size; });
  return pixels.empty() ? std::vector{nearest} : pixels;
}

}  // namespace

ExactComponent alphas_of(const Image& image, int component, bool interlaced,
                         const std::optional<std::array<int, 4>>& crop) {
  const Spec& spec = image.spec;
  const auto [left, top, width, height] = crop.value_or(std::array{0, 0, spec.width, spec.height});
  const Component& own = image.components[component];
  ExactComponent alphas{own.width, own.height, std::vector<double>(own.words.size())};
  for (int x = 0; x < own.width; ++x) {
    const auto columns = pixels_of(x, spacing_across(spec, component), false, left, width);
    for (int y = 0; y < own.height; ++y) {
      const auto rows = pixels_of(y, spacing_down(spec, component), interlaced, top, height);
      for (const int row : rows) {
        for (const int column : columns) {
          alphas.at(x, y) += image.value(3, column, row);
        }
      }
      alphas.at(x, y) /= static_cast<double>(rows.size() * columns.size()) * spec.max(3);
    }
  }
  return alphas;
}

ExactComponent product(const ExactComponent& one, const ExactComponent& other) {
  ExactComponent result = one;
  std::ranges::transform(one.levels, other.levels, result.levels.begin(), std::multiplies());
  return result;
}

Weighed choose(double plain, double weighed, double alpha, double range, double error) {
  if (alpha <= 0 || alpha < kLeastAlpha - error) {
    return {plain, 0};
  }
  const double doubt = alpha < kLeastAlpha + error ? std::abs(weighed - plain) : 0;
  return {alpha < kLeastAlpha ? plain : weighed,
          doubt + (error * range * std::max((1 / alpha) - 1, 0.0))};
}

}  // namespace test::reference
