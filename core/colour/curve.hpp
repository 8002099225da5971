// Curves in tables of straight segments, which every processor follows alike.
#pragma once

#include <functional>

#include "core/image/number.hpp"
#include "core/plan/tables.hpp"

namespace cudafilters {

struct Curve {
  Table<Segment<float>> table;
  /// Found once, since a kernel would take four instructions over it for each sample.
  const Segment<float>* segments = nullptr;

  void bind(const void* tables) { segments = table.in(tables); }
};

/// For 0 to 1, in even steps, with a segment centred on each. A steep curve such as PQ is within a
/// millionth of its value.
struct EvenCurve : Curve {
  static constexpr int kStepBits = 12;

  template <class Number>
  CUDAFILTERS_ARITHMETIC Number operator()(const Number& value) const {
    // This sum is rounded to a step, whose number is then in its lowest bits.
    constexpr float kBias = 1 << (kMantissaBits - kStepBits);
    const Number x = saturated(value);
    const Number key = x + kBias;
    return segment_in<0, kStepBits + 1>(segments, key).at(x - (key + -kBias));
  }
};

/// For any number that is not negative, in steps that grow with it.
struct OctaveCurve : Curve {
  static constexpr int kBitsInOctave = 5;
  static constexpr int kShift = kMantissaBits - kBitsInOctave;
  /// With all of the exponent, no number is outside the table.
  static constexpr int kIndexBits = 8 + kBitsInOctave;

  template <class Number>
  CUDAFILTERS_ARITHMETIC Number operator()(const Number& x) const {
    return segment_in<kShift, kIndexBits>(segments, x).at(x);
  }
};

EvenCurve append_even_curve(const std::function<double(double)>& function, Tables& tables);
/// It is level below 2^-64 and above 2^8, and exact at each power of two.
OctaveCurve append_octave_curve(const std::function<double(double)>& function, Tables& tables);

}  // namespace cudafilters
