#pragma once

#include <gst/video/video.h>

#include <vector>

#include "tests/support/reference_blur.hpp"

namespace test {

using Boxes = std::vector<reference::Box>;

/// As a detector does.
inline void add_regions(GstBuffer* buffer, const Boxes& boxes, const char* type = "face") {
  for (const reference::Box& box : boxes) {
    gst_buffer_add_video_region_of_interest_meta(
        buffer, type, static_cast<guint>(box.x), static_cast<guint>(box.y),
        static_cast<guint>(box.width), static_cast<guint>(box.height));
  }
}

}  // namespace test
