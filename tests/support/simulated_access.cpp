#include "tests/support/simulated_access.hpp"

#include <gtest/gtest.h>

#include <utility>

#include "gst/caps/video_stream.hpp"
#include "tests/support/simulated_device.hpp"
#include "transfer/surface.hpp"

namespace test {
namespace {

using namespace cudafilters;  // NOLINT(google-build-using-namespace)

constexpr int kMapOnDevice = GST_MAP_FLAG_LAST << 1;

/// What one pool's frames share.
struct Supplier {
  std::shared_ptr<Device> device;
  cudafilters::Stream stream;
  VideoStream video;
};

struct SimulatedMemory : GstMemory {
  std::shared_ptr<const Supplier> supplier;
  Surface surface;
  GstVideoInfo layout{};
};

using TestDeviceAllocator = GstAllocator;
using TestDeviceAllocatorClass = GstAllocatorClass;
G_DEFINE_TYPE(TestDeviceAllocator, test_device_allocator, GST_TYPE_ALLOCATOR)

gpointer map(GstMemory* memory, GstMapInfo* info, gsize /*size*/) {
  const auto& ours = *static_cast<SimulatedMemory*>(memory);
  if ((info->flags & kMapOnDevice) == 0) {
    ours.supplier->device->finish_stream(ours.supplier->stream.get());
  }
  return ours.surface.planes()[0].data;
}

void test_device_allocator_class_init(GstAllocatorClass* klass) {
  klass->free = [](GstAllocator*, GstMemory* memory) {
    const std::unique_ptr<SimulatedMemory> ours(static_cast<SimulatedMemory*>(memory));
    ours->supplier->device->finish_stream(ours->supplier->stream.get());  // As cudaFree does.
  };
}

void test_device_allocator_init(GstAllocator* self) {
  self->mem_type = "SimulatedCudaMemory";
  self->mem_map_full = map;
  self->mem_unmap = [](GstMemory*) {};
  GST_OBJECT_FLAG_SET(self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

GstBuffer* new_frame(const std::shared_ptr<const Supplier>& supplier) {
  auto* memory = new SimulatedMemory{{}, supplier, {}, supplier->video.info};
  const Geometry geometry = supplier->video.picture.geometry();
  memory->surface.reshape(*supplier->device, geometry);
  const Planes& planes = memory->surface.planes();
  GstVideoInfo& layout = memory->layout;
  for (int plane = 0; plane < geometry.plane_count; ++plane) {
    layout.offset[plane] = planes[plane].data - planes[0].data;
    layout.stride[plane] = static_cast<int>(planes[plane].pitch);
  }
  layout.size = planes[0].pitch * stacked(geometry).rows;
  const ObjectPtr<GstAllocator> allocator(
      GST_ALLOCATOR(gst_object_ref_sink(g_object_new(test_device_allocator_get_type(), nullptr))));
  gst_memory_init(memory, GST_MEMORY_FLAG_NO_SHARE, allocator.get(), nullptr, layout.size, 0, 0,
                  layout.size);
  GstBuffer* buffer = gst_buffer_new();
  gst_buffer_append_memory(buffer, memory);
  gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(&layout),
                                 layout.width, layout.height, geometry.plane_count, layout.offset,
                                 layout.stride);
  return buffer;
}

struct TestDevicePool {
  GstBufferPool parent;
  std::shared_ptr<const Supplier>* supplier;
};
using TestDevicePoolClass = GstBufferPoolClass;
G_DEFINE_TYPE(TestDevicePool, test_device_pool, GST_TYPE_BUFFER_POOL)

void test_device_pool_class_init(GstBufferPoolClass* klass) {
  klass->alloc_buffer = [](GstBufferPool* pool, GstBuffer** buffer, GstBufferPoolAcquireParams*) {
    *buffer = new_frame(*reinterpret_cast<TestDevicePool*>(pool)->supplier);
    return GST_FLOW_OK;
  };
  G_OBJECT_CLASS(klass)->finalize = [](GObject* pool) {
    delete reinterpret_cast<TestDevicePool*>(pool)->supplier;
    G_OBJECT_CLASS(test_device_pool_parent_class)->finalize(pool);
  };
}

void test_device_pool_init(TestDevicePool* /*self*/) {}

class SimulatedAccess final : public GpuAccess {
 public:
  std::shared_ptr<Device> open(int /*device_id*/) override { return simulated_device(); }
  std::shared_ptr<Device> open_primary(int /*index*/) override { return simulated_device(); }

  [[nodiscard]] bool shares_memory() const override { return true; }

  [[nodiscard]] std::optional<DeviceMapping> device_mapping(GstMemory* memory) const override {
    if (memory->allocator == nullptr || memory->allocator->mem_map_full != map) {
      return std::nullopt;
    }
    const auto& ours = *static_cast<SimulatedMemory*>(memory);
    return DeviceMapping{static_cast<GstMapFlags>(kMapOnDevice), ours.supplier->stream.get(),
                         &ours.layout};
  }

  ObjectPtr<GstBufferPool> cuda_pool(GstBufferPool* /*offered*/, GstCaps* caps,
                                     PoolSizes& sizes) override {
    const std::shared_ptr<Device> device = simulated_device();
    const auto supplier = std::make_shared<const Supplier>(
        device, cudafilters::Stream(device->create_stream(), {device.get()}),
        VideoStream::from_caps(caps));
    ObjectPtr<GstBufferPool> pool(
        GST_BUFFER_POOL(gst_object_ref_sink(g_object_new(test_device_pool_get_type(), nullptr))));
    reinterpret_cast<TestDevicePool*>(pool.get())->supplier = new std::shared_ptr(supplier);
    sizes.size = gst_buffer_get_size(Owned<GstBuffer>(new_frame(supplier)).get());
    GstStructure* config = gst_buffer_pool_get_config(pool.get());
    gst_buffer_pool_config_set_params(config, caps, sizes.size, sizes.min_buffers,
                                      sizes.max_buffers);
    EXPECT_TRUE(gst_buffer_pool_set_config(pool.get(), config));
    return pool;
  }
};

}  // namespace

std::unique_ptr<GpuAccess> simulated_gpu_access(GstElement* /*element*/) {
  return std::make_unique<SimulatedAccess>();
}

}  // namespace test
