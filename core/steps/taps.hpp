// Resampling along one axis: which input samples make each output sample, and by what weights.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/image/colour.hpp"
#include "core/image/view.hpp"
#include "core/plan/tables.hpp"

namespace cudafilters {

enum class Method { nearest, area, bilinear, bicubic, lanczos };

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
  /// The output samples that are not border.
  [[nodiscard]] Span samples() const { return out.covering(to); }
  [[nodiscard]] Weights weights(int sample) const;
  [[nodiscard]] std::vector<Weights> all_weights() const;
  /// At least the input samples that these output samples draw on, and none outside `from`.
  [[nodiscard]] Span reach(Span samples) const;
};

/// Two weights of 16 bits, the first in the low ones.
struct WeightPair {
  std::int32_t bits;
};

/// An axis's weights, in rows with a column for each output sample that is not border.
struct Taps {
  /// The input samples of one output sample.
  struct alignas(8) Inputs {
    int first;
    int count;
  };
  /// Those, and their weights.
  template <class Weight>
  struct Column {
    int first;
    int count;
    const Weight* weights;
    int pitch;
  };

  Table<Inputs> inputs;
  Table<float> weights;     ///< It has these,
  Table<WeightPair> pairs;  ///< or these.
  int pitch = 0;
  int step = 1;
  int longest = 0;
  int fraction_bits = 0;  ///< Of weights that are integers.

  static Taps append(const Axis& axis, Tables& tables);
  /// With no weights yet.
  static Taps append_inputs(const Axis& axis, const std::vector<Axis::Weights>& columns,
                            Tables& tables);

  [[nodiscard]] CUDAFILTERS_ARITHMETIC Column<float> of(const void* tables, int sample) const {
    const Inputs own = *inputs.in(tables, sample);
    return {own.first, own.count, weights.in(tables, sample), pitch};
  }
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Column<WeightPair> pairs_of(const void* tables,
                                                                   int sample) const {
    const Inputs own = *inputs.in(tables, sample);
    return {own.first, own.count, pairs.in(tables, sample), pitch};
  }
  /// The input samples that these output samples draw on.
  [[nodiscard]] Span inputs_of(const void* tables, Span samples) const;
};

/// After this many taps, a sum's rounding error is set aside, or it would grow to whole levels.
constexpr int kTapsInOneSum = 64;

/// The weighted sum of `load(0)` to `load(taps.count - 1)`, which is called in that order. It sums
/// differences from the first, so a flat picture stays exactly flat.
template <class Number, int MostTaps = 0, class Load>
CUDAFILTERS_ARITHMETIC Number weighted_sum(const Taps::Column<float>& taps, const Load& load) {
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
