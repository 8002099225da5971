// No two libraries round pow alike, so this is made of operations that every processor agrees on.
#pragma once

#include <numbers>

#include "core/image/number.hpp"

namespace cudafilters {

/// Of a positive, normal number.
template <class Number>
CUDAFILTERS_ARITHMETIC Number binary_logarithm(const Number& value) {
  const Number whole = exponent_of(value * std::numbers::sqrt2_v<float>);
  const Number near_one = value * two_to(whole * -1.0F);
  // The logarithm is twice the inverse hyperbolic tangent of this, which is within 0.18 of 0.
  const Number ratio = (near_one + -1.0F) / (near_one + 1.0F);
  const Number square = ratio * ratio;
  Number series = (square * (1.0F / 9)) + (1.0F / 7);
  series = (series * square) + (1.0F / 5);
  series = (series * square) + (1.0F / 3);
  series = (series * square) + 1.0F;
  return whole + (series * ratio * (2 * std::numbers::log2e_v<float>));
}

/// Within a millionth of the result, which is kept between 2^-100 and 2^60. A base that is not
/// above 0 gives a finite number of no use.
template <class Number>
CUDAFILTERS_ARITHMETIC Number power(const Number& base, float exponent) {
  const Number bits = clamped(binary_logarithm(clamped(base, 1e-30F, 1e30F)) * exponent, -100, 60);
  const Number whole = rounded_down(bits + 0.5F);
  const Number rest = (bits - whole) * std::numbers::ln2_v<float>;
  Number series = (rest * (1.0F / 720)) + (1.0F / 120);
  series = (series * rest) + (1.0F / 24);
  series = (series * rest) + (1.0F / 6);
  series = (series * rest) + 0.5F;
  series = (series * rest) + 1.0F;
  return ((series * rest) + 1.0F) * two_to(whole);
}

}  // namespace cudafilters
