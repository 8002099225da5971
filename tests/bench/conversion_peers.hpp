// The libraries that convert pictures on a CPU, as peers on one thread.
#pragma once

#include <string>

#include "tests/bench/plan.hpp"

namespace bench {

// Each is for 8-bit BT.709 whose rows are multiples of 64 bytes, and returns its case's name. That
// case is not measured if the build lacks the library.

/// Its nearest calls. It takes the nearest chroma sample, and shrinks with a box filter.
std::string add_libyuv(Plan& plan, const test::Spec& in, const test::Spec& out);
/// With exact rounding, full chroma and our bicubic filter.
std::string add_swscale(Plan& plan, const test::Spec& in, const test::Spec& out);
/// With bilinear chroma, or if it scales our bicubic filter. It has planar formats only.
std::string add_zimg(Plan& plan, const test::Spec& in, const test::Spec& out);
/// The limit: a memcpy that touches all of both frames.
std::string add_host_copy(Plan& plan, const test::Spec& in, const test::Spec& out);

}  // namespace bench
