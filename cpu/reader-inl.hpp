// Bytes to levels, a vector at a time, for any layout.
// Highway compiles this once for each target, hence the toggling guard.
#if defined(CUDAFILTERS_CPU_READER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAFILTERS_CPU_READER_INL
#undef CUDAFILTERS_CPU_READER_INL
#else
#define CUDAFILTERS_CPU_READER_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "core/image/read_level.hpp"
#include "cpu/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {

/// Reads a component whose samples are `Step` bytes apart. It touches only their own texels.
/// A `Deep` one has a 16-bit word to itself.
template <int Step, bool Deep = false>
struct VectorReader {
  Component component;
  bool big_endian = false;

  HWY_INLINE Vector operator()(const std::uint8_t* row, std::ptrdiff_t x) const {
    return levels(row + (x * Step));
  }

 private:
  HWY_INLINE Vector levels(const std::uint8_t* from) const {
    if constexpr (Step == 1) {
      return load_words<1>(from);
    } else if constexpr (Step == 3) {
      const hn::Rebind<std::uint8_t, Lanes32> bytes;
      auto first = hn::Zero(bytes);
      auto second = first;
      auto third = first;
      hn::LoadInterleaved3(bytes, from, first, second, third);
      const auto outer = component.bit == 0 ? first : third;
      return hn::PromoteTo(Lanes32(), component.bit == 8 ? second : outer);
    } else if constexpr (Step == 8) {
      Vector low = splat(0);
      Vector high = low;
      hn::LoadInterleaved2(Lanes32(), reinterpret_cast<const std::uint32_t*>(from), low, high);
      return reorder(field(component.bit < 32 ? low : high), {.big_endian = big_endian});
    } else if constexpr (Step == 4) {
      return field(load_words<4>(from));
    } else if constexpr (!Deep) {
      return field(load_words<2>(from));
    } else {
      const Vector words = reorder(load_words<2>(from), {.big_endian = big_endian});
      return hn::Min(field(words), splat(component.max));
    }
  }

  [[nodiscard]] HWY_INLINE Vector field(Vector words) const {
    return hn::And(hn::ShiftRightSame(words, component.bit % 32), splat(component.mask()));
  }
};

/// Calls `function(reader)`, or returns false if the component can only be read sample by sample.
template <class Function>
HWY_INLINE bool with_vector_reader(const Layout& layout, const Component& component,
                                   const Function& function) {
  if (layout.arrangement == Arrangement::v210) {
    return false;
  }
  if (component.step == 2 && component.bits > 8) {
    function(VectorReader<2, true>{component, layout.big_endian});
    return true;
  }
  with_texel_bytes(component.step, [&](auto step) HWY_ATTR {
    function(VectorReader<decltype(step)::value>{component, layout.big_endian});
  });
  return true;
}

/// Reads `count` samples of a row, from `first` on.
inline HWY_NOINLINE void read_row(const Layout& layout, const Component& component,
                                  const std::uint8_t* row, int first, int count, float* to) {
  if (layout.type == SampleType::single) {
    std::memcpy(to, row + (first * sizeof(float)), count * sizeof(float));
    return;
  }
  const auto read_vectors = [=](const auto reader) HWY_ATTR {
    for_each_vector(count, [=](std::ptrdiff_t x)
                               HWY_ATTR { Floats::of(reader(row, first + x)).store(to + x); });
  };
  if (count < kLanes || !with_vector_reader(layout, component, read_vectors)) {
    for (int x = 0; x < count; ++x) {
      to[x] = static_cast<float>(read_level(layout, component, row, first + x));
    }
  }
}

}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
