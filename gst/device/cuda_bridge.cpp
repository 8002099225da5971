// Shares contexts, streams and memory with nvcodec and applications, through gstreamer-cuda-1.0.
#include <gst/cuda/gstcuda.h>

#include <mutex>
#include <utility>

#include "gst/common/debug.hpp"
#include "gst/device/context_search.hpp"
#include "gst/device/cuda_contexts.hpp"
#include "gst/device/frame_memory.hpp"
#include "gst/device/gpu_access.hpp"

namespace cudafilters {
namespace {

struct StreamRelease {
  void operator()(GstCudaStream* stream) const { gst_cuda_stream_unref(stream); }
};
using StreamPtr = std::unique_ptr<GstCudaStream, StreamRelease>;

class CudaBridge final : public GpuAccess {
 public:
  explicit CudaBridge(GstElement* element) : element_(element) {}

  std::shared_ptr<Device> open(int device_id) override {
    return move_to(choose_context(element_, device_id));
  }

  void close() override { hold(nullptr); }

  [[nodiscard]] bool shares_memory() const override { return true; }

  bool answer_context_query(GstQuery* query, std::optional<int> device_id) override {
    ContextPtr context;
    {
      const std::scoped_lock lock(mutex_);
      context = context_ ? add_reference(context_.get()) : nullptr;
    }
    if (!context && device_id && needs_an_answer(query)) {
      context = context_to_offer(*device_id);
    }
    if (!context) {
      context = given_context(element_, -1);
    }
    return gst_cuda_handle_context_query(element_, query, context.get()) != FALSE;
  }

  std::shared_ptr<Device> follow(GstBuffer* buffer, int device_id,
                                 const std::function<void()>& before_leaving) override {
    ContextPtr other = gst_buffer_n_memory(buffer) == 1
                           ? context_to_follow(gst_buffer_peek_memory(buffer, 0), device_id)
                           : nullptr;
    if (!other) {
      return nullptr;
    }
    before_leaving();
    return move_to(std::move(other));
  }

  [[nodiscard]] std::optional<DeviceMapping> device_mapping(GstMemory* memory) const override {
    if (gst_is_cuda_memory(memory) == FALSE || !is_ours(GST_CUDA_MEMORY_CAST(memory)->context)) {
      return std::nullopt;
    }
    GstCudaMemory* cuda = GST_CUDA_MEMORY_CAST(memory);
    GstCudaStream* stream = gst_cuda_memory_get_stream(cuda);
    return DeviceMapping{static_cast<GstMapFlags>(GST_MAP_CUDA),
                         reinterpret_cast<StreamHandle>(gst_cuda_stream_get_handle(stream)),
                         &cuda->info};
  }

  [[nodiscard]] bool was_waited_for(GstMemory* memory) const override {
    if (GST_MEMORY_FLAG_IS_SET(memory, GST_CUDA_MEMORY_TRANSFER_NEED_SYNC)) {
      return false;
    }
    // The flag is cleared as a wait begins. This returns once that wait, on any thread, is over.
    gst_cuda_memory_sync(GST_CUDA_MEMORY_CAST(memory));
    return true;
  }

  ObjectPtr<GstBufferPool> cuda_pool(GstBufferPool* offered, GstCaps* caps,
                                     PoolSizes& sizes) override {
    if (offered != nullptr && GST_IS_CUDA_BUFFER_POOL(offered) &&
        is_ours(GST_CUDA_BUFFER_POOL(offered)->context) && configure(offered, caps, sizes)) {
      return add_reference(offered);
    }
    ObjectPtr<GstBufferPool> pool(gst_cuda_buffer_pool_new(context_.get()));
    if (!configure(pool.get(), caps, sizes)) {
      throw Error(Error::Kind::gpu_failure,
                  "GStreamer cannot allocate CUDA memory for these frames; the GPU may be full");
    }
    return pool;
  }

