#pragma once

#include <gst/base/gstpushsrc.h>

#include <mutex>
#include <string_view>

#include "gst/base/frame_clock.hpp"
#include "gst/common/handles.hpp"
#include "gst/device/backend.hpp"
#include "gst/elements/gradient/gradient_properties.hpp"

namespace cudafilters {

/// The C++ side of cudagradientsrc. Its members mirror GstBaseSrc's virtual methods, and throw
/// where those fail.
class GradientSource final
    : public PropertyTable<gradient_properties::Settings, gradient_properties::kProperties> {
 public:
  explicit GradientSource(GstBaseSrc* element)
      : element_(element), backend_(GST_ELEMENT(element)) {}

  [[nodiscard]] Backend& backend() { return backend_; }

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
  const char* after_setting(std::string_view name,
                            gradient_properties::Settings& settings) override;

  GstBaseSrc* element_;
  Backend backend_;

  std::mutex mutex_;  // For writing stream_, and for reading it outside the streaming thread.
  VideoStream stream_;
  FrameClock clock_;  // Under the base class's stream lock.
};

}  // namespace cudafilters
