// What a caps query cannot tell: which elements stand behind its answer. Many pass any caps feature
// on, and some of those then cannot touch such frames.
#pragma once

#include <gst/gst.h>

#include "gst/common/handles.hpp"

namespace cudafilters {

/// What lies upstream, as far as the choice of memory goes.
enum class Supply {
  cuda_only,   ///< It has nothing but CUDA memory to give.
  either,      ///< If it picks CUDA memory, all between can carry that.
  our_frames,  ///< One of our elements, whose frames stay on the GPU under plain caps.
  junction,    ///< A tee or a selector, whose other streams, present or future, may lack it.
  cpu_filter,  ///< CUDA memory would reach an element that cannot use it.
};

Supply upstream_supply(GstPad* sink_pad);

/// Whether the pad takes attached overlays, and nothing is lost by them. Text would lose its shade,
/// and with that feature in its caps, `deinterlace` does nothing and `videocrop` fails.
bool overlays_may_be_attached(GstPad* sink_pad);

/// Whether the frames come from a camera that captures into the pool that it is offered.
bool upstream_imports_buffers(GstPad* sink_pad);

bool upstream_has_videorate(GstPad* sink_pad);

/// Whether each branch leads to a capsfilter or a stock element that names CUDA memory for these
/// caps, with only elements between that can carry it.
bool downstream_asks_for_cuda_memory(GstPad* source_pad, const GstCaps* caps);

/// Whether each branch leads to an element of ours, with only elements between that carry any
/// memory.
bool only_ours_are_next(GstPad* source_pad);

/// What a source of raw video now gives, if its frames reach the pad at that size. Or null.
Owned<GstCaps> unscaled_source_caps(GstPad* sink_pad);

}  // namespace cudafilters
