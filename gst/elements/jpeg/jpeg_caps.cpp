#include "gst/elements/jpeg/jpeg_caps.hpp"

#include <string>
#include <utility>

#include "core/error.hpp"
#include "gst/caps/caps.hpp"
#include "gst/caps/video_stream.hpp"

namespace cudafilters {

Owned<GstCaps> jpeg_output_template() {
  return template_caps([](const Format& format) {
    return format.name == "I420" || format.name == "Y42B" || format.name == "Y444" ||
           format.name == "GRAY8";
  });
}

Owned<GstCaps> jpeg_input_caps(const GstCaps* proxied) {
  const Owned<GstStructure> anything(gst_structure_new(
      "image/jpeg", "width", GST_TYPE_INT_RANGE, 1, G_MAXINT, "height", GST_TYPE_INT_RANGE, 1,
      G_MAXINT, "framerate", GST_TYPE_FRACTION_RANGE, 0, 1, G_MAXINT, 1, nullptr));
  GstCaps* caps = gst_caps_new_empty();
  for (guint index = 0; index < gst_caps_get_size(proxied); ++index) {
    GstStructure* limits = gst_structure_new_empty("image/jpeg");
    for (const char* field : {"width", "height", "framerate"}) {
      const GValue* value = gst_structure_get_value(gst_caps_get_structure(proxied, index), field);
      if (value != nullptr &&
          gst_value_compare(value, gst_structure_get_value(anything.get(), field)) !=
              GST_VALUE_EQUAL) {
        gst_structure_set_value(limits, field, value);
      }
    }
    caps = gst_caps_merge_structure(caps, limits);
  }
  return Owned<GstCaps>(caps);
}

GstVideoFormat checked_video_format(const Picture& picture) {
  const Owned<GstCaps> caps = caps_with_format(*picture.format);
  gst_caps_set_simple(caps.get(), "width", G_TYPE_INT, picture.width, "height", G_TYPE_INT,
                      picture.height, nullptr);
  return VideoStream::from_caps(caps.get()).info.finfo->format;
}

Owned<GstCaps> jpeg_output_caps(GstVideoInfo info, GstPad* source_pad, bool with_cuda_memory) {
  // As jpegdec has it. Cameras and containers often say something else of the same data.
  info.colorimetry = {GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_MATRIX_BT601,
                      GST_VIDEO_TRANSFER_UNKNOWN, GST_VIDEO_COLOR_PRIMARIES_UNKNOWN};
  info.chroma_site =
      GST_VIDEO_INFO_IS_YUV(&info) ? GST_VIDEO_CHROMA_SITE_JPEG : GST_VIDEO_CHROMA_SITE_UNKNOWN;
  Owned<GstCaps> plain(gst_video_info_to_caps(&info));
  const Owned<GstCaps> possible = in_each_memory(plain.get(), with_cuda_memory);
  const Owned<GstCaps> answer(gst_pad_peer_query_caps(source_pad, possible.get()));
  const Owned<GstCaps> allowed = intersect(possible.get(), answer.get());
  if (gst_caps_is_empty(allowed.get()) != FALSE) {
    refuse_input("The JPEG is " + VideoStream::from_caps(plain.get()).describe() +
                 " in full range, at " + std::to_string(info.fps_n) + '/' +
                 std::to_string(info.fps_d) +
                 " frames a second, which downstream does not take. For another size or format, "
                 "put cudavideoconvert after cudajpegdec");
  }
  return choose_memory(std::move(plain), allowed.get(), source_pad, Passthrough::none);
}

}  // namespace cudafilters
