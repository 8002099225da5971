// The GObject side of the filters: one base type, whose virtual methods call a FilterStream.
#include <concepts>
#include <source_location>
#include <utility>

#include "gst/base/element.hpp"
#include "gst/base/filter.hpp"
#include "gst/base/filter_stream.hpp"
#include "gst/device/allocation.hpp"

namespace cudafilters {
namespace {

struct GstCudaFiltersTransform {
  GstBaseTransform parent;
  GstPadChainFunction parent_chain;
  FilterStream* stream;
};

struct GstCudaFiltersTransformClass {
  GstBaseTransformClass parent;
  const FilterType* type;
};

G_DEFINE_ABSTRACT_TYPE(GstCudaFiltersTransform, gst_cuda_filters_transform, GST_TYPE_BASE_TRANSFORM)

GstBaseTransformClass* parent_class() {
  return GST_BASE_TRANSFORM_CLASS(gst_cuda_filters_transform_parent_class);
}

FilterStream& state(gpointer element) {
  return *static_cast<GstCudaFiltersTransform*>(element)->stream;
}

/// Calls `function(stream)`, and turns an exception into a bus ERROR and `on_failure`.
template <class Result, std::invocable<FilterStream&> Function>
Result guarded(gpointer element, Result on_failure, const Function& function,
               std::source_location here = std::source_location::current()) {
  FilterStream& self = state(element);
  return self.backend().guard(on_failure, [&] { return function(self); }, here);
}

template <std::invocable<FilterStream&> Function>
bool guarded(gpointer element, const Function& function,
             std::source_location here = std::source_location::current()) {
  FilterStream& self = state(element);
  return self.backend().guard([&] { function(self); }, here);
}

GstCaps* or_empty(GstCaps* caps) {
  return caps != nullptr ? caps : gst_caps_new_empty();
}

void finalize(GObject* object) {
  delete &state(object);
  G_OBJECT_CLASS(parent_class())->finalize(object);
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange change) {
  GstBaseTransform* base = GST_BASE_TRANSFORM(element);
  const auto change_parent = [&] {
    return GST_ELEMENT_CLASS(parent_class())->change_state(element, change);
  };
  if (change == GST_STATE_CHANGE_READY_TO_NULL) {
    state(element).backend().shut_down();
  }
  if (change == GST_STATE_CHANGE_PAUSED_TO_READY) {
    state(element).filter().interrupt();
    const cuda::RelaxedCapture relaxed;  // The base class frees its pool.
    return change_parent();
  }
  if (change != GST_STATE_CHANGE_READY_TO_PAUSED) {
    return change_parent();
  }
  // The base class opens the sink pad and only then calls `start`, which takes a while on a GPU.
  // In a playing pipeline, what arrives meanwhile must wait: a closed pad would end the stream.
  GST_PAD_STREAM_LOCK(base->sinkpad);
  const GstStateChangeReturn result = change_parent();
  GST_PAD_STREAM_UNLOCK(base->sinkpad);
  if (result != GST_STATE_CHANGE_FAILURE &&
      state(element).backend().readiness().takes_cuda_memory) {
    gst_base_transform_reconfigure_sink(base);  // Upstream may have asked before that was known.
  }
  return result;
}

gboolean start(GstBaseTransform* element) {
  return guarded(element, [](FilterStream& self) { self.start(); });
}

// A closed pad still lets an allocation query in, which must not meet a backend halfway stopped.
gboolean stop(GstBaseTransform* element) {
  GST_PAD_STREAM_LOCK(element->sinkpad);
  state(element).stop();
  GST_PAD_STREAM_UNLOCK(element->sinkpad);
  return TRUE;
}

GstCaps* transform_caps(GstBaseTransform* element, GstPadDirection side, GstCaps* caps,
                        GstCaps* wanted) {
  return or_empty(guarded<GstCaps*>(element, nullptr, [&](FilterStream& self) {
    Negotiator& negotiator = self.negotiator();
    Owned<GstCaps> others = negotiator.other_side(side, caps, negotiator.effect());
    return (wanted != nullptr ? intersect(wanted, others.get()) : std::move(others)).release();
  }));
}

// The base class only ever fixates the output.
GstCaps* fixate_caps(GstBaseTransform* element, GstPadDirection /*side*/, GstCaps* input,
                     GstCaps* outputs) {
  gst_caps_unref(outputs);
  return or_empty(guarded<GstCaps*>(element, nullptr, [&](FilterStream& self) {
    return self.negotiator().choose_output(input).release();
  }));
}

gboolean set_caps(GstBaseTransform* element, GstCaps* input, GstCaps* output) {
  return guarded(element, [&](FilterStream& self) { self.set_caps(input, output); });
}

gboolean query(GstBaseTransform* element, GstPadDirection side, GstQuery* query) {
  return guarded(element, false, [&](FilterStream& self) {
    return self.answer(side, query) || parent_class()->query(element, side, query) != FALSE;
  });
}

gboolean decide_allocation(GstBaseTransform* element, GstQuery* query) {
  return guarded(element, [&](FilterStream& self) { self.backend().decide_allocation(query); });
}

gboolean propose_allocation(GstBaseTransform* element, GstQuery* decided, GstQuery* query) {
  if (decided == nullptr) {
    // Passthrough, where downstream answers.
    const bool answered = parent_class()->propose_allocation(element, decided, query) != FALSE;
    return guarded(element, false, [&](FilterStream& /*self*/) {
      return propose_pool_to_importer(query, element->sinkpad) || answered;
    });
  }
  return guarded(element, [&](FilterStream& self) {
    self.backend().propose_allocation(query, element->sinkpad);
    self.filter().add_to_proposal(query, decided);
  });
}

gboolean sink_event(GstBaseTransform* element, GstEvent* event) {
  Owned<GstEvent> owned(event);
  return guarded(element, FALSE, [&](FilterStream& self) {
    return parent_class()->sink_event(element, self.downstream_event(std::move(owned)).release());
  });
}

gboolean src_event(GstBaseTransform* element, GstEvent* event) {
  Owned<GstEvent> owned(event);
  return guarded(element, FALSE, [&](FilterStream& self) {
    return parent_class()->src_event(element, self.upstream_event(std::move(owned)).release());
  });
}

GstFlowReturn submit_input_buffer(GstBaseTransform* element, gboolean discont, GstBuffer* input) {
  Owned<GstBuffer> owned(input);
  return guarded(element, GST_FLOW_ERROR, [&](FilterStream& self) {
    if (const GstFlowReturn result = self.before_buffer(input); result != GST_FLOW_OK) {
      return result;
    }
    const GstFlowReturn result =
        parent_class()->submit_input_buffer(element, discont, owned.release());
    // A frame that is dropped for being late leaves a gap.
    const GstFlowReturn drained =
        result == GST_BASE_TRANSFORM_FLOW_DROPPED ? self.drain() : GST_FLOW_OK;
    return drained != GST_FLOW_OK ? drained : result;
  });
}

GstFlowReturn generate_output(GstBaseTransform* element, GstBuffer** output) {
  return guarded(element, GST_FLOW_ERROR, [&](FilterStream& self) {
    Owned<GstBuffer> next;
    const GstFlowReturn result = self.next_output(next);
    *output = next.release();
    return result;
  });
}

/// Waits for the kernel after the push, when it has most likely ended, yet holds nothing from one
/// buffer to the next.
GstFlowReturn chain(GstPad* pad, GstObject* element, GstBuffer* input) {
  const GstFlowReturn result =
      reinterpret_cast<GstCudaFiltersTransform*>(element)->parent_chain(pad, element, input);
  return guarded(element, [](FilterStream& self) { self.after_buffer(); }) ? result
                                                                           : GST_FLOW_ERROR;
}

void gst_cuda_filters_transform_class_init(GstCudaFiltersTransformClass* klass) {
  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->finalize = finalize;
  serve_properties<state>(object_class);
  install_common_properties(object_class);
  GST_ELEMENT_CLASS(klass)->change_state = change_state;

  GstBaseTransformClass* base = &klass->parent;
  base->start = start;
  base->stop = stop;
  base->transform_caps = transform_caps;
  base->fixate_caps = fixate_caps;
  base->set_caps = set_caps;
  base->query = query;
  base->decide_allocation = decide_allocation;
  base->propose_allocation = propose_allocation;
  base->sink_event = sink_event;
  base->src_event = src_event;
  base->submit_input_buffer = submit_input_buffer;
  base->generate_output = generate_output;
  // It is never called. With none, the base class would work in place and ask for no pool.
  base->transform = [](GstBaseTransform*, GstBuffer*, GstBuffer*) { return GST_FLOW_ERROR; };
  // FilterStream does it, once it knows what the frame went through.
  base->copy_metadata = nullptr;

  gst_type_mark_as_plugin_api(G_TYPE_FROM_CLASS(klass), GstPluginAPIFlags{});
}

void gst_cuda_filters_transform_init(GstCudaFiltersTransform* self) {
  gst_base_transform_set_qos_enabled(&self->parent, TRUE);
  self->parent_chain = GST_PAD_CHAINFUNC(self->parent.sinkpad);
  gst_pad_set_chain_function(self->parent.sinkpad, chain);
}

void init_filter_class(gpointer klass, gpointer data) {
  const auto* type = static_cast<const FilterType*>(data);
  static_cast<GstCudaFiltersTransformClass*>(klass)->type = type;
  const FilterClass& description = type->description;
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), description.long_name,
                                        description.classification, description.description,
                                        kAuthor);
  const Owned<GstCaps> caps = template_caps(description.takes);
  Owned<GstCaps> input = description.input_caps != nullptr ? description.input_caps() : nullptr;
  if (description.takes_overlays) {
    input = also_with_overlays(caps.get());
    GST_MINI_OBJECT_FLAG_SET(input.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  }
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass),
      gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, (input ? input : caps).get()));
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass),
      gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps.get()));

  // GObject does not let a subclass inherit that.
  serve_properties<state>(G_OBJECT_CLASS(klass));
  type->init_class(G_OBJECT_CLASS(klass));
}

void init_filter(GTypeInstance* instance, gpointer klass) {
  auto* self = reinterpret_cast<GstCudaFiltersTransform*>(instance);
  self->stream = new FilterStream(
      &self->parent, static_cast<GstCudaFiltersTransformClass*>(klass)->type->create());
}

}  // namespace

GType register_filter_type(const FilterType& type) {
  GTypeInfo info{};
  info.class_size = sizeof(GstCudaFiltersTransformClass);
  info.class_init = init_filter_class;
  info.class_data = &type;
  info.instance_size = sizeof(GstCudaFiltersTransform);
  info.instance_init = init_filter;
  return g_type_register_static(gst_cuda_filters_transform_get_type(), type.description.type_name,
                                &info, GTypeFlags{});
}

Filter& filter_of(gpointer element) {
  return state(element).filter();
}

}  // namespace cudafilters
