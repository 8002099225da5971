// Histogram and CellSums, a strip of a row at a time. Each task adds its own totals to the results
// at its end.
#include "core/steps/tally.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/tally.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/reader-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

constexpr int kStripWidth = 512;
using Strip = std::array<float, kStripWidth>;

/// By way of an int, which vectorises.
HWY_INLINE unsigned whole(float level) {
  return static_cast<unsigned>(static_cast<int>(level));
}

template <class Total>
void add_to(Plane results, int index, Total own) {
  if (own != 0) {
    std::atomic_ref(reinterpret_cast<Total*>(results.data)[index])
        .fetch_add(own, std::memory_order_relaxed);
  }
}

/// `counts` has so many for each level, which neighbours take in turn. With one, each pixel of a
/// flat picture would wait for the last one's sum.
void count_levels(const Job<Histogram>& job, std::uint32_t* counts, int copies) {
  const Histogram step = job.step;
  std::fill_n(counts, step.levels() * copies, 0);
  std::array<Strip, 3> strips{};
  std::array<unsigned, kStripWidth> places{};
  for (int y = job.area.y; y < job.area.bottom(); ++y) {
    for (int x = 0; x < job.area.width; x += kStripWidth) {
      const int count = std::min(kStripWidth, job.area.width - x);
      for (int index = 0; index < (step.is_rgb ? 3 : 1); ++index) {
        const Component& component = step.layout[index];
        read_row(step.layout, component, job.in[component.plane].at(0, y), x, count,
                 strips[index].data());
      }
      for (int at = 0; at < kStripWidth; ++at) {
        const unsigned first = whole(strips[0][at]);
        const unsigned luma =
            step.is_rgb ? step.luma_of(first, whole(strips[1][at]), whole(strips[2][at])) : first;
        places[at] = (luma * copies) + (at & (copies - 1));
      }
      for (const unsigned place : std::span(places).first(count)) {
        ++counts[place];
      }
    }
  }
  for (int level = 0; level < step.levels(); ++level) {
    std::uint32_t sum = 0;
    for (int copy = 0; copy < copies; ++copy) {
      sum += counts[(level * copies) + copy];
    }
    add_to(job.out[0], level, sum);
  }
}

void sum_cells(const Job<CellSums>& job) {
  const CellSums step = job.step;
  std::array<std::uint64_t, 4> totals{};
  Strip upper{};
  Strip lower{};
  for (int y = job.area.y; y < job.area.bottom(); ++y) {
    for (int x = 0; x < 2 * job.area.width; x += kStripWidth) {
      const int count = std::min(kStripWidth, (2 * job.area.width) - x);
      read_row(step.layout, step.layout[0], job.in[0].at(0, 2 * y), x, count, upper.data());
      read_row(step.layout, step.layout[0], job.in[0].at(0, (2 * y) + 1), x, count, lower.data());
      std::fill(upper.begin() + count, upper.end(), 0);
      std::fill(lower.begin() + count, lower.end(), 0);
      std::array<Floats, 4> sums{};
      for (int at = 0; at < count; at += 2 * kLanes) {
        std::array<Floats, 4> cell{};
        hn::LoadInterleaved2(FloatLanes(), &upper[at], cell[0].lanes, cell[1].lanes);
        hn::LoadInterleaved2(FloatLanes(), &lower[at], cell[2].lanes, cell[3].lanes);
        step.add(cell, sums);
      }
      for (int at = 0; at < 4; ++at) {
        totals[at] += whole(hn::GetLane(hn::SumOfLanes(FloatLanes(), sums[at].lanes)));
      }
    }
  }
  for (int at = 0; at < 4; ++at) {
    add_to(job.out[0], at, totals[at]);
  }
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {
namespace {

/// As many as the first cache holds.
int copies_for(const Histogram& step) {
  return step.levels() <= 1024 ? 4 : 1;
}

}  // namespace

HWY_EXPORT(count_levels);
HWY_EXPORT(sum_cells);

std::size_t scratch_floats(const Histogram& step) {
  return static_cast<std::size_t>(step.levels()) * copies_for(step);
}

void run(const Histogram& step, const Task& task) {
  auto* counts = reinterpret_cast<std::uint32_t*>(task.workspace.scratch);
  HWY_DYNAMIC_DISPATCH(count_levels)(task.job(step), counts, copies_for(step));
}

void run(const CellSums& step, const Task& task) {
  HWY_DYNAMIC_DISPATCH(sum_cells)(task.job(step));
}

}  // namespace cudafilters::cpu
#endif
