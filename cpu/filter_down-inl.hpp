// The first half of Resample: filters a vector's worth of lines down, a vector of columns at a
// time, and turns them so that each column is one vector.
// Highway compiles this once for each target, hence the toggling guard.
#if defined(CUDAFILTERS_CPU_FILTER_DOWN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAFILTERS_CPU_FILTER_DOWN_INL
#undef CUDAFILTERS_CPU_FILTER_DOWN_INL
#else
#define CUDAFILTERS_CPU_FILTER_DOWN_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "core/steps/integer_taps.hpp"
#include "core/steps/resample.hpp"
#include "cpu/prefetch.hpp"
#include "cpu/reader-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {

using Square = std::array<Floats, kLanes>;

/// Stores lane 0 of each vector, and then `pitch` further on lane 1 of each, and so on.
HWY_INLINE void store_turned(Square square, float* to, std::ptrdiff_t pitch) {
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 4
  for (int sorted = 1; sorted < kLanes; sorted *= 2) {
    const Square before = square;
#pragma GCC unroll 8
    for (int index = 0; index < kLanes / 2; ++index) {
      const auto low = before[2 * index].lanes;
      const auto high = before[(2 * index) + 1].lanes;
      square[index].lanes = hn::ConcatEven(FloatLanes(), high, low);
      square[index + (kLanes / 2)].lanes = hn::ConcatOdd(FloatLanes(), high, low);
    }
  }
#endif
#pragma GCC unroll 16
  for (int lane = 0; lane < kLanes; ++lane) {
    square[lane].store(to + (lane * pitch));
  }
}

/// Sums products of 16-bit numbers, two in each lane at a time.
class PairSum {
 public:
  /// It cannot start from any other number, since on NEON its lanes are not those of the total.
  PairSum() : sum_(hn::Zero(IntLanes())), rest_(sum_) {}

  HWY_INLINE void add(Ints pairs, WeightPair weights) {
#if HWY_TARGET == HWY_SCALAR
    const std::int32_t bits = hn::GetLane(pairs);
    const int low = static_cast<std::int16_t>(bits) * static_cast<std::int16_t>(weights.bits);
    sum_ = hn::Add(sum_, hn::Set(IntLanes(), low + ((bits >> 16) * (weights.bits >> 16))));
#else
    sum_ = hn::ReorderWidenMulAccumulate(
        IntLanes(), hn::BitCast(ShortLanes(), pairs),
        hn::BitCast(ShortLanes(), hn::Set(IntLanes(), weights.bits)), sum_, rest_);
#endif
  }

  [[nodiscard]] HWY_INLINE Ints total() const { return hn::RearrangeToOddPlusEven(sum_, rest_); }

 private:
  Ints sum_;
  Ints rest_;
};

/// One component, filtered down: a vector of lines for each of `columns`, or in integers for each
/// two of them.
struct Filtered {
  Span columns;
  float* vectors = nullptr;
};

class DownFilter {
 public:
  DownFilter(const Job<Resample>& job, const void* tables, float* scratch)
      : job_(job),
        step_(job.step),
        tables_(tables),
        rows_(scratch),
        turned_(scratch + (scratch_floats(step_) / 2)) {}

  /// For the rows of one plane, and for the same turned.
  static std::size_t scratch_floats(const Resample& step) {
    int words = 0;
    for (const Resample::Sites& sites : step.sites) {
      for (const Resample::Source& source : sites.sources) {
        words = std::max(words, source.columns.size() * (step.is_in_integers() ? 2 : 1));
      }
    }
    return std::size_t{2} * kLanes * pitch_for(words + kLanes + kComponents);
  }

  /// Fills `to` with the lines from `first` on. Those that are not `wanted` are zeros.
  void filter(const Resample::Sites& sites, int first, Span wanted,
              const std::array<Filtered, kComponents>& to) {
    first_ = first;
    wanted_ = wanted;
    last_line_ = sites.lines.end - 1;
    if (step_.is_in_integers()) {
      for (int plane = 0; plane < kMaxPlanes; ++plane) {
        filter_in_integers(sites, plane, to);
      }
      return;
    }
    for (int index = 0; index < kComponents; ++index) {
      const Span columns = to[index].columns;
      make_lines(columns.size(), to[index].vectors, [&](int line, float* row) {
        filter_levels(step_.in[index], sites.sources[index].down, line, columns, row);
      });
    }
  }

 private:
  /// An odd number of cache lines, so that the rows do not evict each other.
  static int pitch_for(int words) {
    constexpr int kInCacheLine = Tables::kCacheLineBytes / sizeof(float);
    return (divide_up(words, kInCacheLine) | 1) * kInCacheLine;
  }

