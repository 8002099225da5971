// Which CUDA context an element shares with its pipeline. A `device_id` of -1 allows any GPU.
#pragma once

#include <gst/gst.h>

#include "gst/device/cuda_contexts.hpp"

namespace cudafilters {

/// The one that was last set on the element, by the application or its bin, or null.
ContextPtr given_context(GstElement* element, int device_id);
/// One that an element beyond that pad already has, or null.
ContextPtr neighbours_context(GstElement* element, const char* pad_name, int device_id);

/// The application's, a neighbour's, or else the primary one, which is then announced. Throws if
/// there is no such GPU.
ContextPtr choose_context(GstElement* element, int device_id);

/// Whether the query is from an element that makes a CUDA context of its own if it gets no answer.
bool needs_an_answer(GstQuery* query);
/// The GPU that the nearest neighbour with a `cuda-device-id` is bound to, or -1.
int neighbours_device_id(GstElement* element);

}  // namespace cudafilters
