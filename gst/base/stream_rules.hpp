#pragma once

#include <gst/gst.h>

#include "gst/caps/video_stream.hpp"
#include "gst/common/handles.hpp"
#include "gst/device/backend.hpp"

namespace cudafilters {

/// How a filter follows its stream, from start to stop. By default it keeps no state.
class StreamRules {
 public:
  virtual ~StreamRules() = default;

  /// On any thread: the element is about to stop. From now on, what would take long gives up.
  virtual void interrupt() noexcept {}

  // At start and stop, and on the streaming thread.

  [[nodiscard]] virtual bool needs_gpu() const { return false; }
  virtual void start(Backend& /*backend*/) {}
  virtual void stop() noexcept {}

  /// The input's caps are set. This is the time for slow preparations.
  virtual void configure(const VideoStream& /*in*/) {}
  /// For upstream's allocation query, which has its usual answer. `decided` is downstream's.
  virtual void add_to_proposal(GstQuery* /*query*/, GstQuery* /*decided*/) {}
  /// Returns the one to send on.
  [[nodiscard]] virtual Owned<GstEvent> downstream_event(Owned<GstEvent> event) { return event; }
  /// Takes up property changes, between two frames. True if passthrough may change.
  virtual bool apply_changes(GstPad* /*source_pad*/) { return false; }
  /// For every buffer, even one that is then dropped for being late.
  virtual void note_arrival(GstBuffer* /*input*/, GstClockTime /*running_time*/) {}
};

}  // namespace cudafilters
