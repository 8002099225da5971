// Deinterlace. All but the last sums are in lanes of a sample's own width.
#include <hwy/cache_control.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/steps/deinterlace.hpp"
#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/deinterlace.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/texel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

using fields::Reach;
using FieldRows = fields::Column<const std::uint8_t*>;

void fill_by_quads(const Deinterlace& step, int pair, std::uint8_t* out, int bytes) {
  constexpr int kBytes = Deinterlace::kQuadBytes;
  const FieldRows rows = step.rows_about(pair);
  for (int x = 0; x < bytes; x += kBytes) {
    const Deinterlace::Quad quad = step.missing_quad(rows.map([x](const std::uint8_t* row) {
      return static_cast<Deinterlace::Quad>(load_bytes<kBytes>(row + x));
    }));
    for (int byte = 0; byte < std::min(bytes - x, kBytes); ++byte) {
      out[x + byte] = static_cast<std::uint8_t>(quad >> (8 * byte));
    }
  }
}

#if HWY_TARGET != HWY_SCALAR

using WordLanes = hn::ScalableTag<std::uint16_t>;

/// The last sums of samples up to this fit in 16 bits.
constexpr std::uint32_t kShallowMax = 1023;

template <class V>
HWY_INLINE V mean(V a, V b) {
  return hn::AverageRound(a, b);
}

template <class V>
HWY_INLINE V distance(V a, V b) {
  return hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a));
}

/// Works on inverted values, whose means round the other way: down, as the comparisons need.
template <class V>
HWY_INLINE V moving_share(V motion, V detail) {
  const hn::DFromV<V> d;
  const V none = hn::Not(hn::Zero(d));
  const V whole = hn::Not(detail);
  const V half = mean(none, whole);
  const V quarter = mean(none, half);
  const V three_quarters = mean(half, whole);
  // -1 where the motion falls short. x86 cannot order unsigned lanes in one instruction.
  const auto short_of = [&](V threshold) HWY_ATTR {
    return hn::VecFromMask(d, hn::Eq(hn::SaturatedSub(threshold, hn::Not(motion)), hn::Zero(d)));
  };
  return hn::Set(d, 4) + short_of(mean(none, quarter)) + short_of(mean(none, three_quarters)) +
         short_of(mean(quarter, whole)) + short_of(mean(three_quarters, whole));
}

/// Clamps `sums(of)` to samples, where `of` makes signed numbers of a vector of those.
/// With `Widens`, even and odd lanes go apart, which unlike halves needs no shuffle.
template <bool Widens, class V, class Sums>
HWY_INLINE V clamped(V max, const Sums& sums) {
  const hn::DFromV<V> d;
  const auto with = [&](const auto& as_signed) HWY_ATTR {
    const auto limit = as_signed(max);
    return hn::Clamp(sums(as_signed), hn::Zero(hn::DFromV<decltype(limit)>()), limit);
  };
  if constexpr (Widens) {
    constexpr int kBits = 8 * sizeof(hn::TFromV<V>);
    const hn::RepartitionToWide<decltype(d)> pairs;
    const hn::RebindToSigned<decltype(pairs)> wide;
    const auto even = with([&](V samples) HWY_ATTR {
      return hn::And(hn::BitCast(wide, samples), hn::Set(wide, (1 << kBits) - 1));
    });
    const auto odd = with([&](V samples) HWY_ATTR {
      return hn::BitCast(wide, hn::ShiftRight<kBits>(hn::BitCast(pairs, samples)));
    });
    return hn::BitCast(d, hn::Or(even, hn::ShiftLeft<kBits>(odd)));
  } else {
    const hn::RebindToSigned<decltype(d)> same;
    return hn::BitCast(d, with([&](V samples) HWY_ATTR { return hn::BitCast(same, samples); }));
  }
}

