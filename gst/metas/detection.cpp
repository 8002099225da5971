#include "gst/metas/detection.hpp"

#include <cstdint>

#include "gst/common/handles.hpp"
#include "gst/device/buffer_layout.hpp"
#include "gst/metas/analytics.hpp"

namespace cudafilters {
namespace {

std::string without_case(const char* text) {
  const Owned<gchar> valid(g_utf8_make_valid(text, -1));
  return Owned<gchar>(g_utf8_casefold(valid.get(), -1)).get();
}

/// Detectors such as DL Streamer's put it in one of a region's parameters.
std::optional<double> confidence_of(const GstVideoRegionOfInterestMeta& region) {
  for (const GList* item = region.params; item != nullptr; item = item->next) {
    const GValue* value = gst_structure_get_value(GST_STRUCTURE(item->data), "confidence");
    if (value != nullptr && G_VALUE_HOLDS_DOUBLE(value)) {
      return g_value_get_double(value);
    }
    if (value != nullptr && G_VALUE_HOLDS_FLOAT(value)) {
      return g_value_get_float(value);
    }
  }
  return std::nullopt;
}

}  // namespace

Box box_of(const GstVideoRegionOfInterestMeta& region) {
  // Detectors store a corner that is left of or above the picture as a negative number.
  return {static_cast<std::int32_t>(region.x), static_cast<std::int32_t>(region.y), region.w,
          region.h};
}

std::vector<Detection> detections_of(GstBuffer* buffer) {
  std::vector<Detection> detections;
  gpointer position = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(buffer, &position)) {
    if (meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
      const auto& region = *reinterpret_cast<const GstVideoRegionOfInterestMeta*>(meta);
      detections.push_back({region.roi_type, {box_of(region)}, confidence_of(region)});
    } else if (analytics::describes(*meta)) {
      analytics::append_detections(meta, detections);
    }
  }
  return detections;
}

Rect window_of(GstBuffer* buffer, const Picture& picture) {
  Rect window = picture.bounds();
  if (const GstVideoCropMeta* crop = picture_window(buffer, picture)) {
    window.x = static_cast<int>(crop->x);
    window.y = static_cast<int>(crop->y);
  }
  return window;
}

std::vector<Rect> regions_of(GstBuffer* buffer, const Picture& picture) {
  const Rect window = window_of(buffer, picture);
  std::vector<Rect> regions;
  for (const Detection& detection : detections_of(buffer)) {
    regions.push_back(detection.outline.bounds().within(window));
  }
  return regions;
}

LabelFilter::LabelFilter(const std::string& wanted) : folded_(without_case(wanted.c_str())) {}

bool LabelFilter::picks(GQuark label) const {
  return folded_.empty() || (label != 0 && without_case(g_quark_to_string(label)) == folded_);
}

}  // namespace cudafilters
