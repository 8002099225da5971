// The four taps of each sample in a strip of a Warp. Each is fetched as the four bytes around its
// sample, which often have the next components' too.
// Highway compiles this once for each target, hence the toggling guard.
#if defined(CUDAFILTERS_CPU_WARP_TAPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAFILTERS_CPU_WARP_TAPS_INL
#undef CUDAFILTERS_CPU_WARP_TAPS_INL
#else
#define CUDAFILTERS_CPU_WARP_TAPS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "core/steps/warp.hpp"
#include "cpu/floats-inl.hpp"
#include "cpu/writer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {

constexpr int kWarpStripWidth = 256;

HWY_INLINE Ints ints(int value) {
  return hn::Set(IntLanes(), value);
}

using Places = std::array<Warp::Place<Floats>, kWarpStripWidth / kLanes>;

/// Taps outside the picture are taken at its edge. Most strips are inner ones, which have none, and
/// their own way to fetch makes a 1080p frame a quarter faster on an EPYC.
class TapWords {
 public:
  /// Whether one fetch serves both components.
  static bool shares(const Component& one, const Component& other) {
    return one.plane == other.plane && one.step == other.step && one.bit / 32 == other.bit / 32;
  }

  void fetch(const Job<Warp>& job, const Component& component, const Places& places, int count) {
    const Source source{job.in[component.plane], component.columns(job.step.width),
                        component.rows(job.step.height), component.step, component.bit / 32 * 4};
    is_inner_ = source.step <= kWordBytes && find_inner(source, places, count);
    is_inner_ ? copy_pairs(source, count) : fetch_any(source, places, count);
  }

  [[nodiscard]] bool is_inner() const { return is_inner_; }

  template <bool Inner>
  [[nodiscard]] HWY_INLINE Vector words(int tap, int x) const {
    const Vector own = load_levels(words_[tap].data(), x);
    return Inner ? own
                 : own >> hn::BitCast(Lanes32(), hn::LoadU(IntLanes(), &skipped_bits_[tap % 2][x]));
  }

  /// Not for an inner strip.
  [[nodiscard]] HWY_INLINE auto is_inside(int tap, int x) const {
    return hn::And(inside_[x / kLanes].columns[tap % 2], inside_[x / kLanes].rows[tap / 2]);
  }

 private:
  static constexpr int kWordBytes = 4;

  struct Source {
    ConstPlane plane;
    int columns;
    int rows;
    int step;
    int word;  ///< The byte of a texel at which the component's word starts.

    [[nodiscard]] int row_bytes() const { return columns * step; }
  };

  /// Notes the upper left taps. False unless two words lie in the picture from each and below it.
  HWY_NOINLINE bool find_inner(const Source source, const Places& places, int count) {
    const Ints step = ints(source.step);
    const Ints last_byte = ints(source.row_bytes() - (2 * kWordBytes));
    const Ints last_row = ints(source.rows - 2);
    Ints negative_if_outside = ints(0);
    for (int x = 0; x < count; x += kLanes) {
      const Point<Floats> first = places[x / kLanes].first;
      const Ints byte = hn::Mul(hn::ConvertTo(IntLanes(), first.x.lanes), step);
      const Ints row = hn::ConvertTo(IntLanes(), first.y.lanes);
      hn::StoreU(byte, IntLanes(), &bytes_[0][x]);
      hn::StoreU(row, IntLanes(), &rows_[0][x]);
      negative_if_outside = hn::Or(hn::Or(negative_if_outside, hn::Or(byte, row)),
                                   hn::Or(hn::Sub(last_byte, byte), hn::Sub(last_row, row)));
    }
    return hn::AllFalse(IntLanes(), hn::Lt(negative_if_outside, ints(0)));
  }

