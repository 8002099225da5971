// Resampling in whole numbers. A GPU multiplies and adds two taps in one instruction, where
// floats take eight, and the lines between the two directions take half the room.
// On an H200, a whole 4K frame to 1080p in CUDAMemory takes 32 microseconds in NV12 and 58 in RGBx,
// where floats take 56 and 122. On a CPU, floats take a third longer from NV12 to a small RGB.
#pragma once

#include <cstdint>
#include <optional>

#include "core/image/layout.hpp"
#include "core/steps/taps.hpp"

namespace cudafilters {

/// A sum down a column is kept in 16 bits: less the middle level, and without its lowest byte.
constexpr int kMiddleLevel = 128;
constexpr int kDroppedBits = 8;

/// What a sum down a column starts from, so that dropping those bits rounds it.
constexpr int first_sum_down(const Taps& down) {
  return (1 << (kDroppedBits - 1)) - (kMiddleLevel << down.fraction_bits);
}

/// Samples in the high bits of 16-bit words count as bytes with a fraction, so the same bits are
/// kept of their sums. This gives the bits of such a word that are its sample's, or 0 for others.
constexpr unsigned high_bits_of(const Layout& layout) {
  const Component& luma = layout[0];
  const bool is_high =
      luma.step == 2 && luma.bits > 8 && luma.bit + luma.bits == 16 && luma.max == luma.mask();
  return is_high && layout.type == SampleType::whole && !layout.big_endian ? luma.mask() << luma.bit
                                                                           : 0;
}

/// From a sum along a line to the level that it stands for.
struct SumScale {
  float unit = 0;
  float middle = 0;

  /// `Number` holds the sum as a float.
  template <class Number>
  CUDAFILTERS_ARITHMETIC Number operator()(const Number& sum) const {
    return (sum * unit) + middle;
  }
};

/// There are rows of zeros up to a multiple of this.
constexpr int kMostPairsAtOnce = 2;

/// These have pairs of weights. Along a line, the first tap is an even one.
struct IntegerTaps {
  Taps down;
  Taps along;
  SumScale scale;
  double error = 0;  ///< The most levels by which a result can be off.

  /// Gives nothing if the weights do not fit.
  static std::optional<IntegerTaps> append(const Axis& down, const Axis& along, int depth,
                                           Tables& tables);
};

/// The weights along a line once more, if each sample's taps are all near the two inputs that it
/// would have at half the size. Each sample then has these pairs, from two before its own on.
struct Halving {
  static constexpr int kPairsBefore = 2;
  static constexpr int kPairs = (2 * kPairsBefore) + 1;

  Table<WeightPair> pairs;
  int pitch = 0;  ///< From a sample's pair to its next, or 0 if there are none.

  static Halving append(const Taps& along, Span samples, Tables& tables);
};

}  // namespace cudafilters
