#pragma once

#include <gst/base/gstbasetransform.h>

#include <memory>
#include <optional>

#include "gst/filter.hpp"
#include "gst/processor.hpp"

namespace cudafilters {

/// The C++ side of every filter element: negotiation and the way of a buffer. Its members mirror
/// GstBaseTransform's virtual methods, and throw where those fail.
class Transform {
 public:
  /// A caps query takes caps to the other side and back, and a property may change in between.
  /// While this lives, `transform_caps` on its thread goes by the effect that the query began with.
  class CapsQuery {
   public:
    explicit CapsQuery(const Transform& transform);
    CapsQuery(const CapsQuery&) = delete;
    CapsQuery& operator=(const CapsQuery&) = delete;
    ~CapsQuery();

    static Effect effect_for(const Transform& transform);

   private:
    static thread_local const CapsQuery* innermost;

    const Transform& transform_;
    Effect effect_;
    const CapsQuery* outer_;  // That of an element which asked this one.
  };

  Transform(GstBaseTransform* element, std::unique_ptr<Filter> filter);

  [[nodiscard]] Processor& processor() { return processor_; }
  [[nodiscard]] Filter& filter() { return *filter_; }

  void start();
  void stop() noexcept;

  [[nodiscard]] Owned<GstCaps> transform_caps(GstPadDirection side, const GstCaps* caps,
                                              const GstCaps* wanted) const;
  [[nodiscard]] Owned<GstCaps> fixate_output(const GstCaps* input, const GstCaps* allowed) const;
  /// Reorders an answered caps query of the sink pad.
  void put_preferred_inputs_first(GstQuery* query) const;
  void set_caps(const GstCaps* input, const GstCaps* output);

  /// The event to send on.
  [[nodiscard]] Owned<GstEvent> downstream_event(Owned<GstEvent> event);

  /// Comes before the base class renegotiates for this buffer.
  void before_buffer(GstBuffer* input);
  void transform(GstBuffer* input, GstBuffer* output);
  /// The input itself, or a new buffer if downstream cannot read it as it is laid out.
  GstBuffer* pass_through(GstBuffer* input);

 private:
  void apply_changes();
  void update_passthrough();
  bool downstream_reads_video_meta();
  [[nodiscard]] GstClockTime stream_time(GstBuffer* buffer) const;

  GstBaseTransform* element_;
  Processor processor_;
  std::unique_ptr<Filter> filter_;

  // For the streaming thread.
  bool negotiated_ = false;
  VideoStream in_;
  VideoStream out_;
  guint64 frame_number_ = 0;
  std::optional<bool> downstream_reads_video_meta_;
};

}  // namespace cudafilters
