// Mosaic, a row at a time. Even and odd columns are kept apart, so that a vector has pixels of one
// colour.
#include <algorithm>
#include <array>
#include <cstdint>

#include "core/steps/mosaic.hpp"
#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/mosaic.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/reader-inl.hpp"
#include "cpu/writer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

constexpr int kStripWidth = 256;
constexpr int kKeptRows = (2 * Mosaic::kReach) + 1;

/// Of a row's even or odd samples, with room for a neighbour before and vectors that overshoot.
int half_row_floats(const Mosaic& step) {
  return round_up(divide_up(step.width, 2), kLanes) + (2 * kLanes);
}

class MosaicRows {
 public:
  MosaicRows(const Job<Mosaic>& job, float* scratch)
      : job_(job), step_(job.step), half_(half_row_floats(step_)), scratch_(scratch) {
    std::fill_n(scratch, 2 * kKeptRows * half_, 0.0F);
    std::fill_n(strip_.at(kAlpha, 0), kStripWidth, step_.out[kAlpha].max);
  }

  void run() {
    for (int y = job_.area.y - Mosaic::kReach; y < job_.area.y + Mosaic::kReach; ++y) {
      read(y);
    }
    for (int y = job_.area.y; y < job_.area.bottom(); ++y) {
      read(y + Mosaic::kReach);
      with_constant<Demosaicing::malvar, Demosaicing::bilinear>(step_.method, [&](auto method) {
        constexpr Demosaicing kMethod = decltype(method)::value;
        step_.starts_with_green != (y % 2 == 1) ? make_row<kMethod, true>(y)
                                                : make_row<kMethod, false>(y);
      });
    }
  }

 private:
  /// The first of a row's samples of that parity. The row may be a little outside the picture.
  [[nodiscard]] float* half_row(int y, int parity) const {
    return scratch_ + (((2 * ((y + kKeptRows) % kKeptRows)) + parity) * half_) + kLanes;
  }

  HWY_NOINLINE void read(int y) {
    const Mosaic step = step_;
    const std::uint8_t* row = job_.in[0].at(0, Mosaic::mirrored(y, step.height));
    const auto [even_gain, odd_gain] = step.gains[y & 1];
    float* const even = half_row(y, 0);
    float* const odd = half_row(y, 1);
    int x = 0;
    for (; step.in[0].step == 1 && x + (2 * kLanes) <= step.width; x += 2 * kLanes) {
      const Vector pairs = load_words<2>(row + x);
      step.normalised(Floats::of(hn::And(pairs, splat(0xff))), even_gain).store(even + (x / 2));
      step.normalised(Floats::of(hn::ShiftRight<8>(pairs)), odd_gain).store(odd + (x / 2));
    }
    for (; x < step.width; x += kStripWidth) {
      const int count = std::min(kStripWidth, step.width - x);
      read_row(step.in, step.in[0], row, x, count, raw_.data());
      for (int pair = 0; 2 * pair < count; pair += kLanes) {
        Floats left{};
        Floats right{};
        hn::LoadInterleaved2(FloatLanes(), &raw_[2 * pair], left.lanes, right.lanes);
        step.normalised(left, even_gain).store(even + (x / 2) + pair);
        step.normalised(right, odd_gain).store(odd + (x / 2) + pair);
      }
    }
    const auto sample = [&](int at) -> float& { return half_row(y, at & 1)[at >> 1]; };
    for (const int outside : {-2, -1, step.width, step.width + 1}) {
      sample(outside) = sample(Mosaic::mirrored(outside, step.width));
    }
  }

