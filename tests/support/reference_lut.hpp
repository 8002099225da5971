// What cudalut computes, on real numbers.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/support/reference_filter.hpp"

namespace test::reference {

/// Of one dimension or of three, where red runs fastest. With no size there is no table.
struct Table {
  int size = 0;
  std::vector<Triple> entries;
  Triple low{0, 0, 0};
  Triple high{1, 1, 1};
};

/// The curves come first, as a shaper if there is a cube too.
struct Lut {
  Table curves;
  Table cube;
  bool takes_video_range = false;
  bool gives_video_range = false;
};

/// A function's values at even steps from 0 to 1.
Table tabulate_curves(int size, const std::function<Triple(const Triple&)>& function);
Table tabulate_cube(int size, const std::function<Triple(const Triple&)>& function);

/// As a .cube file. Two tables are written as Resolve does it, with red's range for all colours.
std::string cube_file(const Lut& lut);

struct LutOptions {
  std::string interpolation = "tetrahedral";
  double strength = 1;
  Colour colour;
};

ExactImage look_up(const Image& in, const Lut& lut, const LutOptions& options = {},
                   const Triple& nudge = {});

/// Empty if `actual` is as close to the input's exact result as the element promises.
std::string lut_difference(const Image& actual, const Image& in, const Lut& lut,
                           const LutOptions& options = {});

}  // namespace test::reference
