// Warp, a strip of a row at a time. Each tap is gathered as the four bytes around its sample.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/warp.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/reader-inl.hpp"
#include "cpu/writer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

constexpr int kStripWidth = 256;

using Ints = hn::Vec<IntLanes>;

HWY_INLINE Ints ints(int value) {
  return hn::Set(IntLanes(), value);
}

/// Reads one component, or all four of a picture whose pixels are four bytes.
class TapReader {
 public:
  TapReader(const Job<Warp>& job, int index)
      : layout_(job.step.layout),
        component_(layout_[index]),
        plane_(job.in[component_.plane]),
        columns_(component_.columns(job.step.width)),
        rows_(component_.rows(job.step.height)),
        can_gather_(columns_ * component_.step >= 4 &&
                    std::abs(plane_.pitch) * rows_ <= std::numeric_limits<int>::max()) {}

  [[nodiscard]] bool has_whole_pixels() const {
    return can_gather_ && layout_.arrangement == Arrangement::pixels && component_.step == 4;
  }

  /// Those outside the picture are moved to its edge.
  struct Taps {
    std::array<Ints, 2> columns;
    std::array<Ints, 2> rows;
    std::array<hn::Mask<FloatLanes>, 4> inside;
  };

  [[nodiscard]] HWY_INLINE Taps taps_at(const Point<Floats>& first) const {
    Taps taps;  // NOLINT(*-member-init)
    const std::array<Ints, 2> columns{hn::ConvertTo(IntLanes(), first.x.lanes),
                                      hn::ConvertTo(IntLanes(), (first.x + 1.0F).lanes)};
    const std::array<Ints, 2> rows{hn::ConvertTo(IntLanes(), first.y.lanes),
                                   hn::ConvertTo(IntLanes(), (first.y + 1.0F).lanes)};
    for (int side = 0; side < 2; ++side) {
      taps.columns[side] = hn::Min(hn::Max(columns[side], ints(0)), ints(columns_ - 1));
      taps.rows[side] = hn::Min(hn::Max(rows[side], ints(0)), ints(rows_ - 1));
    }
    for (int tap = 0; tap < 4; ++tap) {
      taps.inside[tap] =
          hn::RebindMask(FloatLanes(), hn::And(hn::Eq(taps.columns[tap % 2], columns[tap % 2]),
                                               hn::Eq(taps.rows[tap / 2], rows[tap / 2])));
    }
    return taps;
  }

  [[nodiscard]] HWY_INLINE Vector pixels(Ints column, Ints row) const {
    return words(hn::ShiftLeft<2>(column), row);
  }

  [[nodiscard]] HWY_INLINE Vector levels(Ints column, Ints row) const {
    if (!can_gather_) {
      return one_by_one(column, row);
    }
    const Ints byte = hn::Add(hn::Mul(column, ints(component_.step)), ints(component_.bit / 8));
    const Ints first = hn::Min(byte, ints((columns_ * component_.step) - 4));  // Not past the row.
    const Vector skipped = hn::BitCast(Lanes32(), hn::ShiftLeft<3>(hn::Sub(byte, first)));
    const Vector word = hn::And(words(first, row) >> skipped, splat(0xffff));
    const Vector field =
        hn::ShiftRightSame(reorder(word, {.big_endian = layout_.big_endian}), component_.bit % 8);
    return hn::Min(hn::And(field, splat(component_.mask())), splat(component_.max));
  }

 private:
  [[nodiscard]] HWY_INLINE Vector words(Ints byte, Ints row) const {
    return hn::GatherOffset(Lanes32(), reinterpret_cast<const std::uint32_t*>(plane_.data),
                            hn::Add(hn::Mul(row, ints(static_cast<int>(plane_.pitch))), byte));
  }

