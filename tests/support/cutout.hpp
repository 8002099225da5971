// Pictures whose alpha has shapes, as a logo's or a mask's does.
#pragma once

#include <string>
#include <vector>

#include "tests/support/image.hpp"

namespace test {

std::vector<std::string> with_alpha(std::vector<std::string> formats);

/// Noise for colours. Its alpha is in rectangles that are opaque, clear, faint or noise, on an
/// opaque or a clear ground, so some of a backend's tiles are all alike and some are not.
Image cutout(const Spec& spec, Random& random);

Image opaque_noise(const Spec& spec, Random& random);

}  // namespace test
