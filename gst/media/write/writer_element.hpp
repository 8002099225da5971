#pragma once

#include <functional>

#include "gst/media/common/elements.hpp"
#include "gst/media/write/output.hpp"

namespace cudafilters::media {

struct WriterSettings {
  OutputSettings output;
  /// Asked at EOS, which sources also send after an error.
  std::function<bool()> has_stream_failed;
  std::function<void(guint64 frames, bool has_enough)> on_written;
};

/// A sink around an `Output`. It takes encoded frames, or for pictures raw ones.
Element make_writer(WriterSettings settings);

/// Prerolls a writer on a frame that has yet to be encoded, and waits while it is paused. An
/// encoder holds so many frames that the other branches of a tee would fill up first.
void wait_until_playing(GstElement* writer);

}  // namespace cudafilters::media
