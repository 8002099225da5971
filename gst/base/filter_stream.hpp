#pragma once

#include <gst/base/gstbasetransform.h>

#include <atomic>
#include <memory>
#include <optional>

#include "gst/base/filter.hpp"
#include "gst/caps/negotiator.hpp"
#include "gst/device/backend.hpp"

namespace cudafilters {

/// The C++ side of every filter element: the way of its events and buffers. Its members mirror
/// GstBaseTransform's virtual methods, and throw where those fail.
class FilterStream {
 public:
  FilterStream(GstBaseTransform* element, std::unique_ptr<Filter> filter);

  [[nodiscard]] Backend& backend() { return backend_; }
  [[nodiscard]] Filter& filter() { return *filter_; }
  [[nodiscard]] Negotiator& negotiator() { return negotiator_; }

  void start();
  void stop() noexcept;

  /// As `Filter::set_property`.
  const char* set_own_property(guint id, const GValue* value);

  void set_caps(const GstCaps* input, const GstCaps* output);

  // These return the event to send on.
  [[nodiscard]] Owned<GstEvent> downstream_event(Owned<GstEvent> event);
  [[nodiscard]] Owned<GstEvent> upstream_event(Owned<GstEvent> event);

  /// Comes before the base class renegotiates for this buffer.
  void before_buffer(GstBuffer* input);
  /// Whether the buffer has no whole picture, and its flags say so.
  [[nodiscard]] bool lacks_picture(GstBuffer* input) const;
  /// What to push for such a buffer: an empty one for a gap, or else null.
  [[nodiscard]] Owned<GstBuffer> without_picture(GstBuffer* input);
  /// For when the pool has given no buffer. Throws the reason.
  [[noreturn]] void explain_missing_output();
  void transform(GstBuffer* input, GstBuffer* output);
  /// Comes after the push. It lets go of the input, which in pull mode the next buffer does.
  void after_buffer();
  /// The input itself, or a new buffer if downstream cannot read it as it is laid out.
  GstBuffer* pass_through(GstBuffer* input);

 private:
  /// An operation, and what it was made for.
  struct Plan {
    SharedOperation operation;
    Placement placement;
    bool interlaced = false;
  };

  struct MetasRead {
    bool layout = false;
    bool crop = false;
  };

  void apply_changes(const GstCaps* input, Negotiator::Moment moment);
  void update_passthrough();
  const SharedOperation& plan_for(const Filter::FrameInfo& frame);
  bool downstream_can_read(GstBuffer* input);
  [[nodiscard]] GstClockTime stream_time(GstBuffer* buffer) const;
  [[nodiscard]] GstClockTime running_time(GstBuffer* buffer) const;

  GstBaseTransform* element_;
  Backend backend_;
  std::unique_ptr<Filter> filter_;
  Negotiator negotiator_;
  std::atomic<bool> downstream_changed_ = false;
  std::atomic<bool> property_changed_ = false;

  // For the streaming thread.
  Owned<GstCaps> input_caps_;  // Null unless negotiated.
  VideoStream in_;
  VideoStream out_;
  std::optional<Plan> plan_;
  guint64 frame_number_ = 0;
  bool has_cropped_ = false;  // Then CUDA memory never passes through, as it could not be repacked.
  std::optional<HeldInput> held_input_;
  std::optional<MetasRead> downstream_reads_;
};

}  // namespace cudafilters