  /// One load has both taps of a row.
  HWY_NOINLINE void copy_pairs(const Source source, int count) {
    prefetch(source, count);
    const ConstPlane plane = source.plane;
#pragma GCC unroll 4
    for (std::ptrdiff_t x = 0; x < count; ++x) {
      const std::uint8_t* upper = plane.at(bytes_[0][x], rows_[0][x]);
      std::memcpy(&pairs_[0][2 * x], upper, 2 * kWordBytes);
      std::memcpy(&pairs_[1][2 * x], upper + plane.pitch, 2 * kWordBytes);
    }
    const int bits = 8 * source.step;
    for (int row = 0; row < 2; ++row) {
      for (int x = 0; x < count; x += kLanes) {
        Vector left = splat(0);
        Vector next = left;
        hn::LoadInterleaved2(Lanes32(), &pairs_[row][2 * x], left, next);
        const Vector right =
            bits == 32 ? next
                       : hn::Or(hn::ShiftRightSame(left, bits), hn::ShiftLeftSame(next, 32 - bits));
        hn::StoreU(left, Lanes32(), &words_[2 * row][x]);
        hn::StoreU(right, Lanes32(), &words_[(2 * row) + 1][x]);
      }
    }
  }

  HWY_NOINLINE void fetch_any(const Source source, const Places& places, int count) {
    const int row_bytes = source.row_bytes();
    const Ints last_column = ints(source.columns - 1);
    const Ints last_row = ints(source.rows - 1);
    const Ints step = ints(source.step);
    const Ints word = ints(source.word);
    // Nothing is read past the row.
    const Ints last_word = ints(std::max(row_bytes - kWordBytes, 0));
    for (int x = 0; x < count; x += kLanes) {
      const Point<Floats> first = places[x / kLanes].first;
      for (int side = 0; side < 2; ++side) {
        const Ints column = hn::Add(hn::ConvertTo(IntLanes(), first.x.lanes), ints(side));
        const Ints row = hn::Add(hn::ConvertTo(IntLanes(), first.y.lanes), ints(side));
        const Ints near_column = hn::Min(hn::Max(column, ints(0)), last_column);
        const Ints near_row = hn::Min(hn::Max(row, ints(0)), last_row);
        const Ints byte = hn::Add(hn::Mul(near_column, step), word);
        const Ints start = hn::Min(byte, last_word);
        hn::StoreU(start, IntLanes(), &bytes_[side][x]);
        hn::StoreU(hn::ShiftLeft<3>(hn::Sub(byte, start)), IntLanes(), &skipped_bits_[side][x]);
        hn::StoreU(near_row, IntLanes(), &rows_[side][x]);
        Inside& inside = inside_[x / kLanes];
        inside.columns[side] = hn::RebindMask(FloatLanes(), hn::Eq(column, near_column));
        inside.rows[side] = hn::RebindMask(FloatLanes(), hn::Eq(row, near_row));
      }
    }
    prefetch(source, count);
    row_bytes >= kWordBytes ? copy_words(source.plane, count, kWordBytes)
                            : copy_words(source.plane, count, row_bytes);
  }

  /// Taps cross rows on a curve, which the processor's own prefetcher does not follow.
  HWY_INLINE void prefetch(const Source& source, int count) const {
    for (int x = 0; x < count; x += 8) {
      __builtin_prefetch(source.plane.at(bytes_[0][x], std::min(rows_[0][x] + 3, source.rows - 1)));
    }
  }

  /// Plain loads, which measured faster than gather instructions.
  HWY_INLINE void copy_words(const ConstPlane plane, int count, int bytes) {
    for (std::ptrdiff_t x = 0; x < count; ++x) {
      const std::array rows{plane.at(0, rows_[0][x]), plane.at(0, rows_[1][x])};
      const std::array<std::ptrdiff_t, 2> columns{bytes_[0][x], bytes_[1][x]};
      for (int tap = 0; tap < 4; ++tap) {
        std::memcpy(&words_[tap][x], rows[tap / 2] + columns[tap % 2], bytes);
      }
    }
  }

  struct Inside {
    std::array<hn::Mask<FloatLanes>, 2> columns;
    std::array<hn::Mask<FloatLanes>, 2> rows;
  };
  using BySide = std::array<std::array<int, kWarpStripWidth>, 2>;

  alignas(Floats) std::array<std::array<std::uint32_t, kWarpStripWidth>, 4> words_{};
  alignas(Floats) std::array<std::array<std::uint32_t, 2 * kWarpStripWidth>, 2> pairs_{};
  BySide bytes_{};
  BySide skipped_bits_{};
  BySide rows_{};
  std::array<Inside, kWarpStripWidth / kLanes> inside_{};
  bool is_inner_ = false;
};

}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
