// The step that follows a conversion, and writes over its colours where weighing them by alpha
// gives others. It filters down and then along as Resample does, but always in floats: rounded
// weights are too coarse where alpha is low.
#pragma once

#include <algorithm>
#include <array>

#include "core/image/box.hpp"
#include "core/steps/opacity.hpp"
#include "core/steps/resample.hpp"

namespace cudafilters {

/// Sums over some taps: of each colour times its alpha, and last of alpha.
template <class Number>
struct Premultiplied {
  std::array<Number, kComponents> sums{};
  Number least{};  ///< The lowest alpha among the taps,
  Number most{};   ///< and the highest.

  /// One sample as a tap.
  static CUDAFILTERS_ARITHMETIC Premultiplied of(const Colour<Number>& colour, const Number& alpha,
                                                 float weight) {
    const Number share = alpha * weight;
    return {
        {colour.first * share, colour.second * share, colour.third * share, share}, alpha, alpha};
  }

  CUDAFILTERS_ARITHMETIC Premultiplied operator*(float weight) const {
    return {
        {sums[0] * weight, sums[1] * weight, sums[2] * weight, sums[kAlpha] * weight}, least, most};
  }
};

/// Adds up taps in their order, in any number of goes. Unlike `weighted_sum` it takes no
/// differences, so its error is small where all the terms are.
template <class Number>
class TapSum {
 public:
  /// For a sum of fewer than `kTapsInOneSum` taps.
  CUDAFILTERS_ARITHMETIC void add_early(const Premultiplied<Number>& term) {
    for (int index = 0; index < kComponents; ++index) {
      part_[index] = part_[index] + term.sums[index];
    }
    least_ = lesser(least_, term.least);
    most_ = greater(most_, term.most);
  }

  CUDAFILTERS_ARITHMETIC void add(int tap, const Premultiplied<Number>& term) {
    add_early(term);
    settle_before(tap + 1);
  }

  /// The same of `term(tap)` for each of these.
  template <class Term>
  CUDAFILTERS_ARITHMETIC void add(Span taps, const Term& term) {
    for (int tap = taps.begin; tap < taps.end;) {
      const int end = std::min((tap | (kTapsInOneSum - 1)) + 1, taps.end);
#ifdef __CUDACC__
#pragma unroll 4
#endif
      for (; tap < end; ++tap) {
        add_early(term(tap));
      }
      settle_before(tap);
    }
  }

  [[nodiscard]] CUDAFILTERS_ARITHMETIC Premultiplied<Number> total() const {
    return {{whole_[0] + part_[0], whole_[1] + part_[1], whole_[2] + part_[2],
             whole_[kAlpha] + part_[kAlpha]},
            least_,
            most_};
  }

 private:
  static constexpr float kAboveAnyAlpha = 1 << 20;

  CUDAFILTERS_ARITHMETIC void settle_before(int tap) {
    if (tap % kTapsInOneSum == 0) {
      for (int index = 0; index < kComponents; ++index) {
        const Number sum = whole_[index] + part_[index];
        part_[index] = part_[index] - (sum - whole_[index]);
        whole_[index] = sum;
      }
    }
  }

  std::array<Number, kComponents> whole_{};
  std::array<Number, kComponents> part_{};
  Number least_ = constant<Number>(kAboveAnyAlpha);
  Number most_{};
};

struct Reweigh {
  static constexpr const char* kName = "weigh by alpha";
  static constexpr int kPlanes = kMaxPlanes;
  /// Samples are at pixels, or at chroma blocks. The component with the same index is at those.
  static constexpr int kKinds = 2;

  struct Filter {
    Taps taps;
    Table<Span> reaches;  ///< As in Axis, of each sample.

    /// For samples that are not border.
    [[nodiscard]] constexpr Span reach(const void* tables, Span samples) const {
      return reaches.in(tables, samples.begin)->joined(*reaches.in(tables, samples.end - 1));
    }
  };

  /// How one kind of the input's samples reaches one kind of the output's.
  struct Source {
    unsigned outputs = 0;  ///< A bit for each component that it has a say in.
    Filter down;
    Filter along;
  };

  struct Sites {
    int line_shift = 0;
    Span lines;  ///< As in Resample. They are empty if there is nothing to weigh.
    Span places;
    std::array<Source, kKinds> sources{};
  };

