// Blend, a strip of cells at a time. A strip that no layer meets costs only the search.
#include "core/steps/blend.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "cpu/steps.hpp"

namespace cudafilters::cpu {
namespace {

constexpr int kStripCells = 32;
constexpr int kTileRows = 32;

/// The cells of a strip from `begin` on, as bits.
std::uint64_t cells_from(int begin) {
  return ~std::uint64_t{0} << std::clamp(begin, 0, kStripCells);
}

std::uint64_t cells_met(const Reach& reach, const Rect& strip) {
  if (!reach.meets(strip)) {
    return 0;
  }
  const auto cell_at = [&](int x) { return (x - strip.x) >> 1; };
  const auto& [area, hole] = reach;
  const bool crosses_hole = strip.y >= hole.y && strip.bottom() <= hole.bottom();
  const std::uint64_t in_hole =
      cells_from(cell_at(hole.x + 1)) & ~cells_from(cell_at(hole.right()));
  return cells_from(cell_at(area.x)) & ~cells_from(cell_at(area.right() + 1)) &
         ~(crosses_hole ? in_hole : 0);
}

/// For the layers in `indices`. `cells` is room to work in.
void blend_strip(const Job<Blend>& job, const Rect& strip, std::span<const int> indices,
                 std::array<Blend::Cell, kStripCells>& cells) {
  std::uint64_t begun = 0;
  for (const int index : indices) {
    const std::uint64_t met = cells_met(job.step.reaches[index], strip);
    for (std::uint64_t left = met; left != 0; left &= left - 1) {
      const int at = std::countr_zero(left);
      if (((begun >> at) & 1) == 0) {
        cells[at] = {strip.x + (2 * at), strip.y};
      }
      job.step.lay(index, cells[at]);
    }
    begun |= met;
  }
  for (; begun != 0; begun &= begun - 1) {
    job.step.write(cells[std::countr_zero(begun)], job.in, job.out);
  }
}

}  // namespace

std::size_t scratch_floats(const Blend& step) {
  return step.layer_count;
}

void run(const Blend& step, const Task& task) {
  const Job job = task.job(step);
  const Rect& area = job.area;
  auto* const indices = reinterpret_cast<int*>(task.workspace.scratch);
  std::array<Blend::Cell, kStripCells> cells;
  for (int top = area.y; top < area.bottom(); top += kTileRows) {
    for (int left = area.x; left < area.right(); left += 2 * kStripCells) {
      const Rect tile{left, top, std::min(2 * kStripCells, area.right() - left),
                      std::min(kTileRows, area.bottom() - top)};
      std::size_t count = 0;
      for (int index = 0; index < step.layer_count; ++index) {
        if (job.step.reaches[index].meets(tile)) {
          indices[count++] = index;
        }
      }
      for (int row = top / 2; count > 0 && step.top_of(row) < tile.bottom(); ++row) {
        blend_strip(job, {left, step.top_of(row), tile.width, step.row_spacing + 1},
                    {indices, count}, cells);
      }
    }
  }
}

}  // namespace cudafilters::cpu
