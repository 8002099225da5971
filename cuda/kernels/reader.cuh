// Bytes to levels. Any layout can be read sample by sample, with `read_level`. This has the wide
// way, for samples that are whole bytes or 16-bit words in aligned rows.
#pragma once

#include <cstdint>

#include "core/image/number.hpp"
#include "core/image/read_level.hpp"
#include "cuda/kernels/traversal.cuh"

namespace cudafilters::cuda {

/// A whole number below 2^23, in the low bits of this, is a float that is this much too large. That
/// takes one instruction to make, and the excess cancels in a difference.
constexpr float kBias = 8388608.0F;
constexpr std::uint32_t kBiasBits = 0x4b000000;

/// `Count` floats as one number.
template <int Count>
struct Floats {
  Array<float, Count> lanes{};

  template <class Lane>
  static __device__ __forceinline__ Floats from(const Lane& lane) {
    Floats floats;
#pragma unroll
    for (int index = 0; index < Count; ++index) {
      floats.lanes[index] = lane(index);
    }
    return floats;
  }

  __device__ __forceinline__ float operator[](int index) const { return lanes[index]; }
  __device__ __forceinline__ Floats operator+(const Floats& other) const {
    return from([&](int index) { return lanes[index] + other[index]; });
  }
  __device__ __forceinline__ Floats operator-(const Floats& other) const {
    return from([&](int index) { return lanes[index] - other[index]; });
  }
  __device__ __forceinline__ Floats operator*(const Floats& other) const {
    return from([&](int index) { return lanes[index] * other[index]; });
  }
  __device__ __forceinline__ Floats operator/(const Floats& other) const {
    return from([&](int index) { return lanes[index] / other[index]; });
  }
  __device__ __forceinline__ Floats operator+(float term) const {
    return from([&](int index) { return lanes[index] + term; });
  }
  __device__ __forceinline__ Floats operator*(float factor) const {
    return from([&](int index) { return lanes[index] * factor; });
  }

  // As in core/image/number.hpp.
  friend __device__ __forceinline__ Floats if_less(const Floats& left, const Floats& right,
                                                   const Floats& yes, const Floats& no) {
    return from([&](int index) { return left[index] < right[index] ? yes[index] : no[index]; });
  }
  friend __device__ __forceinline__ Floats square_root(const Floats& value) {
    return from([&](int index) { return square_root(value[index]); });
  }
  friend __device__ __forceinline__ Floats plus_exact_product(const Floats& sum,
                                                              const Floats& value, float factor) {
    return from([&](int index) { return plus_exact_product(sum[index], value[index], factor); });
  }
};

/// Levels with `kBias` still in them.
template <int Count>
struct Biased {
  Floats<Count> floats;

  __device__ __forceinline__ Floats<Count> operator-(const Biased& other) const {
    return floats - other.floats;
  }
  explicit __device__ __forceinline__ operator Floats<Count>() const { return floats + -kBias; }
};

/// The sample that starts at `byte` of a word, plus `kBias`. It is `Bytes` long.
template <int Bytes>
__device__ __forceinline__ float biased_level(const Layout& layout, const Component& component,
                                              std::uint32_t word, int byte) {
  if constexpr (Bytes == 1) {
    return __uint_as_float(__byte_perm(word, kBiasBits, 0x7440 + byte));
  } else {
    const std::uint32_t stored =
        __byte_perm(word, 0, (layout.big_endian ? 0x4401 : 0x4410) + (0x11 * byte));
    return __uint_as_float(min(stored >> (component.bit & 15), component.max) + kBiasBits);
  }
}

/// Whether each sample is a byte or has a 16-bit word to itself, and so which.
constexpr int sample_bytes(const Layout& layout) {
  if (layout[0].bits == 8) {
    return 1;
  }
  const bool shares_words = layout.type != SampleType::whole ||
                            layout.arrangement == Arrangement::v210 ||
                            (layout.arrangement == Arrangement::pixels && layout[0].step < 8);
  return shares_words ? 0 : 2;
}

/// `count` times `bytes` further on. Left to itself, the compiler takes up to five instructions for
/// this one.
template <class Item>
__device__ __forceinline__ Item* advanced(Item* from, int count, int bytes = sizeof(Item)) {
  Item* address = nullptr;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(address) : "r"(count), "r"(bytes), "l"(from));
  return address;
}

/// The bits that are in a row, of the word at an aligned `byte`. Where the pitch is aligned too, a
/// word that has any can be read whole.
template <class Word>
__device__ __forceinline__ Word bits_in_row(int byte, int row_bytes) {
  const int count = byte < 0 ? 0 : max(row_bytes - byte, 0);
  return count < static_cast<int>(sizeof(Word)) ? (Word{1} << (8 * count)) - 1 : ~Word{0};
}

__host__ __device__ inline bool is_aligned(ConstPlane plane, int bytes) {
  return (reinterpret_cast<std::uintptr_t>(plane.data) | static_cast<std::uintptr_t>(plane.pitch)) %
             bytes ==
         0;
}

}  // namespace cudafilters::cuda
