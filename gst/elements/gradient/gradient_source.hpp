#pragma once

#include <gst/base/gstpushsrc.h>

#include <atomic>
#include <mutex>

#include "gst/common/handles.hpp"
#include "gst/device/backend.hpp"
#include "gst/elements/gradient/frame_clock.hpp"

namespace cudafilters {

/// The C++ side of cudagradientsrc. Its members mirror GstBaseSrc's virtual methods, and throw
/// where those fail.
class GradientSource {
 public:
  static void install_properties(GObjectClass* object_class);

  explicit GradientSource(GstBaseSrc* element)
      : element_(element), backend_(GST_ELEMENT(element)) {}

  [[nodiscard]] Backend& backend() { return backend_; }

  void set_property(guint id, const GValue* value);
  void get_property(guint id, GValue* value) const;

  void start();
  [[nodiscard]] Owned<GstCaps> caps(const GstCaps* wanted) const;
  [[nodiscard]] Owned<GstCaps> fixate(const GstCaps* allowed) const;
  void set_caps(const GstCaps* caps);
  void decide_allocation(GstQuery* query);
  /// False for a query that is the base class's to answer.
  bool answer(GstQuery* query);
  void seek(GstSegment* segment);
  /// For when the pool has given no buffer. Throws the reason.
  [[noreturn]] void explain_missing_output();
  GstFlowReturn fill(GstBuffer* buffer);

 private:
  GstBaseSrc* element_;
  Backend backend_;

  std::atomic<bool> bottom_up_ = true;
  std::atomic<float> blue_ = 0.2F;
  std::atomic<int> speed_ = 0;
  std::atomic<gint64> timestamp_offset_ = 0;

  std::mutex mutex_;  // For writing stream_, and for reading it outside the streaming thread.
  VideoStream stream_;
  FrameClock clock_;  // Under the base class's stream lock.
};

}  // namespace cudafilters
