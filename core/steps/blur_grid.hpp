// How a large blur keeps its cost from growing with its size: the samples are summed onto a coarse
// grid, the Gaussian is applied there, and the result is enlarged. Blocks need only the sums.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/image/box.hpp"
#include "core/steps/blur.hpp"

namespace cudafilters {

/// The step with any grids laid out for patches of so many cells a side.
constexpr Blur in_patches(Blur step, int cells) {
  if (!step.is_coarse()) {
    return step;
  }
  step.patch_side = std::min(cells * step.of_pixels.across.cell, kMaxSide);
  int columns = 0;
  int rows = 0;
  for (int index = 0; index < step.colours(); ++index) {
    const Component& component = step.stored[index];
    const int width = component.columns(std::min(step.patch_side, step.width));
    const int height = component.rows(std::min(step.patch_side, step.height));
    columns = std::max(columns, step.cells_across(component).most_nodes(width));
    rows = std::max(rows, step.cells_down(component).most_nodes(height));
  }
  step.grid_pitch = round_up(columns, Blur::kSpareScales) + Blur::kSpareScales;
  step.grid_floats = step.grid_pitch * (rows + Blur::kSpareScales);
  return step;
}

/// Calls `function(patch)` for the parts of an area, each small enough for the scratch memory.
template <class Function>
void for_each_patch(const Blur& step, const Rect& area, const Function& function) {
  const int side = step.patch_side;
  for (int y = area.y; y < area.bottom(); y += side) {
    for (int x = area.x; x < area.right(); x += side) {
      function(Rect{x, y, std::min(side, area.right() - x), std::min(side, area.bottom() - y)});
    }
  }
}

/// The nodes of one component that a patch needs, in scratch memory. They sum levels less the
/// middle one. A Gaussian that weighs by alpha has a layer of nodes for each of `Sums`.
class BlurGrid {
 public:
  /// A node's weighted sums. They count what alpha lacks, so opaque samples add to the first alone.
  struct Sums {
    std::int64_t levels = 0;
    std::int64_t hidden = 0;  ///< Of each level times what its alpha lacks.
    std::int64_t lack = 0;
  };
  static constexpr int kHidden = 1;
  static constexpr int kLack = 2;

  constexpr BlurGrid(const Blur& step, int index, const Rect& patch)
      : across(step.cells_across(step.stored[index])),
        down(step.cells_down(step.stored[index])),
        pitch_(step.grid_pitch),
        layers_(step.layers()),
        grid_floats_(step.grid_floats),
        middle_(static_cast<int>(step.middle)),
        full_(step.opacity.weighs() ? Opacity::full(step.stored, step.stored[index]) : 1),
        nodes_(step.scratch + (2 * layers_ * index * grid_floats_)),
        scales_across_(step.kernels_for(step.stored[index]).across.scales.in(step.tables)),
        scales_down_(step.kernels_for(step.stored[index]).down.scales.in(step.tables)) {
    const Component& component = step.stored[index];
    const Rect pixels = shared_part(patch, step.treated);
    if (!is_empty(pixels)) {
      sample_columns = {pixels.x >> component.shift_x, component.columns(pixels.right())};
      sample_rows = {pixels.y >> component.shift_y, component.rows(pixels.bottom())};
      columns = across.nodes_around(sample_columns);
      rows = down.nodes_around(sample_rows);
      summed_columns = across.with_taps(columns);
      summed_rows = down.with_taps(rows);
    }
  }

  /// The sums.
  [[nodiscard]] constexpr float* node(int column, int row, int layer = 0) const {
    return nodes_ + ((2 * layer * grid_floats_) + ((row - summed_rows.begin) * pitch_) +
                     (column - summed_columns.begin));
  }
  /// What is to be enlarged, for `columns` and `rows`. Each row starts aligned for any vector.
  [[nodiscard]] constexpr float* result(int column, int row, int layer = 0) const {
    const int filtered = across.smooth ? 1 : 0;
    return nodes_ + ((((2 * layer) + filtered) * grid_floats_) + ((row - rows.begin) * pitch_) +
                     (column - columns.begin));
  }

  /// The first layer's node.
  [[nodiscard]] constexpr float plain_node(int column, int row, const Sums& sums) const {
    const std::int64_t count =
        across.smooth ? 0 : std::int64_t{across.count_of(column)} * down.count_of(row);
    return count == 0 ? static_cast<float>(sums.levels) : block_mean(sums, count);
  }

  constexpr void set(int column, int row, const Sums& sums) const {
    *node(column, row) = plain_node(column, row, sums);
    if (layers_ > 1) {
      *node(column, row, kHidden) = static_cast<float>(sums.hidden);
      *node(column, row, kLack) = static_cast<float>(sums.lack);
    }
  }

  [[nodiscard]] constexpr CellAxis::Place place_across(int x) const {
    return across.place_of(x, across.smooth ? scales_across_[x] : 1);
  }
  [[nodiscard]] constexpr CellAxis::Place place_down(int y) const {
    return down.place_of(y, down.smooth ? scales_down_[y] : 1);
  }

  /// A sample, given `enlarged(layer)` at its place.
  template <class Number, class Enlarged>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Number weighed(const Enlarged& enlarged) const {
    const auto full = static_cast<float>(full_);
    const Number plain = enlarged(0);
    const Number alpha = constant<Number>(full) - enlarged(kLack);
    const Number reciprocal = Opacity::reciprocal(alpha, alpha, full);
    return if_less(Number{}, reciprocal, ((plain * full) - enlarged(kHidden)) * reciprocal, plain);
  }

  CellAxis across;
  CellAxis down;
  // All are empty if nothing in the patch is treated.
  Span sample_columns;
  Span sample_rows;
  Span columns;  ///< The nodes around those samples.
  Span rows;
  Span summed_columns;  ///< And those that they are filtered from.
  Span summed_rows;

 private:
  [[nodiscard]] constexpr float block_mean(const Sums& sums, std::int64_t count) const {
    const std::int64_t alpha = (count * full_) - sums.lack;
    const bool is_plain = sums.lack == 0 || alpha * Opacity::kLevels < count * full_;
    const std::int64_t sum = is_plain ? sums.levels : (sums.levels * full_) - sums.hidden;
    const std::int64_t weight = is_plain ? count : alpha;
    const std::int64_t mean = (sum + (middle_ * weight) + (weight / 2)) / weight;
    return static_cast<float>(mean - middle_);
  }

  int pitch_;
  int layers_;
  int grid_floats_;
  int middle_;
  int full_;
  float* nodes_;
  const float* scales_across_;
  const float* scales_down_;
};

}  // namespace cudafilters
