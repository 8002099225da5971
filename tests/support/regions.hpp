#pragma once

#include <gst/video/video.h>

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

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

#ifdef HAVE_ANALYTICS
/// As a detector of GStreamer 1.24 or later does.
inline void add_detections(GstBuffer* buffer, const Boxes& boxes, const char* label = "face") {
  GstAnalyticsRelationMeta* meta = gst_buffer_get_analytics_relation_meta(buffer);
  meta = meta != nullptr ? meta : gst_buffer_add_analytics_relation_meta(buffer);
  for (const reference::Box& box : boxes) {
    GstAnalyticsODMtd added{};
    gst_analytics_relation_meta_add_od_mtd(
        meta, g_quark_from_string(label), static_cast<gint>(box.x), static_cast<gint>(box.y),
        static_cast<gint>(box.width), static_cast<gint>(box.height), 0.75F, &added);
  }
}
#endif

/// One for each kind of meta that this build reads.
inline std::vector<void (*)(GstBuffer*, const Boxes&, const char*)> detectors() {
#ifdef HAVE_ANALYTICS
  return {add_regions, add_detections};
#else
  return {add_regions};
#endif
}

}  // namespace test
