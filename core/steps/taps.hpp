// Resampling along one axis: which input samples make each output sample, and by what weights.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "core/image/colour.hpp"

namespace cudafilters {

enum class Method { nearest, area, bilinear, bicubic, lanczos };

/// Indices from `begin` up to, and not including, `end`.
struct Span {
  int begin = 0;
  int end = 0;

  [[nodiscard]] constexpr int size() const { return end - begin; }
  [[nodiscard]] constexpr bool contains(int index) const {
    return static_cast<unsigned>(index - begin) < static_cast<unsigned>(size());
  }
  [[nodiscard]] constexpr Span within(Span limits) const {
    const int first = std::max(begin, limits.begin);
    return {first, std::max(first, std::min(end, limits.end))};
  }
  /// The smallest span that has both. An empty one adds nothing.
  [[nodiscard]] constexpr Span joined(Span other) const {
    if (size() == 0 || other.size() == 0) {
      return size() == 0 ? other : *this;
    }
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
};

/// Where a component's samples sit among the pixels.
struct Grid {
  int spacing = 1;
  bool cosited = false;  ///< On the first pixel of each block, and not at its centre.

  /// Of sample 0, in half pixels.
  [[nodiscard]] constexpr int offset() const { return cosited ? 1 : spacing; }
  /// The samples that cover any of these pixels.
  [[nodiscard]] constexpr Span covering(Span pixels) const {
    return {pixels.begin / spacing, ((pixels.end - 1) / spacing) + 1};
  }
};

/// The input pixels `from` become the output pixels `to`.
struct Axis {
  Span from;
  Span to;
  Grid in;
  Grid out;
  bool reversed = false;
  Method method = Method::area;
  bool interlaced = false;
  bool swaps_fields = false;

  struct Weights {
    int first = 0;
    std::vector<double> values;  ///< They sum to 1, and belong to samples `step()` apart.
  };

  [[nodiscard]] int step() const { return interlaced ? 2 : 1; }
  [[nodiscard]] Weights weights(int sample) const;
  /// Of each output sample that is not border.
  [[nodiscard]] std::vector<Weights> all_weights() const;
  /// At least the input samples that these output samples draw on, and none outside `from`.
  [[nodiscard]] Span reach(Span samples) const;
};

/// Tables are floats, of which some hold the bits of an int.
CUDAFILTERS_ARITHMETIC int int_in_table(const float* entry) {
#ifdef __CUDA_ARCH__
  return __float_as_int(*entry);
#else
  return std::bit_cast<int>(*entry);
#endif
}

/// An axis's weights, kept in an operation's tables as rows with a column for each output sample:
/// the first input sample, the number of them, and then a row for each weight.
struct Taps {
  int offset = 0;
  int pitch = 0;
  int step = 1;
  int longest = 0;
  int fraction_bits = 0;  ///< Of weights that are integers.

  /// Those of one output sample.
  struct Column {
    int first;
    int count;
    const float* weights;
    int pitch;
  };

  /// Makes a column for each output sample that is not border.
  static Taps append(const Axis& axis, std::vector<float>& tables);

  /// The same columns, with `rows` weights that are all 0.
  static Taps make_room(const Axis& axis, int rows, std::vector<float>& tables);
  /// Returns where its first weight goes.
  float* start_column(std::vector<float>& tables, int sample, int first, int count) const;

  [[nodiscard]] CUDAFILTERS_ARITHMETIC Column of(const float* tables, int sample) const {
    const float* column = tables + (offset + sample);
    return {int_in_table(column), int_in_table(column + pitch), column + (2 * pitch), pitch};
  }
  /// The input samples that these output samples draw on.
  [[nodiscard]] Span inputs_of(const float* tables, Span samples) const;
};

/// After this many taps, a sum's rounding error is set aside, or it would grow to whole levels.
constexpr int kTapsInOneSum = 64;

/// The weighted sum of `load(0)` to `load(taps.count - 1)`, which is called in that order. It sums
/// differences from the first, so a flat picture stays exactly flat.
template <class Number, int MostTaps = 0, class Load>
CUDAFILTERS_ARITHMETIC Number weighted_sum(const Taps::Column& taps, const Load& load) {
  constexpr bool kIsShort = MostTaps > 0 && MostTaps <= kTapsInOneSum;
  const auto base = load(0);
  auto whole = static_cast<Number>(base);
  Number part{};
  const float* weight = taps.weights;
  for (int tap = 1;;) {
    const int end = kIsShort ? taps.count : std::min(tap + kTapsInOneSum, taps.count);
#ifdef __CUDACC__
#pragma unroll 4
#endif
    for (; tap < end; ++tap) {
      weight += taps.pitch;
      part = part + ((load(tap) - base) * *weight);
    }
    const Number sum = whole + part;
    if (kIsShort || tap >= taps.count) {
      return sum;
    }
    part = part - (sum - whole);
    whole = sum;
  }
}

}  // namespace cudafilters
