// Fill and Gradient: the steps with no input.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "core/steps/draw.hpp"
#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/draw.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/texel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

/// The reds of this many columns are worked out once, on the stack, for all rows.
constexpr int kColumnsAtOnce = 4096;

HWY_INLINE Vector shade(const Gradient::Slot& slot, Vector red, std::uint32_t green, Vector max) {
  const Vector sum =
      hn::Add(hn::Mul(red, splat(slot.red)), splat((slot.green * green) + slot.bias));
  return hn::Min(hn::ShiftRight<16>(sum), max);
}

template <Packing P>
HWY_NOINLINE void draw_columns(const Job<Gradient>& job, int first, int count) {
  const Gradient gradient = job.step;
  const Vector max = splat(gradient.word.max);
  std::array<std::uint32_t, kColumnsAtOnce> reds{};
  for (int column = 0; column < count; ++column) {
    reds[column] = gradient.red_sum(first + column);
  }
  for (int y = job.area.y; y < job.area.bottom(); ++y) {
    const std::uint32_t green = gradient.green_sum(y);
    const Planes row = rows_at<1>(job.out, y);
    int column = 0;
    for (; column + kLanes <= count; column += kLanes) {
      const Vector red = hn::LoadU(Lanes32(), &reds[column]);
      store_slots<P>(shade(gradient.slots[0], red, green, max),
                     shade(gradient.slots[1], red, green, max),
                     shade(gradient.slots[2], red, green, max),
                     shade(gradient.slots[3], red, green, max), gradient.word, row, first + column);
    }
    for (; column < count; ++column) {
      store_texel<P>(gradient.texel<P>(reds[column], green), job.out, first + column, y);
    }
  }
}

void run_gradient(const Job<Gradient>& job) {
  job.step.with_packing([&](auto packing) {
    for (int x = job.area.x; x < job.area.right(); x += kColumnsAtOnce) {
      draw_columns<decltype(packing)::value>(job, x,
                                             std::min(job.area.right() - x, kColumnsAtOnce));
    }
  });
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

HWY_EXPORT(run_gradient);

void run(const Gradient& step, const Task& task) {
  HWY_DYNAMIC_DISPATCH(run_gradient)(task.job(step));
}

void run(const Fill& step, const Task& task) {
  const Job job = task.job(step);
  const Rect& area = job.area;
  std::uint8_t* first_row = job.out[0].at(area.x, area.y);
  for (int x = 0; x < area.width; ++x) {
    first_row[x] = job.step.byte(area.x + x);
  }
  for (int y = area.y + 1; y < area.bottom(); ++y) {
    std::memcpy(job.out[0].at(area.x, y), first_row, area.width);
  }
}

}  // namespace cudafilters::cpu
#endif
