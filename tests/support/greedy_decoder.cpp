#include "tests/support/greedy_decoder.hpp"

#include <gst/video/gstvideofilter.h>

#include "tests/support/buffers.hpp"

namespace test {
namespace {

using GreedyDecoder = GstVideoFilter;
using GreedyDecoderClass = GstVideoFilterClass;
G_DEFINE_TYPE(GreedyDecoder, greedy_decoder, GST_TYPE_VIDEO_FILTER)

GstCaps* with_features(const GstCaps* caps, const char* features) {
  GstCaps* changed = gst_caps_copy(caps);
  gst_caps_set_features_simple(changed, gst_caps_features_from_string(features));
  return changed;
}

GstCaps* transform_caps(GstBaseTransform* /*element*/, GstPadDirection side, GstCaps* caps,
                        GstCaps* wanted) {
  Owned<GstCaps> others(with_features(caps, "memory:SystemMemory"));
  if (side == GST_PAD_SINK) {
    gst_caps_append(others.get(), with_features(caps, "memory:CUDAMemory"));
  }
  return wanted != nullptr ? gst_caps_intersect_full(wanted, others.get(), GST_CAPS_INTERSECT_FIRST)
                           : others.release();
}

GstCaps* fixate_caps(GstBaseTransform* /*element*/, GstPadDirection /*side*/, GstCaps* /*input*/,
                     GstCaps* outputs) {
  GstCaps* in_cuda_memory =
      gst_caps_intersect(outputs, parse_caps("video/x-raw(memory:CUDAMemory)").get());
  return gst_caps_fixate(gst_caps_merge(in_cuda_memory, outputs));
}

void greedy_decoder_class_init(GstVideoFilterClass* klass) {
  GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(element_class, "Greedy decoder", "Test", "Test", "Test");
  const Owned<GstCaps> plain = parse_caps("video/x-raw");
  const Owned<GstCaps> either = parse_caps("video/x-raw(memory:CUDAMemory); video/x-raw");
  GST_MINI_OBJECT_FLAG_SET(plain.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  GST_MINI_OBJECT_FLAG_SET(either.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, plain.get()));
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, either.get()));
  GST_BASE_TRANSFORM_CLASS(klass)->transform_caps = transform_caps;
  GST_BASE_TRANSFORM_CLASS(klass)->fixate_caps = fixate_caps;
  klass->transform_frame = [](GstVideoFilter*, GstVideoFrame* in, GstVideoFrame* out) {
    return gst_video_frame_copy(out, in) != FALSE ? GST_FLOW_OK : GST_FLOW_ERROR;
  };
}

void greedy_decoder_init(GstVideoFilter* /*self*/) {}

}  // namespace

void register_greedy_decoder() {
  gst_element_register(nullptr, "greedydecoder", GST_RANK_NONE, greedy_decoder_get_type());
}

}  // namespace test
