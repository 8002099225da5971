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

Light light_of(const GstVideoColorimetry& colorimetry) {
  Light light;
  if (colorimetry.transfer == GST_VIDEO_TRANSFER_SMPTE2084) {
    light.transfer = Light::Transfer::pq;
  } else if (colorimetry.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67) {
    light.transfer = Light::Transfer::hlg;
  }
  switch (colorimetry.primaries) {
    case GST_VIDEO_COLOR_PRIMARIES_UNKNOWN:
      light.primaries = light.transfer == Light::Transfer::sdr ? Light::Primaries::bt709
                                                               : Light::Primaries::bt2020;
      break;
    case GST_VIDEO_COLOR_PRIMARIES_BT2020:
      light.primaries = Light::Primaries::bt2020;
      break;
    case GST_VIDEO_COLOR_PRIMARIES_SMPTERP431:
      light.primaries = Light::Primaries::dci_p3;
      break;
    case GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432:
      light.primaries = Light::Primaries::display_p3;
      break;
    case GST_VIDEO_COLOR_PRIMARIES_ADOBERGB:
      light.primaries = Light::Primaries::adobe_rgb;
      break;
    default:  // The others are close to BT.709's, or are in truth used for video that has those.
      break;
  }
  return light;
}

Light stated_light(const GstStructure* structure) {
  return light_of(stated_colorimetry(structure).value_or(GstVideoColorimetry{}));
}

Light read_light(const GstCaps* caps) {
  Light light = stated_light(gst_caps_get_structure(caps, 0));
  const auto believe = [&](double nits) {
    light.pq_peak = nits >= 100 && nits <= 10000 ? nits : light.pq_peak;
  };
  if (GstVideoMasteringDisplayInfo display{};
      gst_video_mastering_display_info_from_caps(&display, caps) != FALSE) {
    believe(display.max_display_mastering_luminance / 10000.0);
  }
  if (GstVideoContentLightLevel content{};
      gst_video_content_light_level_from_caps(&content, caps) != FALSE) {
    believe(content.max_content_light_level);
  }
  return light;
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
