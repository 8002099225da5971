#include "gst/device/context_search.hpp"

#include <algorithm>
#include <utility>

#include "cuda/open.hpp"
#include "gst/caps/graph.hpp"

namespace cudafilters {
namespace {

/// Marks our own queries. Were they answered with the primary context, the search would end at the
/// next element of ours, short of a context that the application has set further on.
constexpr const char* kOnlyLooking = "cudafilters-only-looking";

/// The CUDA context in a GstContext, if it is on a device that `device_id` allows.
ContextPtr usable_context(const GstContext* holder, int device_id) {
  GstCudaContext* found = nullptr;
  if (holder != nullptr) {
    gst_structure_get(gst_context_get_structure(holder), GST_CUDA_CONTEXT_TYPE,
                      GST_TYPE_CUDA_CONTEXT, &found, nullptr);
  }
  ContextPtr context(found);
  return context && (device_id < 0 || device_of(found) == device_id) ? std::move(context) : nullptr;
}

ContextPtr find_context(GstElement* element, int device_id) {
  if (ContextPtr given = given_context(element, device_id)) {
    return given;
  }
  for (const char* name : {"src", "sink"}) {
    if (ContextPtr neighbours = neighbours_context(element, name, device_id)) {
      return neighbours;
    }
  }
  gst_element_post_message(
      element, gst_message_new_need_context(GST_OBJECT(element), GST_CUDA_CONTEXT_TYPE));
  return given_context(element, device_id);
}

int device_id_of(GstElement* element) {
  const GParamSpec* spec =
      g_object_class_find_property(G_OBJECT_GET_CLASS(element), "cuda-device-id");
  if (spec == nullptr || (spec->value_type != G_TYPE_INT && spec->value_type != G_TYPE_UINT)) {
    return -1;
  }
  gint id = -1;
  g_object_get(element, spec->name, &id, nullptr);
  return id;
}

int device_id_beyond(GstPad* pad) {
  int id = -1;
  walk(pad, [&](const Neighbour& neighbour) {
    if (id < 0 && neighbour.element) {
      id = device_id_of(neighbour.element.get());
    }
    return id < 0;
  });
  return id;
}

}  // namespace

ContextPtr given_context(GstElement* element, int device_id) {
  const Owned<GstContext> given(gst_element_get_context(element, GST_CUDA_CONTEXT_TYPE));
  return usable_context(given.get(), device_id);
}

ContextPtr neighbours_context(GstElement* element, const char* pad_name, int device_id) {
  const ObjectPtr<GstPad> pad(gst_element_get_static_pad(element, pad_name));
  const Owned<GstQuery> query(gst_query_new_context(GST_CUDA_CONTEXT_TYPE));
  gst_structure_set(gst_query_writable_structure(query.get()), kOnlyLooking, G_TYPE_BOOLEAN, TRUE,
                    nullptr);
  GstContext* answer = nullptr;
  if (pad && gst_pad_peer_query(pad.get(), query.get()) != FALSE) {
    gst_query_parse_context(query.get(), &answer);
  }
  return usable_context(answer, device_id);
}

// Not gst_cuda_ensure_element_context, which ends by creating a context for this pipeline alone.
ContextPtr choose_context(GstElement* element, int device_id) {
  const int index = std::max(device_id, 0);
  cuda::require_device(index);
  // Any other use of the library before this has succeeded may abort the process.
  if (gst_cuda_load_library() == FALSE) {
    throw Error(Error::Kind::no_gpu, "No usable GPU: GStreamer cannot load the NVIDIA driver");
  }
  if (ContextPtr found = find_context(element, device_id)) {
    // A bin keeps its context from one run to the next, and the device may have been reset since.
    return is_primary_wrapper(found.get()) ? primary_wrapper(device_of(found.get()))
                                           : std::move(found);
  }
  ContextPtr primary = primary_wrapper(index);
  // For those whose queries do not reach us, such as a decoder that decodebin has yet to link.
  gst_element_post_message(
      element, gst_message_new_have_context(GST_OBJECT(element),
                                            gst_context_new_cuda_context(primary.get())));
  return primary;
}

bool needs_an_answer(GstQuery* query) {
  const gchar* type = nullptr;
  gst_query_parse_context_type(query, &type);
  return g_strcmp0(type, GST_CUDA_CONTEXT_TYPE) == 0 &&
         gst_structure_has_field(gst_query_get_structure(query), kOnlyLooking) == FALSE;
}

int neighbours_device_id(GstElement* element) {
  for (const char* name : {"sink", "src"}) {
    const ObjectPtr<GstPad> pad(gst_element_get_static_pad(element, name));
    if (const int id = pad ? device_id_beyond(pad.get()) : -1; id >= 0) {
      return id;
    }
  }
  return -1;
}

}  // namespace cudafilters
