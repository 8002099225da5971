// GstAnalyticsRelationMeta, of GStreamer 1.24 and later. A build without its library has a
// stand-in.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "gst/metas/detection.hpp"

namespace cudafilters::analytics {

/// Whether it is such a meta. That goes by its name, which any build can read.
inline bool describes(const GstMeta& meta) {
  return std::string_view(g_type_name(meta.info->api)) == "GstAnalyticsRelationMetaAPI";
}

/// If not, the rest does nothing.
bool is_readable();

/// Whether a buffer has such a meta that this build cannot read.
inline bool is_unread_in(GstBuffer* buffer) {
  gpointer position = nullptr;
  while (const GstMeta* meta = gst_buffer_iterate_meta(buffer, &position)) {
    if (!is_readable() && describes(*meta)) {
      return true;
    }
  }
  return false;
}

void append_detections(GstMeta* meta, std::vector<Detection>& detections);

/// What happened to the picture.
struct Motion {
  /// Gives nothing for a box that has left the picture.
  std::function<std::optional<Outline>(const Outline& outline)> move;
  bool turns = false;
  /// As a meta's transform function takes it, for the entries that move themselves. The type is 0
  /// if none says what happened.
  GQuark type = 0;
  gpointer data = nullptr;
};

/// Gives `out` a moved copy of a meta of `in`, with the same ids and relations. An entry that
/// cannot stay true leaves an empty one in its place.
void carry(GstMeta* meta, GstBuffer* in, GstBuffer* out, const Motion& motion);

}  // namespace cudafilters::analytics
