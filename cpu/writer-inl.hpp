// Levels to bytes, a row at a time, for any layout.
// Highway compiles this once for each target, hence the toggling guard.
#if defined(CUDAFILTERS_CPU_WRITER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAFILTERS_CPU_WRITER_INL
#undef CUDAFILTERS_CPU_WRITER_INL
#else
#define CUDAFILTERS_CPU_WRITER_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "core/image/layout.hpp"
#include "cpu/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {

/// Each component's samples of part of a row. Four vectors past the end of each can be read.
using LevelRows = std::array<const std::uint32_t*, kComponents>;

/// Room for those, of up to `Width` pixels.
template <int Width>
class LevelStrip {
 public:
  [[nodiscard]] std::uint32_t* at(int component, int x) { return levels_[component].data() + x; }
  [[nodiscard]] LevelRows rows() { return {at(0, 0), at(1, 0), at(2, 0), at(kAlpha, 0)}; }

 private:
  alignas(
      Floats) std::array<std::array<std::uint32_t, Width + (4 * kLanes)>, kComponents> levels_{};
};

/// Has `store(index, to)` write `Count` texels of `Bytes` at a time, and no byte past `count`.
template <int Bytes, int Count = kLanes, class Store>
HWY_INLINE void store_texels(std::uint8_t* to, int count, const Store store) {
  std::ptrdiff_t index = 0;
  for (; index + Count <= count; index += Count) {
    store(index, to + (index * Bytes));
  }
  if (index < count) {
    alignas(std::uint32_t) std::array<std::uint8_t, Count * Bytes> last{};
    store(index, last.data());
    std::memcpy(to + (index * Bytes), last.data(), (count - index) * Bytes);
  }
}

HWY_INLINE Vector load_levels(const std::uint32_t* row, std::ptrdiff_t index) {
  return hn::LoadU(Lanes32(), row + index);
}

/// A whole vector of levels that are bytes. Narrowing one vector at a time takes twice as long.
HWY_INLINE auto load_byte_levels(const std::uint32_t* row, std::ptrdiff_t index) {
#if HWY_TARGET == HWY_SCALAR
  return narrow<std::uint8_t>(load_levels(row, index));
#else
  const auto halves = [&](int first) HWY_ATTR {
    const hn::ScalableTag<std::uint16_t> lanes;
    return hn::BitCast(
        ByteLanes(),
        hn::ConcatEven(lanes, hn::BitCast(lanes, load_levels(row, index + ((first + 1) * kLanes))),
                       hn::BitCast(lanes, load_levels(row, index + (first * kLanes)))));
  };
  return hn::ConcatEven(ByteLanes(), halves(2), halves(0));
#endif
}

/// Texels of up to four samples, each at its own bit. `samples(index)` gives their vectors.
template <int Bytes, int Count, class Samples>
HWY_INLINE void write_texels(std::uint8_t* row, int x, int count, std::array<int, Count> bits,
                             const Samples& samples) {
  store_texels<Bytes>(
      row + (x * Bytes), count, [=](std::ptrdiff_t index, std::uint8_t* to) HWY_ATTR {
        const std::array<Vector, Count> levels = samples(index);
        Vector low = splat(0);
        Vector high = low;
        for (int slot = 0; slot < Count; ++slot) {
          const Vector placed = hn::ShiftLeftSame(levels[slot], bits[slot] % 32);
          if (Bytes < 8 || bits[slot] < 32) {
            low = hn::Or(low, placed);
          } else {
            high = hn::Or(high, placed);
          }
        }
        if constexpr (Bytes == 8) {
          hn::StoreInterleaved2(low, high, Lanes32(), reinterpret_cast<std::uint32_t*>(to));
        } else {
          store_words<Bytes>(low, to);
        }
      });
}

template <int Bytes>
HWY_INLINE void write_pixels(const Layout& layout, const LevelRows& levels, std::uint8_t* row,
                             int x, int count) {
  if constexpr (Bytes == 3) {
    const int red = layout[0].bit == 0 ? 0 : 2;
    const std::array<const std::uint32_t*, 3> from{levels[red], levels[1], levels[2 - red]};
    store_texels<3, kByteLanes>(
        row + (3 * x), count, [=](std::ptrdiff_t index, std::uint8_t* to) HWY_ATTR {
          hn::StoreInterleaved3(load_byte_levels(from[0], index), load_byte_levels(from[1], index),
                                load_byte_levels(from[2], index), ByteLanes(), to);
        });
  } else {
    write_texels<Bytes, 4>(
        row, x, count, {layout[0].bit, layout[1].bit, layout[2].bit, layout[kAlpha].bit},
        [=, order = Word{.big_endian = layout.big_endian}](std::ptrdiff_t index) HWY_ATTR {
          const auto word = [&](int component) HWY_ATTR {
            const Vector level = load_levels(levels[component], index);
            return Bytes == 8 ? reorder(level, order) : level;
          };
          return std::array{word(0), word(1), word(2), Bytes == 2 ? splat(0) : word(kAlpha)};
        });
  }
}

