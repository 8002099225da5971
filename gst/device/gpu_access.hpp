// How an element reaches a GPU, and the CUDA memory of its neighbours.
#pragma once

#include <gst/video/video.h>

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "cuda/open.hpp"
#include "gst/common/handles.hpp"
#include "transfer/device.hpp"

namespace cudafilters {

/// How to use a GstMemory on the device.
struct DeviceMapping {
  GstMapFlags flag;
  StreamHandle stream;
  const GstVideoInfo* layout;  ///< For a buffer with no video meta.
};

struct PoolSizes {
  guint size = 0;
  guint min_buffers = 0;
  guint max_buffers = 0;
};

/// This class itself knows no CUDA memory, and works in the primary context. The bridge to
/// gstreamer-cuda-1.0 overrides it. Only `answer_context_query` is for any thread.
class GpuAccess {
 public:
  GpuAccess() = default;
  GpuAccess(const GpuAccess&) = delete;
  GpuAccess& operator=(const GpuAccess&) = delete;
  virtual ~GpuAccess() = default;

  /// `device_id` may be -1, for any.
  virtual std::shared_ptr<Device> open(int device_id) {
    const int index = device_id < 0 ? 0 : device_id;
    cuda::require_device(index);
    return cuda::open_primary(index);
  }
  virtual void close() {}
  /// The primary context of a device that `open` or `follow` gave, whichever context that was in.
  virtual std::shared_ptr<Device> open_primary(int index) { return cuda::open_primary(index); }

  /// Whether caps may name CUDA memory once a device is open.
  [[nodiscard]] virtual bool shares_memory() const { return false; }
  /// `device_id` is what `open` will be given, if it is still to come.
  virtual bool answer_context_query(GstQuery* /*query*/, std::optional<int> /*device_id*/) {
    return false;
  }

  /// Moves to the context that a buffer's pixels are in, if that is another one that `device_id`
  /// allows. If so, it first calls `before_leaving`.
  virtual std::shared_ptr<Device> follow(GstBuffer* /*buffer*/, int /*device_id*/,
                                         const std::function<void()>& /*before_leaving*/) {
    return nullptr;
  }

  /// Nothing unless this is CUDA memory in our context.
  [[nodiscard]] virtual std::optional<DeviceMapping> device_mapping(GstMemory* /*memory*/) const {
    return std::nullopt;
  }

  /// Whether a consumer has already waited for the work that wrote this memory.
  [[nodiscard]] virtual bool was_waited_for(GstMemory* /*memory*/) const { return false; }

  /// A configured pool of CUDA memory: `offered`, which may be null, if it will do. Sets the size.
  virtual ObjectPtr<GstBufferPool> cuda_pool(GstBufferPool* /*offered*/, GstCaps* /*caps*/,
                                             PoolSizes& /*sizes*/) {
    throw Error(Error::Kind::bad_input, "CUDA memory is not supported by this build");
  }
};

/// Defined by the bridge, or by what stands in for it.
std::unique_ptr<GpuAccess> make_gpu_access(GstElement* element);

/// Lets tests, which link this code in, supply a simulated device. The plugin does not export it.
using GpuAccessFactory = std::unique_ptr<GpuAccess> (*)(GstElement* element);
inline std::atomic<GpuAccessFactory> gpu_access_factory = make_gpu_access;

}  // namespace cudafilters
