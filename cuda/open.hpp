// The way into `cuda/`. It needs no CUDA header, and exists in builds without CUDA too.
#pragma once

#include <memory>

#include "transfer/device.hpp"

namespace cudafilters::cuda {

/// Starts the driver. Throws `no_gpu` with the reason if there is no GPU, and `bad_setting` if
/// there is one, but none with this index.
void require_device(int index);

/// Works in the device's primary context, which then stays up as long as the process does.
std::shared_ptr<Device> open_primary(int index);

/// Works in a `CUcontext` on that device, which `owner` keeps alive.
std::shared_ptr<Device> open_shared(int index, void* context, std::shared_ptr<void> owner);

}  // namespace cudafilters::cuda
