// The coarse grid of a large blur, along one axis of one component. Each node of the grid is a
// weighted sum of the samples around it, in integers, so the order of the terms does not matter.
#pragma once

#include <algorithm>

#include "core/image/view.hpp"

namespace cudafilters {

/// Each field has a node of its own at each knot, and those take turns as the fields' rows do.
struct CellAxis {
  int size = 0;  ///< In samples.
  int fields = 1;
  /// From knot to knot: in a field's samples if `smooth`, and otherwise in the frame's.
  int cell = 0;
  /// Whether a sample is shared between the knots on both sides of it, by how near they are.
  /// Otherwise a node is one block.
  bool smooth = false;
  int radius = 0;  ///< Of the filter on the grid, in knots.

  /// In the frame's samples.
  [[nodiscard]] constexpr int knot_spacing() const { return smooth ? cell * fields : cell; }

  /// Every `fields`th of these is the node's. A node outside the picture has none.
  [[nodiscard]] constexpr Span samples_of(int node) const {
    if (node < 0) {
      return {};
    }
    const int knot = node / fields * knot_spacing();
    const int start = smooth ? std::max(knot - knot_spacing() + fields, 0) : knot;
    const int first = start + ((start + node) % fields);
    return {first, std::max(first, std::min(knot + knot_spacing(), size))};
  }
  [[nodiscard]] constexpr int count_of(int node) const {
    return (samples_of(node).size() + fields - 1) / fields;
  }
  [[nodiscard]] constexpr int weight(int node, int sample) const {
    const int distance = (sample >> (fields - 1)) - ((node >> (fields - 1)) * cell);
    return smooth ? cell - std::max(distance, -distance) : 1;
  }

  /// A sample's value lies `share` of the way from one node's to another's.
  struct Place {
    int from;
    int to;
    float share;
  };
  [[nodiscard]] constexpr Place place_of(int sample) const {
    const int knot = sample / knot_spacing();
    const int node = (knot * fields) + (sample & (fields - 1));
    if (!smooth) {
      return {node, node, 0};
    }
    const int past = (sample >> (fields - 1)) - (knot * cell);
    return {node, node + fields, static_cast<float>(past) / static_cast<float>(cell)};
  }

  /// The nodes that these samples lie between.
  [[nodiscard]] constexpr Span nodes_around(Span samples) const {
    return {samples.begin / knot_spacing() * fields,
            (((samples.end - 1) / knot_spacing()) + (smooth ? 2 : 1)) * fields};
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
    return Span{((nodes.begin / fields) - (smooth ? 1 : 0)) * knot_spacing(),
                nodes.end / fields * knot_spacing()}
        .within({0, size});
  }
};

}  // namespace cudafilters