template <int Bytes>
HWY_INLINE void write_pairs(const Layout& layout, const LevelRows& levels, std::uint8_t* row, int x,
                            int count) {
  const Vector max = splat(layout[0].max);
  write_texels<Bytes, 4>(row, x / 2, divide_up(count, 2),
                         {layout[0].bit, layout[0].bit + (4 * Bytes), layout[1].bit, layout[2].bit},
                         [=](std::ptrdiff_t index) HWY_ATTR {
                           Vector left = splat(0);
                           Vector right = left;
                           hn::LoadInterleaved2(Lanes32(), levels[0] + (2 * index), left, right);
                           // Past an odd end it may be anything.
                           right = hn::And(right, max);
                           return std::array{left, right, load_levels(levels[1], index),
                                             load_levels(levels[2], index)};
                         });
  if (count % 2 == 1) {
    // The last pair has room for a pixel too many.
    std::uint8_t* luma = row + ((x + count - 1) * Bytes / 2) + (layout[0].bit / 8);
    std::memcpy(luma + (Bytes / 2), luma, Bytes / 4);
  }
}

/// Samples past the picture's edge are 0.
inline void write_v210(const LevelRows& levels, std::uint8_t* row, int x, int count) {
  const auto sample = [&](int place) -> std::uint32_t {
    const int column = place / 2;
    if (place % 2 == 1) {
      return column < count ? levels[0][column] : 0;
    }
    return (column & ~1) < count ? levels[1 + (column % 2)][column / 2] : 0;
  };
  for (int group = 0; 6 * group < count; ++group) {
    for (int word = 0; word < 4; ++word) {
      const int place = (12 * group) + (3 * word);
      store_bytes<4>(sample(place) | (sample(place + 1) << 10) | (sample(place + 2) << 20),
                     row + (16 * ((x / 6) + group)) + (4 * word));
    }
  }
}

template <int Bytes>
HWY_INLINE void write_planes(const Layout& layout, const LevelRows& levels, const Planes& planes,
                             int x, int y, int count) {
  for (int index = 0; index < kComponents; ++index) {
    const Component& component = layout[index];
    if (!component.exists() || (y & component.shift_y) != 0) {
      continue;
    }
    std::uint8_t* row = planes[component.plane].at(0, y >> component.shift_y);
    const int first = x >> component.shift_x;
    if (layout.type == SampleType::single) {
      std::memcpy(row + (first * sizeof(float)), levels[index],
                  component.columns(count) * sizeof(float));
    } else if (component.step == 1) {
      store_texels<1, kByteLanes>(
          row + first, component.columns(count),
          [from = levels[index]](std::ptrdiff_t column, std::uint8_t* to)
              HWY_ATTR { hn::StoreU(load_byte_levels(from, column), ByteLanes(), to); });
    } else if (Bytes == 2 && component.step == 2) {
      const Word word{.shift = component.bit, .big_endian = layout.big_endian};
      store_texels<Bytes>(
          row + (first * Bytes), component.columns(count),
          [word, from = levels[index]](std::ptrdiff_t column, std::uint8_t* to) HWY_ATTR {
            store_words<Bytes>(encode<8 * Bytes>(load_levels(from, column), word), to);
          });
    } else if (index == 1) {
      write_texels<2 * Bytes, 2>(
          row, first, component.columns(count), {layout[1].bit, layout[2].bit},
          [=](std::ptrdiff_t column) HWY_ATTR {
            return std::array{load_levels(levels[1], column), load_levels(levels[2], column)};
          });
    }
  }
}

/// Writes `count` pixels of row `y`. They start on a texel, and end on one or at the picture's
/// edge. Chroma that two rows share is written with the upper one.
inline HWY_NOINLINE void write_row(const Layout& layout, const LevelRows& levels,
                                   const Planes& planes, int x, int y, int count) {
  std::uint8_t* row = planes[0].at(0, y);
  const int step = layout[0].step;
  switch (layout.arrangement) {
    case Arrangement::pixels:
      return with_constant<2, 3, 4, 8>(step, [&](auto bytes) HWY_ATTR {
        write_pixels<decltype(bytes)::value>(layout, levels, row, x, count);
      });
    case Arrangement::pairs:
      return step == 2 ? write_pairs<4>(layout, levels, row, x, count)
                       : write_pairs<8>(layout, levels, row, x, count);
    case Arrangement::v210:
      return write_v210(levels, row, x, count);
    default:
      return step == 1 ? write_planes<1>(layout, levels, planes, x, y, count)
                       : write_planes<2>(layout, levels, planes, x, y, count);
  }
}

}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
