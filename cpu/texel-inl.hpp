// Vectors of texels, one 32-bit lane a sample: the SIMD form of core/image/texel.hpp.
// Highway compiles this once for each target, hence the toggling guard.
#if defined(CUDAFILTERS_CPU_TEXEL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAFILTERS_CPU_TEXEL_INL
#undef CUDAFILTERS_CPU_TEXEL_INL
#else
#define CUDAFILTERS_CPU_TEXEL_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "core/image/texel.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Lanes32 = hn::ScalableTag<std::uint32_t>;
using Vector = hn::Vec<Lanes32>;
using ShortLanes = hn::ScalableTag<std::int16_t>;
using ByteLanes = hn::ScalableTag<std::uint8_t>;
constexpr int kLanes = hn::MaxLanes(Lanes32());
constexpr int kShortLanes = hn::MaxLanes(ShortLanes());
constexpr int kByteLanes = hn::MaxLanes(ByteLanes());

/// Calls `function(x)` for vectors that cover `count` columns, which are at least one vector. The
/// last overlaps the one before.
template <int Lanes = kLanes, class Function>
HWY_INLINE void for_each_vector(std::ptrdiff_t count, const Function function) {
#pragma GCC unroll 2
  for (std::ptrdiff_t x = 0; x < count - Lanes; x += Lanes) {
    function(x);
  }
  function(count - Lanes);
}

HWY_INLINE Vector splat(std::uint32_t value) {
  return hn::Set(Lanes32(), value);
}

template <int Bytes>
HWY_INLINE Vector load_words(const std::uint8_t* from) {
  using Stored = hwy::UnsignedFromSize<Bytes>;
  const auto words =
      hn::LoadU(hn::Rebind<Stored, Lanes32>(), reinterpret_cast<const Stored*>(from));
  if constexpr (Bytes == 4) {
    return words;
  } else {
    return hn::PromoteTo(Lanes32(), words);
  }
}

#if HWY_TARGET != HWY_SCALAR
/// The low 16 bits of each lane of both, in turn.
template <class Words>
HWY_INLINE auto low_halves(Words even, Words odd) {
  return hn::OddEven(hn::BitCast(ShortLanes(), hn::ShiftLeft<16>(odd)),
                     hn::BitCast(ShortLanes(), even));
}
#endif

template <class Stored>
HWY_INLINE auto narrow(Vector words) {
  return hn::DemoteTo(hn::Rebind<Stored, Lanes32>(),
                      hn::BitCast(hn::RebindToSigned<Lanes32>(), words));
}

template <int Bytes>
HWY_INLINE void store_words(Vector words, std::uint8_t* to) {
  using Stored = hwy::UnsignedFromSize<Bytes>;
  if constexpr (Bytes == 4) {
    hn::StoreU(words, Lanes32(), reinterpret_cast<Stored*>(to));
  } else {
    hn::StoreU(narrow<Stored>(words), hn::Rebind<Stored, Lanes32>(), reinterpret_cast<Stored*>(to));
  }
}

HWY_INLINE Vector reorder(Vector words, const Word& word) {
  return word.big_endian
             ? hn::And(hn::Or(hn::ShiftRight<8>(words), hn::ShiftLeft<8>(words)), splat(0xffff))
             : words;
}

template <int Bits>
HWY_INLINE Vector decode(Vector words, const Word& word) {
  if constexpr (Bits == 16) {
    return hn::Min(hn::ShiftRightSame(reorder(words, word), word.shift), splat(word.max));
  } else {
    return words;
  }
}

template <int Bits>
HWY_INLINE Vector encode(Vector samples, const Word& word) {
  if constexpr (Bits == 16) {
    return reorder(hn::ShiftLeftSame(samples, word.shift), word);
  } else {
    return samples;
  }
}

template <int Bits, int Index>
HWY_INLINE Vector field(Vector words) {
  return hn::And(hn::ShiftRight<(Bits * Index) % 32>(words), splat((1U << Bits) - 1));
}

