// Shares contexts, streams and memory with nvcodec and applications, through gstreamer-cuda-1.0.
#include <gst/cuda/gstcuda.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <string_view>
#include <utility>

#include "gst/debug.hpp"
#include "gst/memory/frame_memory.hpp"
#include "gst/memory/gpu_access.hpp"

namespace cudafilters {
namespace {

using ContextPtr = ObjectPtr<GstCudaContext>;

struct StreamRelease {
  void operator()(GstCudaStream* stream) const { gst_cuda_stream_unref(stream); }
};
using StreamPtr = std::unique_ptr<GstCudaStream, StreamRelease>;

int device_of(GstCudaContext* context) {
  guint index = 0;
  g_object_get(context, "cuda-device-id", &index, nullptr);
  return static_cast<int>(index);
}

/// The CUDA context in a GstContext, if it is on a device that `device_id` allows.
ContextPtr usable_context(const GstContext* holder, int device_id) {
  GstCudaContext* found = nullptr;
  if (holder != nullptr) {
    gst_structure_get(gst_context_get_structure(holder), GST_CUDA_CONTEXT_TYPE,
                      GST_TYPE_CUDA_CONTEXT, &found, nullptr);
  }
  ContextPtr context(found);
  return context && (device_id < 0 || device_of(found) == device_id) ? std::move(context) : nullptr;
}

/// One for each GstCudaContext, whose CUDA context is still whole when its weak references are
/// told.
std::shared_ptr<cuda::LatePinnings> late_pinnings_of(GstCudaContext* context) {
  using Shared = std::shared_ptr<cuda::LatePinnings>;
  constexpr const char* kKey = "cudafilters-late-pinnings";
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  auto* pinnings = static_cast<Shared*>(g_object_get_data(G_OBJECT(context), kKey));
  if (pinnings == nullptr) {
    pinnings =
        new Shared(std::make_shared<cuda::LatePinnings>(gst_cuda_context_get_handle(context)));
    g_object_set_data(G_OBJECT(context), kKey, pinnings);
    const auto end = [](gpointer data, GObject* /*context*/) {
      const std::unique_ptr<Shared> ending(static_cast<Shared*>(data));
      (*ending)->end_all();
    };
    g_object_weak_ref(G_OBJECT(context), end, pinnings);
  }
  return *pinnings;
}

class CudaBridge final : public GpuAccess {
 public:
  explicit CudaBridge(GstElement* element) : element_(element) {}

  std::shared_ptr<Device> open(int device_id) override {
    cuda::require_device(std::max(device_id, 0));
    // Any other use of the library before this has succeeded may abort the process.
    if (gst_cuda_load_library() == FALSE) {
      throw Error(Error::Kind::no_gpu, "No usable GPU: GStreamer cannot load the NVIDIA driver");
    }
    // Not gst_cuda_ensure_element_context, which ends by creating a context for this pipeline
    // alone.
    if (ContextPtr shared = find_context(device_id)) {
      return move_to(std::move(shared));
    }
    std::shared_ptr<Device> device = GpuAccess::open(device_id);
    ContextPtr wrapped(
        gst_cuda_context_new_wrapped(static_cast<CUcontext>(device->context()), device->index()));
    if (!wrapped) {
      throw Error(Error::Kind::no_gpu, "No usable GPU: GStreamer cannot wrap its primary context");
    }
    GstContext* announcement = gst_context_new_cuda_context(wrapped.get());
    hold(std::move(wrapped));
    gst_element_post_message(element_,
                             gst_message_new_have_context(GST_OBJECT(element_), announcement));
    return device;
  }

  void close() override { hold(nullptr); }

  [[nodiscard]] bool shares_memory() const override { return true; }

  bool answer_context_query(GstQuery* query) override {
    ContextPtr context;
    {
      const std::scoped_lock lock(mutex_);
      context = context_ ? add_reference(context_.get()) : nullptr;
    }
    if (!context) {
      context = given_context(-1);
    }
    return gst_cuda_handle_context_query(element_, query, context.get()) != FALSE;
  }

