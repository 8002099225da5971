// Levels to bytes, for any layout. NVRTC compiles this too, and has no standard headers.
#pragma once

#include "core/image/layout.hpp"

namespace cudafilters::cuda {

/// The samples of `Columns` by `Rows` pixels. Subsampled ones fill the first columns and rows.
template <class Sample, int Columns, int Rows>
using Patch = Array<Array<Array<Sample, Columns>, Rows>, kComponents>;

using Bits64 = unsigned long long;  // NOLINT(google-runtime-int)

/// Rounded to nearest, with halves to even, and clamped. NaN gives 0.
__device__ __forceinline__ unsigned quantise(float level, unsigned max) {
  // A multiple of the smallest float has the count as its bits, so one instruction rounds, converts
  // and clamps from below. A conversion instruction runs at an eighth of its rate.
  float tiny = 0;
  asm("mul.rn.sat.f32 %0, %1, 0f00000001;" : "=f"(tiny) : "f"(level));
  return min(__float_as_uint(tiny), max);
}

/// Sample `x` of an aligned row of halves or floats.
__device__ __forceinline__ void store_float(SampleType type, unsigned char* row, int x,
                                            float level) {
  if (type == SampleType::single) {
    reinterpret_cast<float*>(row)[x] = level;
  } else {
    unsigned short half = 0;  // NOLINT(*-int)
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(level));
    reinterpret_cast<decltype(half)*>(row)[x] = half;
  }
}

/// Stores `Count` items of `Bytes` each, or only the first `count` if that is fewer. It takes the
/// widest accesses if `to` is aligned for them, and otherwise goes byte by byte.
template <int Bytes, int Count, bool Whole, class Item>
__device__ __forceinline__ void store_run(unsigned char* to, int count, const Item& item) {
  constexpr int kBytes = Bytes * Count;
  constexpr int kWords = (kBytes + 3) / 4;
  constexpr int kAccess = (kBytes & -kBytes) < 16 ? (kBytes & -kBytes) : 16;
  Array<unsigned, kWords + 1> words{};
#pragma unroll
  for (int index = 0; index < Count; ++index) {
    const Bits64 bits = item(index);
    const int shift = 8 * (index * Bytes % 4);
    words[index * Bytes / 4] += static_cast<unsigned>(bits) << shift;
    if (shift + (8 * Bytes) > 32) {
      words[(index * Bytes / 4) + 1] += static_cast<unsigned>(bits >> (32 - shift));
    }
  }
  if ((!Whole && (count < Count || reinterpret_cast<Bits64>(to) % kAccess != 0)) || kAccess == 1) {
    const int bytes = min(count, Count) * Bytes;
#pragma unroll 1
    for (int byte = 0; byte < bytes; ++byte) {
      to[byte] = static_cast<unsigned char>(words[0]);
#pragma unroll
      for (int word = 0; word < kWords; ++word) {
        words[word] = __funnelshift_r(words[word], words[word + 1], 8);
      }
    }
  } else {
#pragma unroll
    for (int access = 0; access < kBytes / kAccess; ++access) {
      if constexpr (kAccess == 16) {
        reinterpret_cast<uint4*>(to)[access] = {words[4 * access], words[(4 * access) + 1],
                                                words[(4 * access) + 2], words[(4 * access) + 3]};
      } else if constexpr (kAccess == 8) {
        reinterpret_cast<uint2*>(to)[access] = {words[2 * access], words[(2 * access) + 1]};
      } else if constexpr (kAccess == 4) {
        reinterpret_cast<unsigned*>(to)[access] = words[access];
      } else {
        const auto half =
            static_cast<unsigned short>(words[access / 2] >> (16 * (access % 2)));  // NOLINT(*-int)
        reinterpret_cast<unsigned short*>(to)[access] = half;                       // NOLINT(*-int)
      }
    }
  }
}

/// Writes a patch at `x`, `y` of a `width` by `height` picture, less what is past its edges. The
/// patch is whole chroma blocks. `Planes` is indexed by plane, and each has `at(byte, row)`.
/// `Whole` promises that the patch is inside the picture, and that the planes are aligned.
template <int Columns, int Rows, class Planes, bool Whole = false>
class PatchWriter {
 public:
  __device__ __forceinline__ PatchWriter(const Layout& layout, const Planes& planes,
                                         const Patch<unsigned, Columns, Rows>& levels, int x, int y,
                                         int width, int height)
      : layout_(layout),
        planes_(planes),
        levels_(levels),
        x_(x),
        y_(y),
        columns_(width - x),
        rows_(Whole ? Rows : height - y) {}

