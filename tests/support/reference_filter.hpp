// What the references of the filters that keep their caps have in common.
#pragma once

#include <functional>
#include <string>

#include "tests/support/reference_convert.hpp"

namespace test::reference {

/// The image's own samples.
ExactImage levels_of(const Image& image);
/// How many pixels apart a component's samples are.
int spacing_across(const Spec& spec, int component);
int spacing_down(const Spec& spec, int component);

/// Applies a function to each pixel's R, G, B or Y, Cb, Cr, after adding `nudge` to them. Chroma is
/// read from the sample that covers the pixel, and written as its block's mean. Alpha stays.
ExactImage map_pixels(const Image& in, const Triple& nudge,
                      const std::function<Triple(const Triple&)>& function);

/// Where the exact value is allowed to be one of a range.
struct Bounds {
  ExactImage lowest;
  ExactImage highest;
};

/// Empty if every sample is less than a level from its range, and has no stray bits in its word.
std::string difference(const Image& actual, const Bounds& bounds);

/// The same for a curve that can be steep, whose inputs may be off by a millionth of full scale.
std::string difference_from_curve(const Image& actual,
                                  const std::function<ExactImage(const Triple& nudge)>& exact);

}  // namespace test::reference
