// The caps on the two sides of a deinterlacer.
#pragma once

#include "gst/caps/effect.hpp"
#include "gst/common/handles.hpp"

namespace cudafilters {

/// For the sink pad's template: those of every filter, and fields that come one to a buffer.
Owned<GstCaps> caps_with_fields();

/// What interlaced video with these caps becomes.
Owned<GstStructure> deinterlaced(const GstStructure* input, FieldUse use);

Owned<GstCaps> deinterlacer_outputs(const GstStructure* input, FieldUse use);
Owned<GstCaps> deinterlacer_inputs(const GstStructure* output, FieldUse use);

}  // namespace cudafilters
