#include "gst/elements/overlay/compositions.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <set>
#include <utility>

#include "gst/common/mapped.hpp"

namespace cudafilters {
namespace {

/// With the rectangle's own flags, GStreamer converts nothing.
GstBuffer* pixels_of(GstVideoOverlayRectangle* rectangle) {
  return gst_video_overlay_rectangle_get_pixels_unscaled_raw(
      rectangle, gst_video_overlay_rectangle_get_flags(rectangle));
}

Sprite read_pixels(GstVideoOverlayRectangle* rectangle) {
  const GstVideoOverlayFormatFlags flags = gst_video_overlay_rectangle_get_flags(rectangle);
  GstBuffer* buffer = pixels_of(rectangle);
  const GstVideoMeta* layout = gst_buffer_get_video_meta(buffer);
  if (!Sprite::may_have_size(layout->width, layout->height)) {
    refuse_input("An overlay is over the limit of 32768 a side and 1 GiB");
  }
  const MappedBytes mapped(buffer);
  const std::size_t row_bytes = layout->width * sizeof(std::uint32_t);
  std::vector<std::uint32_t> pixels(std::size_t{layout->width} * layout->height);
  for (std::size_t row = 0; row < layout->height; ++row) {
    const std::size_t start = layout->offset[0] + (row * layout->stride[0]);
    if (start > mapped.bytes().size() || mapped.bytes().size() - start < row_bytes) {
      refuse_input("An overlay's buffer is too short for its video meta");
    }
    std::memcpy(&pixels[row * layout->width], &mapped.bytes()[start], row_bytes);
  }
  const bool is_yuv = layout->format == GST_VIDEO_OVERLAY_COMPOSITION_FORMAT_YUV;
  if (is_yuv) {
    std::ranges::transform(pixels, pixels.begin(),
                           [](std::uint32_t ayuv) { return GUINT32_FROM_BE(ayuv); });
  }
  return {share_items(std::move(pixels)), static_cast<int>(layout->width),
          static_cast<int>(layout->height),
          (flags & GST_VIDEO_OVERLAY_FORMAT_FLAG_PREMULTIPLIED_ALPHA) != 0, is_yuv};
}

bool looks_like(Sprite one, const Sprite& other) {
  const SharedBytes own = std::exchange(one.pixels, other.pixels);
  return one == other && std::ranges::equal(*own, *other.pixels);
}

Box place_of(GstVideoOverlayRectangle* rectangle) {
  gint x = 0;
  gint y = 0;
  guint width = 0;
  guint height = 0;
  gst_video_overlay_rectangle_get_render_rectangle(rectangle, &x, &y, &width, &height);
  return {x, y, width, height};
}

}  // namespace

ScalableSprite Compositions::sprite_for(GstVideoOverlayRectangle* rectangle) const {
  auto known =
      std::ranges::find(known_, gst_video_overlay_rectangle_get_seqnum(rectangle), &Known::number);
  if (known != known_.end()) {
    return known->sprite;
  }
  // Some elements make a new rectangle for each frame, or for each step of a fade.
  Sprite sprite = read_pixels(rectangle);
  known = std::ranges::find_if(
      known_, [&](const Known& each) { return looks_like(each.sprite.whole(), sprite); });
  return known != known_.end() ? known->sprite : ScalableSprite(std::move(sprite));
}

void Compositions::mark(GstBuffer* frame, std::vector<Mark>& marks) {
  std::vector<Known> seen;
  std::set<std::pair<GstBuffer*, Box>> drawn;
  gpointer position = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(
             frame, &position, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE)) {
    GstVideoOverlayComposition* all =
        reinterpret_cast<GstVideoOverlayCompositionMeta*>(meta)->overlay;
    for (guint index = 0; index < gst_video_overlay_composition_n_rectangles(all); ++index) {
      GstVideoOverlayRectangle* rectangle = gst_video_overlay_composition_get_rectangle(all, index);
      const Box place = place_of(rectangle);
      // In GStreamer 1.22, a second textoverlay attaches a copy of the first one's text too.
      const bool is_new = drawn.emplace(pixels_of(rectangle), place).second;
      if (is_new && place.width > 0 && place.height > 0) {
        seen.push_back({gst_video_overlay_rectangle_get_seqnum(rectangle), sprite_for(rectangle)});
        marks.emplace_back(
            seen.back().sprite.at(place, gst_video_overlay_rectangle_get_global_alpha(rectangle)));
      }
    }
  }
  known_ = std::move(seen);
}

void Compositions::remove_from(GstBuffer* frame) {
  while (GstVideoOverlayCompositionMeta* meta =
             gst_buffer_get_video_overlay_composition_meta(frame)) {
    gst_buffer_remove_video_overlay_composition_meta(frame, meta);
  }
}

}  // namespace cudafilters