  /// Rows that are soon to be read for the first time.
  struct Coming {
    ConstPlane rows;
    int count = 0;

    HWY_INLINE void prefetch_at(std::ptrdiff_t byte) const {
      for (int row = 0; row < count; ++row) {
        prefetch<1>(rows.at(0, row) + byte);
      }
    }
  };

  /// Those that the line after next adds. There are too many rows for the processor to follow them
  /// itself.
  [[nodiscard]] Coming coming_after(const Taps& down, int line, ConstPlane plane) const {
    const auto rows_of = [&](int later) {
      const int own = std::min(line + later, last_line_);
      const Taps::Inputs inputs = *down.inputs.in(tables_, own);
      return Span{inputs.first, inputs.first + ((inputs.count - 1) * down.step) + 1};
    };
    const Span before = rows_of(1);
    const Span after = rows_of(2);
    const Span added = after.end > before.end ? Span{before.end, after.end}.within(after)
                                              : Span{after.begin, before.begin}.within(after);
    return {plane.from(0, std::min(added.begin, after.end - 1)), added.size()};
  }

  /// `make(line, row)` writes that many words. Up to a square's worth of vectors follow theirs.
  template <class Make>
  void make_lines(int words, float* vectors, const Make& make) const {
    const int pitch = pitch_for(words);
    for (int lane = 0; lane < kLanes && words > 0; ++lane) {
      if (float* row = rows_ + (lane * pitch); wanted_.contains(first_ + lane)) {
        make(first_ + lane, row);
      } else {
        std::fill_n(row, words, 0.0F);
      }
    }
    turn_rows(words, pitch, vectors);
  }

  HWY_NOINLINE void turn_rows(int words, std::ptrdiff_t pitch, float* vectors) const {
    const float* rows = rows_;
    for (std::ptrdiff_t word = 0; word < words; word += kLanes) {
      Square square;  // NOLINT(*-member-init)
#pragma GCC unroll 16
      for (int lane = 0; lane < kLanes; ++lane) {
        square[lane] = Floats::load(rows + (lane * pitch) + word);
      }
      store_turned(square, vectors + (word * kLanes), kLanes);
    }
  }

  /// All of a plane's samples are filtered alike, and only then parted into its components.
  void filter_in_integers(const Resample::Sites& sites, int plane,
                          const std::array<Filtered, kComponents>& to) const {
    const auto is_own = [&](int index) {
      return step_.in[index].plane == plane && to[index].columns.size() > 0;
    };
    Span bytes;
    int any = 0;
    for (int index = 0; index < kComponents; ++index) {
      if (is_own(index)) {
        const int step = step_.in[index].step;
        bytes = bytes.joined({to[index].columns.begin * step, to[index].columns.end * step});
        any = index;
      }
    }
    const int sample_bytes = high_bits_of(step_.in) == 0 ? 1 : 2;
    const bool is_alone = step_.in[any].step == sample_bytes;
    make_lines(divide_up(bytes.size(), 2 * sample_bytes), is_alone ? to[any].vectors : turned_,
               [&](int line, float* row) {
                 const Taps& down = sites.sources[any].down;
                 sample_bytes == 1 ? filter_bytes(job_.in[plane], down, line, bytes, row)
                                   : filter_words(job_.in[plane], down, line, bytes, row);
               });
    for (int index = 0; index < kComponents && !is_alone; ++index) {
      if (is_own(index)) {
        const Component& own = step_.in[index];
        const int first = (to[index].columns.begin * own.step) + (own.bit / 8) - bytes.begin;
        pair_up(first / sample_bytes, own.step / sample_bytes, to[index]);
      }
    }
  }

  /// Gives a function that calls `add(upper, lower, weights)` for each two of a line's rows, at a
  /// byte from `first` on.
  [[nodiscard]] HWY_INLINE auto pairs_of_rows(ConstPlane plane, const Taps& down, int line,
                                              int first) const {
    const Taps::Column taps = down.pairs_of(tables_, line);
    const ConstPlane rows{plane.at(first, taps.first), plane.pitch * down.step};
    // An odd last tap is paired with itself, at no weight.
    const std::ptrdiff_t last_pitch = taps.count % 2 == 0 ? rows.pitch : 0;
    return [=](std::ptrdiff_t x, const auto& add) HWY_ATTR {
      const WeightPair* weights = taps.weights;
      const std::uint8_t* upper = rows.data + x;
      for (int left = taps.count; left > 2; left -= 2, weights += taps.pitch) {
        add(upper, upper + rows.pitch, *weights);
        upper += 2 * rows.pitch;
      }
      add(upper, upper + last_pitch, *weights);
    };
  }