  template <Demosaicing Method, bool GreenFirst>
  HWY_NOINLINE HWY_FLATTEN void make_row(int y) {
    std::array<std::array<const float*, 2>, kKeptRows> rows{};
    for (int row = 0; row < kKeptRows; ++row) {
      rows[row] = {half_row(y + row - Mosaic::kReach, 0), half_row(y + row - Mosaic::kReach, 1)};
    }
    // For the even or the odd pixels from `x` on.
    const auto colour = [&](std::ptrdiff_t x, int parity) HWY_ATTR {
      return Mosaic::interpolated<Method, Floats>(
          GreenFirst == (parity == 0), [&](int right, int down) HWY_ATTR {
            const int column = parity + right;
            return Floats::load(rows[down + Mosaic::kReach][column & 1] + (x >> 1) + (column >> 1));
          });
    };
    const Mosaic step = step_;
    const Layout& out = step.out;
    const int this_rows = y % 2 == 0 ? 0 : 2;
    const Floats max = max_of(out[0]);
    const bool encodes = step_.transfer == Transfer::srgb;

    if (!encodes && out.arrangement == Arrangement::pixels && out[0].step == 4) {
      const Colour<Vector> bits{splat(out[this_rows].bit), splat(out[1].bit),
                                splat(out[2 - this_rows].bit)};
      const Vector alpha = splat(out[kAlpha].max << out[kAlpha].bit);
      const auto pixels = [&](const Colour<Floats>& own) HWY_ATTR {
        return hn::Or(hn::Or(quantise(step.level(own.first), max) << bits.first,
                             quantise(step.level(own.second), max) << bits.second),
                      hn::Or(quantise(step.level(own.third), max) << bits.third, alpha));
      };
      // Fetching the next row meanwhile makes a bilinear frame a fifth faster.
      const std::uint8_t* next =
          job_.in[0].at(0, std::min(y + Mosaic::kReach + 1, step.height - 1));
      const int sample_bytes = step.in[0].step;
      store_texels<4, 2 * kLanes>(
          job_.out[0].at(0, y), step_.width, [&](std::ptrdiff_t x, std::uint8_t* to) HWY_ATTR {
            __builtin_prefetch(next + (x * sample_bytes));
            hn::StoreInterleaved2(pixels(colour(x, 0)), pixels(colour(x, 1)), Lanes32(),
                                  reinterpret_cast<std::uint32_t*>(to));
          });
      return;
    }
    for (int first = 0; first < step_.width; first += kStripWidth) {
      const int count = std::min(kStripWidth, step_.width - first);
      for (int x = 0; x < count; x += 2 * kLanes) {
        const auto put = [&](int component, Floats left, Floats right) HWY_ATTR {
          hn::StoreInterleaved2(quantise(step.level(encodes ? in_srgb(left) : left), max),
                                quantise(step.level(encodes ? in_srgb(right) : right), max),
                                Lanes32(), strip_.at(component, x));
        };
        const Colour<Floats> left = colour(first + x, 0);
        const Colour<Floats> right = colour(first + x, 1);
        put(this_rows, left.first, right.first);
        put(1, left.second, right.second);
        put(2 - this_rows, left.third, right.third);
      }
      write_row(out, strip_.rows(), job_.out, first, y, count);
    }
  }

  static HWY_NOINLINE Floats in_srgb(Floats linear) { return Mosaic::in_srgb(linear); }

  LevelStrip<kStripWidth> strip_;
  std::array<float, kStripWidth> raw_{};
  const Job<Mosaic>& job_;
  const Mosaic& step_;
  int half_;
  float* scratch_;
};

void run_mosaic(const Job<Mosaic>& job, Workspace workspace) {
  MosaicRows(job, workspace.scratch).run();
}

std::size_t mosaic_scratch(const Mosaic& step) {
  return 2 * kKeptRows * half_row_floats(step);
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

HWY_EXPORT(run_mosaic);
HWY_EXPORT(mosaic_scratch);

void run(const Mosaic& step, const Task& task) {
  HWY_DYNAMIC_DISPATCH(run_mosaic)(task.job(step), task.workspace);
}

std::size_t scratch_floats(const Mosaic& step) {
  return HWY_DYNAMIC_DISPATCH(mosaic_scratch)(step);
}

}  // namespace cudafilters::cpu
#endif
