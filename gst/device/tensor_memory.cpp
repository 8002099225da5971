#include "gst/device/tensor_memory.hpp"

#include <array>
#include <exception>
#include <mutex>
#include <utility>

#include "gst/common/debug.hpp"

namespace cudafilters {
namespace {

struct TensorMemory : GstMemory {
  // A memory that is shared from another has neither, and goes by its parent.
  std::shared_ptr<Tensor> tensor;
  std::shared_ptr<Tensor> download;
  std::mutex download_mutex;
};

struct GstCudaFiltersTensorAllocator {
  GstAllocator parent;
};

struct GstCudaFiltersTensorAllocatorClass {
  GstAllocatorClass parent;
};

G_DEFINE_TYPE(GstCudaFiltersTensorAllocator, gst_cuda_filters_tensor_allocator, GST_TYPE_ALLOCATOR)

TensorMemory& root_of(GstMemory* memory) {
  return *static_cast<TensorMemory*>(memory->parent != nullptr ? memory->parent : memory);
}

gpointer map(GstMemory* memory, gsize /*capacity*/, GstMapFlags /*flags*/) {
  TensorMemory& root = root_of(memory);
  if (root.tensor->device() == nullptr) {
    return root.tensor->bytes().data();
  }
  try {
    const std::scoped_lock lock(root.download_mutex);
    if (!root.download) {
      root.download = root.tensor->copy_to_host();
    }
    return root.download->bytes().data();
  } catch (const std::exception& failure) {
    GST_WARNING_OBJECT(memory->allocator, "cannot map a tensor: %s", failure.what());
    return nullptr;
  }
}

GstMemory* share_tensor(GstMemory* memory, gssize offset, gssize size) {
  auto* shared = new (std::nothrow) TensorMemory{};
  if (shared != nullptr) {
    gst_memory_init(shared, GST_MEMORY_FLAG_READONLY, memory->allocator, &root_of(memory),
                    memory->maxsize, memory->align, memory->offset + offset,
                    size == -1 ? memory->size - offset : size);
  }
  return shared;
}

void gst_cuda_filters_tensor_allocator_class_init(GstCudaFiltersTensorAllocatorClass* klass) {
  klass->parent.free = [](GstAllocator* /*allocator*/, GstMemory* memory) {
    delete static_cast<TensorMemory*>(memory);
  };
}

void gst_cuda_filters_tensor_allocator_init(GstCudaFiltersTensorAllocator* self) {
  self->parent.mem_type = "CudaFiltersTensor";
  self->parent.mem_map = map;
  self->parent.mem_unmap = [](GstMemory* /*memory*/) {};
  self->parent.mem_share = share_tensor;
  GST_OBJECT_FLAG_SET(self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

/// It has no state, so the process has one.
GstAllocator* tensor_allocator() {
  static GstAllocator* const allocator = [] {
    gpointer made = g_object_new(gst_cuda_filters_tensor_allocator_get_type(), nullptr);
    GST_OBJECT_FLAG_SET(made, GST_OBJECT_FLAG_MAY_BE_LEAKED);
    return GST_ALLOCATOR(gst_object_ref_sink(made));
  }();
  return allocator;
}

void add_dense_video_meta(GstBuffer* buffer, const VideoStream& stream) {
  const Geometry geometry = stream.picture.geometry();
  std::array<gsize, GST_VIDEO_MAX_PLANES> offsets{};
  std::array<gint, GST_VIDEO_MAX_PLANES> strides{};
  for (int plane = 0; plane < geometry.plane_count; ++plane) {
    offsets[plane] = plane * geometry.planes[0].bytes();
    strides[plane] = geometry.planes[0].row_bytes;
  }
  gst_buffer_add_video_meta_full(
      buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(&stream.info), stream.picture.width,
      stream.picture.height, geometry.plane_count, offsets.data(), strides.data());
}

}  // namespace

Owned<GstBuffer> wrap_tensor(std::shared_ptr<Tensor> tensor, const VideoStream& stream) {
  const gsize size = tensor->bytes().size();
  const bool has_floats = tensor->shape().has_floats;
  auto* memory = new TensorMemory{{}, std::move(tensor)};
  gst_memory_init(memory, GST_MEMORY_FLAG_READONLY, tensor_allocator(), nullptr, size, 0, 0, size);
  Owned<GstBuffer> buffer(gst_buffer_new());
  gst_buffer_append_memory(buffer.get(), memory);
  if (!has_floats) {
    add_dense_video_meta(buffer.get(), stream);
  }
  return buffer;
}

std::shared_ptr<Tensor> tensor_of(GstBuffer* buffer) {
  GstMemory* memory = buffer != nullptr && gst_buffer_n_memory(buffer) == 1
                          ? gst_buffer_peek_memory(buffer, 0)
                          : nullptr;
  if (memory == nullptr || memory->allocator != tensor_allocator() ||
      memory->size != memory->maxsize) {
    refuse_input("The buffer is not a whole frame from cudatensorsink");
  }
  return root_of(memory).tensor;
}

}  // namespace cudafilters
