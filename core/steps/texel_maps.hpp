// The steps that make each texel from the input texel in the same place, in integers.
// Kernels and the CPU's scalar code call these very functions, so the backends agree to the byte.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/image/texel.hpp"
#include "core/plan/task.hpp"
#include "core/steps/level_map.hpp"

namespace cudafilters {

/// Maps each slot of a texel on its own.
struct Remap {
  static constexpr const char* kName = "map levels";

  Packing packing = Packing::u8x1;
  Word word{};
  std::array<LevelMap, kMaxSlots> maps{};

  template <Packing In, Packing Out>
  [[nodiscard]] constexpr TexelBits convert(TexelBits bits) const {
    constexpr TexelShape kShape = shape_of(In);
    Samples samples = unpack<In>(bits, word);
    for (int slot = 0; slot < kShape.slots; ++slot) {
      samples[slot] = maps[slot].template apply<kShape.slot_bits>(samples[slot]);
    }
    return pack<Out>(samples, word);
  }

  /// Calls `function(in, out)` with the packings as compile-time constants.
  template <class Function>
  CUDAFILTERS_DEVICE_IF_CUDA void with_packings(const Function& function) const {
    with_packing(packing, [&](auto in) {
      if constexpr (shape_of(decltype(in)::value).planes == 1) {
        function(in, in);
      }
    });
  }
};

/// A Remap whose maps only keep, negate or set bytes, in a pattern that repeats within four. It
/// needs no multiplication and no wider lanes. Its texels are single bytes.
struct ByteRemap {
  static constexpr const char* kName = "map bytes";

  // One byte for each place in the pattern.
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  std::uint32_t flip = 0;
  std::uint32_t offset = 0;

  [[nodiscard]] constexpr std::uint8_t apply(int x, std::uint8_t byte) const {
    const auto own = [x](std::uint32_t pattern) { return (pattern >> (8 * (x & 3))) & 0xff; };
    const std::uint32_t clamped = std::min(std::max<std::uint32_t>(byte, own(low)), own(high));
    return static_cast<std::uint8_t>((clamped ^ own(flip)) + own(offset));
  }
};

/// Makes one sample from a weighted sum of a texel's slots. The output is a plane of such samples,
/// or has the input's packing and the sample in every slot but `kept_slot`.
struct Mix {
  static constexpr const char* kName = "mix to gray";
  static constexpr int kPlanes = shape_of(Packing::u8_planes).planes;
  static constexpr int kWeightBits = 15;

  Packing in = Packing::u8x1;
  Packing out = Packing::u8x1;
  Word in_word{};
  Word out_word{};
  Samples weights{};
  LevelMap map{};
  int kept_slot = -1;

  template <Packing In, Packing Out>
  [[nodiscard]] constexpr TexelBits convert(TexelBits bits) const {
    constexpr TexelShape kShape = shape_of(In);
    Samples samples = unpack<In>(bits, in_word);
    std::uint32_t mixed = samples[0];
    if constexpr (kShape.slots > 1) {
      mixed = weighted_sum<kShape.slot_bits, kShape.slots>(bits, samples) >> kWeightBits;
    }
    mixed = map.apply<kShape.slot_bits>(mixed);
    for (int slot = 0; slot < shape_of(Out).slots; ++slot) {
      if (shape_of(Out).slots < kMaxSlots || slot != kept_slot) {
        samples[slot] = mixed;
      }
    }
    return pack<Out>(samples, out_word);
  }

  template <class Function>
  CUDAFILTERS_DEVICE_IF_CUDA void with_packings(const Function& function) const {
    with_packing(in, [&](auto from) {
      constexpr Packing kFrom = decltype(from)::value;
      if constexpr (shape_of(kFrom).slots >= 3) {
        with_constant<Packing::u8x1, Packing::u16x1, kFrom>(out,
                                                            [&](auto to) { function(from, to); });
      } else if constexpr (kFrom != Packing::u16x2) {
        with_constant<Packing::u8x1, Packing::u16x1>(out, [&](auto to) { function(from, to); });
      }
    });
  }

 private:
  template <int SlotBits, int Slots>
  [[nodiscard]] constexpr std::uint32_t weighted_sum([[maybe_unused]] TexelBits bits,
                                                     const Samples& samples) const {
    std::uint32_t sum = 1U << (kWeightBits - 1);
    int slot = 0;
#ifdef __CUDA_ARCH__
    if constexpr (SlotBits == 8) {
      // All slots in two instructions, which take the bytes as they are.
      const auto bytes = static_cast<std::uint32_t>(bits);
      sum = __dp2a_lo(weights[0] | (weights[1] << 16), bytes, sum);
      sum = __dp2a_hi(weights[2] | (weights[3] << 16), bytes, sum);
      slot = Slots;
    }
#endif
    for (; slot < Slots; ++slot) {
      sum += weights[slot] * samples[slot];
    }
    return sum;
  }
};

template <Packing In, Packing Out, class Step>
constexpr void convert_texel(const Job<Step>& job, int x, int y) {
  store_texel<Out>(job.step.template convert<In, Out>(load_texel<In>(job.in, x, y)), job.out, x, y);
}

}  // namespace cudafilters
