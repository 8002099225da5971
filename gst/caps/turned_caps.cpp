#include "gst/caps/turned_caps.hpp"

#include <gst/video/video.h>

#include <array>
#include <utility>

#include "gst/caps/caps.hpp"
#include "gst/caps/colour.hpp"

namespace cudafilters {
namespace {

void swap_size(GstStructure* structure) {
  const Owned<GstStructure> before = copy_of(structure);
  for (const auto& [from, to] : {std::pair{"width", "height"}, std::pair{"height", "width"}}) {
    if (const GValue* value = gst_structure_get_value(before.get(), from)) {
      gst_structure_set_value(structure, to, value);
    } else {
      gst_structure_remove_field(structure, to);
    }
  }
  int across = 0;
  int down = 0;
  if (gst_structure_get_fraction(structure, "pixel-aspect-ratio", &across, &down) != FALSE &&
      across > 0) {
    gst_structure_set(structure, "pixel-aspect-ratio", GST_TYPE_FRACTION, down, across, nullptr);
  } else {
    gst_structure_remove_field(structure, "pixel-aspect-ratio");
  }
}

/// Two values of a field that a turn exchanges.
struct Opposites {
  const char* field;
  const char* one;
  const char* other;
};

constexpr Opposites kFieldOrders{"field-order", "top-field-first", "bottom-field-first"};
constexpr Opposites kStereoHalves{"multiview-mode", "side-by-side", "top-bottom"};
constexpr Opposites kStereoLines{"multiview-mode", "column-interleaved", "row-interleaved"};

void exchange(GstStructure* structure, const Opposites& values) {
  const gchar* value = gst_structure_get_string(structure, values.field);
  const bool is_one = g_strcmp0(value, values.one) == 0;
  if (is_one || g_strcmp0(value, values.other) == 0) {
    gst_structure_set(structure, values.field, G_TYPE_STRING, is_one ? values.other : values.one,
                      nullptr);
  }
}

/// Turns the fields that need no other to be fixed.
Owned<GstStructure> turned(const GstStructure* structure, Orientation turn) {
  Owned<GstStructure> other = copy_of(structure);
  int height = 0;  // One that is not fixed is taken to be even.
  gst_structure_get_int(structure, "height", &height);
  if (turn.transpose) {
    swap_size(other.get());
    exchange(other.get(), kStereoHalves);
    exchange(other.get(), kStereoLines);
  } else if (turn.reverse_rows && height % 2 == 0) {
    exchange(other.get(), kFieldOrders);  // Each field lands on the other one's rows.
  }
  return other;
}

/// Whether the view that came first now comes second.
bool swaps_views(const GstVideoInfo& in, Orientation turn) {
  const bool swaps_columns = turn.reverse_columns && in.width % 2 == 0;
  const bool swaps_rows = turn.reverse_rows && in.height % 2 == 0;
  switch (GST_VIDEO_INFO_MULTIVIEW_MODE(&in)) {
    case GST_VIDEO_MULTIVIEW_MODE_SIDE_BY_SIDE:
    case GST_VIDEO_MULTIVIEW_MODE_SIDE_BY_SIDE_QUINCUNX:
      return turn.reverse_columns;
    case GST_VIDEO_MULTIVIEW_MODE_TOP_BOTTOM:
      return turn.reverse_rows;
    case GST_VIDEO_MULTIVIEW_MODE_COLUMN_INTERLEAVED:
      return swaps_columns;
    case GST_VIDEO_MULTIVIEW_MODE_ROW_INTERLEAVED:
      return swaps_rows;
    case GST_VIDEO_MULTIVIEW_MODE_CHECKERBOARD:
      return swaps_columns != swaps_rows;
    default:
      return false;
  }
}

guint turned_multiview_flags(const GstVideoInfo& in, Orientation turn) {
  guint flags = GST_VIDEO_INFO_MULTIVIEW_FLAGS(&in);
  if (swaps_views(in, turn)) {
    flags ^= GST_VIDEO_MULTIVIEW_FLAGS_RIGHT_VIEW_FIRST;
  }
  // A view that was stored upside down is then stored mirrored, and the other way round.
  constexpr std::array<guint, 2> kMirrorings{
      GST_VIDEO_MULTIVIEW_FLAGS_LEFT_FLIPPED | GST_VIDEO_MULTIVIEW_FLAGS_LEFT_FLOPPED,
      GST_VIDEO_MULTIVIEW_FLAGS_RIGHT_FLIPPED | GST_VIDEO_MULTIVIEW_FLAGS_RIGHT_FLOPPED};
  for (const guint both : kMirrorings) {
    if (turn.transpose && (flags & both) != 0 && (flags & both) != both) {
      flags ^= both;
    }
  }
  return flags;
}

}  // namespace

void swap_field_order(GstStructure* structure) {
  exchange(structure, kFieldOrders);
}

GstVideoChromaSite turned_chroma_site(const VideoStream& in, Orientation turn) {
  const GstVideoChromaSite site = in.info.chroma_site;
  const Subsampling chroma = in.picture.format->chroma;
  if (!turn.transpose || chroma.x == 0) {
    return site;
  }
  if (chroma.y == 0) {
    return GST_VIDEO_CHROMA_SITE_JPEG;  // Each sample is then the mean of its two pixels.
  }
  // Nothing names a sample at the right or the bottom of its block.
  if (site == GST_VIDEO_CHROMA_SITE_H_COSITED && !turn.reverse_columns) {
    return GST_VIDEO_CHROMA_SITE_V_COSITED;
  }
  if (site == GST_VIDEO_CHROMA_SITE_V_COSITED && !turn.reverse_rows) {
    return GST_VIDEO_CHROMA_SITE_H_COSITED;
  }
  return site;
}

Owned<GstStructure> possible_after_turn(const GstStructure* structure, Orientation turn,
                                        Labels labels) {
  Owned<GstStructure> other = turned(structure, turn);
  if (labels == Labels::any) {
    for (const char* field : {kFieldOrders.field, kStereoHalves.field}) {
      allow_also(other.get(), field, gst_structure_get_value(structure, field));
    }
  }
  // These go by the format and the size, which may not be known yet.
  if (turn.transpose) {
    gst_structure_remove_field(other.get(), "chroma-site");
  }
  if (turn != Orientation{}) {
    gst_structure_remove_field(other.get(), "multiview-flags");
  }
  return other;
}

Owned<GstStructure> described_after_turn(const GstStructure* structure, const VideoStream& in,
                                         Orientation turn) {
  Owned<GstStructure> out = turned(structure, turn);
  if (turn.transpose) {
    state_colour(out.get(), in.info.colorimetry, turned_chroma_site(in, turn));
  } else {
    // No field is added, so that a flip can join or leave a stream that a muxer is writing.
    complete_colorimetry(out.get(), in.info.colorimetry);
  }
  if (const guint flags = turned_multiview_flags(in.info, turn);
      flags != GST_VIDEO_INFO_MULTIVIEW_FLAGS(&in.info)) {
    gst_structure_set(out.get(), "multiview-flags", GST_TYPE_VIDEO_MULTIVIEW_FLAGSET, flags,
                      GST_FLAG_SET_MASK_EXACT, nullptr);
  }
  return out;
}

}  // namespace cudafilters
