// What cudaoverlay draws, as its users supply it.
#pragma once

#include <gst/video/video.h>

#include <memory>
#include <string>

#include "tests/support/buffers.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/reference_blur.hpp"

namespace test {

using Composition = std::shared_ptr<GstVideoOverlayComposition>;

/// One rectangle, of a picture in BGRA or AYUV.
inline Composition composition_of(const Image& picture, const reference::Box& place,
                                  float opacity = 1, bool premultiplied = false) {
  Random random(3);
  const Buffer pixels = make_buffer(picture, Layout::padded(picture.spec, random, 4));
  GstVideoOverlayRectangle* rectangle = gst_video_overlay_rectangle_new_raw(
      pixels.get(), static_cast<gint>(place.x), static_cast<gint>(place.y),
      static_cast<guint>(place.width), static_cast<guint>(place.height),
      premultiplied ? GST_VIDEO_OVERLAY_FORMAT_FLAG_PREMULTIPLIED_ALPHA
                    : GST_VIDEO_OVERLAY_FORMAT_FLAG_NONE);
  gst_video_overlay_rectangle_set_global_alpha(rectangle, opacity);
  GstVideoOverlayComposition* composition = gst_video_overlay_composition_new(rectangle);
  gst_video_overlay_rectangle_unref(rectangle);
  return {composition,
          [](GstVideoOverlayComposition* own) { gst_video_overlay_composition_unref(own); }};
}

inline void attach(GstBuffer* frame, const Composition& composition) {
  gst_buffer_add_video_overlay_composition_meta(frame, composition.get());
}

/// The bytes of a PNG file, of a picture in any format that `pngenc` takes.
inline std::string png_of(const Image& picture) {
  const Harness encoder("pngenc");
  encoder.set_input(picture.spec);
  const Buffer file = encoder.pass(make_buffer(picture));
  const Mapped mapped(file.get(), GST_MAP_READ);
  return {mapped.bytes().begin(), mapped.bytes().end()};
}

inline void add_labelled_region(GstBuffer* frame, const char* type, const reference::Box& box,
                                double confidence) {
  gst_video_region_of_interest_meta_add_param(
      gst_buffer_add_video_region_of_interest_meta(
          frame, type, static_cast<guint>(box.x), static_cast<guint>(box.y),
          static_cast<guint>(box.width), static_cast<guint>(box.height)),
      gst_structure_new("detection", "confidence", G_TYPE_DOUBLE, confidence, nullptr));
}

#ifdef HAVE_PANGO
#define SKIP_WITHOUT_PANGO() static_cast<void>(0)
#else
#define SKIP_WITHOUT_PANGO() GTEST_SKIP() << "needs a build with Pango"
#endif

}  // namespace test