  [[nodiscard]] HWY_NOINLINE Vector one_by_one(Ints column, Ints row) const {
    std::array<int, kLanes> columns{};
    std::array<int, kLanes> rows{};
    std::array<std::uint32_t, kLanes> levels{};
    hn::StoreU(column, IntLanes(), columns.data());
    hn::StoreU(row, IntLanes(), rows.data());
    for (int lane = 0; lane < kLanes; ++lane) {
      levels[lane] = read_level(layout_, component_, plane_.at(0, rows[lane]), columns[lane]);
    }
    return hn::LoadU(Lanes32(), levels.data());
  }

  const Layout& layout_;
  Component component_;
  ConstPlane plane_;
  int columns_;
  int rows_;
  bool can_gather_;
};

class StripWarper {
 public:
  explicit StripWarper(const Job<Warp>& job) : job_(job), step_(job.step) {}

  void warp(int x, int y) {
    const int count = std::min(kStripWidth, step_.width - x);
    find_places<false>(x, y, count);
    if (const TapReader reader(job_, 0); reader.has_whole_pixels()) {
      sample_pixels(reader, count);
    } else {
      for (int index = 0; index < kComponents; ++index) {
        if (step_.layout[index].exists() && step_.layout[index].shift_x == 0) {
          sample(index, count);
        }
      }
    }
    if (const Component& chroma = step_.layout[1];
        chroma.shift_x > 0 && (y & chroma.shift_y) == 0) {
      find_places<true>(x / 2, y >> chroma.shift_y, chroma.columns(count));
      sample(1, chroma.columns(count));
      sample(2, chroma.columns(count));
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

  /// `levels(tap)` gives them as if all were inside.
  template <class Levels>
  HWY_INLINE void put(int index, int x, const TapReader::Taps& taps, const Levels& levels) {
    const Floats border = Floats::all(step_.border[index]);
    const auto tap = [&](int which) HWY_ATTR {
      return Floats{
          hn::IfThenElse(taps.inside[which], Floats::of(levels(which)).lanes, border.lanes)};
    };
    const Floats level = places_[x / kLanes].between({tap(0), tap(1), tap(2), tap(3)});
    hn::StoreU(quantise(level, max_of(step_.layout[index])), Lanes32(), strip_.at(index, x));
  }

  HWY_NOINLINE HWY_FLATTEN void sample(int index, int count) {
    const TapReader reader(job_, index);
    for (int x = 0; x < count; x += kLanes) {
      const TapReader::Taps taps = reader.taps_at(places_[x / kLanes].first);
      put(index, x, taps, [&](int tap) HWY_ATTR {
        return reader.levels(taps.columns[tap % 2], taps.rows[tap / 2]);
      });
    }
  }

  HWY_NOINLINE HWY_FLATTEN void sample_pixels(const TapReader reader, int count) {
    for (int x = 0; x < count; x += kLanes) {
      const TapReader::Taps taps = reader.taps_at(places_[x / kLanes].first);
      const auto& [columns, rows, inside] = taps;
      const std::array pixels{
          reader.pixels(columns[0], rows[0]), reader.pixels(columns[1], rows[0]),
          reader.pixels(columns[0], rows[1]), reader.pixels(columns[1], rows[1])};
      for (int index = 0; index < kComponents; ++index) {
        const Component& component = step_.layout[index];
        put(index, x, taps, [&](int tap) HWY_ATTR {
          return hn::And(hn::ShiftRightSame(pixels[tap], component.bit), splat(component.max));
        });
      }
    }
  }

  LevelStrip<kStripWidth> strip_;
  std::array<Warp::Place<Floats>, kStripWidth / kLanes> places_{};
  const Job<Warp>& job_;
  const Warp& step_;
};

void run_warp(const Job<Warp>& job) {
  StripWarper warper(job);
  for (int y = job.area.y; y < job.area.bottom(); ++y) {
    for (int x = 0; x < job.step.width; x += kStripWidth) {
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

void run(const Job<Warp>& job) {
  HWY_DYNAMIC_DISPATCH(run_warp)(job);
}

}  // namespace cudafilters::cpu
#endif
