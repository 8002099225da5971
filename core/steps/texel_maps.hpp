// The exact steps, which work in integers on whole texels, each with its arithmetic for one texel.
// Kernels and the CPU's scalar code call these very functions, so the backends agree to the byte.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/image/orientation.hpp"
#include "core/image/texel.hpp"
#include "core/image/view.hpp"
#include "core/plan/job.hpp"
#include "core/steps/level_map.hpp"

namespace cudafilters {

/// Maps each slot of a texel on its own.
struct Remap {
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

/// Sets bytes to a two-byte pattern. Its texels are single bytes.
struct Fill {
  std::uint16_t pattern = 0;

  [[nodiscard]] constexpr std::uint8_t byte(int x) const {
    return static_cast<std::uint8_t>(pattern >> (8 * (x & 1)));
  }
};

/// Moves whole texels.
struct Turn {
  Orientation orientation{};
  int texel_bytes = 1;
  int width = 0;  ///< Of the input, in texels.
  int height = 0;
  /// For mirrored packed 4:2:2, whose two luma bytes trade places: the first one's offset.
  int swapped_luma = -1;

  template <int Bytes>
  [[nodiscard]] constexpr TexelBits reorder(TexelBits bits) const {
    if (Bytes != 4 || swapped_luma < 0) {
      return bits;
    }
    const auto texel = static_cast<std::uint32_t>(bits);
    const std::uint32_t luma = 0x00ff00ffU << (8 * swapped_luma);
    return (texel & ~luma) | (((texel << 16) | (texel >> 16)) & luma);
  }

  [[nodiscard]] constexpr int source_row(int row) const {
    return orientation.reverse_rows ? height - 1 - row : row;
  }
  /// Its own inverse, so it also says where an input column goes.
  [[nodiscard]] constexpr int source_column(int column) const {
    return orientation.reverse_columns ? width - 1 - column : column;
  }
};

template <int Bytes>
constexpr void turn_texel(const Job<Turn>& job, int x, int y) {
  const Turn& turn = job.step;
  const auto from = turn.orientation.source({x, y}, turn.width, turn.height);
  store_bytes<Bytes>(turn.reorder<Bytes>(load_bytes<Bytes>(job.in[0].at(from.x * Bytes, from.y))),
                     job.out[0].at(x * Bytes, y));
}

/// Turns a plane with 4:2:2 chroma where the two pixels of an output texel come from two input
/// texels: under a transposition, or when packed and mirrored at an odd width.
struct Turn422 {
  Orientation orientation{};
  Packing packing = Packing::u8x1;  ///< `u8x4` is packed, with luma; the others are chroma alone.
  Word word{};
  int width = 0;  ///< Of the input, in pixels.
  int height = 0;
  int luma_slot = 0;

  template <Packing P>
  [[nodiscard]] constexpr TexelBits mean(TexelBits one, TexelBits other) const {
    if constexpr (shape_of(P).slot_bits == 16) {
      return pack<P>({(unpack<P>(one, word)[0] + unpack<P>(other, word)[0] + 1) / 2}, word);
    } else {
      return (one | other) - (((one ^ other) >> 1) & 0x7f7f7f7f);  // Of each byte, all at once.
    }
  }

  template <class Function>
  CUDAFILTERS_DEVICE_IF_CUDA void with_packing(const Function& function) const {
    with_constant<Packing::u8x1, Packing::u8x2, Packing::u8x4, Packing::u16x1>(packing, function);
  }
};

/// The output texel at `x`, `y`. `load(x, y)` gives an input texel.
template <Packing P, class Load>
CUDAFILTERS_DEVICE_IF_CUDA TexelBits turned_422(const Turn422& turn, int x, int y,
                                                const Load& load) {
  const int last_pixel = (turn.orientation.transpose ? turn.height : turn.width) - 1;
  const auto left = turn.orientation.source({2 * x, y}, turn.width, turn.height);
  const auto right =
      turn.orientation.source({std::min((2 * x) + 1, last_pixel), y}, turn.width, turn.height);
  const TexelBits left_bits = load(left.x / 2, left.y);
  const TexelBits right_bits = load(right.x / 2, right.y);

  TexelBits bits = turn.mean<P>(left_bits, right_bits);
  if constexpr (P == Packing::u8x4) {
    const int shift = 8 * turn.luma_slot;
    const TexelBits chroma = turn.orientation.transpose ? bits : left_bits;
    const TexelBits first = (left_bits >> (shift + (16 * (left.x & 1)))) & 0xff;
    const TexelBits second = (right_bits >> (shift + (16 * (right.x & 1)))) & 0xff;
    bits = (chroma & ~(TexelBits{0x00ff00ff} << shift)) | ((first | (second << 16)) << shift);
  }
  return bits;
}

template <Packing P>
CUDAFILTERS_DEVICE_IF_CUDA void turn_422_texel(const Job<Turn422>& job, int x, int y) {
  const auto load = [&](int column, int row) { return load_texel<P>(job.in, column, row); };
  store_texel<P>(turned_422<P>(job.step, x, y, load), job.out, x, y);
}

/// Draws one plane of the gradient. Every slot is linear in the red of its columns and the green
/// of its rows, each summed over two pixels: the two that a subsampled texel covers, or one twice.
struct Gradient {
  struct Slot {
    // 16.16 fixed point, modulo 2^32.
    std::uint32_t red = 0;
    std::uint32_t green = 0;
    std::uint32_t bias = 0;
  };

  Packing packing = Packing::u8x1;
  Word word{};
  int width = 0;  ///< Of the picture, in pixels.
  int height = 0;
  int x_shift = 0;
  int y_shift = 0;
  int scroll = 0;  ///< 0 to `width - 1`.
  bool bottom_up = true;
  std::array<Slot, kMaxSlots> slots{};

  static constexpr std::uint32_t level(float fraction) {
    return static_cast<std::uint32_t>(255.99F * fraction);
  }

  [[nodiscard]] constexpr std::uint32_t red_sum(int x) const {
    const auto red = [this](int column) {
      const int shown = column + scroll;
      return ramp(shown < width ? shown : shown - width, width);
    };
    return x_shift == 0 ? 2 * red(x) : red(2 * x) + red(std::min((2 * x) + 1, width - 1));
  }

  [[nodiscard]] constexpr std::uint32_t green_sum(int y) const {
    const auto green = [this](int row) { return ramp(bottom_up ? height - 1 - row : row, height); };
    return y_shift == 0 ? 2 * green(y) : green(2 * y) + green(std::min((2 * y) + 1, height - 1));
  }

  template <Packing P>
  [[nodiscard]] constexpr TexelBits texel(std::uint32_t red, std::uint32_t green) const {
    Samples samples{};
    for (int slot = 0; slot < shape_of(P).slots; ++slot) {
      const Slot& terms = slots[slot];
      samples[slot] =
          std::min(((terms.red * red) + (terms.green * green) + terms.bias) >> 16, word.max);
    }
    return pack<P>(samples, word);
  }

  template <class Function>
  CUDAFILTERS_DEVICE_IF_CUDA void with_packing(const Function& function) const {
    with_constant<Packing::u8x1, Packing::u8x2, Packing::u8x3, Packing::u8x4, Packing::u16x1,
                  Packing::u16x2>(packing, function);
  }

 private:
  static constexpr std::uint32_t ramp(int position, int size) {
    return level(static_cast<float>(position) / static_cast<float>(size));
  }
};

}  // namespace cudafilters
