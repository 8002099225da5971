#pragma once

#include <memory>

#include "gst/device/gpu_access.hpp"

namespace test {

/// Gives an element a simulated device. In a build whose caps list CUDAMemory, it has that too:
/// pitched frames on the device, whose work is ordered on a stream, and which a CPU map waits for.
std::unique_ptr<cudafilters::GpuAccess> simulated_gpu_access(GstElement* element);

}  // namespace test
