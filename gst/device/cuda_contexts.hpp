// What the process keeps for each GstCudaContext.
#pragma once

#include <gst/cuda/gstcuda.h>

#include <memory>

#include "gst/common/handles.hpp"
#include "transfer/device.hpp"

namespace cudafilters {

using ContextPtr = ObjectPtr<GstCudaContext>;

int device_of(GstCudaContext* context);

/// The process's one wrapper of the device's primary context, which this starts if it is down, as
/// it is after a reset.
ContextPtr primary_wrapper(int index);
bool is_primary_wrapper(GstCudaContext* context);

std::shared_ptr<Device> open_in(GstCudaContext* context);

}  // namespace cudafilters
