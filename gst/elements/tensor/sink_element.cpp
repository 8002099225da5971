/**
 * SECTION:element-cudatensorsink
 * @title: cudatensorsink
 *
 * An appsink whose frames are DLPack tensors, for PyTorch, CuPy or C++. They are in the GPU's
 * primary context, or in host memory on the CPU backend, and stay as they are until their deleter
 * runs. An application takes them with #GstCudaTensorSink::try-pull-tensor.
 *
 * ## Example pipeline
 * |[
 * videotestsrc ! cudavideoconvert ! video/x-raw,format=RGBP,width=640,height=640 ! cudatensorsink
 * ]|
 *
 * Since: 0.1
 */
#include <gst/app/gstappsink.h>

#include <array>

#include "gst/base/element.hpp"
#include "gst/elements/elements.hpp"
#include "gst/elements/tensor/own_protocol.hpp"
#include "gst/elements/tensor/tensor_signals.hpp"
#include "gst/elements/tensor/tensor_sink.hpp"

namespace cudafilters {
namespace {

/// appsink has no limit, and a sink that nobody pulls would fill the GPU.
constexpr guint kMaxBuffers = 8;

struct GstCudaTensorSink {
  GstAppSink parent;
  GstPadChainFunction parent_chain;
  GstPadEventFunction parent_event;
  TensorSink* sink;
};

struct GstCudaTensorSinkClass {
  GstAppSinkClass parent;
};

constexpr std::array<const gchar*, 2> kProtocols{"cudatensorsink", nullptr};

G_DEFINE_TYPE_WITH_CODE(GstCudaTensorSink, gst_cuda_tensor_sink, GST_TYPE_APP_SINK,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_URI_HANDLER, use_own_protocol<kProtocols>))

GstBaseSinkClass* parent_class() {
  return GST_BASE_SINK_CLASS(gst_cuda_tensor_sink_parent_class);
}

TensorSink& state(gpointer element) {
  return *static_cast<GstCudaTensorSink*>(element)->sink;
}

Backend& backend(gpointer element) {
  return state(element).backend();
}

/// Our `stats` hides the base class's property of that name, so it has those fields too.
void add_base_stats(GValue* value, GstBaseSink* element) {
  const Owned<GstStructure> base(gst_base_sink_get_stats(element));
  Owned<GstStructure> all = copy_of(gst_value_get_structure(value));
  for (int index = 0; index < gst_structure_n_fields(base.get()); ++index) {
    const gchar* field = gst_structure_nth_field_name(base.get(), index);
    gst_structure_set_value(all.get(), field, gst_structure_get_value(base.get(), field));
  }
  guint64 late = 0;
  gst_structure_get_uint64(base.get(), "dropped", &late);
  gst_structure_set(all.get(), "dropped", G_TYPE_UINT64, late + state(element).drops().count(),
                    nullptr);
  g_value_take_boxed(value, all.release());
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec* spec) {
  get_element_property(backend(object), &state(object), id, value);
  if (g_str_equal(spec->name, "stats")) {
    add_base_stats(value, GST_BASE_SINK(object));
  }
}

void finalize(GObject* object) {
  delete &state(object);
  G_OBJECT_CLASS(parent_class())->finalize(object);
}

/// A sink's own `start` comes on the way to READY, where `backend` can still be set.
GstStateChangeReturn change_state(GstElement* element, GstStateChange change) {
  const bool starts = change == GST_STATE_CHANGE_READY_TO_PAUSED;
  if (starts && !backend(element).guard([&] { state(element).start(); })) {
    return GST_STATE_CHANGE_FAILURE;
  }
  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS(parent_class())->change_state(element, change);
  if (change == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (starts && result == GST_STATE_CHANGE_FAILURE)) {
    // A closed pad still lets an allocation query in.
    GST_PAD_STREAM_LOCK(GST_BASE_SINK_PAD(element));
    state(element).stop();
    GST_PAD_STREAM_UNLOCK(GST_BASE_SINK_PAD(element));
  } else if (change == GST_STATE_CHANGE_READY_TO_NULL) {
    backend(element).shut_down();
  }
  return result;
}

/// Before 1.24, appsink keeps the frame that was pulled last until it starts again. That one frame
/// would keep its GPU memory, a stream and the context. The first stop empties the queue, or
/// another thread could pull a frame whose caps the start has cleared.
gboolean stop(GstBaseSink* element) {
  return parent_class()->stop(element) != FALSE && parent_class()->start(element) != FALSE &&
         parent_class()->stop(element) != FALSE;
}

GstCaps* get_caps(GstBaseSink* element, GstCaps* wanted) {
  const Owned<GstCaps> allowed(parent_class()->get_caps(element, nullptr));
  auto* caps = backend(element).guard<GstCaps*>(
      nullptr, [&] { return state(element).caps(allowed.get(), wanted).release(); });
  return caps != nullptr ? caps : gst_caps_new_empty();
}

gboolean propose_allocation(GstBaseSink* element, GstQuery* query) {
  return backend(element).guard([&] {
    backend(element).propose_allocation(query, element->sinkpad);
    // From GStreamer 1.24 on, the application may add to the answer.
    if (parent_class()->propose_allocation != nullptr) {
      parent_class()->propose_allocation(element, query);
    }
  });
}

gboolean query(GstBaseSink* element, GstQuery* query) {
  if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
    // The base class goes by what we offer, and CUDA memory is accepted without being offered.
    GstCaps* caps = nullptr;
    gst_query_parse_accept_caps(query, &caps);
    const Owned<GstCaps> taken(get_caps(element, caps));
    gst_query_set_accept_caps_result(query, gst_caps_can_intersect(caps, taken.get()));
    return TRUE;
  }
  return backend(element).guard(false, [&] { return backend(element).answer_context_query(query); })
             ? TRUE
             : parent_class()->query(element, query);
}