  /// Writes 16 bits for each 16-bit word.
  HWY_NOINLINE void filter_words(ConstPlane plane, const Taps& down, int line, Span bytes,
                                 float* row) const {
    constexpr int kHalf = 1 << 15;  // Of a word's range, and of the last bit that a sum keeps.
    const auto for_each_pair = pairs_of_rows(plane, down, line, bytes.begin);
    const unsigned bits = high_bits_of(step_.in);
    auto* to = reinterpret_cast<std::uint8_t*>(row);
#if HWY_TARGET != HWY_SCALAR
    if (bytes.size() >= kByteLanes) {
      const Coming coming = coming_after(down, line, plane.from(bytes.begin, 0));
      for_each_vector<kByteLanes>(bytes.size(), [=](std::ptrdiff_t x) HWY_ATTR {
        coming.prefetch_at(x);
        const auto centred = [=](const std::uint8_t* from) HWY_ATTR {
          return hn::Xor(hn::And(load_words<4>(from), splat(bits * 0x10001)), splat(0x80008000));
        };
        PairSum even;
        PairSum odd;
        for_each_pair(x, [&](const std::uint8_t* upper, const std::uint8_t* lower,
                             WeightPair weights) HWY_ATTR {
          const Vector above = centred(upper);
          const Vector below = centred(lower);
          even.add(hn::BitCast(IntLanes(), low_halves(above, below)), weights);
          odd.add(hn::BitCast(IntLanes(),
                              low_halves(hn::ShiftRight<16>(above), hn::ShiftRight<16>(below))),
                  weights);
        });
        const auto kept = [](const PairSum& sum) HWY_ATTR {
          return hn::ShiftRight<16>(hn::Add(sum.total(), hn::Set(IntLanes(), kHalf)));
        };
        hn::StoreU(hn::BitCast(ByteLanes(), low_halves(kept(even), kept(odd))), ByteLanes(),
                   to + x);
      });
      return;
    }
#endif
    const auto centred = [=](const std::uint8_t* from) {
      return static_cast<int>((from[0] | (from[1] << 8)) & bits) - kHalf;
    };
    for (int x = 0; x < bytes.size(); x += 2) {
      int sum = kHalf;
      for_each_pair(x, [&](const std::uint8_t* upper, const std::uint8_t* lower, WeightPair pair) {
        sum += (centred(upper) * static_cast<std::int16_t>(pair.bits)) +
               (centred(lower) * (pair.bits >> 16));
      });
      const auto kept = static_cast<std::int16_t>(sum >> 16);
      std::memcpy(to + x, &kept, sizeof(kept));
    }
  }

  /// Writes 16 bits for each byte.
  HWY_NOINLINE void filter_bytes(ConstPlane plane, const Taps& down, int line, Span bytes,
                                 float* row) const {
    const auto for_each_pair = pairs_of_rows(plane, down, line, bytes.begin);
    const int start = first_sum_down(down);
    auto* to = reinterpret_cast<std::int16_t*>(row);
#if HWY_TARGET != HWY_SCALAR
    if (bytes.size() >= kByteLanes) {
      const Coming coming = coming_after(down, line, plane.from(bytes.begin, 0));
      for_each_vector<kByteLanes>(bytes.size(), [=](std::ptrdiff_t x) HWY_ATTR {
        coming.prefetch_at(x);
        filter_vector_of_bytes(start, to + x,
                               [=](const auto& add) HWY_ATTR { for_each_pair(x, add); });
      });
      return;
    }
#endif
    for (int x = 0; x < bytes.size(); ++x) {
      int sum = start;
      for_each_pair(x, [&](const std::uint8_t* upper, const std::uint8_t* lower, WeightPair pair) {
        sum += (*upper * static_cast<std::int16_t>(pair.bits)) + (*lower * (pair.bits >> 16));
      });
      const auto kept = static_cast<std::int16_t>(sum >> kDroppedBits);
      std::memcpy(to + x, &kept, sizeof(kept));
    }
  }

#if HWY_TARGET != HWY_SCALAR
  template <class ForEachPair>
  static HWY_INLINE void filter_vector_of_bytes(int start, std::int16_t* to,
                                                const ForEachPair& for_each_pair) {
    // The even and the odd bytes of the lower half of each 16, and then those of the upper half.
    std::array sums{PairSum(), PairSum(), PairSum(), PairSum()};
    for_each_pair(
        [&](const std::uint8_t* upper, const std::uint8_t* lower, WeightPair weights) HWY_ATTR {
          const hn::RebindToUnsigned<ShortLanes> lanes;
          const auto above = hn::BitCast(lanes, hn::LoadU(ByteLanes(), upper));
          const auto below = hn::BitCast(lanes, hn::LoadU(ByteLanes(), lower));
          const auto add = [&](int first, auto words) HWY_ATTR {
            sums[first].add(hn::BitCast(IntLanes(), hn::And(words, hn::Set(lanes, 0xff))), weights);
            sums[first + 1].add(hn::BitCast(IntLanes(), hn::ShiftRight<8>(words)), weights);
          };
          add(0, hn::InterleaveLower(lanes, above, below));
          add(2, hn::InterleaveUpper(lanes, above, below));
        });
    const hn::Repartition<std::uint64_t, ShortLanes> fours;
    const auto kept = [&](int index) HWY_ATTR {
      return hn::ShiftRight<kDroppedBits>(hn::Add(sums[index].total(), hn::Set(IntLanes(), start)));
    };
    const auto half = [&](int first) HWY_ATTR {
      return hn::BitCast(fours, low_halves(kept(first), kept(first + 1)));
    };
    const auto even = hn::InterleaveLower(fours, half(0), half(2));
    const auto odd = hn::InterleaveUpper(fours, half(0), half(2));
    hn::StoreInterleaved2(even, odd, fours, reinterpret_cast<std::uint64_t*>(to));
  }
#endif

