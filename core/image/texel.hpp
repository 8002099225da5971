// A texel is the repeating unit of a plane: an RGBA pixel, a UV pair, a YUYV pair of pixels.
// Its samples sit in up to four slots. All of this compiles for the host and the device.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/image/view.hpp"

#ifdef __CUDACC__
#define CUDAFILTERS_DEVICE_IF_CUDA __device__ __forceinline__
#else
#define CUDAFILTERS_DEVICE_IF_CUDA inline
#endif

namespace cudafilters {

constexpr int kMaxSlots = 4;
using Samples = std::array<std::uint32_t, kMaxSlots>;

/// Sample size x slots. The `planes` kinds take their three slots from three planes.
enum class Packing : std::uint8_t {
  u8x1,
  u8x2,
  u8x3,
  u8x4,
  u16x1,
  u16x2,
  u16x4,
  u10x3_2,
  u8_planes,
  u16_planes,
};

struct TexelShape {
  int slots;
  int slot_bits;
  int planes;
  int bytes;  ///< In each plane.
};

constexpr TexelShape shape_of(Packing packing) {
  switch (packing) {
    case Packing::u8x1:
      return {1, 8, 1, 1};
    case Packing::u8x2:
      return {2, 8, 1, 2};
    case Packing::u8x3:
      return {3, 8, 1, 3};
    case Packing::u8x4:
      return {4, 8, 1, 4};
    case Packing::u16x1:
      return {1, 16, 1, 2};
    case Packing::u16x2:
      return {2, 16, 1, 4};
    case Packing::u16x4:
      return {4, 16, 1, 8};
    case Packing::u10x3_2:
      return {4, 10, 1, 4};
    case Packing::u8_planes:
      return {3, 8, 3, 1};
    case Packing::u16_planes:
      break;
  }
  return {3, 16, 3, 2};
}

template <auto Value>
using Constant = std::integral_constant<decltype(Value), Value>;

/// Calls `function(Constant<value>{})` for the one of `Values` that equals `value`.
template <auto... Values, class Value, class Function>
CUDAFILTERS_DEVICE_IF_CUDA void with_constant(Value value, const Function& function) {
  static_cast<void>(((value == Values && (function(Constant<Values>{}), true)) || ...));
}

template <class Function>
CUDAFILTERS_DEVICE_IF_CUDA void with_packing(Packing packing, const Function& function) {
  with_constant<Packing::u8x1, Packing::u8x2, Packing::u8x3, Packing::u8x4, Packing::u16x1,
                Packing::u16x2, Packing::u16x4, Packing::u10x3_2, Packing::u8_planes,
                Packing::u16_planes>(packing, function);
}

template <class Function>
CUDAFILTERS_DEVICE_IF_CUDA void with_texel_bytes(int bytes, const Function& function) {
  with_constant<1, 2, 3, 4, 8>(bytes, function);
}

/// How a sample sits in a 16-bit word.
struct Word {
  std::uint32_t max = 0xffff;
  int shift = 0;
  bool big_endian = false;

  [[nodiscard]] constexpr std::uint32_t decode(std::uint32_t stored) const {
    return std::min(reorder(stored) >> shift, max);
  }
  [[nodiscard]] constexpr std::uint32_t encode(std::uint32_t sample) const {
    return reorder(sample << shift);
  }

 private:
  [[nodiscard]] constexpr std::uint32_t reorder(std::uint32_t word) const {
    return big_endian ? ((word >> 8) | (word << 8)) & 0xffff : word;
  }
};

/// A texel's bytes as one number, the first byte lowest.
using TexelBits = std::uint64_t;

template <Packing P>
constexpr Samples unpack(TexelBits bits, const Word& word) {
  constexpr TexelShape kShape = shape_of(P);
  Samples samples{};
  for (int slot = 0; slot < kShape.slots; ++slot) {
    const auto stored = static_cast<std::uint32_t>(bits >> (slot * kShape.slot_bits)) &
                        ((1U << kShape.slot_bits) - 1);
    samples[slot] = kShape.slot_bits == 16 ? word.decode(stored) : stored;
  }
  return samples;
}

/// Each sample must fit its slot.
template <Packing P>
constexpr TexelBits pack(const Samples& samples, const Word& word) {
  constexpr TexelShape kShape = shape_of(P);
  TexelBits bits = 0;
  for (int slot = 0; slot < kShape.slots; ++slot) {
    const TexelBits stored = kShape.slot_bits == 16 ? word.encode(samples[slot]) : samples[slot];
    bits |= stored << (slot * kShape.slot_bits);
  }
  return bits;
}

/// Goes byte by byte, so any address will do.
template <int Bytes>
constexpr TexelBits load_bytes(const std::uint8_t* from) {
  TexelBits bits = 0;
  for (int byte = 0; byte < Bytes; ++byte) {
    bits |= TexelBits{from[byte]} << (8 * byte);
  }
  return bits;
}

template <int Bytes>
constexpr void store_bytes(TexelBits bits, std::uint8_t* to) {
  for (int byte = 0; byte < Bytes; ++byte) {
    to[byte] = static_cast<std::uint8_t>(bits >> (8 * byte));
  }
}

template <Packing P, std::size_t Count>
constexpr TexelBits load_texel(const std::array<ConstPlane, Count>& planes, int x, int y) {
  constexpr TexelShape kShape = shape_of(P);
  static_assert(kShape.planes <= Count);
  TexelBits bits = 0;
  for (int plane = 0; plane < kShape.planes; ++plane) {
    bits |= load_bytes<kShape.bytes>(planes[plane].at(x * kShape.bytes, y))
            << (8 * kShape.bytes * plane);
  }
  return bits;
}

template <Packing P, std::size_t Count>
constexpr void store_texel(TexelBits bits, const std::array<Plane, Count>& planes, int x, int y) {
  constexpr TexelShape kShape = shape_of(P);
  static_assert(kShape.planes <= Count);
  for (int plane = 0; plane < kShape.planes; ++plane) {
    store_bytes<kShape.bytes>(bits >> (8 * kShape.bytes * plane),
                              planes[plane].at(x * kShape.bytes, y));
  }
}

}  // namespace cudafilters