/// `fields::missing_sample` on the samples that `load` finds in each row.
template <bool Widens, class V, class Load>
HWY_INLINE V missing_samples(const FieldRows& rows, Reach reach, V max, const Load& load) {
  const V above = load(rows.own[1]);
  const V below = load(rows.own[2]);
  const V inner = mean(above, below);
  const V outer = mean(load(rows.own[0]), load(rows.own[3]));
  const V step = distance(above, below);
  const V held_outer =
      mean(outer, hn::Clamp(outer, hn::SaturatedSub(inner, step), hn::SaturatedAdd(inner, step)));
  if (HWY_UNLIKELY(reach == Reach::none)) {
    return clamped<Widens>(max, [&](const auto& of) HWY_ATTR {
      const auto inner_sum = of(above) + of(below);
      const hn::DFromV<decltype(inner_sum)> d;
      return hn::ShiftRight<4>((hn::Set(d, 10) * inner_sum) - hn::ShiftLeft<2>(of(held_outer)) +
                               hn::Set(d, (fields::kMovingBias + 32) / 4));
    });
  }

  struct Row {
    V level;
    V change;
  };
  const auto across_time = [&](int row) HWY_ATTR {
    const V before = load(rows.before[row]);
    const V after = load(rows.after[row]);
    return Row{mean(before, after), distance(before, after)};
  };
  const auto against_own = [&](const auto& field) HWY_ATTR {
    const V upper = load(field[0]);
    const V lower = load(field[1]);
    return Row{mean(upper, lower), mean(distance(upper, above), distance(lower, below))};
  };
  const Row earlier = against_own(rows.two_before);
  const Row later = against_own(rows.two_after);
  const V inner_across_time = mean(earlier.level, later.level);
  const V in_own_rows = hn::Max(earlier.change, later.change);
  const Row upper = across_time(1);
  const Row lower = across_time(3);
  const V near = mean(upper.level, lower.level);
  const V far = mean(across_time(0).level, across_time(4).level);
  const V before = load(rows.before[2]);
  const V after = load(rows.after[2]);
  const V centre = mean(before, after);

  const auto limited = [&](V sum) HWY_ATTR {
    return sizeof(hn::TFromV<V>) == 1 ? sum : hn::Min(sum, max);
  };
  const V motion = limited(hn::SaturatedAdd(
      mean(distance(before, after), mean(upper.change, lower.change)), in_own_rows));
  const V ripple = distance(centre, near);
  const V vertical =
      limited(hn::SaturatedAdd(hn::SaturatedAdd(step, hn::ShiftRight<1>(distance(inner, outer))),
                               hn::SaturatedAdd(ripple, ripple)));
  V detail = hn::SaturatedSub(vertical, hn::ShiftRight<1>(distance(inner, centre)));
  if (HWY_UNLIKELY(reach == Reach::one_side)) {
    detail = hn::ShiftRight<2>(detail);
  }
  const V share = moving_share(motion, detail);

  return clamped<Widens>(max, [&](const auto& of) HWY_ATTR {
    const auto inner_sum = of(above) + of(below);
    const hn::DFromV<decltype(inner_sum)> d;
    const auto centre_sum = of(before) + of(after);
    const auto around = of(inner_across_time);
    const auto still = hn::ShiftLeft<2>(centre_sum) + inner_sum - around - around;
    // The moving estimate less the still one is 32 * coarse + fine, in 64ths. Apart, each stays
    // within 26 times a sample.
    const auto coarse = inner_sum - centre_sum;
    const auto fine = hn::ShiftLeft<4>(around - of(held_outer)) + (hn::Set(d, 3) * centre_sum) -
                      (hn::Set(d, 10) * of(near)) + hn::ShiftLeft<2>(of(far)) +
                      hn::Set(d, fields::kMovingBias);
    const auto eighths = still + (coarse * of(share)) + hn::Set(d, 4);
    if constexpr (sizeof(hn::TFromD<decltype(d)>) == 2) {
      return hn::ShiftRight<3>(eighths + hn::MulHigh(fine, hn::ShiftLeft<11>(of(share))));
    } else {
      return hn::ShiftRight<3>(eighths + hn::ShiftRight<5>(fine * of(share)));
    }
  });
}

/// Stores `missing(rows, x)` along a row of at least one vector.
template <class Missing>
HWY_INLINE void fill_by_vectors(const Deinterlace& step, int pair, std::uint8_t* out, int bytes,
                                const Missing& missing) {
  const FieldRows rows = step.rows_about(pair);
  // The processor's own prefetching stops at each page's end, which is about every row.
  const FieldRows coming = step.rows_about(pair + 1);
  for (int next = 0; next < bytes; next += kByteLanes) {
    const int x =
        std::min(next, bytes - kByteLanes);  // The last vector may overlap the one before.
    hwy::Prefetch(coming.own[3] + x);
    hwy::Prefetch(coming.before[4] + x);
    hwy::Prefetch(coming.after[4] + x);
    hwy::Prefetch(coming.two_before[1] + x);
    hwy::Prefetch(coming.two_after[1] + x);
    hn::StoreU(hn::BitCast(ByteLanes(), missing(rows, x)), ByteLanes(), out + x);
  }
}

