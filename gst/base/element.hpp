// What the GObject sides of all elements share, whichever GStreamer class they derive from.
#pragma once

#include <gst/gst.h>

#include "gst/base/common_properties.hpp"
#include "gst/device/backend.hpp"

namespace cudafilters {

void install_common_properties(GObjectClass* object_class);

// For a common property or an element's own. `own` is null if it has none.
void set_element_property(Backend& backend, OwnProperties* own, guint id,
                          const GValue* value) noexcept;
void get_element_property(Backend& backend, const OwnProperties* own, guint id,
                          GValue* value) noexcept;

}  // namespace cudafilters
