#include "gst/caps/colour.hpp"

#include <optional>

#include "gst/caps/caps.hpp"
#include "gst/caps/video_stream.hpp"

namespace cudafilters {
namespace {

constexpr int kLastStandardDefinitionRow = 576;

void set_text(GstStructure* structure, const char* field, const Owned<gchar>& text) {
  if (text) {
    gst_structure_set(structure, field, G_TYPE_STRING, text.get(), nullptr);
  } else {
    gst_structure_remove_field(structure, field);
  }
}

std::optional<GstVideoColorimetry> stated_colorimetry(const GstStructure* structure) {
  GstVideoColorimetry stated{};
  const gchar* text = gst_structure_get_string(structure, "colorimetry");
  const bool parses = text != nullptr && gst_video_colorimetry_from_string(&stated, text) != FALSE;
  return parses ? std::optional(stated) : std::nullopt;
}

}  // namespace

GstVideoColorMatrix default_yuv_matrix(int height) {
  return height > kLastStandardDefinitionRow ? GST_VIDEO_COLOR_MATRIX_BT709
                                             : GST_VIDEO_COLOR_MATRIX_BT601;
}

GstVideoChromaSite default_chroma_site(int height) {
  return height > kLastStandardDefinitionRow ? GST_VIDEO_CHROMA_SITE_MPEG2
                                             : GST_VIDEO_CHROMA_SITE_JPEG;
}

GstVideoColorimetry read_colorimetry(const GstStructure* structure, const GstVideoInfo& parsed) {
  const std::optional<GstVideoColorimetry> found = stated_colorimetry(structure);
  if (!found) {
    return parsed.colorimetry;
  }
  GstVideoColorimetry stated = *found;
  const bool yuv = GST_VIDEO_INFO_IS_YUV(&parsed);
  if (stated.range != GST_VIDEO_COLOR_RANGE_0_255 && stated.range != GST_VIDEO_COLOR_RANGE_16_235) {
    stated.range = yuv ? GST_VIDEO_COLOR_RANGE_16_235 : GST_VIDEO_COLOR_RANGE_0_255;
  }
  if (GST_VIDEO_INFO_IS_RGB(&parsed)) {
    stated.matrix = GST_VIDEO_COLOR_MATRIX_RGB;
  } else if (stated.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN ||
             stated.matrix == GST_VIDEO_COLOR_MATRIX_RGB) {
    stated.matrix = yuv ? default_yuv_matrix(parsed.height) : GST_VIDEO_COLOR_MATRIX_BT601;
  }
  return stated;
}

GstVideoChromaSite read_chroma_site(const GstStructure* structure, const GstVideoInfo& parsed) {
  if (!GST_VIDEO_INFO_IS_YUV(&parsed)) {
    return parsed.chroma_site;
  }
  const gchar* text = gst_structure_get_string(structure, "chroma-site");
  const GstVideoChromaSite site =
      text != nullptr ? gst_video_chroma_site_from_string(text) : GST_VIDEO_CHROMA_SITE_UNKNOWN;
  return site != GST_VIDEO_CHROMA_SITE_UNKNOWN ? site : default_chroma_site(parsed.height);
}

void set_colorimetry(GstStructure* structure, const GstVideoColorimetry& colorimetry) {
  set_text(structure, "colorimetry", Owned<gchar>(gst_video_colorimetry_to_string(&colorimetry)));
}

void set_chroma_site(GstStructure* structure, GstVideoChromaSite site) {
  set_text(structure, "chroma-site", Owned<gchar>(gst_video_chroma_site_to_string(site)));
}

void complete_colorimetry(GstStructure* structure, const GstVideoColorimetry& colorimetry) {
  const std::optional<GstVideoColorimetry> stated = stated_colorimetry(structure);
  if (stated && (stated->range != colorimetry.range || stated->matrix != colorimetry.matrix)) {
    set_colorimetry(structure, colorimetry);
  }
}

void state_colour(GstStructure* structure, const GstVideoColorimetry& colorimetry,
                  GstVideoChromaSite site) {
  // mp4mux 1.22 crashes on 4:2:0 VP9 that has a colorimetry and no chroma site. So 4:2:0 gets both,
  // and other formats get no more than they need, since videoconvert would hand on the one alone.
  const auto as_it_reads = [&] {
    return VideoStream::from_caps(caps_of(copy_of(structure)).get());
  };
  const VideoStream before = as_it_reads();
  const Subsampling chroma = before.picture.format->chroma;
  if (chroma.y == 1 || gst_structure_has_field(structure, "colorimetry") != FALSE ||
      gst_video_colorimetry_is_equal(&before.info.colorimetry, &colorimetry) == FALSE) {
    set_colorimetry(structure, colorimetry);
  }
  if (chroma.y == 1 || (chroma.x == 1 && as_it_reads().info.chroma_site != site)) {
    set_chroma_site(structure, site);
  }
}

}  // namespace cudafilters
