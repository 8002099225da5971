// The step that replaces the colour samples of a region with something made of their neighbours,
// and keeps every other bit. A backend works in tiles, and only copies those outside the region.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/image/layout.hpp"
#include "core/image/number.hpp"
#include "core/plan/task.hpp"
#include "core/steps/cell_axis.hpp"
#include "core/steps/opacity.hpp"
#include "core/steps/region_mask.hpp"

namespace cudafilters {

enum class BlurMode { gaussian, sharpen, pixelate, fill };

struct Blur {
  static constexpr const char* kName = "blur";
  static constexpr int kPlanes = kMaxPlanes;
  /// Larger kernels, and all blocks, work on a coarse grid: see blur_grid.hpp.
  static constexpr int kMostRadius = 192;
  /// A shorter kernel has weights of 0 up to here, so one unrolled loop can stand for them all.
  static constexpr int kNearRadius = 6;
  /// So many scales past the picture's edge can be read, and so many nodes past a grid's.
  static constexpr int kSpareScales = 16;
  /// The weights for bytes have this many significant bits. The sum of two bytes has 9, so a float
  /// holds their product exactly.
  static constexpr int kByteWeightBits = 15;

  /// A Gaussian along one axis, of samples or of a coarse grid's nodes.
  struct Kernel {
    int radius = 0;
    Table<float> weights;  ///< From the centre's outward.
    Table<float> scales;   ///< For each sample, 1 over the sum of those that are in the picture.
    int cell = 0;          ///< As in CellAxis.
  };
  struct Kernels {
    Kernel across;
    Kernel down;
  };

  Layout stored;  ///< With whole words for samples, so that unused bits can be kept.
  int shift = 0;  ///< Of a level in its word.
  unsigned max = 0;
  /// Sums are of levels less this, which halves their rounding errors. Outside the picture is 0.
  float middle = 0;
  int width = 0;
  int height = 0;
  int fields = 1;
  BlurMode mode = BlurMode::gaussian;
  Kernels of_pixels;
  Kernels of_blocks;  ///< For subsampled chroma.
  float amount = 0;
  std::array<unsigned, 3> fill{};
  RegionMask region;
  const void* tables = nullptr;
  Opacity opacity;
  /// The most that rounding takes from the Gaussian of opaque samples, as a share of it.
  float opaque_slack = 0;

  // For a coarse grid.
  Rect treated;  ///< The bounds of the region, in whole chroma blocks.
  float* scratch = nullptr;
  // Each backend sets these, by `in_patches`.
  int grid_floats = 0;  ///< Each layer of each colour has two grids of this size.
  int grid_pitch = 0;
  int patch_side = kMaxSide;  ///< In pixels: how much of the picture such a grid serves.

  void bind(const Task& task) {
    tables = task.workspace.tables;
    scratch = task.workspace.scratch;
  }

  [[nodiscard]] constexpr int colours() const { return stored[1].exists() ? 3 : 1; }
  [[nodiscard]] constexpr bool is_coarse() const { return of_pixels.across.cell > 0; }
  /// As in BlurGrid.
  [[nodiscard]] constexpr int layers() const {
    return opacity.weighs() && mode != BlurMode::pixelate ? 3 : 1;
  }
  [[nodiscard]] constexpr int floats_of_grids() const {
    return 2 * layers() * colours() * grid_floats;
  }
  [[nodiscard]] constexpr CellAxis cells_across(const Component& component) const {
    const Kernel& kernel = kernels_for(component).across;
    return {component.columns(width), 1, kernel.cell, mode != BlurMode::pixelate, kernel.radius};
  }
  [[nodiscard]] constexpr CellAxis cells_down(const Component& component) const {
    const Kernel& kernel = kernels_for(component).down;
    return {component.rows(height), fields, kernel.cell, mode != BlurMode::pixelate, kernel.radius};
  }

  [[nodiscard]] constexpr const Kernels& kernels_for(const Component& component) const {
    return component.shift_x > 0 ? of_blocks : of_pixels;
  }
  /// A colour component, for reading its levels.
  [[nodiscard]] constexpr Component component(int index) const {
    Component levels = stored[index];
    levels.bit += shift;
    levels.bits -= shift;
    levels.max = max;
    return levels;
  }

