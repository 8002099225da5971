#pragma once

#include <utility>

#include "gst/handles.hpp"
#include "transfer/fence.hpp"

namespace cudafilters {

/// Keeps a CUDA input from its producer until our kernel has read it. It may hold nothing.
class HeldInput {
 public:
  HeldInput() = default;
  HeldInput(GstBuffer* buffer, FencePtr read)
      : buffer_(gst_buffer_ref(buffer)), read_(std::move(read)) {}
  HeldInput(HeldInput&&) = default;
  HeldInput& operator=(HeldInput&&) = delete;
  ~HeldInput() {
    if (read_) {
      read_->wait_quietly();
    }
  }

  /// Destroying it waits too, but this throws if the kernel failed.
  void wait() const {
    if (read_) {
      read_->wait();
    }
  }

 private:
  Owned<GstBuffer> buffer_;
  FencePtr read_;
};

}  // namespace cudafilters
