#pragma once

#include <gst/gst.h>

namespace cudafilters {

/// Sets up the URI handler of an appsrc's or appsink's subclass. With the protocol that it
/// inherits, it could be picked for an `appsrc://` or `appsink://` URI. `Protocols` ends with null.
template <const auto& Protocols>
void use_own_protocol(gpointer interface, gpointer /*data*/) {
  auto* handler = static_cast<GstURIHandlerInterface*>(interface);
  handler->get_protocols = [](GType /*type*/) { return Protocols.data(); };
  handler->get_uri = [](GstURIHandler* /*self*/) {
    return g_strconcat(Protocols[0], "://", nullptr);
  };
}

}  // namespace cudafilters
