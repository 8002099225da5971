// How a large blur keeps its cost from growing with its size: the samples are summed onto a coarse
// grid, the Gaussian is applied there, and the result is enlarged. Large blocks need only the sums.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/image/box.hpp"
#include "core/steps/blur.hpp"

namespace cudafilters {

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

/// The nodes of one component that a patch needs, in scratch memory. They hold levels less the
/// middle one.
class BlurGrid {
 public:
  constexpr BlurGrid(const Blur& step, int index, const Rect& patch)
      : across(step.cells_across(step.stored[index])),
        down(step.cells_down(step.stored[index])),
        pitch_(step.grid_pitch),
        nodes_(step.scratch + (2 * index * step.grid_floats)),
        spare_(nodes_ + step.grid_floats) {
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

  /// First the sums, and in the end the result.
  [[nodiscard]] constexpr float* node(int column, int row) const {
    return nodes_ + offset(column, row);
  }
  /// Between the filter's two directions.
  [[nodiscard]] constexpr float* spare(int column, int row) const {
    return spare_ + offset(column, row);
  }

  /// What a node holds, given its weighted sum.
  [[nodiscard]] constexpr float value_of(std::int64_t sum, int column, int row, int middle) const {
    const std::int64_t count = std::int64_t{across.count_of(column)} * down.count_of(row);
    if (across.smooth || count == 0) {
      return static_cast<float>(sum);
    }
    const std::int64_t mean = (sum + (middle * count) + (count / 2)) / count;
    return static_cast<float>(mean - middle);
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
  [[nodiscard]] constexpr int offset(int column, int row) const {
    return ((row - summed_rows.begin) * pitch_) + (column - summed_columns.begin);
  }

  int pitch_;
  float* nodes_;
  float* spare_;
};

}  // namespace cudafilters
