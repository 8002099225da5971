// The steps that move texels.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/image/orientation.hpp"
#include "core/image/texel.hpp"
#include "core/plan/task.hpp"

namespace cudafilters {

/// Moves whole texels.
struct Turn {
  static constexpr const char* kName = "move texels";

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
  static constexpr const char* kName = "turn 4:2:2";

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

}  // namespace cudafilters
