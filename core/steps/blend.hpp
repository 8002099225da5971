// The step that lays layers over a picture, by Porter and Duff's "over". It reads the input, and
// writes only the samples that are under something, so an earlier pass must have copied the rest.
#pragma once

#include <array>
#include <cstdint>

#include "core/colour/light.hpp"
#include "core/colour/matrix.hpp"
#include "core/image/read_level.hpp"
#include "core/image/write_level.hpp"
#include "core/plan/task.hpp"
#include "core/steps/layer.hpp"

namespace cudafilters {

struct Blend {
  static constexpr const char* kName = "blend";
  static constexpr int kPlanes = kMaxPlanes;
  static constexpr int kLightInput = 1;

  /// 2x2 pixels, which have their chroma to themselves.
  struct Cell {
    int x = 0;
    int y = 0;
    std::array<Coat, 4> coats{};  ///< All that has been laid on each so far.
  };

  Layout layout;
  int width = 0;
  int height = 0;
  bool has_alpha = false;
  /// Between the rows of a cell: 2 where fields have their own chroma rows, and otherwise 1.
  int row_spacing = 1;
  ColourMatrix from_yuv;   ///< For a sprite's Y'CbCr, to R'G'B' of 0 to 1.
  ColourMatrix to_levels;  ///< From that R'G'B'.
  bool relights = false;
  LightConversion light;

  int layer_count = 0;
  Table<Reach> reach_table;
  Table<Layer> layer_table;
  // From the bottom up.
  const Reach* reaches = nullptr;
  const Layer* layers = nullptr;
  const std::uint8_t* const* sprites = nullptr;

  void bind(const Task& task) {
    reaches = reach_table.in(task.workspace.tables);
    layers = layer_table.in(task.workspace.tables);
    sprites = task.constants;
    if (relights) {
      light.bind(task.in[kLightInput][0].data);
    }
  }

  /// The upper row of the cells in a row of them.
  [[nodiscard]] constexpr int top_of(int cell_row) const {
    return (2 * cell_row) - (cell_row & (row_spacing - 1));
  }

  CUDAFILTERS_ARITHMETIC void lay(int index, Cell& cell) const {
    const Rect area = reaches[index].area;
    const Layer layer = layers[index];
    // Each choice is made once for the four pixels, and their loads are under way together.
    const auto coats_by = [&](const auto& coat_at) __attribute__((always_inline)) {
      std::array<Coat, 4> coats{};
      CUDAFILTERS_UNROLL
      for (int at = 0; at < 4; ++at) {
        const int x = cell.x + (at % 2) - area.x;
        const int y = cell.y + (at / 2 * row_spacing) - area.y;
        if (Span{0, area.width}.contains(x) && Span{0, area.height}.contains(y)) {
          coats[at] = coat_at(x, y);
        }
      }
      return coats;
    };
    std::array<Coat, 4> coats{};
    if (layer.kind == Layer::Kind::outline) {
      coats = coats_by([&, line = layer.line()](int x, int y) {
        return layer.is_on_line(x, y) ? line : Coat{};
      });
    } else {
      const auto* pixels = reinterpret_cast<const std::uint32_t*>(sprites[layer.sprite]);
      coats = layer.kind == Layer::Kind::sprite
                  ? coats_by([&](int x, int y) { return layer.pixel(pixels, x, y); })
                  : coats_by([&](int x, int y) { return layer.scaled_pixel(pixels, x, y); });
    }
    if (layer.is_yuv) {
      CUDAFILTERS_UNROLL
      for (int at = 0; at < 4; ++at) {
        coats[at] = Coat{(coats[at] * 255).colour, coats[at].alpha}.through(from_yuv);
      }
    }
    CUDAFILTERS_UNROLL
    for (int at = 0; at < 4; ++at) {
      cell.coats[at] = in_own_light(coats[at] * layer.opacity).over(cell.coats[at]);
    }
  }

