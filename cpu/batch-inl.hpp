// Highway compiles this once for each target, hence the toggling guard.
#if defined(CUDAFILTERS_CPU_BATCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAFILTERS_CPU_BATCH_INL
#undef CUDAFILTERS_CPU_BATCH_INL
#else
#define CUDAFILTERS_CPU_BATCH_INL
#endif

#include <hwy/highway.h>

#include <array>

#include "cpu/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {

/// Neighbouring vectors as one number, whose sums need not wait for each other.
struct Batch {
  static constexpr int kVectors = 4;
  static constexpr int kSamples = kVectors * kLanes;

  std::array<Floats, kVectors> vectors;

  template <class Each>
  static Batch of(const Each& each) {
    return {{each(0), each(1), each(2), each(3)}};
  }
  static Batch load(const float* from) {
    return of([&](int index) HWY_ATTR { return Floats::load(from + (index * kLanes)); });
  }
  Batch operator+(const Batch& other) const {
    return of([&](int index) HWY_ATTR { return vectors[index] + other.vectors[index]; });
  }
  Batch operator*(float factor) const {
    return of([&](int index) HWY_ATTR { return vectors[index] * factor; });
  }
};

inline Batch plus_exact_product(const Batch& sum, const Batch& value, float factor) {
  return Batch::of([&](int index) HWY_ATTR {
    return plus_exact_product(sum.vectors[index], value.vectors[index], factor);
  });
}

}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
