#pragma once

#include <gst/base/gstbasetransform.h>

#include "gst/base/frame_rules.hpp"
#include "gst/caps/effect.hpp"
#include "gst/common/handles.hpp"

namespace cudafilters {

/// Takes a pointer's position in the element's output back to its input. Other events stay as they
/// are.
Owned<GstEvent> follow_pointer(Owned<GstEvent> event, GstBaseTransform* element,
                               const Effect& effect, const FrameRules& rules);

}  // namespace cudafilters
