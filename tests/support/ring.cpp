#include "tests/support/ring.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>
#include <stdexcept>

namespace test {
namespace {

/// At that address, or anywhere for null.
std::span<std::uint8_t> map_pages(void* address, gsize size, int protection) {
  const int placement = address != nullptr ? MAP_FIXED : 0;
  void* pages = mmap(address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | placement, -1, 0);
  if (pages == MAP_FAILED) {
    throw std::runtime_error("mmap failed");
  }
  return {static_cast<std::uint8_t*>(pages), size};
}

}  // namespace

Ring make_ring(int size, const std::function<Buffer(int)>& make) {
  Ring ring;
  for (int index = 0; index < size; ++index) {
    ring.push_back(make(index));
  }
  return ring;
}

Ring make_ring(int size, const Spec& spec) {
  return make_ring(size, [&](int) { return make_buffer(Image(spec)); });
}

ObjectPtr<GstBufferPool> make_fixed_pool(const Spec& spec, guint buffers) {
  ObjectPtr<GstBufferPool> pool(gst_buffer_pool_new());
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, parse_caps(spec.caps()).get(), spec.info().size,
                                    buffers, buffers);
  if (gst_buffer_pool_set_config(pool.get(), config) == FALSE ||
      gst_buffer_pool_set_active(pool.get(), TRUE) == FALSE) {
    throw std::runtime_error("the pool does not start");
  }
  return pool;
}

Addresses::Addresses(int slots, gsize slot_bytes)
    : slot_bytes_(GST_ROUND_UP_N(slot_bytes, static_cast<gsize>(getpagesize()))),
      all_(map_pages(nullptr, slots * slot_bytes_, PROT_NONE)) {}

Addresses::~Addresses() {
  munmap(all_.data(), all_.size());
}

Buffer Addresses::buffer_at(int slot) const {
  using Pages = std::span<std::uint8_t>;
  auto* pages =
      new Pages(map_pages(&all_[slot * slot_bytes_], slot_bytes_, PROT_READ | PROT_WRITE));
  return Buffer(gst_buffer_new_wrapped_full(
      GstMemoryFlags{}, pages->data(), pages->size(), 0, pages->size(), pages, [](gpointer data) {
        const std::unique_ptr<Pages> freed(static_cast<Pages*>(data));
        map_pages(freed->data(), freed->size(), PROT_NONE);
      }));
}

Buffer make_descriptor_buffer(GstAllocator* allocator, gsize size, GstFdMemoryFlags flags) {
  const int descriptor = memfd_create("frame", MFD_CLOEXEC);
  if (descriptor < 0 || ftruncate(descriptor, static_cast<off_t>(size)) != 0) {
    throw std::runtime_error("no shared pages");
  }
  Buffer buffer(gst_buffer_new());
  gst_buffer_append_memory(buffer.get(),
                           gst_fd_allocator_alloc(allocator, descriptor, size, flags));
  return buffer;
}

}  // namespace test
