// What the manual says each element computes, sample by sample and with no regard for speed.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "tests/support/image.hpp"

namespace test::reference {

inline constexpr std::array kDirections{"identity", "90r",  "180",   "90l",
                                        "horiz",    "vert", "ul-lr", "ur-ll"};

Image gray(const Image& in, const Spec& out, const std::string& matrix = "bt601");
/// The output that the rules pick for a format, given the input.
Spec gray_output(const Spec& in, const std::string& format);

Image flip(const Image& in, const std::string& direction = "vert");
Image invert(const Image& in);

struct GradientOptions {
  bool top_left = false;
  float blue = 0.2F;
  std::int64_t scroll = 0;
  double red_share = 0.299;
  double blue_share = 0.114;
};

/// Exact for RGB and gray. For YUV it is the exact value, rounded.
Image gradient(const Spec& spec, const GradientOptions& options = {});
/// In stored words: none, or one 8-bit level for YUV.
int gradient_tolerance(const Spec& spec);

}  // namespace test::reference
