// How an application gets cudatensorsink's tensors: its action signals.
#pragma once

#include <gst/gst.h>

#include "gst/device/backend.hpp"

namespace cudafilters {

void install_tensor_signals(GType sink_type);

/// Defined with the element.
Backend& tensor_sink_backend(gpointer element);

}  // namespace cudafilters
