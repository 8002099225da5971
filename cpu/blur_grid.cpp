// The coarse grids of a large blur.
#include "cpu/blur_grid.hpp"

#include <algorithm>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/blur_grid.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/reader-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

static_assert(kLanes <= Blur::kSpareScales);

/// Sums down the columns first, which 32 bits hold.
void sum_onto_nodes(const Job<Blur>& job, int index, const BlurGrid& grid, float* line) {
  const Blur& step = job.step;
  const Component component = step.component(index);
  const Span columns = grid.across.reach(grid.sample_columns);
  const int padded = round_up(columns.size(), kLanes);
  auto* const sums = reinterpret_cast<std::int32_t*>(line + padded);
  const Floats middle = Floats::all(step.middle);
  std::fill_n(line, padded, 0.0F);
  for (int row = grid.summed_rows.begin; row < grid.summed_rows.end; ++row) {
    std::fill_n(sums, padded, 0);
    const Span rows = grid.down.samples_of(row);
    for (int y = rows.begin; y < rows.end; y += step.fields) {
      read_row(step.stored, component, job.in[component.plane].at(0, y), columns.begin,
               columns.size(), line);
      const Floats weight = Floats::all(static_cast<float>(grid.down.weight(row, y)));
      for (int x = 0; x < padded; x += kLanes) {
        // The product is below 2^24, and so exact.
        const auto term =
            hn::ConvertTo(IntLanes(), ((Floats::load(line + x) - middle) * weight).lanes);
        hn::StoreU(hn::Add(hn::LoadU(IntLanes(), sums + x), term), IntLanes(), sums + x);
      }
    }
    for (int column = grid.summed_columns.begin; column < grid.summed_columns.end; ++column) {
      const Span own = grid.across.samples_of(column);
      std::int64_t sum = 0;
      for (int x = own.begin; x < own.end; ++x) {
        sum += std::int64_t{sums[x - columns.begin]} * grid.across.weight(column, x);
      }
      *grid.node(column, row) = grid.value_of(sum, column, row, static_cast<int>(step.middle));
    }
    // For the vectors that overshoot.
    std::fill_n(grid.node(grid.summed_columns.end, row), kLanes, 0.0F);
  }
}

HWY_FLATTEN void filter_nodes(const Blur& step, int index, const BlurGrid& grid) {
  const Blur::Kernels& kernels = step.kernels_for(step.stored[index]);
  const std::ptrdiff_t field_pitch = step.grid_pitch * step.fields;
  for (int row = grid.rows.begin; row < grid.rows.end; ++row) {
    for (int column = grid.summed_columns.begin; column < grid.summed_columns.end;
         column += kLanes) {
      const float* centre = grid.node(column, row);
      const auto [sum] = step.sums<1, Floats>(kernels.down, [&](int tap) HWY_ATTR {
        return Floats::load(centre + (tap * field_pitch));
      });
      (sum * *kernels.down.scales.in(step.tables, row)).store(grid.spare(column, row));
    }
    std::fill_n(grid.spare(grid.summed_columns.end, row), kLanes, 0.0F);
  }
  for (int row = grid.rows.begin; row < grid.rows.end; ++row) {
    for (int column = grid.columns.begin; column < grid.columns.end; column += kLanes) {
      const float* centre = grid.spare(column, row);
      const auto [sum] = step.sums<1, Floats>(
          kernels.across, [&](int tap) HWY_ATTR { return Floats::load(centre + tap); });
      (sum * Floats::load(kernels.across.scales.in(step.tables, column)))
          .store(grid.node(column, row));
    }
  }
}

void make_blur_grids(const Job<Blur>& job, const Rect& patch, float* lines) {
  for (int index = 0; index < job.step.colours(); ++index) {
    const BlurGrid grid(job.step, index, patch);
    if (grid.rows.size() == 0) {
      return;
    }
    sum_onto_nodes(job, index, grid, lines);
    if (grid.across.smooth) {
      filter_nodes(job.step, index, grid);
    }
  }
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

HWY_EXPORT(make_blur_grids);

void make_grids(const Job<Blur>& job, const Rect& patch, float* lines) {
  HWY_DYNAMIC_DISPATCH(make_blur_grids)(job, patch, lines);
}

std::size_t grid_lines_floats(const Blur& step) {
  return 2 * round_up(step.width, Blur::kSpareScales);
}

}  // namespace cudafilters::cpu
#endif
