// Curves in tables of straight segments, which every processor follows alike.
#pragma once

#include <functional>

#include "core/image/number.hpp"
#include "core/plan/tables.hpp"

namespace cudafilters {

/// For 0 to 1, in even steps. A steep curve such as PQ is within a millionth of its value.
struct EvenCurve {
  static constexpr int kStepBits = 12;

  Table<Segment<float>> segments;  ///< Each is centred on its step.

  template <class Number>
  CUDAFILTERS_ARITHMETIC Number operator()(const void* tables, const Number& value) const {
    // This sum is rounded to a step, whose number is then in its lowest bits.
    constexpr float kBias = 1 << (kMantissaBits - kStepBits);
    const Number x = saturated(value);
    const Number key = x + kBias;
    return segment_in<0, kStepBits + 1>(segments.in(tables), key).at(x - (key + -kBias));
  }
};

/// For any number that is not negative, in steps that grow with it.
struct OctaveCurve {
  static constexpr int kBitsInOctave = 5;
  static constexpr int kShift = kMantissaBits - kBitsInOctave;
  /// With all of the exponent, no number is outside the table.
  static constexpr int kIndexBits = 8 + kBitsInOctave;

  Table<Segment<float>> segments;

  template <class Number>
  CUDAFILTERS_ARITHMETIC Number operator()(const void* tables, const Number& x) const {
    return segment_in<kShift, kIndexBits>(segments.in(tables), x).at(x);
  }
};

EvenCurve append_even_curve(const std::function<double(double)>& function, Tables& tables);
/// It is level below 2^-64 and above 2^8, and exact at each power of two.
OctaveCurve append_octave_curve(const std::function<double(double)>& function, Tables& tables);

}  // namespace cudafilters
