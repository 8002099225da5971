// What makes one filter element differ from another: its caps, its properties and its operation.
#pragma once

#include <gst/base/gstbasetransform.h>

#include <exception>
#include <memory>

#include "core/plan/operation.hpp"
#include "gst/caps/caps_rules.hpp"
#include "gst/caps/video_stream.hpp"
#include "gst/common/handles.hpp"
#include "gst/device/backend.hpp"
#include "gst/metas/metas.hpp"

namespace cudafilters {

/// Adds to the rules for caps all that follows a stream: settings, events and each frame's work.
/// Any call may throw.
class Filter : public CapsRules {
 public:
  // On any thread.

  /// Ids start at `Backend::kFirstOwnProperty`. Returns the name of another property that has
  /// changed with this one, or null.
  virtual const char* set_property(guint /*id*/, const GValue* /*value*/) { return nullptr; }
  virtual void get_property(guint /*id*/, GValue* /*value*/) const {}

  /// Takes a pointer's position back through whatever bends the picture beyond the effect.
  virtual void unbend(double& /*x*/, double& /*y*/) const {}

  /// The element is about to stop. From now on, what would take long throws `Stopping`.
  virtual void interrupt() noexcept {}
  struct Stopping : std::exception {};

  // At start and stop, and on the streaming thread.

  [[nodiscard]] virtual bool needs_gpu() const { return false; }
  virtual void start(Backend& /*backend*/) {}
  virtual void stop() noexcept {}

  /// Takes up property changes, between two frames. True if passthrough may change.
  virtual bool apply_changes(GstPad* /*source_pad*/) { return false; }
  [[nodiscard]] virtual Owned<GstEvent> downstream_event(Owned<GstEvent> event) { return event; }

  /// The input's caps are set. This is the time for slow preparations.
  virtual void configure(const VideoStream& /*in*/) {}

  /// For every buffer, even one that is then dropped for being late.
  virtual void note_arrival(GstBuffer* /*input*/, GstClockTime /*running_time*/) {}
  /// The stream, with the layout that a buffer has if no video meta gives one.
  [[nodiscard]] virtual VideoStream stored_as(const VideoStream& in, GstBuffer* /*input*/) {
    return in;
  }

  struct FrameInfo {
    const VideoStream& in;
    const VideoStream& out;
    Placement placement;
    bool interlaced = false;
    GstBuffer* input = nullptr;
    GstClockTime stream_time = GST_CLOCK_TIME_NONE;
    GstClockTime running_time = GST_CLOCK_TIME_NONE;
    guint64 number = 0;
  };
  /// It serves all frames until the caps, a property, the effect or the interlacing changes.
  [[nodiscard]] virtual Operation operation(const FrameInfo& frame) = 0;
  /// Whether anything else that the operation goes by has changed.
  [[nodiscard]] virtual bool needs_new_plan(const FrameInfo& /*frame*/) { return false; }
  /// Where the last operation takes boxes, if the effect cannot say. Otherwise null.
  [[nodiscard]] virtual Bending bending() const { return nullptr; }
  /// Called once the output has the input's flags.
  virtual void amend_flags(const FrameInfo& /*frame*/, GstBuffer* /*output*/) const {}
  /// The frame's work is queued, and its output is about to be pushed.
  virtual void before_push(const FrameInfo& /*frame*/) {}
};

/// What `gst-inspect-1.0` shows of a filter, and how to make one.
struct FilterClass {
  const char* type_name = nullptr;
  const char* long_name = nullptr;
  const char* classification = nullptr;
  const char* description = nullptr;
  bool (*takes)(const Format& format) = is_common;
  Owned<GstCaps> (*input_caps)() = nullptr;  ///< If the input is not in those formats too.
  std::unique_ptr<Filter> (*create)() = nullptr;
  void (*install_properties)(GObjectClass* object_class) = nullptr;
};

template <class Kind>
std::unique_ptr<Filter> make_filter() {
  return std::make_unique<Kind>();
}

/// Registers the element's type, as a subclass of the shared base. `description` is static.
GType register_filter_type(const FilterClass& description);
/// For the interfaces of an element of such a type.
Filter& filter_of(gpointer element);

}  // namespace cudafilters
