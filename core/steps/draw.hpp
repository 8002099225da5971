// The steps with no input.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/image/texel.hpp"

namespace cudafilters {

/// Sets bytes to a two-byte pattern. Its texels are single bytes.
struct Fill {
  static constexpr const char* kName = "fill";

  std::uint16_t pattern = 0;

  [[nodiscard]] constexpr std::uint8_t byte(int x) const {
    return static_cast<std::uint8_t>(pattern >> (8 * (x & 1)));
  }
};

/// Draws one plane of the gradient. Every slot is linear in the red of its columns and the green
/// of its rows, each summed over two pixels: the two that a subsampled texel covers, or one twice.
struct Gradient {
  static constexpr const char* kName = "gradient";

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