  /// For a layout that is known to be arranged so, with `Step` in its first component.
  template <Arrangement Kind, int Step>
  __device__ __forceinline__ void write_as() const {
    if constexpr (Kind == Arrangement::pixels) {
      write_pixels<Step>();
    } else if constexpr (Kind == Arrangement::pairs) {
      write_pairs<2 * Step>();
    } else if constexpr (Kind == Arrangement::v210) {
      write_v210();
    } else {
      write_planes<Step>();
    }
  }

  __device__ __forceinline__ void write() const {
    const int step = layout_[0].step;
    if (layout_.arrangement == Arrangement::pixels && step <= 3) {
      step == 3 ? write_pixels<3>() : write_pixels<2>();
    } else if (layout_.arrangement == Arrangement::pixels) {
      step == 4 ? write_pixels<4>() : write_pixels<8>();
    } else if (layout_.arrangement == Arrangement::pairs) {
      step == 2 ? write_pairs<4>() : write_pairs<8>();
    } else if (layout_.arrangement == Arrangement::v210) {
      write_v210();
    } else {
      step == 1 ? write_planes<1>() : write_planes<2>();
    }
  }

 private:
  /// `item(row, index)` gives the bytes that stand for `1 << Shift` pixels.
  template <int Bytes, int Shift, class Item>
  __device__ __forceinline__ void store_rows(const Component& component, const Item& item) const {
    if constexpr ((Columns >> Shift) > 0) {
      const int shift_y = Shift == 1 ? component.shift_y : 0;
      const auto& plane = planes_[component.plane];
      unsigned char* first = plane.at((x_ >> Shift) * Bytes, y_ >> shift_y);
#pragma unroll
      for (int row = 0; row < Rows; ++row) {
        if (row == 0 || (row << shift_y) < min(rows_, Rows)) {
          store_run<Bytes, (Columns >> Shift), Whole>(first + (row * plane.pitch),
                                                      ((columns_ - 1) >> Shift) + 1,
                                                      [&](int index) { return item(row, index); });
        }
      }
    }
  }

  [[nodiscard]] __device__ __forceinline__ unsigned in_byte_order(unsigned word) const {
    return __byte_perm(word, 0, layout_.big_endian ? 0x4401 : 0x4410);
  }

  /// A sample in its place among the bytes that it shares with others.
  template <int Bytes>
  [[nodiscard]] __device__ __forceinline__ auto placed(int component, int row, int column) const {
    const unsigned level = levels_[component][row][column];
    if constexpr (Bytes > 4) {
      return Bits64{in_byte_order(level)} << layout_[component].bit;
    } else {
      // A multiplication takes the sum in with it, and runs beside the other integer work.
      return level * layout_[component].unit;
    }
  }

  template <int Bytes>
  __device__ __forceinline__ void write_pixels() const {
    store_rows<Bytes, 0>(layout_[0], [&](int row, int column) {
      const auto colour = placed<Bytes>(0, row, column) + placed<Bytes>(1, row, column) +
                          placed<Bytes>(2, row, column);
      return Bytes >= 4 ? colour + placed<Bytes>(kAlpha, row, column) : colour;
    });
  }

  template <int Bytes>
  __device__ __forceinline__ void write_pairs() const {
    store_rows<Bytes, 1>(layout_[0], [&](int row, int pair) {
      const auto left = placed<Bytes>(0, row, 2 * pair);
      // At an odd width the last pair has room for a pixel too many.
      const auto right = (2 * pair) + 1 < columns_ ? placed<Bytes>(0, row, (2 * pair) + 1) : left;
      return left + (right << (4 * Bytes)) + placed<Bytes>(1, row, pair) +
             placed<Bytes>(2, row, pair);
    });
  }

  template <int Bytes, int Shift>
  __device__ __forceinline__ void write_plane(int component) const {
    store_rows<Bytes, Shift>(layout_[component], [&](int row, int column) {
      if constexpr (Bytes == 1) {
        return levels_[component][row][column];
      } else {
        return in_byte_order(placed<Bytes>(component, row, column));
      }
    });
  }

