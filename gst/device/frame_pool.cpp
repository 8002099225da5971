#include "gst/device/frame_pool.hpp"

#include <gst/video/video.h>

#include <algorithm>

#include "gst/caps/bayer_caps.hpp"
#include "gst/device/frame_memory.hpp"

namespace cudafilters {
namespace {

/// One to fill while the GPU works on the other.
constexpr guint kMinBuffers = 2;

struct GstCudaFiltersPool {
  GstVideoBufferPool parent;
  GstAllocator* allocator;
  FrameStore* store;  // The allocator keeps it alive.
};

struct GstCudaFiltersPoolClass {
  GstVideoBufferPoolClass parent;
};

G_DEFINE_TYPE(GstCudaFiltersPool, gst_cuda_filters_pool, GST_TYPE_VIDEO_BUFFER_POOL)

GstCudaFiltersPool* pool_of(gpointer pool) {
  return static_cast<GstCudaFiltersPool*>(pool);
}

GstBufferPoolClass* parent_class() {
  return GST_BUFFER_POOL_CLASS(gst_cuda_filters_pool_parent_class);
}

Frame* only_frame_of(GstBuffer* buffer) {
  return gst_buffer_n_memory(buffer) == 1 ? frame_of(gst_buffer_peek_memory(buffer, 0)) : nullptr;
}

gboolean set_config(GstBufferPool* pool, GstStructure* config) {
  GstCaps* caps = nullptr;
  guint size = 0;
  guint min_buffers = 0;
  guint max_buffers = 0;
  GstAllocationParams params;
  if (gst_buffer_pool_config_get_params(config, &caps, &size, &min_buffers, &max_buffers) ==
          FALSE ||
      gst_buffer_pool_config_get_allocator(config, nullptr, &params) == FALSE) {
    return FALSE;
  }
  if (max_buffers == 0 || max_buffers >= kMinBuffers) {
    gst_structure_set(config, "min-buffers", G_TYPE_UINT, std::max(min_buffers, kMinBuffers),
                      nullptr);
  }
  // A video meta cannot describe Bayer, and videotestsrc fails to map a frame that has one.
  if (caps != nullptr &&
      gst_structure_has_name(gst_caps_get_structure(caps, 0), kBayerMediaType) != FALSE) {
    gst_structure_remove_field(config, "options");
  }
  gst_buffer_pool_config_set_allocator(config, pool_of(pool)->allocator, &params);
  return parent_class()->set_config(pool, config);
}

gboolean stop(GstBufferPool* pool) {
  pool_of(pool)->store->stop_recycling();
  return parent_class()->stop(pool);
}

gboolean start(GstBufferPool* pool) {
  pool_of(pool)->store->start_recycling();
  const gboolean started = parent_class()->start(pool);
  if (started == FALSE) {
    stop(pool);  // GStreamer does not, and the frames so far would stay for good.
  }
  return started;
}

GstFlowReturn acquire_buffer(GstBufferPool* pool, GstBuffer** buffer,
                             GstBufferPoolAcquireParams* params) {
  const GstFlowReturn result = parent_class()->acquire_buffer(pool, buffer, params);
  // A write map would wait too, but a producer may write through a pointer that it has kept.
  if (Frame* frame = result == GST_FLOW_OK ? only_frame_of(*buffer) : nullptr) {
    frame->settle();
  }
  return result;
}

void release_buffer(GstBufferPool* pool, GstBuffer* buffer) {
  Frame* frame = only_frame_of(buffer);
  const bool reusable = frame != nullptr &&
                        GST_MINI_OBJECT_REFCOUNT_VALUE(gst_buffer_peek_memory(buffer, 0)) == 1 &&
                        !frame->was_turned_away();
  if (reusable) {
    frame->discard();
  } else {
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_TAG_MEMORY);  // Makes the base class free it.
  }
  parent_class()->release_buffer(pool, buffer);
}

void finalize_pool(GObject* object) {
  gst_clear_object(&pool_of(object)->allocator);
  G_OBJECT_CLASS(parent_class())->finalize(object);
}

void gst_cuda_filters_pool_class_init(GstCudaFiltersPoolClass* klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize_pool;
  GstBufferPoolClass* pool_class = GST_BUFFER_POOL_CLASS(klass);
  pool_class->set_config = set_config;
  pool_class->start = start;
  pool_class->stop = stop;
  pool_class->acquire_buffer = acquire_buffer;
  pool_class->release_buffer = release_buffer;
}

void gst_cuda_filters_pool_init(GstCudaFiltersPool* /*self*/) {}

}  // namespace

ObjectPtr<GstBufferPool> make_frame_pool(const std::shared_ptr<FrameStore>& store) {
  ObjectPtr<GstBufferPool> pool(GST_BUFFER_POOL(
      gst_object_ref_sink(g_object_new(gst_cuda_filters_pool_get_type(), nullptr))));
  pool_of(pool.get())->allocator = make_frame_allocator(store).release();
  pool_of(pool.get())->store = store.get();
  return pool;
}

bool is_frame_pool(GstBufferPool* pool) {
  return G_OBJECT_TYPE(pool) == gst_cuda_filters_pool_get_type();
}

}  // namespace cudafilters
