/**
 * SECTION:element-cudajpegdec
 * @title: cudajpegdec
 *
 * Decodes JPEG pictures and Motion JPEG with nvJPEG, into frames that stay on the GPU for the
 * filters after it. It has no CPU backend.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 v4l2src ! image/jpeg ! cudajpegdec ! cudavideoconvert ! autovideosink
 * ]|
 *
 * Since: 0.2
 */
#include "gst/base/element.hpp"
#include "gst/caps/caps.hpp"
#include "gst/elements/elements.hpp"
#include "gst/elements/jpeg/jpeg_caps.hpp"
#include "gst/elements/jpeg/jpeg_stream.hpp"

namespace cudafilters {
namespace {

struct GstCudaJpegDec {
  GstVideoDecoder parent;
  JpegStream* stream;
};

struct GstCudaJpegDecClass {
  GstVideoDecoderClass parent;
};

G_DEFINE_TYPE(GstCudaJpegDec, gst_cuda_jpeg_dec, GST_TYPE_VIDEO_DECODER)

GstVideoDecoderClass* parent_class() {
  return GST_VIDEO_DECODER_CLASS(gst_cuda_jpeg_dec_parent_class);
}

JpegStream& state(gpointer element) {
  return *static_cast<GstCudaJpegDec*>(element)->stream;
}

Backend& backend(gpointer element) {
  return state(element).backend();
}

void finalize(GObject* object) {
  delete &state(object);
  G_OBJECT_CLASS(parent_class())->finalize(object);
}

/// It starts here, since the base class adds a vague error of its own to that of its `start`.
GstStateChangeReturn change_state(GstElement* element, GstStateChange change) {
  const bool starts = change == GST_STATE_CHANGE_READY_TO_PAUSED;
  const GstStateChangeReturn result =
      starts && !backend(element).guard([&] { state(element).start(); })
          ? GST_STATE_CHANGE_FAILURE
          : GST_ELEMENT_CLASS(parent_class())->change_state(element, change);
  if (change == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (starts && result == GST_STATE_CHANGE_FAILURE)) {
    state(element).stop();
  } else if (change == GST_STATE_CHANGE_READY_TO_NULL) {
    backend(element).shut_down();
  }
  return result;
}

GstCaps* get_caps(GstVideoDecoder* element, GstCaps* wanted) {
  const Owned<GstCaps> proxied(gst_video_decoder_proxy_getcaps(element, nullptr, nullptr));
  Owned<GstCaps> caps = jpeg_input_caps(proxied.get());
  return wanted != nullptr ? intersect(wanted, caps.get()).release() : caps.release();
}

gboolean set_format(GstVideoDecoder* element, GstVideoCodecState* input) {
  state(element).set_input(CodecState(gst_video_codec_state_ref(input)));
  return TRUE;
}

gboolean negotiate(GstVideoDecoder* element) {
  return backend(element).guard(FALSE, [&] {
    return state(element).choose_caps() ? parent_class()->negotiate(element) : TRUE;
  });
}

gboolean decide_allocation(GstVideoDecoder* element, GstQuery* query) {
  return backend(element).guard([&] { state(element).decide_allocation(query); });
}

GstFlowReturn handle_frame(GstVideoDecoder* element, GstVideoCodecFrame* frame) {
  return backend(element).guard(GST_FLOW_ERROR,
                                [&] { return state(element).handle(CodecFrame(frame)); });
}

gboolean flush(GstVideoDecoder* element) {
  backend(element).reporter().recovered();
  return TRUE;
}

GstFlowReturn finish(GstVideoDecoder* element) {
  return backend(element).guard([&] { backend(element).finish(); }) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

bool answers_context(GstVideoDecoder* element, GstQuery* query) {
  return backend(element).guard(false,
                                [&] { return backend(element).answer_context_query(query); });
}

gboolean sink_query(GstVideoDecoder* element, GstQuery* query) {
  return answers_context(element, query) ? TRUE : parent_class()->sink_query(element, query);
}

gboolean src_query(GstVideoDecoder* element, GstQuery* query) {
  return answers_context(element, query) ? TRUE : parent_class()->src_query(element, query);
}

void gst_cuda_jpeg_dec_class_init(GstCudaJpegDecClass* klass) {
  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->finalize = finalize;
  serve_properties<state>(object_class);
  install_common_properties(object_class);

  GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
  element_class->change_state = change_state;
  gst_element_class_set_static_metadata(element_class, "CUDA JPEG decoder",
                                        "Codec/Decoder/Image/Hardware",
                                        "Decodes JPEG and Motion JPEG on the GPU", kAuthor);
  static GstStaticPadTemplate sink =
      GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS("image/jpeg"));
  gst_element_class_add_static_pad_template(element_class, &sink);
  gst_element_class_add_pad_template(
      element_class,
      gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, jpeg_output_template().get()));

  GstVideoDecoderClass& base = klass->parent;
  base.getcaps = get_caps;
  base.set_format = set_format;
  base.negotiate = negotiate;
  base.decide_allocation = decide_allocation;
  base.handle_frame = handle_frame;
  base.flush = flush;
  base.finish = finish;
  base.sink_query = sink_query;
  base.src_query = src_query;
}

void gst_cuda_jpeg_dec_init(GstCudaJpegDec* self) {
  GstVideoDecoder* element = &self->parent;
  self->stream = new JpegStream(element);
  gst_video_decoder_set_packetized(element, TRUE);
  gst_video_decoder_set_needs_format(element, TRUE);
  // The picture's own header decides, whatever size or colours the caps claim.
  gst_video_decoder_set_use_default_pad_acceptcaps(element, TRUE);
  GST_PAD_SET_ACCEPT_TEMPLATE(element->sinkpad);
}

}  // namespace

GType register_jpeg_decoder() {
  return gst_cuda_jpeg_dec_get_type();
}

}  // namespace cudafilters
