#include "tests/support/reference_balance.hpp"

#include <cmath>
#include <numbers>

namespace test::reference {
namespace {

Triple balanced(const Triple& yuv, const BalanceOptions& options) {
  const double window = options.white_point - options.black_point;
  double luma = (yuv[0] - options.black_point) / window;
  const double cb = yuv[1] / window;
  const double cr = yuv[2] / window;
  if (luma > 0) {
    luma = std::pow(luma, 1 / options.gamma);
  }
  const double cosine = std::cos(options.hue * std::numbers::pi);
  const double sine = std::sin(options.hue * std::numbers::pi);
  return {(luma * options.contrast) + (options.brightness * 255 / 219),
          ((cb * cosine) + (cr * sine)) * options.saturation,
          ((cr * cosine) - (cb * sine)) * options.saturation};
}

}  // namespace

ExactImage balance(const Image& in, const BalanceOptions& options, const Triple& nudge) {
  const bool is_rgb = in.spec.is_rgb();
  return map_pixels(in, nudge, [&](const Triple& values) {
    if (!is_rgb) {
      return balanced(values, options);
    }
    // Each colour is luma plus a difference. This way round, a huge luma cancels nothing.
    const Triple yuv = balanced(to_yuv(values, {}), options);
    const Triple differences = to_rgb({0, yuv[1], yuv[2]}, {});
    return Triple{yuv[0] + differences[0], yuv[0] + differences[1], yuv[0] + differences[2]};
  });
}

std::string balance_difference(const Image& actual, const Image& in,
                               const BalanceOptions& options) {
  return difference_from_curve(actual,
                               [&](const Triple& nudge) { return balance(in, options, nudge); });
}

}  // namespace test::reference
