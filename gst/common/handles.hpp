// Owners for what GLib and GStreamer hand out.
#pragma once

#include <gst/gst.h>

#include <memory>

namespace cudafilters {

struct GstRelease {
  void operator()(gchar* text) const { g_free(text); }
  void operator()(GBytes* bytes) const { g_bytes_unref(bytes); }
  void operator()(GError* error) const { g_error_free(error); }
  void operator()(GstStructure* structure) const { gst_structure_free(structure); }
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstContext* context) const { gst_context_unref(context); }
  void operator()(GstEvent* event) const { gst_event_unref(event); }
  void operator()(GstMemory* memory) const { gst_memory_unref(memory); }
  void operator()(GstMessage* message) const { gst_message_unref(message); }
  void operator()(GstQuery* query) const { gst_query_unref(query); }
  void operator()(GstSample* sample) const { gst_sample_unref(sample); }
};

struct ObjectRelease {
  void operator()(gpointer object) const { gst_object_unref(object); }
};

template <class Type>
using Owned = std::unique_ptr<Type, GstRelease>;

/// One reference to a GstObject.
template <class Type>
using ObjectPtr = std::unique_ptr<Type, ObjectRelease>;

template <class Type>
ObjectPtr<Type> add_reference(Type* object) {
  return ObjectPtr<Type>(static_cast<Type*>(gst_object_ref(object)));
}

}  // namespace cudafilters