  /// Takes a component's columns, two to a word, from its plane's samples in `turned_`.
  HWY_NOINLINE void pair_up(int first, int step, const Filtered to) const {
    const auto* turned = reinterpret_cast<const std::uint32_t*>(turned_);
    const auto sum_of = [=](int sample) HWY_ATTR {
      return hn::ShiftRightSame(hn::LoadU(Lanes32(), turned + ((sample >> 1) * kLanes)),
                                16 * (sample & 1));
    };
    for (int word = 0, sample = first; 2 * word < to.columns.size(); ++word, sample += 2 * step) {
      hn::StoreU(hn::Or(field<16, 0>(sum_of(sample)), hn::ShiftLeft<16>(sum_of(sample + step))),
                 Lanes32(), reinterpret_cast<std::uint32_t*>(to.vectors) + (word * kLanes));
    }
  }

  HWY_NOINLINE void filter_levels(const Component& component, const Taps& down, int line,
                                  Span columns, float* row) const {
    const Taps::Column taps = down.of(tables_, line);
    const ConstPlane plane = job_.in[component.plane];
    const ConstPlane rows{step_.sideways ? nullptr : plane.at(0, taps.first),
                          plane.pitch * down.step};
    const auto filter_vectors = [=, this](const auto levels) HWY_ATTR {
      const Coming coming = coming_after(down, line, plane);
      for_each_vector(columns.size(), [=](std::ptrdiff_t x) HWY_ATTR {
        coming.prefetch_at((columns.begin + x) * component.step);
        weighted_sum<Floats>(taps, [&](int tap) HWY_ATTR {
          return levels(rows.at(0, tap), columns.begin + x);
        }).store(row + x);
      });
    };
    const auto filter_whole_vectors = [=](const auto reader) HWY_ATTR {
      filter_vectors([=](const std::uint8_t* from, std::ptrdiff_t x)
                         HWY_ATTR { return Floats::of(reader(from, x)); });
    };
    const bool is_floats = step_.in.type == SampleType::single;
    if (columns.size() >= kLanes && !step_.sideways) {
      if (is_floats) {
        return filter_vectors([](const std::uint8_t* from, std::ptrdiff_t x) HWY_ATTR {
          return Floats::load(reinterpret_cast<const float*>(from) + x);
        });
      }
      if (with_vector_reader(step_.in, component, filter_whole_vectors)) {
        return;
      }
    }
    for (int x = columns.begin; x < columns.end; ++x) {
      row[x - columns.begin] = weighted_sum<float>(taps, [&](int tap) {
        const int y = taps.first + (tap * down.step);
        return is_floats ? *step_.float_at(plane, x, y)
                         : static_cast<float>(step_.level(component, plane, x, y));
      });
    }
  }

  const Job<Resample>& job_;
  const Resample& step_;
  const void* tables_;
  float* rows_;
  float* turned_;
  // The lines in hand.
  int first_ = 0;
  Span wanted_;
  int last_line_ = 0;  // Of the picture.
};

}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
