#include "gst/metas/metas.hpp"

#include <gst/video/video.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/image/box.hpp"
#include "gst/memory/buffer_layout.hpp"

namespace cudafilters {
namespace {

/// Detectors store a corner that is left of or above the picture as a negative number.
Box box_of(const GstVideoRegionOfInterestMeta& region) {
  return {static_cast<std::int32_t>(region.x), static_cast<std::int32_t>(region.y), region.w,
          region.h};
}

class MetaCarrier {
 public:
  MetaCarrier(GstBuffer* in, const VideoStream& in_stream, GstBuffer* out,
              const VideoStream& out_stream, const Effect& effect, const Bending& bending)
      : in_(in),
        out_(out),
        in_stream_(in_stream),
        out_stream_(out_stream),
        effect_(effect),
        bending_(bending),
        window_(picture_window(in, in_stream.picture)),
        placement_(effect.place(in_stream, out_stream)) {
    const bool whole = placement_.crop == in_stream.picture.bounds();
    if (window_ != nullptr) {
      placement_.crop.x += static_cast<int>(window_->x);
      placement_.crop.y += static_cast<int>(window_->y);
    }
    moves_pixels_ = bending || !whole || placement_.moves_pixels() ||
                    placement_.target != out_stream.picture.bounds();
    only_scales_ =
        whole &&
        placement_ == Placement{in_stream.picture.bounds(), {}, out_stream.picture.bounds()};
  }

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
    } else if (bending_ || (api == GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE &&
                            placement_.orientation != Orientation{})) {
      return;  // No matrix describes a bend, and an overlay's pixels would not turn.
    } else if (!move_by_matrix(meta) && only_scales_) {
      // NOLINTBEGIN(cppcoreguidelines-pro-type-const-cast): it only reads them.
      GstVideoMetaTransform scale{const_cast<GstVideoInfo*>(&in_stream_.info),
                                  const_cast<GstVideoInfo*>(&out_stream_.info)};
      // NOLINTEND(cppcoreguidelines-pro-type-const-cast)
      meta->info->transform_func(out_, meta, in_, gst_video_meta_transform_scale_get_quark(),
                                 &scale);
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

  /// The part of a box that is in the crop, where it is in the output, rounded outward.
  [[nodiscard]] std::optional<Rect> move(const Box& given) const {
    const auto& [crop, orientation, target] = placement_;
    const Rect clipped = given.within(crop);
    if ((clipped.width == 0 && given.width > 0) || (clipped.height == 0 && given.height > 0)) {
      return std::nullopt;
    }
    if (bending_) {
      return bending_(clipped);
    }
    const Rect box = orientation.turn(clipped, crop.width, crop.height);
    const Rect turned = placement_.turned_crop();
    const int first_column = box.x * target.width / turned.width;
    const int first_row = box.y * target.height / turned.height;
    return Rect{target.x + first_column, target.y + first_row,
                divide_up(box.right() * target.width, turned.width) - first_column,
                divide_up(box.bottom() * target.height, turned.height) - first_row};
  }

  void move_crop(const GstVideoCropMeta& crop) const {
    if (const auto box = move({crop.x, crop.y, crop.width, crop.height})) {
      GstVideoCropMeta* moved = gst_buffer_add_video_crop_meta(out_);
      moved->x = box->x;
      moved->y = box->y;
      moved->width = box->width;
      moved->height = box->height;
    }
  }

  void move_region(const GstVideoRegionOfInterestMeta& region) const {
    if (const auto box = move(box_of(region))) {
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
  bool move_by_matrix([[maybe_unused]] GstMeta* meta) const {
#if GST_CHECK_VERSION(1, 28, 0)
    const auto& [crop, orientation, target] = placement_;
    // One larger than the picture, or a box that touches the far edge is taken to be outside.
    GstVideoMetaTransformMatrix transform{&in_stream_.info,
                                          {crop.x, crop.y, crop.width, crop.height},
                                          &out_stream_.info,
                                          {target.x, target.y, target.width + 1, target.height + 1},
                                          {}};
    const auto set_axis = [&](int from, int size, bool reversed) {
      const int to = orientation.transpose ? 1 - from : from;
      const auto length = static_cast<float>(to == 0 ? target.width : target.height);
      transform.matrix[to][from] = (reversed ? -length : length) / static_cast<float>(size);
      transform.matrix[to][2] = reversed ? length : 0;
    };
    set_axis(0, crop.width, orientation.reverse_columns);
    set_axis(1, crop.height, orientation.reverse_rows);
    transform.matrix[2][2] = 1;
    return meta->info->transform_func(out_, meta, in_, gst_video_meta_transform_matrix_get_quark(),
                                      &transform) != FALSE;
#else
    return false;
#endif
  }

  GstBuffer* in_;
  GstBuffer* out_;
  const VideoStream& in_stream_;
  const VideoStream& out_stream_;
  Effect effect_;
  const Bending& bending_;
  const GstVideoCropMeta* window_;
  Placement placement_;  // From the whole frame that the metas describe.
  bool moves_pixels_ = false;
  bool only_scales_ = false;
};

}  // namespace

void carry_metadata(GstBuffer* in, const VideoStream& in_stream, GstBuffer* out,
                    const VideoStream& out_stream, const Effect& effect, const Bending& bending) {
  gst_buffer_copy_into(
      out, in, static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS),
      0, static_cast<gsize>(-1));
  const MetaCarrier carrier(in, in_stream, out, out_stream, effect, bending);
  gpointer position = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(in, &position)) {
    carrier.carry(meta);
  }
}

std::vector<Rect> regions_of(GstBuffer* buffer, const Picture& picture, const std::string& type) {
  Rect shown = picture.bounds();
  if (const GstVideoCropMeta* window = picture_window(buffer, picture)) {
    shown.x = static_cast<int>(window->x);
    shown.y = static_cast<int>(window->y);
  }
  const GQuark wanted = g_quark_from_string(type.c_str());
  std::vector<Rect> regions;
  gpointer position = nullptr;
  while (const GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &position, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    const auto& region = *reinterpret_cast<const GstVideoRegionOfInterestMeta*>(meta);
    if (type.empty() || region.roi_type == wanted) {
      regions.push_back(box_of(region).within(shown));
    }
  }
  return regions;
}

}  // namespace cudafilters