  /// What a sample's sources add up to.
  template <class Number>
  struct Sample {
    Colour<Number> colour{};
    /// By output component. Its weights are plain if either is 0.
    std::array<Number, 3> least_reciprocal{constant<Number>(1), constant<Number>(1),
                                           constant<Number>(1)};
    std::array<Number, 3> alpha_range{};

    /// 0 as in Opacity, and for taps of any one alpha, so that a flat picture stays flat.
    [[nodiscard]] CUDAFILTERS_ARITHMETIC Number weighs(int output) const {
      return lesser(least_reciprocal[output], alpha_range[output]);
    }
  };

  Layout in;
  Layout out;
  int in_width = 0;
  bool sideways = false;  ///< These two are as in Resample.
  bool transposed = false;
  int most_columns = 0;  ///< That one line draws on, in all its sources.
  Opacity opacity;
  ColourMatrix matrix;
  std::array<Sites, kKinds> sites{};

  [[nodiscard]] constexpr bool is_of_kind(int input, int kind) const {
    return in[input].shift_x == kind;
  }

  /// One of the input's samples, in any format and at any address.
  [[nodiscard]] CUDAFILTERS_ARITHMETIC float level(const ConstPlanes& planes, int input, int column,
                                                   int row) const {
    const int x = sideways ? row : column;
    const std::uint8_t* bytes = planes[in[input].plane].at(0, sideways ? column : row);
    return in.type == SampleType::single ? reinterpret_cast<const float*>(bytes)[x]
                                         : static_cast<float>(read_level(in, in[input], bytes, x));
  }

  /// The alpha that goes with one of those.
  [[nodiscard]] CUDAFILTERS_ARITHMETIC float alpha(const ConstPlanes& planes, int kind, int column,
                                                   int row) const {
    if (kind == 0) {
      // Floats may have overshot.
      return clamped(level(planes, kAlpha, column, row), 0, static_cast<float>(in[kAlpha].max));
    }
    return static_cast<float>(opacity.at(in, in[kind], planes[in[kAlpha].plane],
                                         sideways ? row : column, sideways ? column : row));
  }

  /// The lines of those sites that are in an area of the output.
  [[nodiscard]] constexpr Span lines_in(const Sites& own, const Rect& area) const {
    const Span pixels = transposed ? Span{area.x, area.right()} : Span{area.y, area.bottom()};
    return Span{pixels.begin >> own.line_shift, ((pixels.end - 1) >> own.line_shift) + 1}.within(
        own.lines);
  }

  /// The input pixels whose alpha has a say in these samples.
  [[nodiscard]] constexpr Rect window_of(const void* tables, const Sites& own, Span lines,
                                         Span places) const {
    Rect window;
    for (int kind = 0; kind < kKinds; ++kind) {
      if (const Source& source = own.sources[kind]; source.outputs != 0) {
        const Span rows = source.down.reach(tables, lines);
        const Span columns = source.along.reach(tables, places);
        window = joined(window, opacity.pixels_of(in[kind], sideways ? rows : columns,
                                                  sideways ? columns : rows));
      }
    }
    return window;
  }

  /// Takes in what the input's samples of one kind sum to.
  template <class Number>
  CUDAFILTERS_ARITHMETIC void add(Sample<Number>& sample, int kind, unsigned outputs,
                                  const Premultiplied<Number>& total) const {
    const auto full = static_cast<float>(Opacity::full(in, in[kind]));
    // Even taps of one alpha need their sums, if those of the other kind differ.
    const Number reciprocal = Opacity::reciprocal(total.sums[kAlpha], Number{}, full);
    if (is_of_kind(0, kind)) {
      sample.colour.first = total.sums[0] * reciprocal;
    }
    if (is_of_kind(1, kind)) {
      sample.colour.second = total.sums[1] * reciprocal;
      sample.colour.third = total.sums[2] * reciprocal;
    }
    for (int output = 0; output < 3; ++output) {
      if (((outputs >> output) & 1) != 0) {
        sample.least_reciprocal[output] = lesser(sample.least_reciprocal[output], reciprocal);
        sample.alpha_range[output] = greater(sample.alpha_range[output], total.most - total.least);
      }
    }
  }
};

/// Adds such a pass to an operation that converts so, if both pictures have alpha and any sample
/// has several taps.
void append_reweigh(Operation& operation, const Picture& in, const Picture& out,
                    const ResampleSettings& settings);

}  // namespace cudafilters
