#pragma once

#include "tests/support/image.hpp"

namespace bench {

/// A picture that is like a photo, for work whose speed goes by how alike neighbours are. It has
/// detail at every scale, whose strength grows with its size, and a sensor's grain.
test::Image scenery(const test::Spec& spec);

}  // namespace bench
