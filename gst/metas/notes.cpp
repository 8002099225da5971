#include "gst/metas/notes.hpp"

#include <gst/video/video.h>

#include <array>

#include "gst/common/handles.hpp"

namespace cudafilters {
namespace {

/// `tags` ends with null.
const GstMetaInfo* register_note(const char* name, std::array<const char*, 4> tags) {
  return gst_meta_register_custom(name, tags.data(), nullptr, nullptr, nullptr);
}

GstStructure* fresh_note(GstBuffer* frame, const GstMetaInfo* kind) {
  if (GstMeta* earlier = gst_buffer_get_meta(frame, kind->api)) {
    gst_buffer_remove_meta(frame, earlier);
  }
  return gst_custom_meta_get_structure(gst_buffer_add_custom_meta(frame, g_type_name(kind->type)));
}

}  // namespace

void note_placement(GstBuffer* frame, const Picture& in, const Placement& placement) {
  static const GstMetaInfo* const kind = register_note(
      "GstCudaPlacementMeta",
      {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR, GST_META_TAG_VIDEO_ORIENTATION_STR});
  const Rect from = placement.orientation.turn(placement.crop, in.width, in.height);
  const Rect& to = placement.target;
  const double across = static_cast<double>(from.width) / to.width;
  const double down = static_cast<double>(from.height) / to.height;
  gst_structure_set(fresh_note(frame, kind), "scale-x", G_TYPE_DOUBLE, across, "scale-y",
                    G_TYPE_DOUBLE, down, "offset-x", G_TYPE_DOUBLE, from.x - (to.x * across),
                    "offset-y", G_TYPE_DOUBLE, from.y - (to.y * down), nullptr);
}

void note_results(GstBuffer* frame, std::span<const float> results) {
  static const GstMetaInfo* const kind = register_note("GstCudaKernelResultsMeta", {});
  // As bytes, since every element on the way would copy an array value by value.
  const Owned<GBytes> floats(g_bytes_new(results.data(), results.size_bytes()));
  gst_structure_set(fresh_note(frame, kind), "floats", G_TYPE_BYTES, floats.get(), nullptr);
}

}  // namespace cudafilters
