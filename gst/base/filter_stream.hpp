#pragma once

#include <gst/base/gstbasetransform.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "gst/base/backlog.hpp"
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
  /// Null if the filter has none.
  [[nodiscard]] OwnProperties* properties() { return properties_; }
  [[nodiscard]] Negotiator& negotiator() { return negotiator_; }

  void start();
  void stop() noexcept;

  void set_caps(const GstCaps* input, const GstCaps* output);
  /// False for a query that is the base class's to answer.
  bool answer(GstPadDirection side, GstQuery* query);

  // These return the event to send on.
  [[nodiscard]] Owned<GstEvent> downstream_event(Owned<GstEvent> event);
  [[nodiscard]] Owned<GstEvent> upstream_event(Owned<GstEvent> event);

  /// Comes before the base class renegotiates for this buffer.
  GstFlowReturn before_buffer(GstBuffer* input);
  /// The next buffer to push for the input that the base class has queued. It is asked again after
  /// each push, until it gives none.
  GstFlowReturn next_output(Owned<GstBuffer>& output);
  /// Comes after the push. It lets go of the input, which in pull mode the next buffer does.
  void after_buffer();
  /// Pushes all that the filter has kept, since the next frame will not follow on from it.
  GstFlowReturn drain();

 private:
  /// An operation, and what it was made for.
  struct Plan {
    SharedOperation operation;
    Placement placement;
    bool interlaced = false;
    std::uint64_t properties_version = 0;
  };

  struct MetasRead {
    bool layout = false;
    bool crop = false;
  };

  void apply_changes(const GstCaps* input, Negotiator::Moment moment);
  void update_passthrough();
  bool answer_latency(GstQuery* query);
  /// What to push for a buffer whose flags excuse it: an empty one for a gap, or else null.
  [[nodiscard]] Owned<GstBuffer> without_picture(GstBuffer* input);
  [[nodiscard]] bool passes_through(GstBuffer* input) const;
  /// The input itself, or a new buffer if downstream cannot read it as it is laid out.
  [[nodiscard]] Owned<GstBuffer> pass_through(Owned<GstBuffer> input);
  GstFlowReturn acquire_output(GstBuffer* input, Owned<GstBuffer>& output);
  /// With no `output`, the frame goes to the backlog.
  void render(GstBuffer* input, GstBuffer* output);
  void keep(const Filter::FrameInfo& frame, const Effect& effect);
  GstFlowReturn next_from_backlog(Owned<GstBuffer>& output);
  const SharedOperation& plan_for(const Filter::FrameInfo& frame);
  bool downstream_can_read(GstBuffer* input);
  [[nodiscard]] GstClockTime stream_time(GstBuffer* buffer) const;
  [[nodiscard]] GstClockTime running_time(GstBuffer* buffer) const;

  GstBaseTransform* element_;
  Backend backend_;
  std::unique_ptr<Filter> filter_;
  OwnProperties* properties_;
  Negotiator negotiator_;
  std::atomic<bool> downstream_changed_ = false;
  std::atomic<GstClockTime> latency_ = 0;

  // For the streaming thread.
  Owned<GstCaps> input_caps_;  // Null unless negotiated.
  VideoStream in_;
  VideoStream out_;
  std::optional<Plan> plan_;
  Backlog* backlog_ = nullptr;  // The filter's, while frames go through it.
  guint64 frame_number_ = 0;
  bool has_cropped_ = false;  // Then CUDA memory never passes through, as it could not be repacked.
  std::optional<HeldInput> held_input_;
  std::optional<MetasRead> downstream_reads_;
};

}  // namespace cudafilters
