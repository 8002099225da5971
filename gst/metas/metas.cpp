#include "gst/metas/metas.hpp"

#include <gst/video/video.h>

#include <optional>
#include <string_view>

#include "core/image/box.hpp"
#include "gst/device/buffer_layout.hpp"
#include "gst/metas/analytics.hpp"
#include "gst/metas/sightings.hpp"

namespace cudafilters {
namespace {

class MetaCarrier {
 public:
  MetaCarrier(GstBuffer* in, const VideoStream& in_stream, GstBuffer* out,
              const VideoStream& out_stream, const Effect& effect, const Bending& bending)
      : in_(in),
        out_(out),
        in_stream_(in_stream),
        out_stream_(out_stream),
        changes_colours_(effect.changes_colours),
        mover_(in_stream, out_stream, effect, bending, in_stream.is_interlaced(in)),
        window_meta_(picture_window(in, in_stream.picture)),
        window_(window_of(in, in_stream.picture)),
        moves_pixels_(mover_.moves_pixels() || window_ != in_stream.picture.bounds()) {}

  void carry(GstMeta* meta) const {
    const GType api = meta->info->api;
    if (meta->info->transform_func == nullptr || outdates(api) || Sightings::are_noted_in(*meta) ||
        (window_meta_ != nullptr && meta == &window_meta_->meta)) {
      return;
    }
    if (analytics::is_readable() && analytics::describes(*meta)) {
      carry_analytics(meta);
    } else if (!moves_pixels_ || !describes_positions(api)) {
      GstMetaTransformCopy whole = kWhole;
      meta->info->transform_func(out_, meta, in_, _gst_meta_transform_copy, &whole);
    } else if (api == GST_VIDEO_CROP_META_API_TYPE) {
      move_crop(*reinterpret_cast<GstVideoCropMeta*>(meta));
    } else if (api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
      move_region(*reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta));
    } else if (api != GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE || !turns()) {
      // An overlay's pixels would not turn.
      const auto transform = [&](GQuark type, gpointer data) {
        return meta->info->transform_func(out_, meta, in_, type, data) != FALSE;
      };
      if (!offer_matrix(transform)) {
        offer_scale(transform);
      }
    }
    if (analytics::describes(*meta)) {
      leave_no_husk(api);
    }
  }

  void carry_sightings() const {
    Sightings sightings = Sightings::of(in_, in_stream_);
    for (Sighting& sighting : sightings.all) {
      sighting.shown = mover_.spread(sighting.shown);
      if (sighting.outline && moves_pixels_) {
        sighting.outline = mover_.move(*sighting.outline);
      }
    }
    sightings.note_on(out_, out_stream_.picture);
  }

 private:
  static constexpr GstMetaTransformCopy kWhole{FALSE, 0, static_cast<gsize>(-1)};

