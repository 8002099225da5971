// Remap and Mix: the steps that make each texel from the input texel in the same place.
#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convert.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/texel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

template <int SampleBits>
HWY_INLINE Vector apply(const LevelMap& map, Vector samples) {
  const Vector clamped = hn::Min(hn::Max(samples, splat(map.low)), splat(map.high));
  Vector sum = hn::Add(hn::Mul(clamped, splat(map.slope)), splat(map.bias));
  if constexpr (SampleBits > 8) {
    sum = hn::Add(sum,
                  hn::ShiftRight<16>(hn::Mul(hn::Sub(clamped, splat(map.low)), splat(map.fine))));
  }
  return hn::ShiftRight<16>(sum);
}

template <Packing In, Packing Out>
HWY_INLINE void convert_vector(const Remap& remap, const ConstPlanes& in, const Planes& out,
                               int x) {
  constexpr int kBits = shape_of(In).slot_bits;
  Vector a = splat(0);
  Vector b = a;
  Vector c = a;
  Vector d = a;
  load_slots<In>(in, x, remap.word, a, b, c, d);
  store_slots<Out>(apply<kBits>(remap.maps[0], a), apply<kBits>(remap.maps[1], b),
                   apply<kBits>(remap.maps[2], c), apply<kBits>(remap.maps[3], d), remap.word, out,
                   x);
}

template <Packing In, Packing Out>
HWY_INLINE void convert_vector(const Mix& mix, const ConstPlanes& in, const Planes& out, int x) {
  constexpr TexelShape kShape = shape_of(In);
  Vector a = splat(0);
  Vector b = a;
  Vector c = a;
  Vector d = a;
  load_slots<In>(in, x, mix.in_word, a, b, c, d);
  Vector mixed = a;
  if constexpr (kShape.slots > 1) {
    Vector sum = hn::Add(hn::Mul(a, splat(mix.weights[0])), splat(1U << (Mix::kWeightBits - 1)));
    sum = hn::Add(sum, hn::Mul(b, splat(mix.weights[1])));
    if constexpr (kShape.slots > 2) {
      sum = hn::Add(sum, hn::Mul(c, splat(mix.weights[2])));
    }
    if constexpr (kShape.slots > 3) {
      sum = hn::Add(sum, hn::Mul(d, splat(mix.weights[3])));
    }
    mixed = hn::ShiftRight<Mix::kWeightBits>(sum);
  }
  mixed = apply<kShape.slot_bits>(mix.map, mixed);
  const int kept = shape_of(Out).slots == kMaxSlots ? mix.kept_slot : -1;
  store_slots<Out>(kept == 0 ? a : mixed, kept == 1 ? b : mixed, kept == 2 ? c : mixed,
                   kept == 3 ? d : mixed, mix.out_word, out, x);
}

template <Packing In, Packing Out, class Step>
HWY_NOINLINE void convert_rows(const Job<Step>& job) {
  // Local copies, which the stores cannot alias, stay in registers.
  const Step step = job.step;
  const Rect area = job.area;
  for (int y = area.y; y < area.bottom(); ++y) {
    const ConstPlanes in = rows_at<shape_of(In).planes>(job.in, y);
    const Planes out = rows_at<shape_of(Out).planes>(job.out, y);
    int x = area.x;
    for (; x + lane_count() <= area.right(); x += lane_count()) {
      convert_vector<In, Out>(step, in, out, x);
    }
    for (; x < area.right(); ++x) {
      convert_texel<In, Out>(job, x, y);
    }
  }
}

/// Whether the remap only keeps, negates or sets bytes, in a pattern that divides a vector.
bool works_in_bytes(const Remap& remap) {
  const TexelShape shape = shape_of(remap.packing);
  const auto bytes = static_cast<int>(hn::Lanes(hn::ScalableTag<std::uint8_t>()));
  return shape.slot_bits == 8 && bytes % shape.slots == 0 &&
         std::ranges::all_of(std::span(remap.maps).first(shape.slots), [](const LevelMap& map) {
           return map.low == map.high || map.slope == LevelMap::kUnitSlope ||
                  map.slope == 0 - LevelMap::kUnitSlope;
         });
}

/// Four times the lanes of `convert_rows`, and no multiplication: `(clamp(v) ^ flip) + offset`.
template <Packing P>
HWY_NOINLINE void remap_bytes(const Job<Remap>& job) {
  constexpr int kSlots = shape_of(P).slots;
  const hn::ScalableTag<std::uint8_t> bytes;
  const auto lanes = static_cast<int>(hn::Lanes(bytes));
  using Pattern = std::array<std::uint8_t, hn::MaxLanes(hn::ScalableTag<std::uint8_t>())>;
  Pattern lows{};
  Pattern highs{};
  Pattern flips{};
  Pattern offsets{};
  for (int lane = 0; lane < lanes; ++lane) {
    const LevelMap& map = job.step.maps[lane % kSlots];
    lows[lane] = static_cast<std::uint8_t>(map.low);
    highs[lane] = static_cast<std::uint8_t>(map.high);
    flips[lane] = map.slope == LevelMap::kUnitSlope ? 0 : 0xff;
    offsets[lane] = static_cast<std::uint8_t>(map.apply<8>(map.low) - (map.low ^ flips[lane]));
  }
  const auto low = hn::LoadU(bytes, lows.data());
  const auto high = hn::LoadU(bytes, highs.data());
  const auto flip = hn::LoadU(bytes, flips.data());
  const auto offset = hn::LoadU(bytes, offsets.data());

  const Rect area = job.area;
  for (int y = area.y; y < area.bottom(); ++y) {
    const std::uint8_t* in = job.in[0].at(0, y);
    std::uint8_t* out = job.out[0].at(0, y);
    int byte = area.x * kSlots;
    for (; byte + lanes <= area.right() * kSlots; byte += lanes) {
      const auto clamped = hn::Min(hn::Max(hn::LoadU(bytes, in + byte), low), high);
      hn::StoreU(hn::Add(hn::Xor(clamped, flip), offset), bytes, out + byte);
    }
    for (int x = byte / kSlots; x < area.right(); ++x) {
      convert_texel<P, P>(job, x, y);
    }
  }
}

template <class Step>
void convert(const Job<Step>& job) {
  job.step.with_packings(
      [&](auto in, auto out) { convert_rows<decltype(in)::value, decltype(out)::value>(job); });
}

void run_remap(const Job<Remap>& job) {
  if (works_in_bytes(job.step)) {
    with_constant<Packing::u8x1, Packing::u8x2, Packing::u8x4>(
        job.step.packing, [&](auto packing) { remap_bytes<decltype(packing)::value>(job); });
  } else {
    convert(job);
  }
}

void run_mix(const Job<Mix>& job) {
  convert(job);
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

HWY_EXPORT(run_remap);
HWY_EXPORT(run_mix);

void run(const Job<Remap>& job) {
  HWY_DYNAMIC_DISPATCH(run_remap)(job);
}

void run(const Job<Mix>& job) {
  HWY_DYNAMIC_DISPATCH(run_mix)(job);
}

}  // namespace cudafilters::cpu
#endif