  CUDAFILTERS_ARITHMETIC void write(const Cell& cell, const ConstPlanes& in,
                                    const Planes& out) const {
    if (greater(greater(cell.coats[0].alpha, cell.coats[1].alpha),
                greater(cell.coats[2].alpha, cell.coats[3].alpha)) == 0) {
      return;
    }
    // A pixel that is outside the picture repeats its neighbour, so a mean needs no count.
    const std::array columns{cell.x, cell.x + 1 < width ? cell.x + 1 : cell.x};
    const std::array rows{cell.y, cell.y + row_spacing < height ? cell.y + row_spacing : cell.y};
    std::array<Coat, 4> coats = cell.coats;
    CUDAFILTERS_UNROLL
    for (int at = 1; at < 4; ++at) {
      if (at % 2 == 1 && columns[1] == columns[0]) {
        coats[at] = coats[at - 1];
      } else if (at >= 2 && rows[1] == rows[0]) {
        coats[at] = coats[at & 1];
      }
    }

    // Every sample is read before any is written, so that a GPU has all the loads in flight.
    std::array<std::array<float, 4>, kComponents> levels{};
    CUDAFILTERS_UNROLL
    for (int index = 0; index < kComponents; ++index) {
      const Component& component = layout[index];
      CUDAFILTERS_UNROLL
      for (int at = 0; at < 4; ++at) {
        if (is_blended(index)) {
          const int row = stored_row(row_of(component, rows[at / 2]), component);
          levels[index][at] =
              static_cast<float>(read_level(layout, component, in[component.plane].at(0, row),
                                            columns[at % 2] >> component.shift_x));
        }
      }
    }
    CUDAFILTERS_UNROLL
    for (int at = 0; at < 4; ++at) {
      blend_pixel(coats[at], levels[0][at], levels[1][at], levels[2][at], levels[kAlpha][at]);
    }
    CUDAFILTERS_UNROLL
    for (int index = 0; index < kComponents; ++index) {
      if (is_blended(index)) {
        write_samples(layout[index], levels[index], coats, columns, rows, out);
      }
    }
  }

 private:
  [[nodiscard]] constexpr bool is_blended(int index) const {
    return index == kAlpha ? has_alpha : layout[index].exists();
  }

  [[nodiscard]] constexpr int row_of(const Component& component, int y) const {
    if (component.shift_y == 0) {
      return y;
    }
    return row_spacing == 1 ? y >> 1 : ((y >> 1) & ~1) | (y & 1);
  }

  /// The last row of a field may have no chroma of its own.
  [[nodiscard]] constexpr int stored_row(int row, const Component& component) const {
    return row < component.rows(height) ? row : row - 1;
  }

  [[nodiscard]] CUDAFILTERS_ARITHMETIC Coat in_own_light(const Coat& coat) const {
    if (!relights || coat.alpha == 0) {
      return coat;
    }
    const Coat plain = coat * (1 / coat.alpha);
    return Coat{light(plain.colour), 1} * coat.alpha;
  }

  CUDAFILTERS_ARITHMETIC void blend_pixel(const Coat& coat, float& first, float& second,
                                          float& third, float& alpha) const {
    if (coat.alpha == 0) {
      return;
    }
    const auto opaque = static_cast<float>(layout[kAlpha].max);
    const Coat under = Coat{{first, second, third}, 1} * (has_alpha ? alpha / opaque : 1);
    Coat both = coat.through(to_levels).over(under);
    if (has_alpha) {
      alpha = both.alpha * opaque;
      both = both * (1 / both.alpha);
    }
    first = both.colour.first;
    second = both.colour.second;
    third = both.colour.third;
  }

  CUDAFILTERS_ARITHMETIC void write_samples(const Component& component, std::array<float, 4> levels,
                                            const std::array<Coat, 4>& coats,
                                            const std::array<int, 2>& columns,
                                            const std::array<int, 2>& rows,
                                            const Planes& out) const {
    std::array cover{coats[0].alpha, coats[1].alpha, coats[2].alpha, coats[3].alpha};
    const auto join = [&](int kept, int other) {
      levels[kept] = (levels[kept] + levels[other]) * 0.5F;
      cover[kept] += cover[other];
      cover[other] = 0;
    };
    if (component.shift_x > 0) {
      join(0, 1);
      join(2, 3);
    }
    if (component.shift_y > 0) {
      join(0, 2);
    }
    CUDAFILTERS_UNROLL
    for (int at = 0; at < 4; ++at) {
      const int row = row_of(component, rows[at / 2]);
      if (cover[at] > 0 && row < component.rows(height)) {
        const float level = clamped(levels[at], 0, static_cast<float>(component.max)) + 0.5F;
        write_level(layout, component, out[component.plane].at(0, row),
                    columns[at % 2] >> component.shift_x, static_cast<unsigned>(level));
      }
    }
  }
};

}  // namespace cudafilters
