// What cudavideodeinterlace computes, sample by sample.
#pragma once

#include <vector>

#include "tests/support/image.hpp"

namespace test::reference {

/// Every other row of a frame, from row `parity` on.
struct Field {
  const Image* frame = nullptr;
  int parity = 0;
};

/// The frame for one of the fields that are at hand, which are in order and alternate.
Image deinterlace(const std::vector<Field>& fields, int own);

/// A frame for each field of a whole stream, which goes by its own frame and the two beside that.
std::vector<Image> deinterlace(const std::vector<Image>& frames, bool top_first = true);

}  // namespace test::reference
