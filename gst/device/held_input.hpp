#pragma once

#include <optional>
#include <utility>

#include "gst/common/handles.hpp"
#include "transfer/input_read.hpp"

namespace cudafilters {

/// Keeps an input that has no guard of its own from its producer: destroying it waits until the GPU
/// has read it. It may hold nothing.
class HeldInput {
 public:
  HeldInput() = default;
  /// `result` is the kernel's output if that is CUDA memory too, which keeps its stream alive.
  HeldInput(GstBuffer* buffer, InputRead read, Owned<GstMemory> result)
      : buffer_(gst_buffer_ref(buffer)), result_(std::move(result)), read_(std::move(read)) {}
  HeldInput(HeldInput&& other) noexcept
      : buffer_(std::move(other.buffer_)),
        result_(std::move(other.result_)),
        read_(std::exchange(other.read_, std::nullopt)) {}
  HeldInput& operator=(HeldInput&&) = delete;
  ~HeldInput() { wait(); }

  [[nodiscard]] bool empty() const { return !buffer_; }
  [[nodiscard]] GstMemory* result() const { return result_.get(); }

  /// A failure is reported to the device.
  void wait() noexcept {
    if (const std::optional<InputRead> read = std::exchange(read_, std::nullopt)) {
      read->wait_quietly();
    }
  }
  /// For when somebody else has waited for the result.
  void note_it_is_read() { read_.reset(); }

 private:
  Owned<GstBuffer> buffer_;
  Owned<GstMemory> result_;
  std::optional<InputRead> read_;
};

}  // namespace cudafilters
