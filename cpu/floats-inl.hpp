// A vector of floats, as the number type of core's arithmetic.
// A store of a vector may alias anything, so loops must have what they use in local variables.
// Highway compiles this once for each target, hence the toggling guard.
#if defined(CUDAFILTERS_CPU_FLOATS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAFILTERS_CPU_FLOATS_INL
#undef CUDAFILTERS_CPU_FLOATS_INL
#else
#define CUDAFILTERS_CPU_FLOATS_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "core/image/layout.hpp"
#include "core/image/number.hpp"
#include "cpu/texel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {

using FloatLanes = hn::ScalableTag<float>;
using IntLanes = hn::RebindToSigned<FloatLanes>;
using Ints = hn::Vec<IntLanes>;

/// Highway's own operators insist on being inlined, which a caller in core cannot do until it is
/// itself inlined here. These wait for that.
struct Floats {
#if HWY_ARCH_ARM
  // Core takes `Number{}` to be zero, and NEON's vectors have a constructor that does nothing.
  hn::Vec<FloatLanes> lanes = hn::Zero(FloatLanes());
#else
  hn::Vec<FloatLanes> lanes;
#endif

  static Floats all(float value) { return {hn::Set(FloatLanes(), value)}; }
  static Floats of(Vector levels) {
    return {hn::ConvertTo(FloatLanes(), hn::BitCast(hn::RebindToSigned<Lanes32>(), levels))};
  }
  static Floats load(const float* from) { return {hn::LoadU(FloatLanes(), from)}; }
  void store(float* to) const { hn::StoreU(lanes, FloatLanes(), to); }

  Floats operator+(const Floats& other) const { return {hn::Add(lanes, other.lanes)}; }
  Floats operator-(const Floats& other) const { return {hn::Sub(lanes, other.lanes)}; }
  Floats operator*(const Floats& other) const { return {hn::Mul(lanes, other.lanes)}; }
  Floats operator/(const Floats& other) const { return {hn::Div(lanes, other.lanes)}; }
  Floats operator+(float term) const { return *this + all(term); }
  Floats operator*(float factor) const { return *this * all(factor); }
};

// As in core/image/number.hpp.

inline Floats if_less(const Floats& left, const Floats& right, const Floats& yes,
                      const Floats& no) {
  return {hn::IfThenElse(hn::Lt(left.lanes, right.lanes), yes.lanes, no.lanes)};
}

inline Floats lesser(const Floats& one, const Floats& other) {
  return {hn::Min(one.lanes, other.lanes)};
}

inline Floats greater(const Floats& one, const Floats& other) {
  return {hn::Max(one.lanes, other.lanes)};
}

inline Floats rounded_down(const Floats& value) {
  return {hn::Floor(value.lanes)};
}

inline Floats square_root(const Floats& value) {
  return {hn::Sqrt(value.lanes)};
}

inline Floats plus_exact_product(const Floats& sum, const Floats& value, float factor) {
  return {hn::MulAdd(value.lanes, Floats::all(factor).lanes, sum.lanes)};
}

inline Floats exponent_of(const Floats& value) {
  return Floats::of(hn::ShiftRight<kMantissaBits>(hn::BitCast(Lanes32(), value.lanes))) +
         -float{kExponentBias};
}

inline Floats two_to(const Floats& exponent) {
  const auto biased = hn::ConvertTo(IntLanes(), (exponent + float{kExponentBias}).lanes);
  return {hn::BitCast(FloatLanes(), hn::ShiftLeft<kMantissaBits>(biased))};
}

inline Floats float_in(const float* table, const Floats& index, unsigned mask) {
  const Vector whole = hn::BitCast(Lanes32(), (index + float{1 << kMantissaBits}).lanes);
  return {
      hn::GatherIndex(FloatLanes(), table, hn::BitCast(IntLanes(), hn::And(whole, splat(mask))))};
}

