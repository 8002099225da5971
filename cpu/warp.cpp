// Warp, a strip of a row at a time.
#include <algorithm>
#include <array>

#include "core/steps/warp.hpp"
#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/warp.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/opacity-inl.hpp"
#include "cpu/warp_taps-inl.hpp"
#include "cpu/writer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

using TapLevels = std::array<Floats, 4>;

class StripWarper {
 public:
  explicit StripWarper(const Job<Warp>& job) : job_(job), step_(job.step) {}

  void warp(int x, int y) {
    const int count = std::min(kWarpStripWidth, step_.width - x);
    find_places<false>(x, y, count);
    sample_all(0, count);
    if (const Component& chroma = step_.layout[1];
        chroma.shift_x > 0 && (y & chroma.shift_y) == 0) {
      find_places<true>(x / 2, y >> chroma.shift_y, chroma.columns(count));
      sample_all(1, chroma.columns(count));
    }
    write_row(step_.layout, strip_.rows(), job_.out, x, y, count);
  }

 private:
  template <bool OfBlocks>
  HWY_NOINLINE void find_places(int x, int y, int count) {
    const Warp step = step_;
    const Floats lanes{hn::Iota(FloatLanes(), 0)};
    for (int at = 0; at < count; at += kLanes) {
      const Point site{lanes + static_cast<float>(x + at), Floats::all(static_cast<float>(y))};
      places_[at / kLanes] = OfBlocks ? step.source_of_block(site) : step.source_of_pixel(site);
    }
  }

  /// The components that are subsampled so.
  void sample_all(int shift_x, int count) {
    const Component* fetched = nullptr;
    weighs_ = false;
    if (step_.opacity.weighs() && shift_x > 0) {
      weigh_blocks(count);
    }
    for (const int index : {kAlpha, 0, 1, 2}) {
      const Component& component = step_.layout[index];
      if (!component.exists() || component.shift_x != shift_x) {
        continue;
      }
      if (fetched == nullptr || !TapWords::shares(*fetched, component)) {
        taps_.fetch(job_, component, places_, count);
        fetched = &component;
      }
      if (index == kAlpha && step_.opacity.weighs()) {
        sample_alpha(count);
      } else {
        weighs_ ? sample_weighed(index, count) : sample_plain(index, count);
      }
    }
  }

  /// `level_of(vector, taps)` makes each vector of a component's samples.
  template <class LevelOf>
  HWY_INLINE void sample(int index, int count, const LevelOf& level_of) {
    taps_.is_inner() ? sample_strip<true>(index, count, level_of)
                     : sample_strip<false>(index, count, level_of);
  }

  template <bool Inner, class LevelOf>
  HWY_INLINE void sample_strip(int index, int count, const LevelOf& level_of) {
    const Component component = step_.layout[index];
    const Word order{.big_endian = step_.layout.big_endian};
    const Floats border = Floats::all(step_.border[index]);
    for (int x = 0; x < count; x += kLanes) {
      const auto tap = [&](int which) HWY_ATTR {
        const Vector words = taps_.words<Inner>(which, x);
        const Vector stored = hn::ShiftRightSame(words, component.bit % 32);
        const Vector field =
            order.big_endian ? reorder(hn::And(stored, splat(0xffff)), order) : stored;
        const Floats level =
            Floats::of(hn::Min(hn::And(field, splat(component.mask())), splat(component.max)));
        return Inner ? level
                     : Floats{hn::IfThenElse(taps_.is_inside(which, x), level.lanes, border.lanes)};
      };
      const Floats level = level_of(x / kLanes, {tap(0), tap(1), tap(2), tap(3)});
      hn::StoreU(quantise(level, max_of(component)), Lanes32(), strip_.at(index, x));
    }
  }

  HWY_NOINLINE HWY_FLATTEN void sample_plain(int index, int count) {
    sample(index, count, [&](int vector, const TapLevels& taps) HWY_ATTR {
      return places_[vector].between(taps);
    });
  }

  HWY_NOINLINE HWY_FLATTEN void sample_weighed(int index, int count) {
    sample(index, count, [&](int vector, const TapLevels& taps) HWY_ATTR {
      const Warp::Weights<Floats>& weights = weights_[vector];
      return if_less(Floats{}, weights.reciprocal, weights.mean(taps),
                     places_[vector].between(taps));
    });
  }

  HWY_NOINLINE HWY_FLATTEN void sample_alpha(int count) {
    const auto full = static_cast<float>(Opacity::full(step_.layout, step_.layout[0]));
    sample(kAlpha, count, [&](int vector, const TapLevels& alphas) HWY_ATTR {
      weigh(vector, alphas, full);
      return places_[vector].between(alphas);
    });
  }

  HWY_NOINLINE HWY_FLATTEN void weigh_blocks(int count) {
    const Component chroma = step_.layout[1];
    const OpacityReader reader(step_.opacity, step_.layout, job_.in);
    const Span columns{0, chroma.columns(step_.width)};
    const Span rows{0, chroma.rows(step_.height)};
    for (int vector = 0; vector * kLanes < count; ++vector) {
      std::array<float, kLanes> left{};
      std::array<float, kLanes> top{};
      places_[vector].first.x.store(left.data());
      places_[vector].first.y.store(top.data());
      const auto tap = [&](int which) HWY_ATTR {
        std::array<float, kLanes> alphas{};
        for (int lane = 0; lane < kLanes; ++lane) {
          const int x = static_cast<int>(left[lane]) + (which % 2);
          const int y = static_cast<int>(top[lane]) + (which / 2);
          alphas[lane] = columns.contains(x) && rows.contains(y) ? reader.at(chroma, x, y)
                                                                 : step_.border_alpha(chroma);
        }
        return Floats::load(alphas.data());
      };
      weigh(vector, {tap(0), tap(1), tap(2), tap(3)},
            static_cast<float>(Opacity::full(step_.layout, chroma)));
    }
  }

  HWY_INLINE void weigh(int vector, const TapLevels& alphas, float full) {
    weights_[vector] = places_[vector].weights(alphas, full);
    weighs_ |= !hn::AllTrue(FloatLanes(), is_plain(weights_[vector].reciprocal));
  }

  LevelStrip<kWarpStripWidth> strip_;
  Places places_{};
  std::array<Warp::Weights<Floats>, kWarpStripWidth / kLanes> weights_{};
  TapWords taps_;
  const Job<Warp>& job_;
  const Warp& step_;
  bool weighs_ = false;  ///< Whether any of `weights_` is not plain.
};

void run_warp(const Job<Warp>& job) {
  StripWarper warper(job);
  for (int y = job.area.y; y < job.area.bottom(); ++y) {
    for (int x = 0; x < job.step.width; x += kWarpStripWidth) {
      warper.warp(x, y);
    }
  }
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

HWY_EXPORT(run_warp);

void run(const Warp& step, const Task& task) {
  HWY_DYNAMIC_DISPATCH(run_warp)(task.job(step));
}

}  // namespace cudafilters::cpu
#endif
