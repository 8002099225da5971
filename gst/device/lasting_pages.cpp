#include "gst/device/lasting_pages.hpp"

#include <gst/allocators/allocators.h>
#include <sys/mman.h>

#include <string_view>

namespace cudafilters {
namespace {

bool is_mapped_by_its_allocator(GstMemory* memory) {
  return gst_memory_is_type(memory, "V4l2Memory") != FALSE ||
         std::string_view(G_OBJECT_TYPE_NAME(memory->allocator)) == "GstShmSinkAllocator";
}

/// GStreamer does not tell whether it keeps a descriptor mapped, so we map it ourselves. That shows
/// the producer's pixels only if its own map is a shared one, which other fd memory need not be. A
/// dmabuf's must be, or no importer would see them.
bool is_shared_descriptor(GstMemory* memory) {
  return gst_is_dmabuf_memory(memory) != FALSE ||
         (gst_is_fd_memory(memory) != FALSE && gst_memory_is_type(memory, "shm") != FALSE);
}

}  // namespace

bool LastingPages::exist_for(GstMemory* memory, bool is_pooled) {
  if (memory->allocator == nullptr) {
    return false;
  }
  if (gst_memory_is_type(memory, GST_ALLOCATOR_SYSMEM) != FALSE) {
    return is_pooled;
  }
  return is_mapped_by_its_allocator(memory) || is_shared_descriptor(memory);
}

LastingPages::LastingPages(GstMemory* memory, std::uint8_t* mapped) {
  if (!is_shared_descriptor(memory)) {
    bytes_ = {mapped, memory->maxsize};
    return;
  }
  void* pages = mmap(nullptr, memory->maxsize, PROT_READ | PROT_WRITE, MAP_SHARED,
                     gst_fd_memory_get_fd(memory), 0);
  if (pages != MAP_FAILED) {
    bytes_ = {static_cast<std::uint8_t*>(pages), memory->maxsize};
    own_mapping_ = true;
  }
}

LastingPages::~LastingPages() {
  if (own_mapping_) {
    munmap(bytes_.data(), bytes_.size());
  }
}

}  // namespace cudafilters
