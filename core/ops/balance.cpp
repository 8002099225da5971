#include "core/ops/balance.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>
#include <vector>

#include "core/steps/pixel_map.hpp"

namespace cudafilters {
namespace {

/// Cb is the real part and Cr the imaginary one, so that a hue and a saturation are one factor.
using Chroma = std::complex<double>;

/// A narrower window is a threshold all the same, and its gain might not fit in a float.
double window_of(const BalanceSettings& settings) {
  return std::max(settings.white_point - settings.black_point, 1e-12);
}

Tone tone_of(const Levels& levels, const BalanceSettings& settings) {
  const double lift = settings.brightness * 255 / 219;
  return {.black = static_cast<float>(levels.black + (settings.black_point * levels.luma_span)),
          .per_level = static_cast<float>(1 / (window_of(settings) * levels.luma_span)),
          .exponent = static_cast<float>(1 / settings.gamma),
          .gain = static_cast<float>(settings.contrast * levels.luma_span),
          .offset = static_cast<float>(levels.black + (lift * levels.luma_span))};
}

SharedBytes tone_of_each_level(const Tone& tone, unsigned max) {
  std::vector<float> levels(max + 1);
  for (int level = 0; float& toned : levels) {
    const double luma = (level++ - double{tone.black}) * tone.per_level;
    const double curved = luma > 0 ? std::min(std::pow(luma, tone.exponent), 1e18) : luma;
    toned = static_cast<float>((curved * tone.gain) + tone.offset);
  }
  Tables tables;
  tables.append(levels);
  return std::move(tables).share();
}

Tint tint(double first, double second) {
  return {static_cast<float>(first), static_cast<float>(second)};
}

BalanceRgb in_rgb(const Tone& tone, Chroma factor) {
  constexpr LumaShares kShares;
  const auto balanced = [&](double red, double blue) {
    const double luma = (kShares.red * red) + (kShares.blue * blue);
    const Chroma chroma =
        factor * Chroma((blue - luma) / (1 - kShares.blue), (red - luma) / (1 - kShares.red));
    red = chroma.imag() * (1 - kShares.red);
    blue = chroma.real() * (1 - kShares.blue);
    return std::array{red, -((kShares.red * red) + (kShares.blue * blue)) / kShares.green(), blue};
  };
  const auto of_red = balanced(1, 0);
  const auto of_blue = balanced(0, 1);
  return {tone,
          tint(kShares.red, kShares.blue),
          {tint(of_red[0], of_blue[0]), tint(of_red[1], of_blue[1]), tint(of_red[2], of_blue[2])}};
}

}  // namespace

Operation balance_operation(const Picture& picture, const BalanceSettings& settings) {
  const Family family = picture.format->family();
  const Tone tone = tone_of(picture.levels(), settings);
  const Chroma factor =
      std::polar(settings.saturation / window_of(settings), -settings.hue * std::numbers::pi);
  if (family == Family::rgb) {
    return map_pixels(picture, picture.bounds(), picture, in_rgb(tone, factor));
  }
  const BalanceYuv in_yuv{
      .tone = tone,
      .max = picture.format->max(),
      .has_chroma = family == Family::yuv,
      .neutral = static_cast<float>(picture.levels().neutral),
      .tints = {tint(factor.real(), -factor.imag()), tint(factor.imag(), factor.real())}};
  Operation operation = map_pixels(picture, picture.bounds(), picture, in_yuv);
  if (tone.exponent != 1) {
    operation.passes[0].tables = tone_of_each_level(tone, in_yuv.max);
  }
  return operation;
}

}  // namespace cudafilters
