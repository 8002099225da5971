#include "gst/media/write/stored_caps.hpp"

#include "gst/caps/caps.hpp"
#include "gst/media/common/elements.hpp"

namespace cudafilters::media {
namespace {

const char* picture_format(FileFormat file, const Format& input) {
  const bool is_deep = input.depth > 8 && file != FileFormat::jpeg;
  if (file == FileFormat::pgm || (input.family() == Family::gray && file != FileFormat::ppm)) {
    return is_deep ? "GRAY16_BE" : "GRAY8";
  }
  const bool has_alpha = input.find('A').has_value();
  if (file == FileFormat::png) {
    return is_deep ? "RGBA64_BE" : has_alpha ? "RGBA" : "RGB";
  }
  return is_deep ? "RGBA64_BE" : "RGB";
}

}  // namespace

Owned<GstCaps> picture_caps(FileFormat format, const VideoStream& input) {
  const char* name = picture_format(format, *input.picture.format);
  const bool is_gray = find_format(name)->family() == Family::gray;
  return Owned<GstCaps>(gst_caps_new_simple(
      "video/x-raw", "format", G_TYPE_STRING, name, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1,
      "colorimetry", G_TYPE_STRING, is_gray ? "1:4:7:1" : "sRGB", nullptr));
}

Owned<GstCaps> video_caps(GstElement* encoder, const VideoStream& input, bool is_hdr) {
  Owned<GstCaps> caps = caps_with_formats([&](const Format& format) {
    return format.chroma == Subsampling{1, 1} && !format.find('A') &&
           format.depth == (is_hdr ? 10 : 8);
  });
  const Owned<GstCaps> taken(gst_pad_query_caps(pad_of(encoder, "sink").get(), nullptr));
  if (gst_caps_can_intersect(without_features(taken.get()).get(), caps.get()) == FALSE) {
    return Owned<GstCaps>(gst_caps_new_any());
  }
  const Owned<GstCaps> made(gst_pad_query_caps(pad_of(encoder, "src").get(), nullptr));
  const auto makes = [&](const char* codec) {
    return gst_caps_can_intersect(made.get(),
                                  Owned<GstCaps>(gst_caps_new_empty_simple(codec)).get()) != FALSE;
  };
  if (!makes("image/jpeg")) {
    // Where players take chroma to be, since encoders do not say.
    gst_caps_set_simple(caps.get(), "chroma-site", G_TYPE_STRING, "mpeg2", nullptr);
    // vp9enc labels its stream only for a colorimetry that has a name.
    const bool is_standard = input.picture.light.codes_like({});
    if (!is_hdr && (!is_standard || makes("video/x-vp9"))) {
      const bool stays_601 =
          is_standard && input.info.colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT601;
      gst_caps_set_simple(caps.get(), "colorimetry", G_TYPE_STRING, stays_601 ? "bt601" : "bt709",
                          nullptr);
    }
  }
  return in_each_memory(caps.get(), true);
}

}  // namespace cudafilters::media
