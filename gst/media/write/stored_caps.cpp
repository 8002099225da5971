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
  const Owned<GstCaps> jpeg(gst_caps_new_empty_simple("image/jpeg"));
  if (gst_caps_can_intersect(made.get(), jpeg.get()) == FALSE) {
    // Where players take chroma to be, since encoders do not say.
    gst_caps_set_simple(caps.get(), "chroma-site", G_TYPE_STRING, "mpeg2", nullptr);
    if (!is_hdr && !input.picture.light.codes_like({})) {
      gst_caps_set_simple(caps.get(), "colorimetry", G_TYPE_STRING, "bt709", nullptr);
    }
  }
  return in_each_memory(caps.get(), true);
}

}  // namespace cudafilters::media
