#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace test {

/// What a float of 16 or 32 bits stands for.
inline double float_value(std::uint32_t stored, int bits) {
  if (bits == 32) {
    return std::bit_cast<float>(stored);
  }
  const int exponent = static_cast<int>(stored >> 10U & 31U);
  const double fraction = (stored & 1023U) / 1024.0;
  const double special = fraction == 0 ? INFINITY : NAN;
  const double size = exponent == 31  ? special
                      : exponent == 0 ? std::ldexp(fraction, -14)
                                      : std::ldexp(1 + fraction, exponent - 15);
  return (stored & 0x8000U) != 0 ? -size : size;
}

}  // namespace test
