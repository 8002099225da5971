// A producer with memory of its own, as a camera or a decoder has.
#pragma once

#include <gst/allocators/allocators.h>

#include <functional>
#include <span>
#include <vector>

#include "tests/support/buffers.hpp"

namespace test {

/// Puts a buffer in a pool of its own, and takes it out again. The pool ends when it is back.
Buffer pooled(Buffer buffer);

/// Buffers that keep coming back.
using Ring = std::vector<Buffer>;

/// Each is `pooled`.
Ring make_ring(int size, const std::function<Buffer(int index)>& make);
/// Of ordinary memory.
Ring make_ring(int size, const Spec& spec);

/// Active, and with just that many buffers.
ObjectPtr<GstBufferPool> make_fixed_pool(const Spec& spec, guint buffers);

/// Addresses at which pages can be had again and again. Freed pages are really gone, which malloc
/// does not promise.
class Addresses {
 public:
  Addresses(int slots, gsize slot_bytes);
  Addresses(const Addresses&) = delete;
  Addresses& operator=(const Addresses&) = delete;
  ~Addresses();

  /// New pages, which go with the buffer's memory.
  [[nodiscard]] Buffer buffer_at(int slot) const;

 private:
  gsize slot_bytes_;
  std::span<std::uint8_t> all_;
};

/// Shared pages behind a file descriptor, in memory of this fd or dmabuf allocator.
Buffer make_descriptor_buffer(GstAllocator* allocator, gsize size, GstFdMemoryFlags flags);

}  // namespace test
