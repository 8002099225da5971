/**
 * SECTION:element-cudagradientsrc
 * @title: cudagradientsrc
 *
 * Renders a gradient: red grows to the right, and green upwards. Its timestamps, seeking and
 * latency are those of videotestsrc.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 cudagradientsrc num-buffers=1 ! pnmenc ascii=true ! filesink location=output.ppm
 * ]|
 *
 * Since: 0.1
 */
#include "core/ops/gradient.hpp"
#include "gst/base/element.hpp"
#include "gst/caps/caps.hpp"
#include "gst/elements/elements.hpp"
#include "gst/elements/gradient/gradient_source.hpp"

namespace cudafilters {
namespace {

struct GstCudaGradientSrc {
  GstPushSrc parent;
  GradientSource* source;
};

struct GstCudaGradientSrcClass {
  GstPushSrcClass parent;
};

G_DEFINE_TYPE(GstCudaGradientSrc, gst_cuda_gradient_src, GST_TYPE_PUSH_SRC)

GstBaseSrcClass* parent_class() {
  return GST_BASE_SRC_CLASS(gst_cuda_gradient_src_parent_class);
}

GradientSource& state(gpointer element) {
  return *static_cast<GstCudaGradientSrc*>(element)->source;
}

Backend& backend(gpointer element) {
  return state(element).backend();
}

void finalize(GObject* object) {
  delete &state(object);
  G_OBJECT_CLASS(parent_class())->finalize(object);
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange change) {
  if (change == GST_STATE_CHANGE_READY_TO_NULL) {
    backend(element).shut_down();
  }
  return GST_ELEMENT_CLASS(parent_class())->change_state(element, change);
}

gboolean start(GstBaseSrc* element) {
  return backend(element).guard([&] { state(element).start(); });
}

gboolean stop(GstBaseSrc* element) {
  backend(element).stop();
  return TRUE;
}

GstCaps* get_caps(GstBaseSrc* element, GstCaps* wanted) {
  return backend(element).guard<GstCaps*>(nullptr,
                                          [&] { return state(element).caps(wanted).release(); });
}

GstCaps* fixate(GstBaseSrc* element, GstCaps* caps) {
  const Owned<GstCaps> allowed(caps);
  auto* fixed = backend(element).guard<GstCaps*>(
      nullptr, [&] { return state(element).fixate(allowed.get()).release(); });
  return fixed != nullptr ? fixed : gst_caps_new_empty();
}

gboolean set_caps(GstBaseSrc* element, GstCaps* caps) {
  return backend(element).guard([&] { state(element).set_caps(caps); });
}

gboolean decide_allocation(GstBaseSrc* element, GstQuery* query) {
  return backend(element).guard([&] { state(element).decide_allocation(query); });
}

gboolean query(GstBaseSrc* element, GstQuery* query) {
  return backend(element).guard(false, [&] { return state(element).answer(query); })
             ? TRUE
             : parent_class()->query(element, query);
}

gboolean is_seekable(GstBaseSrc* /*element*/) {
  return TRUE;
}

gboolean do_seek(GstBaseSrc* element, GstSegment* segment) {
  state(element).seek(segment);
  return TRUE;
}

/// Given times, the base class waits for the clock, which only a live source should.
void get_times(GstBaseSrc* element, GstBuffer* buffer, GstClockTime* start, GstClockTime* end) {
  const bool live = gst_base_src_is_live(element) != FALSE;
  *start = live ? GST_BUFFER_PTS(buffer) : GST_CLOCK_TIME_NONE;
  *end = live && GST_BUFFER_DURATION_IS_VALID(buffer) ? *start + GST_BUFFER_DURATION(buffer)
                                                      : GST_CLOCK_TIME_NONE;
}

GstFlowReturn alloc(GstBaseSrc* element, guint64 offset, guint size, GstBuffer** buffer) {
  return backend(element).guard(GST_FLOW_ERROR, [&] {
    const GstFlowReturn result = parent_class()->alloc(element, offset, size, buffer);
    if (result == GST_FLOW_ERROR) {
      state(element).explain_missing_output();
    }
    return result;
  });
}

GstFlowReturn fill(GstPushSrc* element, GstBuffer* buffer) {
  return backend(element).guard(GST_FLOW_ERROR, [&] { return state(element).fill(buffer); });
}

/// The base class has no method for the EOS that it sends.
GstPadProbeReturn finish_at_eos(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer element) {
  if (GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info)) == GST_EVENT_EOS) {
    backend(element).guard([&] { backend(element).finish(); });
  }
  return GST_PAD_PROBE_OK;
}

void gst_cuda_gradient_src_class_init(GstCudaGradientSrcClass* klass) {
  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->finalize = finalize;
  serve_properties<state>(object_class);
  install_common_properties(object_class);
  GradientSource::install_properties(object_class);
  GST_ELEMENT_CLASS(klass)->change_state = change_state;

  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "CUDA gradient source",
                                        "Source/Video/Hardware", "Renders a red and green gradient",
                                        kAuthor);
  gst_element_class_add_pad_template(GST_ELEMENT_CLASS(klass),
                                     gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                                          template_caps(gradient_can_draw).get()));

  GstBaseSrcClass* base = GST_BASE_SRC_CLASS(klass);
  base->start = start;
  base->stop = stop;
  base->get_caps = get_caps;
  base->fixate = fixate;
  base->set_caps = set_caps;
  base->decide_allocation = decide_allocation;
  base->query = query;
  base->is_seekable = is_seekable;
  base->do_seek = do_seek;
  base->get_times = get_times;
  base->alloc = alloc;
  klass->parent.fill = fill;
}

void gst_cuda_gradient_src_init(GstCudaGradientSrc* self) {
  GstBaseSrc* element = GST_BASE_SRC(self);
  self->source = new GradientSource(element);
  gst_base_src_set_format(element, GST_FORMAT_TIME);
  gst_pad_add_probe(element->srcpad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, finish_at_eos, self,
                    nullptr);
}

}  // namespace

GType register_gradient_source() {
  return gst_cuda_gradient_src_get_type();
}

}  // namespace cudafilters