gboolean parent_event(GstPad* pad, GstObject* element, Owned<GstEvent> event) {
  return reinterpret_cast<GstCudaTensorSink*>(element)->parent_event(pad, element, event.release());
}

gboolean event(GstPad* pad, GstObject* element, GstEvent* event) {
  Owned<GstEvent> owned(event);
  return backend(element).guard(FALSE, [&] {
    return parent_event(pad, element, state(element).downstream_event(std::move(owned)));
  });
}

/// In front of the base class, so that both its preroll and its queue hold tensors, and neither
/// holds upstream's frame.
GstFlowReturn chain(GstPad* pad, GstObject* element, GstBuffer* buffer) {
  Owned<GstBuffer> input(buffer);
  const GstFlowReturn result = backend(element).guard(GST_FLOW_ERROR, [&] {
    for (Owned<GstEvent>& change : state(element).follow_direction()) {
      parent_event(pad, element, std::move(change));
    }
    Owned<GstBuffer> tensor = state(element).convert(input.get());
    input.reset();
    const GstPadChainFunction next = reinterpret_cast<GstCudaTensorSink*>(element)->parent_chain;
    return tensor ? next(pad, element, tensor.release()) : GST_FLOW_OK;
  });
  return backend(element).guard([&] { state(element).after_buffer(); }) ? result : GST_FLOW_ERROR;
}

GstFlowReturn chain_list(GstPad* pad, GstObject* element, GstBufferList* list) {
  GstFlowReturn result = GST_FLOW_OK;
  for (guint index = 0; index < gst_buffer_list_length(list) && result == GST_FLOW_OK; ++index) {
    result = chain(pad, element, gst_buffer_ref(gst_buffer_list_get(list, index)));
  }
  gst_buffer_list_unref(list);
  return result;
}

void gst_cuda_tensor_sink_class_init(GstCudaTensorSinkClass* klass) {
  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->finalize = finalize;
  serve_properties<state>(object_class);
  object_class->get_property = get_property;  // For the base class's part of `stats`.
  install_common_properties(object_class);
  TensorSink::install_properties(object_class);
  install_tensor_signals(G_TYPE_FROM_CLASS(klass));

  GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
  element_class->change_state = change_state;
  gst_element_class_set_static_metadata(element_class, "CUDA tensor sink", "Sink/Video/Hardware",
                                        "Hands frames to an application as DLPack tensors",
                                        kAuthor);
  gst_element_class_add_pad_template(
      element_class,
      gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, tensor_caps(true).get()));

  GstBaseSinkClass* base = GST_BASE_SINK_CLASS(klass);
  base->stop = stop;
  base->preroll = [](GstBaseSink* element, GstBuffer* frame) {
    return DropCounter::preroll(element, frame, parent_class()->preroll);
  };
  base->render = [](GstBaseSink* element, GstBuffer* frame) {
    return state(element).drops().render(element, frame, parent_class()->render);
  };
  base->get_caps = get_caps;
  base->propose_allocation = propose_allocation;
  base->query = query;
}

void gst_cuda_tensor_sink_init(GstCudaTensorSink* self) {
  GstBaseSink* element = GST_BASE_SINK(self);
  self->sink = new TensorSink(element);
  // The base class copies its last sample at each allocation query, which would download it.
  gst_base_sink_set_last_sample_enabled(element, FALSE);
  gst_app_sink_set_max_buffers(&self->parent, kMaxBuffers);
  self->parent_event = GST_PAD_EVENTFUNC(element->sinkpad);
  gst_pad_set_event_function(element->sinkpad, event);
  self->parent_chain = GST_PAD_CHAINFUNC(element->sinkpad);
  gst_pad_set_chain_function(element->sinkpad, chain);
  gst_pad_set_chain_list_function(element->sinkpad, chain_list);
}

}  // namespace

GType register_tensor_sink() {
  return with_video_direction(gst_cuda_tensor_sink_get_type());
}

Backend& tensor_sink_backend(gpointer element) {
  return backend(element);
}

}  // namespace cudafilters
