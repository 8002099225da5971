#pragma once

#include <gst/gst.h>

#include <memory>

#include "gst/common/handles.hpp"
#include "transfer/frame_store.hpp"

namespace cudafilters {

/// A video buffer pool whose memory comes from the store, whatever allocator it is configured with.
ObjectPtr<GstBufferPool> make_frame_pool(const std::shared_ptr<FrameStore>& store);

bool is_frame_pool(GstBufferPool* pool);

}  // namespace cudafilters