  /// Any tag that we do not know counts, as do those that tie a meta to the input's memory.
  [[nodiscard]] bool outdates(GType api) const {
    const gchar* const* tags = gst_meta_api_type_get_tags(api);
    for (; tags != nullptr && *tags != nullptr; ++tags) {
      const std::string_view tag = *tags;
      const bool survives = tag == GST_META_TAG_VIDEO_STR || tag == GST_META_TAG_VIDEO_SIZE_STR ||
                            tag == GST_META_TAG_VIDEO_ORIENTATION_STR ||
                            (tag == GST_META_TAG_VIDEO_COLORSPACE_STR && !changes_colours_);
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

  [[nodiscard]] bool turns() const { return mover_.placement().orientation != Orientation{}; }

  /// Metas describe the whole frame.
  [[nodiscard]] Box in_picture(const Box& box) const {
    return {box.x - window_.x, box.y - window_.y, box.width, box.height};
  }

  void move_crop(const GstVideoCropMeta& crop) const {
    if (const auto box = mover_.move(in_picture({crop.x, crop.y, crop.width, crop.height}))) {
      GstVideoCropMeta* moved = gst_buffer_add_video_crop_meta(out_);
      moved->x = box->x;
      moved->y = box->y;
      moved->width = box->width;
      moved->height = box->height;
    }
  }

  void move_region(const GstVideoRegionOfInterestMeta& region) const {
    if (const auto box = mover_.move(in_picture(box_of(region)))) {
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

  /// Such a meta asks to stay on a pool's buffer, emptied. A build that cannot read it would then
  /// see boxes in every later frame.
  void leave_no_husk(GType api) const {
    GstMeta* meta = gst_buffer_get_meta(out_, api);
    if (meta != nullptr && !GST_META_FLAG_IS_SET(meta, GST_META_FLAG_LOCKED)) {
      meta->flags = static_cast<GstMetaFlags>(meta->flags & ~GST_META_FLAG_POOLED);
    }
  }

  void carry_analytics(GstMeta* meta) const {
    const auto move = [this](const Outline& outline) {
      return moves_pixels_ ? mover_.move(Outline{in_picture(outline.box), outline.angle}) : outline;
    };
    const auto rebuild = [&](GQuark type, gpointer data) {
      analytics::carry(meta, in_, out_, {move, turns(), type, data});
      return true;
    };
    if (GstMetaTransformCopy whole = kWhole; !moves_pixels_) {
      rebuild(_gst_meta_transform_copy, &whole);
    } else if (!offer_matrix(rebuild) && !offer_scale(rebuild)) {
      rebuild(0, nullptr);
    }
  }

  // Some metas can move themselves. If its kind of transform says what happens to the picture, each
  // of these gives what `take(type, data)` does.

  template <class Take>
  bool offer_scale(const Take& take) const {
    const Rect whole = in_stream_.picture.bounds();
    if (mover_.bends() || window_ != whole ||
        mover_.placement() != Placement{whole, {}, out_stream_.picture.bounds()}) {
      return false;
    }
    // NOLINTBEGIN(cppcoreguidelines-pro-type-const-cast): it only reads them.
    GstVideoMetaTransform scale{const_cast<GstVideoInfo*>(&in_stream_.info),
                                const_cast<GstVideoInfo*>(&out_stream_.info)};
    // NOLINTEND(cppcoreguidelines-pro-type-const-cast)
    return take(gst_video_meta_transform_scale_get_quark(), &scale);
  }

  template <class Take>
  bool offer_matrix([[maybe_unused]] const Take& take) const {
#if GST_CHECK_VERSION(1, 28, 0)
    if (mover_.bends()) {
      return false;
    }
    const auto& [crop, orientation, target] = mover_.placement();
    // One larger than the picture, or a box that touches the far edge is taken to be outside.
    GstVideoMetaTransformMatrix transform{
        &in_stream_.info,
        {window_.x + crop.x, window_.y + crop.y, crop.width, crop.height},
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
    return take(gst_video_meta_transform_matrix_get_quark(), &transform);
#else
    return false;
#endif
  }

  GstBuffer* in_;
  GstBuffer* out_;
  const VideoStream& in_stream_;
  const VideoStream& out_stream_;
  bool changes_colours_;
  BoxMover mover_;
  const GstVideoCropMeta* window_meta_;
  Rect window_;
  bool moves_pixels_;
};

bool describes_more_than_layout(GstBuffer* buffer) {
  gpointer position = nullptr;
  while (const GstMeta* meta = gst_buffer_iterate_meta(buffer, &position)) {
    if (meta->info->api != GST_VIDEO_META_API_TYPE) {
      return true;
    }
  }
  return false;
}

}  // namespace

void carry_metadata(GstBuffer* in, const VideoStream& in_stream, GstBuffer* out,
                    const VideoStream& out_stream, const Effect& effect, const Bending& bending) {
  gst_buffer_copy_into(
      out, in, static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS),
      0, static_cast<gsize>(-1));
  if (!describes_more_than_layout(in)) {
    return;  // As for a camera's frames, where all code runs with cold caches.
  }
  const MetaCarrier carrier(in, in_stream, out, out_stream, effect, bending);
  gpointer position = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(in, &position)) {
    carrier.carry(meta);
  }
  carrier.carry_sightings();
}

}  // namespace cudafilters
