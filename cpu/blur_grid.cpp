// The coarse grids of a large blur.
#include "cpu/blur_grid.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/blur_grid.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/batch-inl.hpp"
#include "cpu/opacity-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

static_assert(kLanes <= Blur::kSpareScales);

/// Sums one component onto a row of nodes at a time: down the columns first, and then along.
class NodeSummer {
 public:
  NodeSummer(const Job<Blur>& job, int index, const BlurGrid& grid, float* lines)
      : job_(job),
        step_(job.step),
        grid_(grid),
        component_(step_.component(index)),
        columns_(grid.across.reach(grid.sample_columns)),
        padded_(round_up(columns_.size(), kLanes)),
        line_(lines),
        alphas_(line_ + padded_),
        levels_(reinterpret_cast<std::int32_t*>(alphas_ + padded_)),
        hidden_(aligned_after(levels_ + padded_)),
        lack_(hidden_ + padded_) {
    std::fill_n(line_, padded_, 0.0F);
    for (int tap = 0; grid.across.smooth && tap < grid.across.taps(); ++tap) {
      weights_[tap] = grid.across.weight_of_tap(tap);
    }
  }

  /// Says whether any of its samples may not be opaque.
  [[nodiscard]] bool sum_row(int row) const {
    const Span rows = grid_.down.samples_of(row);
    const bool lacks_alpha =
        step_.opacity.weighs() && opacities().coverage(step_.opacity.pixels_of(
                                      component_, columns_, rows)) != Coverage::opaque;
    std::fill_n(levels_, padded_, 0);
    std::fill_n(hidden_, lacks_alpha ? 2 * padded_ : 0, 0);
    for (int y = rows.begin; y < rows.end; y += step_.fields) {
      read_row(step_.stored, component_, job_.in[component_.plane].at(0, y), columns_.begin,
               columns_.size(), line_);
      add_levels(grid_.down.weight(row, y));
      if (lacks_alpha) {
        opacities().read(component_, columns_, y, alphas_);
        add_lack(grid_.down.weight(row, y));
      }
    }
    for (int column = grid_.summed_columns.begin; column < grid_.summed_columns.end; ++column) {
      const std::int64_t levels = along(levels_, column);
      grid_.set(column, row,
                lacks_alpha ? BlurGrid::Sums{levels, along(hidden_, column), along(lack_, column)}
                            : BlurGrid::Sums{levels});
    }
    for (int layer = 0; layer < step_.layers(); ++layer) {
      // For the vectors that overshoot.
      std::fill_n(grid_.node(grid_.summed_columns.end, row, layer), kLanes, 0.0F);
    }
    return lacks_alpha;
  }

 private:
  static std::int64_t* aligned_after(void* end) {
    std::size_t room = 2 * sizeof(std::int64_t);
    return static_cast<std::int64_t*>(
        std::align(alignof(std::int64_t), sizeof(std::int64_t), end, room));
  }

  [[nodiscard]] OpacityReader opacities() const { return {step_.opacity, step_.stored, job_.in}; }

  /// 32 bits hold these.
  void add_levels(int weight) const {
    const Floats middle = Floats::all(step_.middle);
    const float* const line = line_;
    std::int32_t* const sums = levels_;
    for (int x = 0, end = padded_; x < end; x += kLanes) {
      // The product is below 2^24, and so exact.
      const Floats term = (Floats::load(line + x) - middle) * static_cast<float>(weight);
      hn::StoreU(hn::Add(hn::LoadU(IntLanes(), sums + x), hn::ConvertTo(IntLanes(), term.lanes)),
                 IntLanes(), sums + x);
    }
  }

  void add_lack(int weight) const {
    const auto middle = static_cast<int>(step_.middle);
    const int full = Opacity::full(step_.stored, component_);
    for (int x = 0, end = columns_.size(); x < end; ++x) {
      const int lack = (full - static_cast<int>(alphas_[x])) * weight;
      hidden_[x] += std::int64_t{lack} * (static_cast<int>(line_[x]) - middle);
      lack_[x] += lack;
    }
  }

