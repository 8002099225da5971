// A Tensor as a GstBuffer, which is how it waits in appsink's queue.
#pragma once

#include <gst/gst.h>

#include <memory>

#include "gst/caps/video_stream.hpp"
#include "gst/common/handles.hpp"
#include "transfer/tensor/tensor.hpp"

namespace cudafilters {

/// A read-only frame of the stream, with a video meta for its unpadded rows unless it has floats.
/// The first map of a tensor on a device downloads it.
Owned<GstBuffer> wrap_tensor(std::shared_ptr<Tensor> tensor, const VideoStream& stream);

/// Throws `bad_input` unless the buffer's memory is such a frame's.
std::shared_ptr<Tensor> tensor_of(GstBuffer* buffer);

}  // namespace cudafilters
