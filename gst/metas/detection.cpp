#include "gst/metas/detection.hpp"

#include <cmath>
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

}  // namespace

Box Outline::bounds() const {
  if (angle == 0) {
    return box;
  }
  // An angle that is no number could be any.
  const double along = std::isfinite(angle) ? std::abs(std::cos(double{angle})) : 1;
  const double athwart = std::isfinite(angle) ? std::abs(std::sin(double{angle})) : 1;
  const auto growth = [&](std::int64_t own, std::int64_t other) {
    constexpr double kSlack = 1e-3;  // A float cannot say a quarter turn exactly.
    const double more =
        (static_cast<double>(own) * (along - 1)) + (static_cast<double>(other) * athwart);
    return static_cast<std::int64_t>(std::ceil((more / 2) - kSlack));
  };
  return box.grown(growth(box.width, box.height), growth(box.height, box.width));
}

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
      detections.push_back({region.roi_type, {box_of(region)}});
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
