#pragma once

#include <gst/gst.h>

#include <exception>

#include "core/plan/operation.hpp"
#include "gst/caps/video_stream.hpp"
#include "gst/metas/metas.hpp"

namespace cudafilters {

class Backlog;

/// What a filter makes of each frame. But for `unbend`, it is for the streaming thread.
class FrameRules {
 public:
  virtual ~FrameRules() = default;

  struct FrameInfo {
    const VideoStream& in;
    const VideoStream& out;
    Placement placement;
    bool interlaced = false;
    GstBuffer* input = nullptr;
    GstClockTime stream_time = GST_CLOCK_TIME_NONE;
    GstClockTime running_time = GST_CLOCK_TIME_NONE;
    guint64 number = 0;
    FieldUse fields{};
    bool backwards = false;  ///< Whether the stream plays in reverse.
  };
  /// What to throw for a frame that is given up because the element stops.
  struct Stopping : std::exception {};

  /// Whether this one buffer may pass through, though others do not. Then nothing else is asked.
  [[nodiscard]] virtual bool leaves_alone(GstBuffer* /*input*/) const { return false; }
  /// It serves all frames until the caps, a property, the effect or the interlacing changes.
  [[nodiscard]] virtual Operation operation(const FrameInfo& frame) = 0;
  /// Whether anything else that the operation goes by has changed. It is asked first, once a frame.
  [[nodiscard]] virtual bool needs_new_plan(const FrameInfo& /*frame*/) { return false; }
  /// The stream, with the layout that a buffer has if no video meta gives one.
  [[nodiscard]] virtual VideoStream stored_as(const VideoStream& in, GstBuffer* /*input*/) {
    return in;
  }
  /// The work is queued, and the output has the input's times, flags and metas.
  virtual void before_push(const FrameInfo& /*frame*/, GstBuffer* /*output*/) {}

  /// If there is one, it takes the place of all the above, unless the filter `keeps_pixels`.
  [[nodiscard]] virtual Backlog* backlog() { return nullptr; }

  // For a filter that bends the picture beyond what its effect can say.

  /// Where the last operation takes boxes, or null.
  [[nodiscard]] virtual Bending bending() const { return nullptr; }
  /// Takes a pointer's position back, on any thread.
  virtual void unbend(double& /*x*/, double& /*y*/) const {}
};

}  // namespace cudafilters