  std::shared_ptr<Device> follow(GstBuffer* buffer, int device_id) override {
    GstMemory* memory =
        gst_buffer_n_memory(buffer) == 1 ? gst_buffer_peek_memory(buffer, 0) : nullptr;
    if (memory == nullptr) {
      return nullptr;
    }
    if (const Frame* frame = frame_of(memory)) {
      return follow_frame(*frame, device_id);
    }
    if (gst_is_cuda_memory(memory) == FALSE) {
      return nullptr;
    }
    GstCudaContext* other = GST_CUDA_MEMORY_CAST(memory)->context;
    if (is_ours(other) || (device_id >= 0 && device_of(other) != device_id)) {
      return nullptr;
    }
    return move_to(add_reference(other));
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

  /// The one that was last set on the element, by the application or its bin.
  [[nodiscard]] ContextPtr given_context(int device_id) const {
    const Owned<GstContext> given(gst_element_get_context(element_, GST_CUDA_CONTEXT_TYPE));
    return usable_context(given.get(), device_id);
  }

  [[nodiscard]] ContextPtr neighbours_context(const char* pad_name, int device_id) const {
    const ObjectPtr<GstPad> pad(gst_element_get_static_pad(element_, pad_name));
    const Owned<GstQuery> query(gst_query_new_context(GST_CUDA_CONTEXT_TYPE));
    GstContext* answer = nullptr;
    if (pad && gst_pad_peer_query(pad.get(), query.get()) != FALSE) {
      gst_query_parse_context(query.get(), &answer);
    }
    return usable_context(answer, device_id);
  }

  /// The element before us has moved to another context, and the chain stays on the GPU if we do.
  std::shared_ptr<Device> follow_frame(const Frame& frame, int device_id) {
    const void* home = frame.context();
    if (home == nullptr || home == gst_cuda_context_get_handle(context_.get())) {
      return nullptr;
    }
    ContextPtr upstreams = neighbours_context("sink", device_id);
    return upstreams && gst_cuda_context_get_handle(upstreams.get()) == home
               ? move_to(std::move(upstreams))
               : nullptr;
  }

  [[nodiscard]] ContextPtr find_context(int device_id) const {
    if (ContextPtr given = given_context(device_id)) {
      return given;
    }
    for (const char* name : {"src", "sink"}) {
      if (ContextPtr neighbours = neighbours_context(name, device_id)) {
        return neighbours;
      }
    }
    gst_element_post_message(
        element_, gst_message_new_need_context(GST_OBJECT(element_), GST_CUDA_CONTEXT_TYPE));
    return given_context(device_id);
  }

  std::shared_ptr<Device> move_to(ContextPtr context) {
    GST_INFO_OBJECT(element_, "sharing %" GST_PTR_FORMAT, static_cast<void*>(context.get()));
    std::shared_ptr<Device> device =
        cuda::open_shared(device_of(context.get()), gst_cuda_context_get_handle(context.get()),
                          add_reference(context.get()), late_pinnings_of(context.get()));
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

bool cuda_memory_can_hold(const Format& format) {
  // GStreamer has no way to ask. It goes by the version of the library.
  constexpr auto kNames = std::to_array<std::string_view>({
      "I420",      "YV12",      "NV12",      "NV21",      "Y42B",      "Y444",       "YUY2",
      "UYVY",      "P010_10LE", "P012_LE",   "P016_LE",   "I420_10LE", "I420_12LE",  "I422_10LE",
      "I422_12LE", "Y444_10LE", "Y444_12LE", "Y444_16LE", "RGBA",      "BGRA",       "RGBx",
      "BGRx",      "ARGB",      "ABGR",      "RGB",       "BGR",       "RGB10A2_LE", "BGR10A2_LE",
      "RGBP",      "BGRP",      "GBR",       "GBRA",      "GBR_10LE",  "GBR_12LE",   "GBR_16LE",
  });
  return std::ranges::find(kNames, format.name) != kNames.end() ||
         (format.name == "VUYA" && GST_CHECK_VERSION(1, 26, 0)) ||
         (format.name == "ARGB64" && GST_CHECK_VERSION(1, 28, 0));
}

}  // namespace cudafilters
