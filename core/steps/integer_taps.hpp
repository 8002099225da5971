// Resampling bytes in whole numbers. A GPU multiplies and adds two taps in one instruction, where
// floats take eight, and the lines between the two directions take half the room.
// On an H200, a whole 4K frame to 1080p in CUDAMemory takes 32 microseconds in NV12 and 58 in RGBx,
// where floats take 56 and 122. On a CPU, floats take a third longer from NV12 to a small RGB.
#pragma once

#include <cstdint>
#include <optional>

#include "core/steps/taps.hpp"

namespace cudafilters {

/// A sum down a column is kept in 16 bits: less the middle level, and without its lowest byte.
constexpr int kMiddleLevel = 128;
constexpr int kDroppedBits = 8;

/// What a sum down a column starts from, so that dropping those bits rounds it.
constexpr int first_sum_down(const Taps& down) {
  return (1 << (kDroppedBits - 1)) - (kMiddleLevel << down.fraction_bits);
}

/// The level that a sum along a line stands for. `Number` holds the sum as a float.
template <class Number>
CUDAFILTERS_ARITHMETIC Number level_of_sum(const Number& sum, float unit) {
  return (sum * unit) + static_cast<float>(kMiddleLevel);
}

/// There are rows of zeros up to a multiple of this.
constexpr int kMostPairsAtOnce = 2;

/// These have pairs of weights. Along a line, the first tap is an even one.
struct IntegerTaps {
  Taps down;
  Taps along;
  float unit = 0;    ///< Of a sum along, in levels.
  double error = 0;  ///< The most levels by which a result can be off.

  /// Gives nothing if the weights do not fit.
  static std::optional<IntegerTaps> append(const Axis& down, const Axis& along, Tables& tables);
};

}  // namespace cudafilters
