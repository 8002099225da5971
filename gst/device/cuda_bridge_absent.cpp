// Stands in for the bridge in a build without gstreamer-cuda-1.0.
#include "gst/device/gpu_access.hpp"

namespace cudafilters {

std::unique_ptr<GpuAccess> make_gpu_access(GstElement* /*element*/) {
  return std::make_unique<GpuAccess>();
}

}  // namespace cudafilters
