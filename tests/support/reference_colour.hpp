// What samples stand for, on real numbers.
#pragma once

#include <array>
#include <cstdint>

#include "tests/support/image.hpp"

namespace test::reference {

/// The matrix and chroma site of YUV. The range is the Spec's.
struct Colour {
  double red_share = 0.299;
  double blue_share = 0.114;
  bool cosited_x = false;
  bool cosited_y = false;
};

/// A sample is `zero + unit * value`, where values run from 0 to 1, or about 0 for chroma.
struct Coding {
  double zero;
  double unit;
};

Coding coding_of(const Spec& spec, int component);
/// The sample for a value: clamped, but not rounded.
double level_of(double value, const Spec& spec, int component);

using Triple = std::array<double, 3>;

Triple to_yuv(const Triple& rgb, const Colour& colour);
Triple to_rgb(const Triple& yuv, const Colour& colour);
/// In the components of `out`. Gray is the first of the three.
Triple from_rgb(const Triple& rgb, const Spec& out, const Colour& colour);

bool has_alpha(const Spec& spec);
/// One component's value for a colour property. A filler's is 1.
double argb_value(std::uint32_t argb, int component, const Spec& spec, const Colour& colour);

}  // namespace test::reference