HWY_NOINLINE void fill_bytes(const Deinterlace& step, int pair, std::uint8_t* out, int bytes) {
  const ByteLanes d;
  const Reach reach = step.reach;
  fill_by_vectors(step, pair, out, bytes, [&](const FieldRows& rows, int x) HWY_ATTR {
    return missing_samples<true>(rows, reach, hn::Set(d, 255),
                                 [&](const std::uint8_t* row)
                                     HWY_ATTR { return hn::LoadU(d, row + x); });
  });
}

/// `Plain` is for words in the machine's byte order, with the sample in their low bits.
template <bool Widens, bool Plain>
HWY_NOINLINE void fill_words(const Deinterlace& step, int pair, std::uint8_t* out, int bytes) {
  const WordLanes d;
  const Reach reach = step.reach;
  const int shift = step.word.shift;
  const auto max = hn::Set(d, static_cast<std::uint16_t>(step.word.max));
  const auto order = hn::Xor(hn::And(hn::Iota(ByteLanes(), 0), hn::Set(ByteLanes(), 15)),
                             hn::Set(ByteLanes(), step.word.big_endian ? 1 : 0));
  const auto reorder = [&](auto stored) HWY_ATTR {
    const auto own = hn::BitCast(ByteLanes(), stored);
    return hn::BitCast(d, Plain ? own : hn::TableLookupBytes(own, order));
  };
  fill_by_vectors(step, pair, out, bytes, [&](const FieldRows& rows, int x) HWY_ATTR {
    const auto samples =
        missing_samples<Widens>(rows, reach, max, [&](const std::uint8_t* row) HWY_ATTR {
          const auto words = reorder(hn::LoadU(ByteLanes(), row + x));
          return hn::Min(Plain ? words : hn::ShiftRightSame(words, shift), max);
        });
    return reorder(Plain ? samples : hn::ShiftLeftSame(samples, shift));
  });
}

/// Takes the first and third slots as two words, and then the second and fourth.
HWY_NOINLINE void fill_packed(const Deinterlace& step, int pair, std::uint8_t* out, int bytes) {
  const Lanes32 d;
  const Reach reach = step.reach;
  const auto low = hn::Set(d, kShallowMax);
  const auto high = hn::ShiftLeft<16>(low);
  fill_by_vectors(step, pair, out, bytes, [&](const FieldRows& rows, int x) HWY_ATTR {
    auto quads = hn::Zero(d);
    for (int bit = 0; bit <= 10; bit += 10) {
      const auto two_slots = [&](auto stored) HWY_ATTR {
        const auto rest = hn::ShiftRightSame(stored, bit);
        return hn::BitCast(WordLanes(),
                           hn::Or(hn::And(rest, low), hn::And(hn::ShiftRight<4>(rest), high)));
      };
      const auto words = hn::BitCast(
          d, missing_samples<false>(
                 rows, reach, two_slots(hn::Set(d, ~0U)), [&](const std::uint8_t* row) HWY_ATTR {
                   return two_slots(hn::BitCast(d, hn::LoadU(ByteLanes(), row + x)));
                 }));
      const auto slots = hn::Or(hn::And(words, low), hn::ShiftLeft<4>(hn::And(words, high)));
      quads = hn::Or(quads, hn::ShiftLeftSame(slots, bit));
    }
    return quads;
  });
}

#endif

auto row_filler([[maybe_unused]] const Deinterlace& step, [[maybe_unused]] int bytes) {
#if HWY_TARGET != HWY_SCALAR
  if (bytes >= static_cast<int>(hn::Lanes(ByteLanes()))) {
    if (step.packing != Packing::u16x2) {
      return step.packing == Packing::u8x4 ? &fill_bytes : &fill_packed;
    }
    if (step.word.max > kShallowMax) {
      return &fill_words<true, false>;
    }
    return step.word.shift == 0 && !step.word.big_endian ? &fill_words<false, true>
                                                         : &fill_words<false, false>;
  }
#endif
  return &fill_by_quads;
}

void run_deinterlace(const Job<Deinterlace>& job) {
  const Deinterlace& step = job.step;
  const int bytes = job.area.width;  // Bands are whole rows.
  const auto fill = row_filler(step, bytes);
  for (int pair = job.area.y; pair < job.area.bottom(); ++pair) {
    if (const int y = step.kept_row(pair); y < step.rows) {
      std::memcpy(job.out[0].at(0, y), step.row(Deinterlace::own, pair), bytes);
    }
    if (const int y = step.missing_row(pair); y < step.rows) {
      fill(step, pair, job.out[0].at(0, y), bytes);
    }
  }
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

HWY_EXPORT(run_deinterlace);

void run(const Deinterlace& step, const Task& task) {
  HWY_DYNAMIC_DISPATCH(run_deinterlace)(task.job(step));
}

}  // namespace cudafilters::cpu
#endif
