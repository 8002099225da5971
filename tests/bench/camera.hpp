// The made-up camera and grade that all cases and their peers work with.
#pragma once

#include <string>
#include <vector>

#include "tests/support/reference_lens.hpp"
#include "tests/support/reference_lut.hpp"

namespace bench {

constexpr const char* kBalance = " contrast=1.2 brightness=0.05 hue=0.1 saturation=1.3";

/// A wide lens, with barrel distortion.
test::reference::LensOptions wide_lens(const test::Spec& spec);
std::string intrinsics_text(const test::reference::LensOptions& lens);
std::string distortion_text(const test::reference::LensOptions& lens);
std::string lens_properties(const test::Spec& spec);

/// Where each pixel comes from, for peers that need to be told.
struct Maps {
  std::vector<float> x;
  std::vector<float> y;
};
Maps wide_lens_maps(const test::Spec& spec);

/// With 33 points a side.
test::reference::Lut film_look();
/// The path of a .cube file of that, which lasts as long as the program.
const std::string& film_look_file();

}  // namespace bench
