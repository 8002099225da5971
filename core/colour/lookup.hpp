// A colour through the tables of a .cube file.
#pragma once

#include <array>

#include "core/colour/matrix.hpp"
#include "core/image/number.hpp"
#include "core/plan/tables.hpp"

namespace cudafilters {

enum class Interpolation { tetrahedral, trilinear };

struct Lookup {
  /// The entry before a value, and how far on to the next it is.
  template <class Number>
  struct Place {
    Number cell;
    Number share;
  };

  struct Grid {
    float size = 0;  ///< 0 if there is none.
    /// After them come as many spare ones as the last has neighbours, which get no share.
    Table<TableColour> table;
    const TableColour* entries = nullptr;  ///< As in Curve.
    std::array<float, 3> low{};
    std::array<float, 3> per_domain{};

    template <class Number>
    [[nodiscard]] CUDAFILTERS_ARITHMETIC Place<Number> place(int channel,
                                                             const Number& value) const {
      const Number at = saturated((value + -low[channel]) * per_domain[channel]) * (size - 1);
      const Number cell = rounded_down(at);
      return {cell, at - cell};
    }
  };

  ColourMatrix to_rgb;  ///< Of 0 to 1.
  ColourMatrix from_rgb;
  Grid curves;
  Grid lattice;
  bool has_lattice =
      false;  ///< Apart from its size, so that a kernel can know one and not the other.
  Interpolation interpolation = Interpolation::tetrahedral;
  float strength = 1;

  template <class Number>
  CUDAFILTERS_ARITHMETIC Colour<Number> operator()(const Colour<Number>& levels) const {
    const Colour<Number> in = to_rgb(levels);
    Colour<Number> out = in;
    if (curves.size > 0) {
      out = {curve(0, in.first).first, curve(1, in.second).second, curve(2, in.third).third};
    }
    if (has_lattice) {
      const std::array places{lattice.place(0, out.first), lattice.place(1, out.second),
                              lattice.place(2, out.third)};
      const Number corner =
          (((places[2].cell * lattice.size) + places[1].cell) * lattice.size) + places[0].cell;
      const Colour<Number> shares{places[0].share, places[1].share, places[2].share};
      out = interpolation == Interpolation::tetrahedral ? tetrahedral(corner, shares)
                                                        : trilinear(corner, shares);
    }
    return from_rgb(strength == 1 ? out : blend(in, out, strength));
  }

  void bind(const void* tables) {
    curves.entries = curves.table.in(tables);
    lattice.entries = lattice.table.in(tables);
  }
  [[nodiscard]] bool depends(int /*output*/, int input) const {
    return to_rgb.depends(0, input) || to_rgb.depends(1, input) || to_rgb.depends(2, input);
  }

 private:
  template <class Number, class Share>
  static CUDAFILTERS_ARITHMETIC Colour<Number> blend(const Colour<Number>& from,
                                                     const Colour<Number>& to, const Share& share) {
    return {mixed(from.first, to.first, share), mixed(from.second, to.second, share),
            mixed(from.third, to.third, share)};
  }

  /// Between an entry and the next.
  template <class Number>
  static CUDAFILTERS_ARITHMETIC Colour<Number> along(const Grid& grid, const Number& entry,
                                                     const Number& share) {
    return blend(colour_in(grid.entries, entry), colour_in(grid.entries, entry + 1.0F), share);
  }

  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Colour<Number> curve(int channel,
                                                            const Number& value) const {
    const Place<Number> place = curves.place(channel, value);
    return along(curves, place.cell, place.share);
  }

  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Colour<Number> trilinear(
      const Number& corner, const Colour<Number>& shares) const {
    const auto& [red, green, blue] = shares;
    const Number bluer = corner + (lattice.size * lattice.size);
    return blend(
        blend(along(lattice, corner, red), along(lattice, corner + lattice.size, red), green),
        blend(along(lattice, bluer, red), along(lattice, bluer + lattice.size, red), green), blue);
  }

  /// Walks to the cell's far corner along three edges, in the order of their shares. Where two
  /// shares tie, the corner between them cancels, so either will do.
  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Colour<Number> tetrahedral(
      const Number& corner, const Colour<Number>& shares) const {
    const auto& [red, green, blue] = shares;
    const auto to_red = constant<Number>(1);
    const auto to_green = constant<Number>(lattice.size);
    const auto to_blue = constant<Number>(lattice.size * lattice.size);
    const Number upper = greater(red, green);
    const Number lower = lesser(red, green);
    const Number first_edge = if_less(upper, blue, to_blue, if_less(red, green, to_green, to_red));
    const Number last_edge = if_less(lower, blue, if_less(red, green, to_red, to_green), to_blue);
    const Number far = corner + (to_red + to_green + to_blue);

    const TableColour* entries = lattice.entries;
    const std::array path{colour_in(entries, corner), colour_in(entries, corner + first_edge),
                          colour_in(entries, far - last_edge), colour_in(entries, far)};
    const std::array lengths{greater(upper, blue), greater(lower, lesser(upper, blue)),
                             lesser(lower, blue)};
    Colour<Number> sum = path[0];
    for (int edge = 0; edge < 3; ++edge) {
      const Colour<Number>& from = path[edge];
      const Colour<Number>& to = path[edge + 1];
      sum = {sum.first + ((to.first - from.first) * lengths[edge]),
             sum.second + ((to.second - from.second) * lengths[edge]),
             sum.third + ((to.third - from.third) * lengths[edge])};
    }
    return sum;
  }
};

}  // namespace cudafilters