 private:
  /// Two GstCudaContexts may wrap one CUcontext.
  [[nodiscard]] bool is_ours(GstCudaContext* other) const {
    return gst_cuda_context_get_handle(other) == gst_cuda_context_get_handle(context_.get());
  }

  /// nvcodec's elements ask on their way to READY, before we start. A context of their own would
  /// cost each pipeline some 500 MiB, and the GPU would have to switch between them.
  [[nodiscard]] ContextPtr context_to_offer(int device_id) const {
    try {
      // The query does not say which GPU is wanted, and a decoder refuses any but its own.
      return choose_context(element_, device_id >= 0 ? device_id : neighbours_device_id(element_));
    } catch (const Error& error) {
      GST_INFO_OBJECT(element_, "no context to offer: %s", error.what());  // The start will say so.
      return nullptr;
    }
  }

  /// Null if we are to stay.
  [[nodiscard]] ContextPtr context_to_follow(GstMemory* memory, int device_id) const {
    if (const Frame* frame = frame_of(memory)) {
      return context_to_follow(*frame, device_id);
    }
    if (gst_is_cuda_memory(memory) == FALSE) {
      return nullptr;
    }
    GstCudaContext* other = GST_CUDA_MEMORY_CAST(memory)->context;
    if (is_ours(other) || (device_id >= 0 && device_of(other) != device_id)) {
      return nullptr;
    }
    return add_reference(other);
  }

  /// The element before us has moved to another context, and the chain stays on the GPU if we do.
  [[nodiscard]] ContextPtr context_to_follow(const Frame& frame, int device_id) const {
    const void* home = frame.context();
    if (home == nullptr || home == gst_cuda_context_get_handle(context_.get())) {
      return nullptr;
    }
    ContextPtr upstreams = neighbours_context(element_, "sink", device_id);
    return upstreams && gst_cuda_context_get_handle(upstreams.get()) == home ? std::move(upstreams)
                                                                             : nullptr;
  }

  std::shared_ptr<Device> move_to(ContextPtr context) {
    GST_INFO_OBJECT(element_, "sharing %" GST_PTR_FORMAT, static_cast<void*>(context.get()));
    std::shared_ptr<Device> device = open_in(context.get());
    hold(std::move(context));
    return device;
  }

  void hold(ContextPtr context) {
    stream_.reset();
    const std::scoped_lock lock(mutex_);
    context_.swap(context);
  }

  /// Takes the stream of a pool that has one, and gives ours to the others, so that a whole chain
  /// can run on one stream.
  bool configure(GstBufferPool* pool, GstCaps* caps, PoolSizes& sizes) {
    Owned<GstStructure> config(gst_buffer_pool_get_config(pool));
    if (StreamPtr theirs{gst_buffer_pool_config_get_cuda_stream(config.get())}) {
      stream_ = std::move(theirs);
    } else {
      if (!stream_) {
        stream_.reset(gst_cuda_stream_new(context_.get()));
      }
      if (stream_) {
        gst_buffer_pool_config_set_cuda_stream(config.get(), stream_.get());
      }
    }
    gst_buffer_pool_config_add_option(config.get(), GST_BUFFER_POOL_OPTION_VIDEO_META);
    gst_buffer_pool_config_set_params(config.get(), caps, sizes.size, sizes.min_buffers,
                                      sizes.max_buffers);
    if (gst_buffer_pool_set_config(pool, config.release()) == FALSE) {
      return false;
    }
    // The pool has replaced the size with that of its pitched frames.
    config.reset(gst_buffer_pool_get_config(pool));
    return gst_buffer_pool_config_get_params(config.get(), nullptr, &sizes.size, nullptr,
                                             nullptr) != FALSE;
  }

  GstElement* element_;
  std::mutex mutex_;  // For writing context_, and for reading it outside the streaming thread.
  ContextPtr context_;
  StreamPtr stream_;
};

}  // namespace

std::unique_ptr<GpuAccess> make_gpu_access(GstElement* element) {
  return std::make_unique<CudaBridge>(element);
}

}  // namespace cudafilters
