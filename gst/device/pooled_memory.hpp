#pragma once

#include <gst/gst.h>

namespace cudafilters {

/// Whether one of a buffer's memories is known to be a GstBufferPool's. Ask before mapping it.
bool is_pooled(GstBuffer* buffer, const GstMemory* memory);

/// Whether that very memory is in the buffer.
bool holds(GstBuffer* buffer, const GstMemory* memory);

}  // namespace cudafilters
