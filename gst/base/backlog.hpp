#pragma once

#include <gst/gst.h>

#include "gst/base/frame_rules.hpp"
#include "gst/common/handles.hpp"

namespace cudafilters {

/// The frames that a filter has taken and not yet given, where it does not give one for each at
/// once. Their pixels are in the backend's history, so no buffer of upstream's is kept. It is for
/// the streaming thread.
class Backlog {
 public:
  virtual ~Backlog() = default;

  /// What one buffer of the stream holds, which may be less than a frame.
  [[nodiscard]] virtual VideoStream stored_as(const VideoStream& in) const = 0;
  /// Gives the operation that keeps a frame, which has no output. `notes` has no pixels, but the
  /// frame's times, flags and metas. What is still due is lost.
  [[nodiscard]] virtual SharedOperation take(const FrameRules::FrameInfo& frame,
                                             Owned<GstBuffer> notes) = 0;
  /// The notes of the frame that the next output comes from, or null if none is due.
  [[nodiscard]] virtual GstBuffer* due() const = 0;
  /// Makes that output, which has a copy of the notes to amend. The operation has no input.
  [[nodiscard]] virtual Operation give(GstBuffer* output) = 0;

  /// No frame follows on from those that it has, so all are due.
  virtual void close() = 0;
  virtual void clear() noexcept = 0;

  /// How long a frame of this stream waits.
  [[nodiscard]] virtual GstClockTime latency(const VideoStream& in) const = 0;
};

}  // namespace cudafilters
