#include "tests/support/ring.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>
#include <stdexcept>
#include <utility>

#include "tests/support/harness.hpp"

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

struct OneBufferPool {
  GstBufferPool parent;
  GstBuffer* buffer;
};
using OneBufferPoolClass = GstBufferPoolClass;
G_DEFINE_TYPE(OneBufferPool, one_buffer_pool, GST_TYPE_BUFFER_POOL)

void one_buffer_pool_class_init(GstBufferPoolClass* klass) {
  klass->alloc_buffer = [](GstBufferPool* pool, GstBuffer** buffer, GstBufferPoolAcquireParams*) {
    *buffer = std::exchange(reinterpret_cast<OneBufferPool*>(pool)->buffer, nullptr);
    return GST_FLOW_OK;
  };
}

void one_buffer_pool_init(OneBufferPool* /*self*/) {}

void start(GstBufferPool* pool, GstCaps* caps, gsize size, guint buffers) {
  GstStructure* config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, caps, size, buffers, buffers);
  if (gst_buffer_pool_set_config(pool, config) == FALSE ||
      gst_buffer_pool_set_active(pool, TRUE) == FALSE) {
    throw std::runtime_error("the pool does not start");
  }
}

}  // namespace

Buffer pooled(Buffer buffer) {
  const ObjectPtr<GstBufferPool> pool(
      GST_BUFFER_POOL(gst_object_ref_sink(g_object_new(one_buffer_pool_get_type(), nullptr))));
  const gsize size = gst_buffer_get_size(buffer.get());
  reinterpret_cast<OneBufferPool*>(pool.get())->buffer = buffer.release();
  start(pool.get(), nullptr, size, 1);
  Buffer acquired = acquire(pool.get());
  gst_buffer_pool_set_active(pool.get(), FALSE);
  return acquired;
}

Ring make_ring(int size, const std::function<Buffer(int)>& make) {
  Ring ring;
  for (int index = 0; index < size; ++index) {
    ring.push_back(pooled(make(index)));
  }
  return ring;
}

Ring make_ring(int size, const Spec& spec) {
  return make_ring(size, [&](int) { return make_buffer(Image(spec)); });
}

ObjectPtr<GstBufferPool> make_fixed_pool(const Spec& spec, guint buffers) {
  ObjectPtr<GstBufferPool> pool(gst_buffer_pool_new());
  start(pool.get(), parse_caps(spec.caps()).get(), spec.info().size, buffers);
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
