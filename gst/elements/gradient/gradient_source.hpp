#pragma once

#include <gst/base/gstpushsrc.h>

#include <array>
#include <mutex>
#include <string_view>

#include "core/ops/gradient.hpp"
#include "gst/base/property_table.hpp"
#include "gst/common/handles.hpp"
#include "gst/device/backend.hpp"
#include "gst/elements/gradient/frame_clock.hpp"

namespace cudafilters {

struct SourceSettings {
  enum class Corner { bottom_left, top_left };

  Corner origin = Corner::bottom_left;
  float blue = GradientSettings{}.blue;
  int speed = 0;
  bool is_live = false;
  gint64 timestamp_offset = 0;
};
extern const std::array<Property<SourceSettings>, 5> kSourceProperties;

/// The C++ side of cudagradientsrc. Its members mirror GstBaseSrc's virtual methods, and throw
/// where those fail.
class GradientSource final : public PropertyTable<SourceSettings, kSourceProperties> {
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
  const char* after_setting(std::string_view name, SourceSettings& settings) override;

  GstBaseSrc* element_;
  Backend backend_;

  std::mutex mutex_;  // For writing stream_, and for reading it outside the streaming thread.
  VideoStream stream_;
  FrameClock clock_;  // Under the base class's stream lock.
};

}  // namespace cudafilters
