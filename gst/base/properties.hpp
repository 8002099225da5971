// Shorthand for declaring GObject properties.
#pragma once

#include <gst/gst.h>

#include <cstddef>

namespace cudafilters {

constexpr const char* kAuthor = "The cudafilters authors";

constexpr GParamFlags param_flags(unsigned flags) {
  return static_cast<GParamFlags>(flags | G_PARAM_STATIC_STRINGS);
}

constexpr GParamFlags kReadOnly = param_flags(G_PARAM_READABLE);
constexpr GParamFlags kSetBeforeStart =
    param_flags(unsigned{G_PARAM_READWRITE} | GST_PARAM_MUTABLE_READY);
constexpr GParamFlags kSetAnyTime =
    param_flags(unsigned{G_PARAM_READWRITE} | GST_PARAM_MUTABLE_PLAYING);
constexpr GParamFlags kControllable = param_flags(unsigned{kSetAnyTime} | GST_PARAM_CONTROLLABLE);

/// `values` is static, and ends with an empty one.
inline GType register_enum(const char* name, const GEnumValue* values) {
  const GType type = g_enum_register_static(name, values);
  gst_type_mark_as_plugin_api(type, GstPluginAPIFlags{});
  return type;
}

}  // namespace cudafilters
