#pragma once

#include <gst/base/gstbasesink.h>

#include <atomic>
#include <cstdint>

namespace cudafilters {

/// Counts the frames that appsink throws out of its full queue, which it does not tell before 1.28.
/// Such a frame is freed on the streaming thread, just before a newer one is queued.
class DropCounter {
 public:
  using Take = GstFlowReturn (*)(GstBaseSink*, GstBuffer*);

  // These take the place of appsink's methods, which they call.
  GstFlowReturn render(GstBaseSink* sink, GstBuffer* frame, Take appsinks);
  static GstFlowReturn preroll(GstBaseSink* sink, GstBuffer* frame, Take appsinks);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  void reset() { count_ = 0; }

 private:
  std::atomic<std::uint64_t> count_ = 0;
};

}  // namespace cudafilters
