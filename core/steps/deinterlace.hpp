#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/image/texel.hpp"
#include "core/plan/task.hpp"
#include "core/steps/deinterlace_sample.hpp"

namespace cudafilters {

/// Makes a plane of a frame from a field: it copies the field's rows, and fills in the others. Its
/// target is in bytes, and in pairs of rows.
///
/// Its inputs are a backend's own images, so their rows are aligned, and padded to whole quads.
struct Deinterlace {
  static constexpr const char* kName = "deinterlace";

  /// Four bytes of a row, which hold whole samples.
  using Quad = std::uint32_t;
  static constexpr int kQuadBytes = sizeof(Quad);

  /// The pass's inputs. Those that are one away in time have the missing rows.
  enum Input : std::uint8_t { own, before, after, two_before, two_after, input_count };

  Packing packing = Packing::u8x4;  ///< Of a quad: also `u16x2` or `u10x3_2`.
  Word word;
  fields::Reach reach = fields::Reach::none;
  bool woven = true;  ///< Whether an input has both fields' rows, and not one's alone.
  int parity = 0;     ///< Of the field's own rows.
  int rows = 0;       ///< Of the plane. At least 2.
  std::array<ConstPlane, input_count> inputs{};

  void bind(const Task& task) {
    for (int input = 0; input < input_count; ++input) {
      const ConstPlane image = task.in[input][0];
      inputs[input] = woven ? ConstPlane{image.at(0, parity_of(input)), 2 * image.pitch} : image;
    }
  }

  [[nodiscard]] constexpr int parity_of(int input) const {
    return input == before || input == after ? 1 - parity : parity;
  }
  [[nodiscard]] constexpr int kept_row(int pair) const { return (2 * pair) + parity; }
  [[nodiscard]] constexpr int missing_row(int pair) const { return (2 * pair) + 1 - parity; }

  /// Beyond its edges, a field repeats its nearest row.
  [[nodiscard]] constexpr const std::uint8_t* row(Input input, int pair) const {
    const int last = (rows - 1 - parity_of(input)) >> 1;
    return inputs[input].at(0, std::min(std::max(pair, 0), last));
  }

  /// The rows that a pair's missing one is made from.
  [[nodiscard]] constexpr fields::Column<const std::uint8_t*> rows_about(int pair) const {
    const int above = pair - parity;
    const auto five = [&](Input input) {
      return std::array{row(input, pair - 2), row(input, pair - 1), row(input, pair),
                        row(input, pair + 1), row(input, pair + 2)};
    };
    return {{row(own, above - 1), row(own, above), row(own, above + 1), row(own, above + 2)},
            five(before),
            five(after),
            {row(two_before, above), row(two_before, above + 1)},
            {row(two_after, above), row(two_after, above + 1)}};
  }

  /// Sample by sample, for any packing.
  [[nodiscard]] constexpr Quad missing_quad(const fields::Column<Quad>& column) const {
    const int bits = shape_of(packing).slot_bits;
    const Word coding = bits == 16 ? word : Word{};
    Quad quad = 0;
    for (int bit = 0; bit < 32; bit += bits) {
      const Quad mask = std::min((Quad{1} << bits) - 1, ~Quad{0} >> bit);
      const auto samples = column.map(
          [&](Quad stored) { return static_cast<int>(coding.decode((stored >> bit) & mask)); });
      const auto max = static_cast<int>(std::min(mask, coding.max));
      quad |= coding.encode(fields::missing_sample(samples, reach, max)) << bit;
    }
    return quad;
  }
};

}  // namespace cudafilters
