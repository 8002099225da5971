// The step for a separable filter. Each input component is filtered down its columns, and the lines
// that this makes are filtered along, straight to the sites of the output's samples. There the
// colour matrix is applied. A line is an output row, or when `transposed` an output column.
#pragma once

#include <array>
#include <cstdint>

#include "core/colour/matrix.hpp"
#include "core/image/picture.hpp"
#include "core/image/placement.hpp"
#include "core/image/read_level.hpp"
#include "core/plan/operation.hpp"
#include "core/steps/alpha.hpp"
#include "core/steps/integer_taps.hpp"
#include "core/steps/taps.hpp"

namespace cudafilters {

struct Resample {
  static constexpr const char* kName = "resample";
  static constexpr int kPlanes = kMaxPlanes;
  /// A GPU works on tiles of this many pixels.
  static constexpr int kTilePlaces = 64;
  static constexpr int kTileLines = 16;
  /// What a tile can keep in shared memory.
  static constexpr int kMostWindowWords = 9728;
  /// In floats, a GPU filters this many columns down at once.
  static constexpr int kRun = 4;

  /// The part of a component's lines that one tile needs, as it lies in a GPU's shared memory: in
  /// words of two columns.
  struct Window {
    static constexpr int kPerRunBits = 22;

    int offset = 0;
    int pitch = 0;
    int run = 0;  ///< How many columns one load brings.
    int runs = 0;
    int per_run = 0;      ///< 1 over `runs`, rounded up.
    Table<Span> columns;  ///< Of each tile.
  };

  /// How one input component reaches one kind of site.
  struct Source {
    Taps down;
    Taps along;
    Span columns;     ///< Whole runs. It is empty if the component is not needed.
    int scratch = 0;  ///< Where column 0 would be in a line of scratch memory.
    SumScale scale;   ///< As in IntegerTaps.
    Window window;
    Halving halving;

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
  int window_words = 0;  ///< Of all sources, or 0 if the work is in floats.
  int scratch_pitch = 0;
  ColourMatrix matrix;
  Alpha alpha;
  Colour<float> border{};
  float border_alpha = 0;
  std::array<Sites, 2> sites{};

  [[nodiscard]] constexpr bool is_in_integers() const { return window_words > 0; }
  [[nodiscard]] constexpr int places() const { return transposed ? out_height : out_width; }
  [[nodiscard]] constexpr int lines() const { return transposed ? out_width : out_height; }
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
  [[nodiscard]] constexpr unsigned level(const Component& component, ConstPlane plane, int column,
                                         int row) const {
    return read_level(in, component, plane.at(0, sideways ? column : row), sideways ? row : column);
  }
  /// The same where the input is floats.
  [[nodiscard]] CUDAFILTERS_ARITHMETIC const float* float_at(ConstPlane plane, int column,
                                                             int row) const {
    return reinterpret_cast<const float*>(plane.at(0, sideways ? column : row)) +
           (sideways ? row : column);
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

/// The two axes of one input component, on its way to one kind of site.
struct Axes {
  Axis along;
  Axis down;
};

/// `from` and `to` are an input and an output component.
Axes axes_of(const Picture& in, const Component& from, const Picture& out, const Component& to,
             const ResampleSettings& settings);
bool goes_sideways(const Placement& placement);

Operation resample(const Picture& in, const Picture& out, const ResampleSettings& settings);

}  // namespace cudafilters
