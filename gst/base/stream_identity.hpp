#pragma once

#include <gst/gst.h>

#include <string>
#include <utility>

namespace cudafilters {

/// Tells a new stream from the start of the same one, which GStreamer sends again after a relink.
class StreamIdentity {
 public:
  /// Takes any downstream event.
  bool changes_with(GstEvent* event) {
    if (GST_EVENT_TYPE(event) != GST_EVENT_STREAM_START) {
      return false;
    }
    const gchar* id = nullptr;
    gst_event_parse_stream_start(event, &id);
    return id == nullptr || std::exchange(id_, id) != id;
  }

 private:
  std::string id_;
};

}  // namespace cudafilters
