// The coarse grid of a large blur, along one axis of one component. Each node of the grid is a
// weighted sum of the samples around it, in integers, so the order of the terms does not matter.
#pragma once

#include <algorithm>
#include <array>

#include "core/image/colour.hpp"
#include "core/image/view.hpp"

namespace cudafilters {

/// Each field has a node of its own at each knot, and those take turns as the fields' rows do.
struct CellAxis {
  int size = 0;  ///< In samples.
  int fields = 1;
  /// From knot to knot: in a field's samples if `smooth`, and otherwise in the frame's.
  int cell = 0;
  /// Whether a sample is shared among three knots, by a quadratic B-spline. That blurs alike
  /// wherever the sample lies, so cells can be twice as large as with straight lines between two.
  /// Otherwise a node is one block.
  bool smooth = false;
  int radius = 0;  ///< Of the filter on the grid, in knots.

  /// Up to this smooth cell, a float holds a weighted sample and 32 bits hold a column of them.
  static constexpr int kLargestSmoothCell = 24;
  static constexpr int kMostTaps = (3 * kLargestSmoothCell) - 2;

  /// In the frame's samples.
  [[nodiscard]] constexpr int knot_spacing() const { return smooth ? cell * fields : cell; }
  /// A node's samples, in the picture or not, if they are a field's: the first, and how many.
  [[nodiscard]] constexpr int first_tap(int knot) const {
    return (smooth ? knot - 2 : knot) * cell;
  }
  [[nodiscard]] constexpr int taps() const { return smooth ? (3 * cell) - 2 : cell; }

  /// Every `fields`th of these is the node's. A node outside the picture has none.
  [[nodiscard]] constexpr Span samples_of(int node) const {
    if (node < 0) {
      return {};
    }
    const int tap = first_tap(node >> (fields - 1));
    const int spacing = smooth ? fields : 1;
    const int start = std::max(tap, 0) * spacing;
    const int first = start + ((start + node) & (fields - 1));
    return {first, std::max(first, std::min((tap + taps()) * spacing, size))};
  }
  [[nodiscard]] constexpr int count_of(int node) const {
    return (samples_of(node).size() + fields - 1) >> (fields - 1);
  }

  [[nodiscard]] constexpr int weight_of_tap(int tap) const {
    const auto ramp = [](int length) { return length > 0 ? length * (length + 1) / 2 : 0; };
    return smooth ? ramp(tap + 1) - (3 * (ramp(tap + 1 - cell) - ramp(tap + 1 - (2 * cell)))) : 1;
  }
  [[nodiscard]] constexpr int weight(int node, int sample) const {
    return weight_of_tap((sample >> (fields - 1)) - first_tap(node >> (fields - 1)));
  }

  /// A sample is made of its first node and, if `smooth`, the next two of its field.
  struct alignas(16) Place {
    int node;
    std::array<float, 3> weights;
  };
  [[nodiscard]] constexpr Place place_of(int sample, float scale) const {
    const int node = (sample / knot_spacing() * fields) + (sample & (fields - 1));
    const auto scaled = [&](int later) {
      return static_cast<float>(weight(node + (later * fields), sample)) * scale;
    };
    return {node, {scaled(0), scaled(1), scaled(2)}};
  }
  /// `value(later)` is that of a place's node, or of one so many knots on.
  template <class Weight, class Value>
  static CUDAFILTERS_ARITHMETIC auto between(const std::array<Weight, 3>& weights,
                                             const Value& value) {
    return ((value(0) * weights[0]) + (value(1) * weights[1])) + (value(2) * weights[2]);
  }

  /// The nodes that these samples are made of.
  [[nodiscard]] constexpr Span nodes_around(Span samples) const {
    return {samples.begin / knot_spacing() * fields,
            (((samples.end - 1) / knot_spacing()) + (smooth ? 3 : 1)) * fields};
  }
  /// And all that the filter draws on for them.
  [[nodiscard]] constexpr Span with_taps(Span nodes) const {
    return {nodes.begin - (radius * fields), nodes.end + (radius * fields)};
  }
  /// The most nodes that so many samples can need, wherever they start.
  [[nodiscard]] constexpr int most_nodes(int samples) const {
    return with_taps(nodes_around({0, samples})).size() + fields;
  }
  /// The input samples that these output samples draw on.
  [[nodiscard]] constexpr Span reach(Span samples) const {
    const Span nodes = with_taps(nodes_around(samples));
    return Span{((nodes.begin / fields) - (smooth ? 2 : 0)) * knot_spacing(),
                nodes.end / fields * knot_spacing()}
        .within({0, size});
  }
};

}  // namespace cudafilters
