// A Frame as a GstMemory.
#pragma once

#include <gst/gst.h>

#include <memory>

#include "gst/common/handles.hpp"
#include "transfer/frame_store.hpp"

namespace cudafilters {

ObjectPtr<GstAllocator> make_frame_allocator(std::shared_ptr<FrameStore> store);

/// The frame whose host pages the memory is a window on, or null if it is not ours.
Frame* frame_of(GstMemory* memory);

}  // namespace cudafilters