  template <int Bytes, int Shift>
  __device__ __forceinline__ void write_colour_planes() const {
    write_plane<Bytes, Shift>(1);
    write_plane<Bytes, Shift>(2);
  }

  template <int Bytes>
  __device__ __forceinline__ void write_planes() const {
    write_plane<Bytes, 0>(0);
    if (layout_.arrangement == Arrangement::semi_planar) {
      store_rows<2 * Bytes, 1>(layout_[1], [&](int row, int column) {
        return placed<4>(1, row, column) + placed<4>(2, row, column);
      });
      return;
    }
    if (layout_[1].shift_x == 1) {
      write_colour_planes<Bytes, 1>();
    } else if (Bytes == 1 && layout_[1].shift_x == 2) {
      write_colour_planes<1, 2>();
    } else if (layout_[1].exists()) {
      write_colour_planes<Bytes, 0>();
    }
    if (layout_[kAlpha].exists()) {
      write_plane<Bytes, 0>(kAlpha);
    }
  }

  /// Eight samples lie in three or four words, of which the outer ones may be shared with the
  /// neighbouring patches: by a shuffle if the next thread has that patch, and otherwise by
  /// atomics. Samples past the picture's edge are 0. Rows must be aligned to words.
  __device__ __forceinline__ void write_v210() const {
    if constexpr (Columns == 4) {
      constexpr unsigned kAll = (1U << 30) - 1;
      const int first_word = 2 * x_ / 3;
      const int skipped = 10 * (2 * x_ % 3);
      const unsigned warp = __activemask();
      unsigned lane = 0;
      asm("mov.u32 %0, %%laneid;" : "=r"(lane));
      const int place = (y_ << 16) + x_;
      const bool joins_left =
          __shfl_up_sync(warp, place, 1) == place - Columns && ((warp << 1 >> lane) & 1) != 0;
      const bool joins_right =
          __shfl_down_sync(warp, place, 1) == place + Columns && ((warp >> 1 >> lane) & 1) != 0;
      const int row_words = 4 * ((x_ + columns_ + 5) / 6);
#pragma unroll
      for (int row = 0; row < Rows; ++row) {
        const auto sample = [&](int index) -> Bits64 {
          const int column = index / 2;
          const unsigned level =
              index % 2 == 1 ? levels_[0][row][column] : levels_[1 + (column % 2)][row][column / 2];
          return (index % 2 == 1 ? column : column & ~1) < columns_ ? level : 0;
        };
        const Array<Bits64, 3> triples{{sample(0) | (sample(1) << 10) | (sample(2) << 20),
                                        sample(3) | (sample(4) << 10) | (sample(5) << 20),
                                        sample(6) | (sample(7) << 10)}};
        auto* words = reinterpret_cast<unsigned*>(planes_[0].at(0, y_ + row)) + first_word;
        const int owned = columns_ > Columns ? 80 + skipped : 30 * (row_words - first_word);
        const unsigned from_right =
            __shfl_down_sync(warp, static_cast<unsigned>(triples[0] << skipped) & kAll, 1);
        Bits64 pending = 0;
#pragma unroll
        for (int word = 0; word < 7; ++word) {
          pending = (pending >> 30) | (word < 3 ? triples[word < 3 ? word : 0] << skipped : 0);
          const int left = owned - (30 * word);
          if (left <= 0 || row >= rows_) {
            break;
          }
          const unsigned mine =
              (word == 0 ? ~0U << skipped : ~0U) & (left < 30 ? (1U << left) - 1 : ~0U);
          const auto bits = static_cast<unsigned>(pending) & kAll;
          if (mine == ~0U) {
            words[word] = bits;
          } else if (word > 0 && joins_right) {
            words[word] = bits | from_right;
          } else if (word > 0 || !joins_left) {
            atomicAnd(words + word, ~mine);
            atomicOr(words + word, bits);
          }
        }
      }
    }
  }

  const Layout& layout_;
  const Planes& planes_;
  const Patch<unsigned, Columns, Rows>& levels_;
  int x_;
  int y_;
  int columns_;  // Up to the picture's edges.
  int rows_;
};

}  // namespace cudafilters::cuda
