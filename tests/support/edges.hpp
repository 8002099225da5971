// For following a box through an element that bends the picture.
#pragma once

#include <gst/video/video.h>

#include <algorithm>
#include <array>
#include <optional>

#include "tests/support/image.hpp"
#include "tests/support/reference_filter.hpp"

namespace test {

/// Left, top, right and bottom, in pixel corners.
using Edges = std::array<int, 4>;

inline Edges edges_of(const GstVideoRegionOfInterestMeta& region) {
  return {static_cast<int>(region.x), static_cast<int>(region.y),
          static_cast<int>(region.x + region.w), static_cast<int>(region.y + region.h)};
}

/// Black, with the largest level in each sample that has a part in the box.
inline Image marked(const Spec& spec, const Edges& box) {
  Image image(spec);
  for (int index = 0; index < spec.components(); ++index) {
    for (int y = box[1]; y < box[3]; ++y) {
      for (int x = box[0]; x < box[2]; ++x) {
        image.components[index].at(x / reference::spacing_across(spec, index),
                                   y / reference::spacing_down(spec, index)) = spec.max();
      }
    }
  }
  return image;
}

/// Of the pixels that have a sample in which two pictures differ.
inline std::optional<Edges> changed_part(const Image& one, const Image& other) {
  const Spec& spec = one.spec;
  Edges edges{spec.width, spec.height, 0, 0};
  for (int index = 0; index < spec.components(); ++index) {
    const int across = reference::spacing_across(spec, index);
    const int down = reference::spacing_down(spec, index);
    const Component& samples = one.components[index];
    for (int at = 0; at < std::ssize(samples.words); ++at) {
      if (samples.words[at] != other.components[index].words[at]) {
        const int x = at % samples.width * across;
        const int y = at / samples.width * down;
        edges = {std::min(edges[0], x), std::min(edges[1], y),
                 std::max(edges[2], std::min(x + across, spec.width)),
                 std::max(edges[3], std::min(y + down, spec.height))};
      }
    }
  }
  return edges[2] > 0 ? std::optional(edges) : std::nullopt;
}

}  // namespace test
