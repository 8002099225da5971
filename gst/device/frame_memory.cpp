#include "gst/device/frame_memory.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <exception>
#include <utility>

#include "gst/common/debug.hpp"

namespace cudafilters {
namespace {

constexpr gsize kPageBytes = 4096;

struct FrameMemory : GstMemory {
  std::shared_ptr<Frame> frame;
};

struct GstCudaFiltersAllocator {
  GstAllocator parent;
  std::shared_ptr<FrameStore>* store;
  GstMemoryCopyFunction copy_to_system_memory;
};

struct GstCudaFiltersAllocatorClass {
  GstAllocatorClass parent;
};

G_DEFINE_TYPE(GstCudaFiltersAllocator, gst_cuda_filters_allocator, GST_TYPE_ALLOCATOR)

GstCudaFiltersAllocator* allocator_of(gpointer allocator) {
  return static_cast<GstCudaFiltersAllocator*>(allocator);
}

FrameMemory* ours(GstMemory* memory) {
  return static_cast<FrameMemory*>(memory);
}

GstMemory* allocate(GstAllocator* allocator, gsize size, GstAllocationParams* params) {
  try {
    const gsize slack = params->align < kPageBytes ? 0 : params->align;
    const gsize capacity = slack + params->prefix + size + params->padding;
    auto memory = std::make_unique<FrameMemory>();
    memory->frame = (*allocator_of(allocator)->store)->take(capacity);
    const gsize skip = (0 - reinterpret_cast<std::uintptr_t>(memory->frame->host().data())) & slack;
    gst_memory_init(memory.get(), params->flags, allocator, nullptr, capacity, params->align,
                    skip + params->prefix, size);
    return memory.release();
  } catch (const std::exception& failure) {
    GST_ERROR_OBJECT(allocator, "cannot allocate a frame: %s", failure.what());
    return nullptr;
  }
}

void release(GstAllocator* allocator, GstMemory* memory) {
  const std::unique_ptr<FrameMemory> owned(ours(memory));
  if (memory->parent == nullptr) {
    (*allocator_of(allocator)->store)->give_back(std::move(owned->frame));
  }
}

bool writes(const GstMapInfo* info) {
  return (info->flags & GST_MAP_WRITE) != 0;
}

gpointer map(GstMemory* memory, GstMapInfo* info, gsize /*capacity*/) {
  try {
    Frame& frame = *ours(memory)->frame;
    frame.begin_cpu_access(writes(info));
    return frame.host().data();
  } catch (const std::exception& failure) {
    GST_WARNING_OBJECT(memory->allocator, "cannot map a frame: %s", failure.what());
    return nullptr;
  }
}

void unmap(GstMemory* memory, GstMapInfo* info) {
  ours(memory)->frame->end_cpu_access(writes(info));
}

GstMemory* share(GstMemory* memory, gssize offset, gssize size) {
  auto* shared = new (std::nothrow) FrameMemory{{}, ours(memory)->frame};
  if (shared != nullptr) {
    gst_memory_init(shared, GST_MEMORY_FLAG_READONLY, memory->allocator,
                    memory->parent != nullptr ? memory->parent : memory, memory->maxsize,
                    memory->align, memory->offset + offset,
                    size == -1 ? memory->size - offset : size);
  }
  return shared;
}

/// A decoder that keeps its frames mapped, as libav's do, sends copies of them. Those of input stay
/// in frames of ours, which need no staging. Other copies are ordinary memory, which is in no
/// budget.
GstMemory* copy(GstMemory* memory, gssize offset, gssize size) {
  FrameStore& store = **allocator_of(memory->allocator)->store;
  const bool whole = offset == 0 && (size == -1 || std::cmp_equal(size, memory->size));
  if (!whole || !store.is_for_input() || !store.is_recycling()) {
    return allocator_of(memory->allocator)->copy_to_system_memory(memory, offset, size);
  }
  try {
    auto copied = std::make_unique<FrameMemory>();
    copied->frame = store.take(memory->maxsize);
    Frame& original = *ours(memory)->frame;
    const gsize start = memory->offset;
    original.begin_cpu_access(false);
    std::memcpy(copied->frame->host().data() + start, original.host().data() + start, memory->size);
    original.end_cpu_access(false);
    gst_memory_init(copied.get(), GstMemoryFlags{}, memory->allocator, nullptr, memory->maxsize,
                    std::min(memory->align, kPageBytes - 1), start, memory->size);
    return copied.release();
  } catch (const std::exception& failure) {
    GST_ERROR_OBJECT(memory->allocator, "cannot copy a frame: %s", failure.what());
    return nullptr;
  }
}

void finalize_allocator(GObject* object) {
  delete allocator_of(object)->store;
  G_OBJECT_CLASS(gst_cuda_filters_allocator_parent_class)->finalize(object);
}

void gst_cuda_filters_allocator_class_init(GstCudaFiltersAllocatorClass* klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize_allocator;
  klass->parent.alloc = allocate;
  klass->parent.free = release;
}

void gst_cuda_filters_allocator_init(GstCudaFiltersAllocator* self) {
  self->parent.mem_type = "CudaFiltersFrame";
  self->parent.mem_map_full = map;
  self->parent.mem_unmap_full = unmap;
  self->parent.mem_share = share;
  self->copy_to_system_memory = std::exchange(self->parent.mem_copy, copy);
  // With this flag, GStreamer's own function makes its copies in system memory.
  GST_OBJECT_FLAG_SET(self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

}  // namespace

ObjectPtr<GstAllocator> make_frame_allocator(std::shared_ptr<FrameStore> store) {
  ObjectPtr<GstAllocator> allocator(GST_ALLOCATOR(
      gst_object_ref_sink(g_object_new(gst_cuda_filters_allocator_get_type(), nullptr))));
  allocator_of(allocator.get())->store = new std::shared_ptr<FrameStore>(std::move(store));
  return allocator;
}

Frame* frame_of(GstMemory* memory) {
  const bool is_ours = memory->allocator != nullptr && memory->allocator->mem_map_full == map;
  return is_ours ? ours(memory)->frame.get() : nullptr;
}

}  // namespace cudafilters
