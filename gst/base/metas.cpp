#include "gst/base/metas.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "gst/memory/buffer_layout.hpp"

namespace cudafilters {
namespace {

class MetaCarrier {
 public:
  MetaCarrier(GstBuffer* in, const VideoStream& in_stream, GstBuffer* out,
              const VideoStream& out_stream, const Effect& effect)
      : in_(in),
        out_(out),
        in_stream_(in_stream),
        out_stream_(out_stream),
        effect_(effect),
        window_(picture_window(in, in_stream.picture)),
        left_(window_ != nullptr ? static_cast<int>(window_->x) : 0),
        top_(window_ != nullptr ? static_cast<int>(window_->y) : 0),
        moves_pixels_(left_ != 0 || top_ != 0 || effect.orientation != Orientation{}) {}

  void carry(GstMeta* meta) const {
    const GType api = meta->info->api;
    if (meta->info->transform_func == nullptr || outdates(api) ||
        (window_ != nullptr && meta == &window_->meta)) {
      return;
    }
    if (!moves_pixels_ || !describes_positions(api)) {
      GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
      meta->info->transform_func(out_, meta, in_, _gst_meta_transform_copy, &whole);
    } else if (api == GST_VIDEO_CROP_META_API_TYPE) {
      move_crop(*reinterpret_cast<GstVideoCropMeta*>(meta));
    } else if (api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
      move_region(*reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta));
    } else if (api != GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE) {  // Its pixels would not turn.
      move_by_matrix(meta);
    }
  }

 private:
  /// Any tag that we do not know counts, as do those that tie a meta to the input's memory.
  [[nodiscard]] bool outdates(GType api) const {
    const gchar* const* tags = gst_meta_api_type_get_tags(api);
    for (; tags != nullptr && *tags != nullptr; ++tags) {
      const std::string_view tag = *tags;
      const bool survives = tag == GST_META_TAG_VIDEO_STR || tag == GST_META_TAG_VIDEO_SIZE_STR ||
                            tag == GST_META_TAG_VIDEO_ORIENTATION_STR ||
                            (tag == GST_META_TAG_VIDEO_COLORSPACE_STR && !effect_.changes_colours);
      if (!survives) {
        return true;
      }
    }
    return false;
  }

  static bool describes_positions(GType api) {
    const auto tagged = [&](const char* tag) {
      return gst_meta_api_type_has_tag(api, g_quark_from_static_string(tag)) != FALSE;
    };
    // Overlays have no tags before GStreamer 1.26.
    return tagged(GST_META_TAG_VIDEO_SIZE_STR) || tagged(GST_META_TAG_VIDEO_ORIENTATION_STR) ||
           api == GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE;
  }

  /// The part of a box that is in the picture, where it is in the output.
  [[nodiscard]] std::optional<Rect> move(std::int64_t x, std::int64_t y, std::int64_t width,
                                         std::int64_t height) const {
    const Picture& picture = in_stream_.picture;
    const auto column = [&](std::int64_t at) {
      return static_cast<int>(std::clamp<std::int64_t>(at - left_, 0, picture.width));
    };
    const auto row = [&](std::int64_t at) {
      return static_cast<int>(std::clamp<std::int64_t>(at - top_, 0, picture.height));
    };
    const Rect box{column(x), row(y), column(x + width) - column(x), row(y + height) - row(y)};
    if ((box.width == 0 && width > 0) || (box.height == 0 && height > 0)) {
      return std::nullopt;
    }
    return effect_.orientation.turn(box, picture.width, picture.height);
  }

  void move_crop(const GstVideoCropMeta& crop) const {
    if (const auto box = move(crop.x, crop.y, crop.width, crop.height)) {
      GstVideoCropMeta* moved = gst_buffer_add_video_crop_meta(out_);
      moved->x = box->x;
      moved->y = box->y;
      moved->width = box->width;
      moved->height = box->height;
    }
  }

  void move_region(const GstVideoRegionOfInterestMeta& region) const {
    if (const auto box = move(region.x, region.y, region.w, region.h)) {
      GstVideoRegionOfInterestMeta* moved = gst_buffer_add_video_region_of_interest_meta_id(
          out_, region.roi_type, box->x, box->y, box->width, box->height);
      moved->id = region.id;
      moved->parent_id = region.parent_id;
      for (const GList* param = region.params; param != nullptr; param = param->next) {
        gst_video_region_of_interest_meta_add_param(moved,
                                                    gst_structure_copy(GST_STRUCTURE(param->data)));
      }
    }
  }

  /// From GStreamer 1.28 on, metas such as analytics can move themselves.
  void move_by_matrix([[maybe_unused]] GstMeta* meta) const {
#if GST_CHECK_VERSION(1, 28, 0)
    const Picture& in = in_stream_.picture;
    const Picture& out = out_stream_.picture;
    // One larger than the picture, or a box that touches the far edge is taken to be outside.
    GstVideoMetaTransformMatrix transform{&in_stream_.info,
                                          {left_, top_, in.width, in.height},
                                          &out_stream_.info,
                                          {0, 0, out.width + 1, out.height + 1},
                                          {}};
    const Orientation& orientation = effect_.orientation;
    auto& from_x = transform.matrix[orientation.transpose ? 1 : 0];
    auto& from_y = transform.matrix[orientation.transpose ? 0 : 1];
    from_x[0] = orientation.reverse_columns ? -1 : 1;
    from_x[2] = static_cast<float>(orientation.reverse_columns ? in.width : 0);
    from_y[1] = orientation.reverse_rows ? -1 : 1;
    from_y[2] = static_cast<float>(orientation.reverse_rows ? in.height : 0);
    transform.matrix[2][2] = 1;
    meta->info->transform_func(out_, meta, in_, gst_video_meta_transform_matrix_get_quark(),
                               &transform);
#endif
  }

  GstBuffer* in_;
  GstBuffer* out_;
  const VideoStream& in_stream_;
  const VideoStream& out_stream_;
  Effect effect_;
  const GstVideoCropMeta* window_;
  int left_;
  int top_;
  bool moves_pixels_;
};

}  // namespace

void carry_metadata(GstBuffer* in, const VideoStream& in_stream, GstBuffer* out,
                    const VideoStream& out_stream, const Effect& effect) {
  gst_buffer_copy_into(
      out, in, static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS),
      0, static_cast<gsize>(-1));
  const MetaCarrier carrier(in, in_stream, out, out_stream, effect);
  gpointer position = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(in, &position)) {
    carrier.carry(meta);
  }
}

}  // namespace cudafilters
