// Levels, gamma, contrast and colour.
#pragma once

#include <array>

#include "core/image/power.hpp"

namespace cudafilters {

/// From a luma level to another.
struct Tone {
  float black = 0;
  float per_level = 1;
  float exponent = 1;
  float gain = 1;
  float offset = 0;

  template <class Number>
  CUDAFILTERS_ARITHMETIC Number operator()(const Number& level) const {
    Number luma = (level + -black) * per_level;
    if (exponent != 1) {
      luma = if_less(Number{}, luma, power(luma, exponent), luma);
    }
    return (luma * gain) + offset;
  }

  /// The same where `exponent` is 1.
  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Number straight(const Number& level) const {
    return ((level + -black) * per_level * gain) + offset;
  }
};

/// What two colour differences add to a level. They are 0 in gray, which so stays gray exactly,
/// however narrow the window.
struct Tint {
  float first = 0;
  float second = 0;

  template <class Number>
  CUDAFILTERS_ARITHMETIC Number operator()(const Number& one, const Number& other) const {
    return (one * first) + (other * second);
  }
};

/// For gray too. Its luma is whole levels, so a gamma is looked up.
struct BalanceYuv {
  Tone tone;
  unsigned max = 0;
  const float* curved = nullptr;  ///< The tone of each level, which is all of its pass's tables.
  bool has_chroma = true;
  float neutral = 0;
  std::array<Tint, 2> tints{};

  template <class Number>
  CUDAFILTERS_ARITHMETIC Colour<Number> operator()(const Colour<Number>& in) const {
    const Number blue = in.second + -neutral;
    const Number red = in.third + -neutral;
    return {tone.exponent == 1 ? tone.straight(in.first) : float_in(curved, in.first, max),
            tints[0](blue, red) + neutral, tints[1](blue, red) + neutral};
  }

  void bind(const void* tables) { curved = static_cast<const float*>(tables); }
  [[nodiscard]] bool depends(int output, int input) const {
    return output == 0 ? input == 0 : input != 0 && has_chroma;
  }
};

struct BalanceRgb {
  Tone tone;
  Tint to_luma;
  std::array<Tint, 3> tints{};

  template <class Number>
  CUDAFILTERS_ARITHMETIC Colour<Number> operator()(const Colour<Number>& in) const {
    const Number red = in.first - in.second;
    const Number blue = in.third - in.second;
    const Number luma = tone(in.second + to_luma(red, blue));
    return {luma + tints[0](red, blue), luma + tints[1](red, blue), luma + tints[2](red, blue)};
  }

  [[nodiscard]] static bool depends(int /*output*/, int /*input*/) { return true; }
};

}  // namespace cudafilters