  /// For one of a component's rows: a bit for each pixel from `x` on, as in RegionMask.
  [[nodiscard]] CUDAFILTERS_ARITHMETIC unsigned region_bits(const Component& component, int x,
                                                            int row) const {
    if (component.shift_y == 0) {
      return region.bits(tables, x, row);
    }
    const int first = (2 * row) - (fields == 2 ? row % 2 : 0);
    return region.bits(tables, x, first) |
           (first + fields < height ? region.bits(tables, x, first + fields) : 0);
  }
  /// Whether those bits have any pixel of the sample that is `column` samples on.
  static constexpr bool covers(unsigned bits, const Component& component, int column) {
    return ((bits >> (column << component.shift_x)) & (component.shift_x > 0 ? 3 : 1)) != 0;
  }

  /// The Gaussian's sums for samples 0 to `Count - 1`, which share what `load(sample)` gives. It
  /// goes from the outside in, so that the small terms are not lost. `Bytes` promises that
  /// the samples are whole numbers of 8 bits, which only saves time.
  template <int Count, class Number, bool Bytes = false, class Load>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC std::array<Number, Count> sums(const Kernel& kernel,
                                                                      const Load& load) const {
    const float* weights = kernel.weights.in(tables);
    std::array<Number, Count> sum{};
    sum.fill(Number{} * -1.0F);  // Only a negative zero lets a compiler drop the first addition.
    std::array<Number, Count> before{};
    std::array<Number, Count> after{};
    CUDAFILTERS_UNROLL
    for (int at = 1; at < Count; ++at) {
      before[at - 1] = load(at - 1 - kernel.radius);
      after[at] = load(at + kernel.radius);
    }
    // The two windows are rings, which are back where they began after each `Count` steps.
    const auto go_round = [&](int start, int turns) __attribute__((always_inline)) {
      CUDAFILTERS_UNROLL
      for (int turn = 0; turn < Count && turn < turns; ++turn) {
        const int distance = start - turn;
        before[(turn + Count - 1) % Count] = load(Count - 1 - distance);
        after[(Count - turn) % Count] = load(distance);
        const float weight = weights[distance];
        CUDAFILTERS_UNROLL
        for (int at = 0; at < Count; ++at) {
          const Number pair = before[(at + turn) % Count] + after[(at + Count - turn) % Count];
          if constexpr (Bytes) {
            sum[at] = plus_exact_product(sum[at], pair, weight);
          } else {
            sum[at] = sum[at] + (pair * weight);
          }
        }
      }
    };
    // A whole round has no branch in it, so all its loads are under way at once.
    int start = kernel.radius;
    for (; start >= Count; start -= Count) {
      go_round(start, Count);
    }
    go_round(start, start);
    CUDAFILTERS_UNROLL
    for (int at = 0; at < Count; ++at) {
      sum[at] = sum[at] + load(at);  // The centre's weight is 1.
    }
    return sum;
  }

  /// As in Opacity, given the Gaussian of alpha. All of its weights are positive, so that tells
  /// whether the taps are opaque, as nearly as matters.
  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Number reciprocal(const Number& alpha, float full) const {
    return Opacity::reciprocal(alpha, alpha + (full * opaque_slack), full);
  }

  /// The columns and rows that the Gaussians of these samples draw on, in the picture or not.
  [[nodiscard]] constexpr std::array<Span, 2> window_of(const Component& component,
                                                        const Rect& samples) const {
    const auto& [across, down] = kernels_for(component);
    return {Span{samples.x - across.radius, samples.right() + across.radius},
            Span{samples.y - (down.radius * fields), samples.bottom() + (down.radius * fields)}};
  }

  /// Both are less the middle level, and the result is not.
  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Number sharpened(const Number& own,
                                                        const Number& blurred) const {
    return (own + middle) + ((own - blurred) * amount);
  }
};

}  // namespace cudafilters