  template <class Sum>
  [[nodiscard]] HWY_INLINE std::int64_t along(const Sum* sums, int column) const {
    const int first = grid_.across.first_tap(column) - columns_.begin;
    const int end = std::min(grid_.across.taps(), columns_.size() - first);
    std::int64_t sum = 0;
    for (int tap = std::max(-first, 0); tap < end; ++tap) {
      sum += std::int64_t{sums[first + tap]} * (grid_.across.smooth ? weights_[tap] : 1);
    }
    return sum;
  }

  const Job<Blur>& job_;
  const Blur& step_;
  BlurGrid grid_;
  Component component_;
  Span columns_;
  int padded_;
  std::array<int, CellAxis::kMostTaps> weights_{};
  float* line_;
  float* alphas_;
  // Each column's share of BlurGrid::Sums.
  std::int32_t* levels_;
  std::int64_t* hidden_;
  std::int64_t* lack_;
};

/// Stores the Gaussians of `count` nodes from `centre` on.
HWY_INLINE void filter_line(const Blur& step, const Blur::Kernel& kernel, const float* centre,
                            std::ptrdiff_t stride, int count, float* to) {
  int x = 0;
  for (; x + Batch::kSamples <= count; x += Batch::kSamples) {
    const auto [sums] = step.sums<1, Batch>(
        kernel, [&](int tap) HWY_ATTR { return Batch::load(centre + x + (tap * stride)); });
    for (int vector = 0; vector < Batch::kVectors; ++vector) {
      sums.vectors[vector].store(to + x + (vector * kLanes));
    }
  }
  for (; x < count; x += kLanes) {
    const auto [sum] = step.sums<1, Floats>(
        kernel, [&](int tap) HWY_ATTR { return Floats::load(centre + x + (tap * stride)); });
    sum.store(to + x);
  }
}

HWY_FLATTEN void filter_nodes(const Blur& step, int index, const BlurGrid& grid, int layer,
                              float* line) {
  const Blur::Kernels& kernels = step.kernels_for(step.stored[index]);
  for (int row = grid.rows.begin; row < grid.rows.end; ++row) {
    filter_line(step, kernels.down, grid.node(grid.summed_columns.begin, row, layer),
                step.grid_pitch * step.fields, grid.summed_columns.size(), line);
    std::fill_n(line + grid.summed_columns.size(), kLanes, 0.0F);
    filter_line(step, kernels.across, line + kernels.across.radius, 1, grid.columns.size(),
                grid.result(grid.columns.begin, row, layer));
  }
}

int make_blur_grids(const Job<Blur>& job, const Rect& patch, float* lines) {
  bool weighs = false;
  for (int index = 0; index < job.step.colours(); ++index) {
    const BlurGrid grid(job.step, index, patch);
    if (grid.rows.size() == 0) {
      return 1;
    }
    NodeSummer summer(job, index, grid, lines);
    for (int row = grid.summed_rows.begin; row < grid.summed_rows.end; ++row) {
      weighs |= summer.sum_row(row);
    }
  }
  const int layers = weighs ? job.step.layers() : 1;
  for (int index = 0; index < job.step.colours() && job.step.mode != BlurMode::pixelate; ++index) {
    for (int layer = 0; layer < layers; ++layer) {
      filter_nodes(job.step, index, BlurGrid(job.step, index, patch), layer, lines);
    }
  }
  return layers;
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

HWY_EXPORT(make_blur_grids);

int make_grids(const Job<Blur>& job, const Rect& patch, float* lines) {
  return HWY_DYNAMIC_DISPATCH(make_blur_grids)(job, patch, lines);
}

std::size_t grid_lines_floats(const Blur& step) {
  // Three lines of 32 bits and two of 64, which may start a float late. Later, a row of nodes.
  return std::max((7 * round_up(step.width, Blur::kSpareScales)) + 1, step.grid_pitch);
}

}  // namespace cudafilters::cpu
#endif