inline Colour<Floats> colour_in(const TableColour* table, const Floats& index) {
  constexpr int kFloats = sizeof(TableColour) / sizeof(float);
  const auto first = hn::ConvertTo(IntLanes(), (index * float{kFloats}).lanes);
  return {{hn::GatherIndex(FloatLanes(), &table->first, first)},
          {hn::GatherIndex(FloatLanes(), &table->second, first)},
          {hn::GatherIndex(FloatLanes(), &table->third, first)}};
}

template <int Shift, int Bits>
inline Segment<Floats> segment_in(const Segment<float>* table, const Floats& key) {
  const Vector index =
      hn::And(hn::ShiftRight<Shift>(hn::BitCast(Lanes32(), key.lanes)), splat((1U << Bits) - 1));
#if HWY_TARGET == HWY_SCALAR
  const Segment<float> own = table[hn::GetLane(index)];
  return {Floats::all(own.base), Floats::all(own.slope)};
#else
  // Whole segments, for the even lanes and then the odd. That makes tone mapping a quarter faster.
  const hn::Repartition<std::uint64_t, Lanes32> pairs;
  const auto fetch = [&](auto indices) HWY_ATTR {
    const hn::RebindToSigned<decltype(pairs)> segments;
    return hn::BitCast(FloatLanes(),
                       hn::GatherIndex(segments, reinterpret_cast<const std::int64_t*>(table),
                                       hn::BitCast(segments, indices)));
  };
  const auto even = fetch(hn::OddEven(splat(0), index));
  const auto odd = fetch(hn::ShiftRight<32>(hn::BitCast(pairs, index)));
  return {{hn::OddEven(hn::DupEven(odd), even)}, {hn::OddEven(odd, hn::DupOdd(even))}};
#endif
}

/// The bits of the nearest half. Highway's own conversion truncates on some processors.
HWY_INLINE Vector half_bits(Floats value) {
  constexpr std::uint32_t kRebias = (kExponentBias - 15) << kMantissaBits;
  const Floats size = lesser({hn::Abs(value.lanes)}, Floats::all(65536));  // Which is infinite.
  const Vector bits = hn::BitCast(Lanes32(), size.lanes);
  const Vector odd = hn::And(hn::ShiftRight<13>(bits), splat(1));
  const Vector normal = hn::ShiftRight<13>(hn::Add(hn::Add(bits, odd), splat(0xfff - kRebias)));
  // The last place of a float from 0.5 up is that of a subnormal half.
  const Vector small = hn::And(hn::BitCast(Lanes32(), (size + 0.5F).lanes), splat(0x7ff));
  const auto is_small = hn::RebindMask(Lanes32(), hn::Lt(size.lanes, Floats::all(0x1p-14F).lanes));
  const Vector sign =
      hn::And(hn::ShiftRight<16>(hn::BitCast(Lanes32(), value.lanes)), splat(0x8000));
  return hn::Or(hn::IfThenElse(is_small, small, normal), sign);
}

/// Rounded to nearest, with halves to even, and clamped.
HWY_INLINE Vector quantise(Floats level, Floats max) {
  // Adding 2^23 leaves the nearest integer in the low bits.
  const Floats bias = Floats::all(8388608.0F);
  const Floats clamped{hn::Min(hn::Max(level.lanes, hn::Zero(FloatLanes())), max.lanes)};
  return hn::BitCast(Lanes32(), hn::Xor((clamped + bias).lanes, bias.lanes));
}

/// What a sample of this type stores.
HWY_INLINE Vector stored_as(SampleType type, Floats level, Floats max) {
  if (type == SampleType::whole) {
    return quantise(level, max);
  }
  return type == SampleType::half ? half_bits(level) : hn::BitCast(Lanes32(), level.lanes);
}

HWY_INLINE Floats max_of(const Component& component) {
  return Floats::all(static_cast<float>(static_cast<int>(component.max)));
}

}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
