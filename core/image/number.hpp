// What arithmetic may ask of a number beyond + - * and /. These are for one float or double, and
// cpu/floats-inl.hpp has the same for a vector. Each is exact or correctly rounded, so the backends
// agree. Only `if_less` may be given a NaN.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>

#include "core/image/colour.hpp"

namespace cudafilters {

template <class Number>
CUDAFILTERS_ARITHMETIC Number constant(float value) {
  return Number{} + value;
}

template <std::floating_point Number>
CUDAFILTERS_ARITHMETIC Number if_less(Number left, Number right, Number yes, Number no) {
  return left < right ? yes : no;
}

template <std::floating_point Number>
CUDAFILTERS_ARITHMETIC Number lesser(Number one, Number other) {
#ifdef __CUDACC__
  return std::fmin(one, other);
#else
  return other < one ? other : one;  // On x86, fmin is a call.
#endif
}

template <std::floating_point Number>
CUDAFILTERS_ARITHMETIC Number greater(Number one, Number other) {
#ifdef __CUDACC__
  return std::fmax(one, other);
#else
  return one < other ? other : one;
#endif
}

template <std::floating_point Number>
CUDAFILTERS_ARITHMETIC Number rounded_down(Number value) {
  return std::floor(value);
}

template <std::floating_point Number>
CUDAFILTERS_ARITHMETIC Number square_root(Number value) {
  return std::sqrt(value);
}

/// `sum + value * factor`, where that product needs no rounding. So it may be fused, or not.
CUDAFILTERS_ARITHMETIC float plus_exact_product(float sum, float value, float factor) {
#ifdef __CUDACC__
  return std::fma(value, factor, sum);
#else
  return sum + (value * factor);
#endif
}

template <class Number>
CUDAFILTERS_ARITHMETIC Number clamped(const Number& value, float low, float high) {
  return lesser(greater(value, constant<Number>(low)), constant<Number>(high));
}

template <class Number>
CUDAFILTERS_ARITHMETIC Number saturated(const Number& value) {
#ifdef __CUDACC__
  return __saturatef(value);  // Part of the instruction before it.
#else
  return clamped(value, 0, 1);
#endif
}

/// Exactly `from` where the two are equal.
template <class Number, class Share>
CUDAFILTERS_ARITHMETIC Number mixed(const Number& from, const Number& to, const Share& share) {
  return from + ((to - from) * share);
}

constexpr int kMantissaBits = 23;
constexpr int kExponentBias = 127;

/// With room for a fourth float, so that a GPU loads it at once.
struct alignas(16) TableColour {
  float first;
  float second;
  float third;
};

/// A straight piece of a curve.
template <class Number>
struct Segment {
  Number base;
  Number slope;

  [[nodiscard]] CUDAFILTERS_ARITHMETIC Number at(const Number& x) const {
    return base + (slope * x);
  }
};

#ifdef __CUDACC__
/// The largest `n` for which `two_to(n)` is not above this positive number.
CUDAFILTERS_ARITHMETIC float exponent_of(float value) {
  return static_cast<float>((__float_as_int(value) >> kMantissaBits) - kExponentBias);
}

/// For a whole number from -126 to 127.
CUDAFILTERS_ARITHMETIC float two_to(float exponent) {
  return __int_as_float((static_cast<int>(exponent) + kExponentBias) << kMantissaBits);
}

/// `index` is a whole number, of which only the bits in `mask` count.
CUDAFILTERS_ARITHMETIC float float_in(const float* table, float index, unsigned mask) {
  return __ldg(table + (__float_as_uint(index + (1 << kMantissaBits)) & mask));
}

/// `index` is a whole number.
CUDAFILTERS_ARITHMETIC Colour<float> colour_in(const TableColour* table, float index) {
  const float4 entry = __ldg(reinterpret_cast<const float4*>(table) + static_cast<int>(index));
  return {entry.x, entry.y, entry.z};
}

/// The one whose index is `Bits` of the key's own bits, from bit `Shift` up.
template <int Shift, int Bits>
CUDAFILTERS_ARITHMETIC Segment<float> segment_in(const Segment<float>* table, float key) {
  const unsigned index = (__float_as_uint(key) >> Shift) & ((1U << Bits) - 1);
  const float2 entry = __ldg(reinterpret_cast<const float2*>(table) + index);
  return {entry.x, entry.y};
}
#else
template <int Shift, int Bits>
Segment<float> segment_in(const Segment<float>* table, float key) {
  return table[(std::bit_cast<unsigned>(key) >> Shift) & ((1U << Bits) - 1)];
}
#endif

}  // namespace cudafilters
