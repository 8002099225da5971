// For a build without gstreamer-analytics-1.0.
#include "gst/metas/analytics.hpp"

namespace cudafilters::analytics {

bool is_readable() {
  return false;
}

void append_detections(GstMeta* /*meta*/, std::vector<Detection>& /*detections*/) {}

void carry(GstMeta* /*meta*/, GstBuffer* /*in*/, GstBuffer* /*out*/, const Motion& /*motion*/) {}

}  // namespace cudafilters::analytics
