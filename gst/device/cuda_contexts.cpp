#include "gst/device/cuda_contexts.hpp"

#include <map>
#include <mutex>

#include "cuda/open.hpp"

namespace cudafilters {
namespace {

constexpr const char* kPrimaryKey = "cudafilters-primary";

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

}  // namespace

int device_of(GstCudaContext* context) {
  guint index = 0;
  g_object_get(context, "cuda-device-id", &index, nullptr);
  return static_cast<int>(index);
}

// Never freed: GStreamer would then turn off peer access between the GPUs' primary contexts, which
// the application and PyTorch share with us.
ContextPtr primary_wrapper(int index) {
  auto* handle = static_cast<CUcontext>(cuda::primary_context(index));
  static std::mutex mutex;
  static auto& wrappers = *new std::map<CUcontext, GstCudaContext*>;
  const std::scoped_lock lock(mutex);
  GstCudaContext*& wrapper = wrappers[handle];
  if (wrapper == nullptr) {
    const cuda::RelaxedCapture relaxed;
    wrapper = gst_cuda_context_new_wrapped(handle, index);
    if (wrapper == nullptr) {
      throw Error(Error::Kind::no_gpu, "No usable GPU: GStreamer cannot wrap its primary context");
    }
    GST_OBJECT_FLAG_SET(wrapper, GST_OBJECT_FLAG_MAY_BE_LEAKED);
    g_object_set_data(G_OBJECT(wrapper), kPrimaryKey, wrapper);
  }
  return add_reference(wrapper);
}

bool is_primary_wrapper(GstCudaContext* context) {
  return g_object_get_data(G_OBJECT(context), kPrimaryKey) != nullptr;
}

std::shared_ptr<Device> open_in(GstCudaContext* context) {
  if (is_primary_wrapper(context)) {
    return cuda::open_primary(device_of(context));
  }
  return cuda::open_shared(device_of(context), gst_cuda_context_get_handle(context),
                           add_reference(context), late_pinnings_of(context));
}

}  // namespace cudafilters