/// Loads the texels from `x` on. Slots that the packing lacks hold nothing of use. They are four
/// variables because some targets have no arrays of vectors.
template <Packing P>
HWY_INLINE void load_slots(const ConstPlanes& rows, int x, const Word& word, Vector& a, Vector& b,
                           Vector& c, Vector& d) {
  constexpr TexelShape kShape = shape_of(P);
  constexpr int kBits = kShape.slot_bits;
  const int offset = x * kShape.bytes;
  const std::uint8_t* from = rows[0].data + offset;
  if constexpr (kShape.planes == 3) {
    a = load_words<kShape.bytes>(from);
    b = load_words<kShape.bytes>(rows[1].data + offset);
    c = d = load_words<kShape.bytes>(rows[2].data + offset);
  } else if constexpr (kShape.bytes == 3) {
    const hn::Rebind<std::uint8_t, Lanes32> bytes;
    auto first = hn::Zero(bytes);
    auto second = first;
    auto third = first;
    hn::LoadInterleaved3(bytes, from, first, second, third);
    a = hn::PromoteTo(Lanes32(), first);
    b = hn::PromoteTo(Lanes32(), second);
    c = d = hn::PromoteTo(Lanes32(), third);
  } else if constexpr (kShape.slots == 1) {
    a = b = c = d = load_words<kShape.bytes>(from);
  } else {
    Vector low = splat(0);
    Vector high = low;
    if constexpr (kShape.bytes == 8) {
      hn::LoadInterleaved2(Lanes32(), reinterpret_cast<const std::uint32_t*>(from), low, high);
    } else {
      low = high = load_words<kShape.bytes>(from);
    }
    a = field<kBits, 0>(low);
    b = field<kBits, 1>(low);
    c = field<kBits, 2>(high);
    d = field<kBits, 3>(high);
  }
  a = decode<kBits>(a, word);
  b = decode<kBits>(b, word);
  c = decode<kBits>(c, word);
  d = decode<kBits>(d, word);
}

template <Packing P>
HWY_INLINE void store_slots(Vector a, Vector b, Vector c, Vector d, const Word& word,
                            const Planes& rows, int x) {
  constexpr TexelShape kShape = shape_of(P);
  constexpr int kBits = kShape.slot_bits;
  const int offset = x * kShape.bytes;
  std::uint8_t* to = rows[0].data + offset;
  a = encode<kBits>(a, word);
  b = encode<kBits>(b, word);
  c = encode<kBits>(c, word);
  d = encode<kBits>(d, word);
  if constexpr (kShape.planes == 3) {
    store_words<kShape.bytes>(a, to);
    store_words<kShape.bytes>(b, rows[1].data + offset);
    store_words<kShape.bytes>(c, rows[2].data + offset);
  } else if constexpr (kShape.bytes == 3) {
    hn::StoreInterleaved3(narrow<std::uint8_t>(a), narrow<std::uint8_t>(b), narrow<std::uint8_t>(c),
                          hn::Rebind<std::uint8_t, Lanes32>(), to);
  } else if constexpr (kShape.slots == 1) {
    store_words<kShape.bytes>(a, to);
  } else {
    const Vector low = hn::Or(a, hn::ShiftLeft<kBits>(b));
    const Vector high = hn::Or(c, hn::ShiftLeft<kBits>(d));
    if constexpr (kShape.slots == 2) {
      store_words<kShape.bytes>(low, to);
    } else if constexpr (kShape.bytes == 4) {
      store_words<4>(hn::Or(low, hn::ShiftLeft<2 * kBits>(high)), to);
    } else {
      hn::StoreInterleaved2(low, high, Lanes32(), reinterpret_cast<std::uint32_t*>(to));
    }
  }
}

/// The planes, moved down to row `y`.
template <int Count, class Byte, std::size_t Size>
HWY_INLINE auto rows_at(const std::array<BasicPlane<Byte>, Size>& planes, int y) {
  std::array<BasicPlane<Byte>, kMaxPlanes> rows{};
  for (int plane = 0; plane < Count; ++plane) {
    rows[plane] = planes[plane].from(0, y);
  }
  return rows;
}

}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
