// The step for a separable filter. Each input component is filtered down its columns, and the lines
// that this makes are filtered along, straight to the sites of the output's samples. There the
// colour matrix is applied. A line is an output row, or when `transposed` an output column.
#pragma once

#include <array>
#include <cstdint>

#include "core/image/picture.hpp"
#include "core/image/placement.hpp"
#include "core/image/read_level.hpp"
#include "core/ops/colour_matrix.hpp"
#include "core/plan/alpha.hpp"
#include "core/plan/taps.hpp"

namespace cudafilters {

struct Operation;

struct Resample {
  static constexpr int kPlanes = kMaxPlanes;
  /// A GPU works on squares of this many pixels, and so on whole multiples of this many lines.
  static constexpr int kTileSide = 32;
  /// And on runs of this many columns.
  static constexpr int kRun = 4;

  /// How one input component reaches one kind of site.
  struct Source {
    Taps down;
    Taps along;
    Span columns;     ///< Whole runs. It is empty if the component is not needed.
    int scratch = 0;  ///< Where column 0 would be in a line of scratch memory.

    [[nodiscard]] constexpr bool is_used() const { return columns.size() > 0; }
  };

  /// The output's pixels, or its chroma blocks.
  struct Sites {
    int line_shift = 0;  ///< Its subsampling.
    int place_shift = 0;
    Span lines;  ///< These lines, at these places, have the picture. The rest is border.
    Span places;
    std::array<Source, kComponents> sources{};
  };

  Layout in;
  Layout out;
  int in_width = 0;
  int in_height = 0;
  int out_width = 0;
  int out_height = 0;
  /// Whether the input's rows and columns trade roles, so that a row is shrunk before a column is
  /// enlarged. The other order could take the square of the time.
  bool sideways = false;
  bool transposed = false;
  int scratch_pitch = 0;
  int scratch_lines = 0;
  ColourMatrix matrix;
  Alpha alpha;
  Colour<float> border{};
  float border_alpha = 0;
  std::array<Sites, 2> sites{};

  [[nodiscard]] constexpr int kinds_of_site() const { return out.is_subsampled() ? 2 : 1; }
  /// Whether an output component is made at that kind of site.
  [[nodiscard]] constexpr bool makes(int kind, int component) const {
    return out[component].exists() && (out[component].shift_x > 0) == (kind == 1);
  }
  /// How many columns an input component has.
  [[nodiscard]] constexpr int columns_of(const Component& component) const {
    return sideways ? component.rows(in_height) : component.columns(in_width);
  }
  /// An input sample, of any format and at any address.
  [[nodiscard]] constexpr float level(const Component& component, ConstPlane plane, int column,
                                      int row) const {
    return static_cast<float>(
        read_level(in, component, plane.at(0, sideways ? column : row), sideways ? row : column));
  }
};

struct ResampleSettings {
  Placement placement;
  Method method = Method::bicubic;
  bool interlaced = false;
  ColourMatrix matrix;
  Colour<float> border{};  ///< In the output's levels.
  float border_alpha = 0;
};

Operation resample(const Picture& in, const Picture& out, const ResampleSettings& settings);

}  // namespace cudafilters
