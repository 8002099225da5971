// The steps that make each texel from the input texel in the same place.
#include <hwy/cache_control.h>

#include <algorithm>
#include <cstdint>

#include "core/steps/texel_maps.hpp"
#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/texel_maps.cpp"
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
    // The processor's own prefetching stops at each page's end, which is about every row.
    const ConstPlane next = job.in[0].from(0, std::min(y + 1, area.bottom() - 1));
    for (; x + kLanes <= area.right(); x += kLanes) {
      hwy::Prefetch(next.at(x * shape_of(In).bytes, 0));
      convert_vector<In, Out>(step, in, out, x);
    }
    for (; x < area.right(); ++x) {
      convert_texel<In, Out>(job, x, y);
    }
  }
}

void run_byte_remap(const Job<ByteRemap>& job) {
  const ByteRemap remap = job.step;
  const Rect area = job.area;
  for (int y = area.y; y < area.bottom(); ++y) {
    const std::uint8_t* in = job.in[0].at(0, y);
    std::uint8_t* out = job.out[0].at(0, y);
    int x = area.x;  // 0, as in every band of rows, and so at the start of the pattern.
#if HWY_TARGET != HWY_SCALAR
    const hn::ScalableTag<std::uint8_t> bytes;
    const auto low = hn::BitCast(bytes, splat(remap.low));
    const auto high = hn::BitCast(bytes, splat(remap.high));
    const auto flip = hn::BitCast(bytes, splat(remap.flip));
    const auto offset = hn::BitCast(bytes, splat(remap.offset));
    for (const int lanes = 4 * kLanes; x + lanes <= area.right(); x += lanes) {
      const auto clamped = hn::Min(hn::Max(hn::LoadU(bytes, in + x), low), high);
      hn::StoreU(hn::Add(hn::Xor(clamped, flip), offset), bytes, out + x);
    }
#endif
    for (; x < area.right(); ++x) {
      out[x] = remap.apply(x, in[x]);
    }
  }
}

template <class Step>
void convert(const Job<Step>& job) {
  job.step.with_packings(
      [&](auto in, auto out) { convert_rows<decltype(in)::value, decltype(out)::value>(job); });
}

void run_remap(const Job<Remap>& job) {
  convert(job);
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
HWY_EXPORT(run_byte_remap);
HWY_EXPORT(run_mix);

void run(const Remap& step, const Task& task) {
  HWY_DYNAMIC_DISPATCH(run_remap)(task.job(step));
}

void run(const ByteRemap& step, const Task& task) {
  HWY_DYNAMIC_DISPATCH(run_byte_remap)(task.job(step));
}

void run(const Mix& step, const Task& task) {
  HWY_DYNAMIC_DISPATCH(run_mix)(task.job(step));
}

}  // namespace cudafilters::cpu
#endif
