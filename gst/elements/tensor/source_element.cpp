/**
 * SECTION:element-cudatensorsrc
 * @title: cudatensorsrc
 *
 * An appsrc that takes DLPack tensors, from PyTorch, CuPy or C++, by
 * #GstCudaTensorSrc::push-tensor. One on the GPU stays there for as long as our elements follow.
 *
 * ## Example pipeline
 * |[
 * cudatensorsrc framerate=30/1 ! cudablur region=inside ! cudamediasink location=out.mp4
 * ]|
 *
 * Since: 0.2
 */
#include <gst/app/gstappsrc.h>

#include <exception>

#include "gst/base/element.hpp"
#include "gst/caps/caps.hpp"
#include "gst/elements/elements.hpp"
#include "gst/elements/tensor/own_protocol.hpp"
#include "gst/elements/tensor/tensor_source.hpp"
#include "transfer/tensor/shape.hpp"

namespace cudafilters {
namespace {

constexpr guint64 kMaxBuffers = 4;

struct GstCudaTensorSrc {
  GstAppSrc parent;
  TensorSource* source;
};

struct GstCudaTensorSrcClass {
  GstAppSrcClass parent;
};

constexpr std::array<const gchar*, 2> kProtocols{"cudatensorsrc", nullptr};

G_DEFINE_TYPE_WITH_CODE(GstCudaTensorSrc, gst_cuda_tensor_src, GST_TYPE_APP_SRC,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_URI_HANDLER, use_own_protocol<kProtocols>))

GstBaseSrcClass* parent_class() {
  return GST_BASE_SRC_CLASS(gst_cuda_tensor_src_parent_class);
}

TensorSource& state(gpointer element) {
  return *static_cast<GstCudaTensorSrc*>(element)->source;
}

Backend& backend(gpointer element) {
  return state(element).backend();
}

void finalize(GObject* object) {
  delete &state(object);
  G_OBJECT_CLASS(parent_class())->finalize(object);
}

gboolean start(GstBaseSrc* element) {
  return backend(element).guard([&] { state(element).start(); }) &&
         parent_class()->start(element) != FALSE;
}

gboolean stop(GstBaseSrc* element) {
  const gboolean result = parent_class()->stop(element);
  state(element).stop();
  return result;
}

GstFlowReturn create(GstBaseSrc* element, guint64 offset, guint size, GstBuffer** buffer) {
  const GstFlowReturn result = parent_class()->create(element, offset, size, buffer);
  state(element).note_room();
  return result;
}

/// Frames are made before their caps reach downstream, so its pool would go unused.
gboolean decide_allocation(GstBaseSrc* /*element*/, GstQuery* query) {
  while (gst_query_get_n_allocation_pools(query) > 0) {
    gst_query_remove_nth_allocation_pool(query, 0);
  }
  return TRUE;
}

gboolean query(GstBaseSrc* element, GstQuery* query) {
  return backend(element).guard(false, [&] { return backend(element).answer_context_query(query); })
             ? TRUE
             : parent_class()->query(element, query);
}

// A wrong tensor is the caller's to hear of, and the stream goes on.
GstFlowReturn on_push_tensor(GstAppSrc* element, const DLTensor* tensor, GstBuffer* like,
                             GError** error) {
  const cuda::RelaxedCapture relaxed;
  try {
    if (tensor == nullptr) {
      refuse_input("The tensor is NULL");
    }
    return state(element).push(*tensor, like);
  } catch (const std::exception& failure) {
    set_error(error, failure);
    if (error == nullptr) {
      backend(element).reporter().error(failure, std::source_location::current());
    }
    return GST_FLOW_ERROR;
  }
}

gboolean on_wait_for_room(GstAppSrc* element, GstClockTime timeout) {
  return state(element).wait_for_room(timeout).has_value();
}

void install_signals(GType type) {
  /**
   * GstCudaTensorSrc::push-tensor:
   * @tensor: a DLTensor, which stays the caller's
   * @like: (nullable): a buffer whose times, flags and metas the frame gets
   * @error: (nullable): where to put a #GError. If %NULL, a failure is posted on the bus.
   *
   * Waits for room in the queue, and copies the tensor after all work that its GPU has queued.
   * On return, the tensor may be changed or freed.
   *
   * Returns: %GST_FLOW_OK, or why the frame was not queued.
   */
  g_signal_new_class_handler("push-tensor", type, kActionSignal, G_CALLBACK(on_push_tensor),
                             nullptr, nullptr, nullptr, GST_TYPE_FLOW_RETURN, 3, G_TYPE_POINTER,
                             GST_TYPE_BUFFER | G_SIGNAL_TYPE_STATIC_SCOPE, G_TYPE_POINTER);

  /**
   * GstCudaTensorSrc::wait-for-room:
   * @timeout: the longest wait, or %GST_CLOCK_TIME_NONE
   *
   * Returns: whether #GstCudaTensorSrc::push-tensor would now not wait for room.
   */
  g_signal_new_class_handler("wait-for-room", type, kActionSignal, G_CALLBACK(on_wait_for_room),
                             nullptr, nullptr, nullptr, G_TYPE_BOOLEAN, 1, GST_TYPE_CLOCK_TIME);
}

void gst_cuda_tensor_src_class_init(GstCudaTensorSrcClass* klass) {
  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->finalize = finalize;
  serve_properties<state>(object_class);
  install_common_properties(object_class);
  TensorSource::install_properties(object_class);
  install_signals(G_TYPE_FROM_CLASS(klass));

  GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(element_class, "CUDA tensor source",
                                        "Source/Video/Hardware",
                                        "Makes frames of an application's DLPack tensors", kAuthor);
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                          caps_with_formats(is_tensor_format).get()));

  GstBaseSrcClass* base = GST_BASE_SRC_CLASS(klass);
  base->start = start;
  base->stop = stop;
  base->create = create;
  base->decide_allocation = decide_allocation;
  base->query = query;
}

void gst_cuda_tensor_src_init(GstCudaTensorSrc* self) {
  self->source = new TensorSource(&self->parent);
  g_object_set(self, "format", GST_FORMAT_TIME, "block", TRUE, "max-bytes", guint64{0},
               "max-buffers", kMaxBuffers, nullptr);
}

}  // namespace

GType register_tensor_source() {
  return gst_cuda_tensor_src_get_type();
}

}  // namespace cudafilters
