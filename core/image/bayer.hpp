#pragma once

namespace cudafilters {

/// What makes a gray picture a sensor's mosaic. Of each 2x2 pixels one is red, the one across from
/// it blue, and the others green.
struct Bayer {
  int red_column = 0;
  int red_row = 0;
  int depth = 8;

  [[nodiscard]] constexpr int max() const { return (1 << depth) - 1; }
  bool operator==(const Bayer&) const = default;
};

}  // namespace cudafilters
