#include "gst/media/common/labels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <string_view>

#include "gst/caps/colour.hpp"

namespace cudafilters::media {
namespace {

constexpr int kChromaticityUnits = 50000;
constexpr int kLuminanceUnits = 10000;

struct Site {
  AVChromaLocation theirs;
  GstVideoChromaSite ours;
};

constexpr auto kSites = std::to_array<Site>({{AVCHROMA_LOC_LEFT, GST_VIDEO_CHROMA_SITE_MPEG2},
                                             {AVCHROMA_LOC_CENTER, GST_VIDEO_CHROMA_SITE_JPEG},
                                             {AVCHROMA_LOC_TOPLEFT, GST_VIDEO_CHROMA_SITE_COSITED},
                                             {AVCHROMA_LOC_TOP, GST_VIDEO_CHROMA_SITE_V_COSITED}});

/// The first that is known. GStreamer's enums are 0 where they are not.
template <class Enum>
Enum first_known(Enum stream, Enum container, Enum usual) {
  return stream != 0 ? stream : container != 0 ? container : usual;
}

GstVideoColorRange range_of(AVColorRange range) {
  return range == AVCOL_RANGE_JPEG   ? GST_VIDEO_COLOR_RANGE_0_255
         : range == AVCOL_RANGE_MPEG ? GST_VIDEO_COLOR_RANGE_16_235
                                     : GST_VIDEO_COLOR_RANGE_UNKNOWN;
}

GstVideoColorMatrix yuv_matrix_of(AVColorSpace matrix) {
  return matrix == AVCOL_SPC_RGB ? GST_VIDEO_COLOR_MATRIX_UNKNOWN
                                 : gst_video_color_matrix_from_iso(matrix);
}

template <class Type>
std::optional<Type> read_as(Bytes bytes) {
  if (bytes.size() < sizeof(Type)) {
    return std::nullopt;
  }
  Type value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

template <class Type>
Bytes bytes_of(const Type& value) {
  return {reinterpret_cast<const std::uint8_t*>(&value), sizeof value};
}

template <class Whole>
Whole in_units(AVRational value, int units) {
  return static_cast<Whole>(av_rescale_q(1, value, {1, units}));
}

void add_light(const GstCaps* caps, AVStream& stream) {
  if (GstVideoMasteringDisplayInfo ours{};
      gst_video_mastering_display_info_from_caps(&ours, caps) != FALSE) {
    AVMasteringDisplayMetadata display{
        .white_point = {{ours.white_point.x, kChromaticityUnits},
                        {ours.white_point.y, kChromaticityUnits}},
        .min_luminance = {static_cast<int>(ours.min_display_mastering_luminance), kLuminanceUnits},
        .max_luminance = {static_cast<int>(ours.max_display_mastering_luminance), kLuminanceUnits},
        .has_primaries = 1,
        .has_luminance = 1};
    for (int primary = 0; primary < 3; ++primary) {
      display.display_primaries[primary][0] = {ours.display_primaries[primary].x,
                                               kChromaticityUnits};
      display.display_primaries[primary][1] = {ours.display_primaries[primary].y,
                                               kChromaticityUnits};
    }
    add_side_data(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, bytes_of(display));
  }
  if (GstVideoContentLightLevel ours{};
      gst_video_content_light_level_from_caps(&ours, caps) != FALSE) {
    const AVContentLightMetadata level{ours.max_content_light_level,
                                       ours.max_frame_average_light_level};
    add_side_data(stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, bytes_of(level));
  }
}

}  // namespace

FrameLabeller::FrameLabeller(const AVStream& stream, AVRational rate, bool is_picture)
    : range_(stream.codecpar->color_range),
      matrix_(stream.codecpar->color_space),
      transfer_(stream.codecpar->color_trc),
      primaries_(stream.codecpar->color_primaries),
      pixel_shape_(stream.sample_aspect_ratio),
      rate_(rate),
      is_picture_(is_picture) {
  note_light(side_data(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA),
             side_data(stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL));
}

void FrameLabeller::note_light(Bytes mastering_display, Bytes light_level) {
  if (const auto display = read_as<AVMasteringDisplayMetadata>(mastering_display);
      display && display->has_luminance != 0 && display->has_primaries != 0) {
    const auto point = [](const AVRational* xy) {
      return GstVideoMasteringDisplayInfoCoordinates{in_units<guint16>(xy[0], kChromaticityUnits),
                                                     in_units<guint16>(xy[1], kChromaticityUnits)};
    };
    mastering_display_ = {
        {point(display->display_primaries[0]), point(display->display_primaries[1]),
         point(display->display_primaries[2])},
        point(display->white_point),
        in_units<guint32>(display->max_luminance, kLuminanceUnits),
        in_units<guint32>(display->min_luminance, kLuminanceUnits)};
  }
  if (const auto level = read_as<AVContentLightMetadata>(light_level)) {
    light_level_ = {static_cast<guint16>(level->MaxCLL), static_cast<guint16>(level->MaxFALL)};
  }
}

GstVideoColorimetry FrameLabeller::colorimetry_of(const AVFrame& frame) const {
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  const bool is_rgb = (format.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
  const bool is_yuv = !is_rgb && format.nb_components >= 3;
  const bool is_video = is_yuv && !is_picture_;
  const bool is_hd = is_video && (frame.width >= 1280 || frame.height > 576);
  const bool is_full = !is_yuv || std::string_view(format.name).starts_with("yuvj");

  GstVideoColorimetry colour{};
  colour.range =
      is_rgb ? GST_VIDEO_COLOR_RANGE_0_255
             : first_known(range_of(frame.color_range), range_of(range_),
                           is_full ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235);
  colour.matrix =
      is_rgb ? GST_VIDEO_COLOR_MATRIX_RGB
             : first_known(yuv_matrix_of(frame.colorspace), yuv_matrix_of(matrix_),
                           is_hd ? GST_VIDEO_COLOR_MATRIX_BT709 : GST_VIDEO_COLOR_MATRIX_BT601);
  const bool is_sd = is_video && colour.matrix == GST_VIDEO_COLOR_MATRIX_BT601 && !is_hd;
  colour.transfer = first_known(gst_video_transfer_function_from_iso(frame.color_trc),
                                gst_video_transfer_function_from_iso(transfer_),
                                is_sd      ? GST_VIDEO_TRANSFER_BT601
                                : is_video ? GST_VIDEO_TRANSFER_BT709
                                           : GST_VIDEO_TRANSFER_SRGB);
  const bool is_wide = light_of(colour).transfer != Light::Transfer::sdr ||
                       colour.matrix == GST_VIDEO_COLOR_MATRIX_BT2020;
  colour.primaries = first_known(gst_video_color_primaries_from_iso(frame.color_primaries),
                                 gst_video_color_primaries_from_iso(primaries_),
                                 is_wide ? GST_VIDEO_COLOR_PRIMARIES_BT2020
                                 : is_sd ? GST_VIDEO_COLOR_PRIMARIES_SMPTE170M
                                         : GST_VIDEO_COLOR_PRIMARIES_BT709);
  return colour;
}

Owned<GstCaps> FrameLabeller::caps_of(const AVFrame& frame, GstVideoFormat format) {
  note_light(side_data(frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA),
             side_data(frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL));
  // Here the container wins, as in players: that is where editors put a new shape.
  AVRational shape = pixel_shape_.num > 0 ? pixel_shape_ : frame.sample_aspect_ratio;
  if (shape.num <= 0 || shape.den <= 0) {
    shape = {1, 1};
  }
  Owned<GstCaps> caps(gst_caps_new_simple(
      "video/x-raw", "format", G_TYPE_STRING, gst_video_format_to_string(format), "width",
      G_TYPE_INT, frame.width, "height", G_TYPE_INT, frame.height, "interlace-mode", G_TYPE_STRING,
      "progressive", "pixel-aspect-ratio", GST_TYPE_FRACTION, shape.num, shape.den, "framerate",
      GST_TYPE_FRACTION, rate_.num, rate_.den, nullptr));
  GstStructure* structure = gst_caps_get_structure(caps.get(), 0);

  const GstVideoFormatInfo* info = gst_video_format_get_info(format);
  GstVideoColorimetry colour = colorimetry_of(frame);
  if (GST_VIDEO_FORMAT_INFO_IS_RGB(info)) {
    colour.range = GST_VIDEO_COLOR_RANGE_0_255;
    colour.matrix = GST_VIDEO_COLOR_MATRIX_RGB;
  }
  set_colorimetry(structure, colour);
  if (GST_VIDEO_FORMAT_INFO_IS_YUV(info) && GST_VIDEO_FORMAT_INFO_W_SUB(info, 1) > 0) {
    const auto* site = std::ranges::find(kSites, frame.chroma_location, &Site::theirs);
    set_chroma_site(structure, site != kSites.end() ? site->ours
                               : is_picture_        ? GST_VIDEO_CHROMA_SITE_JPEG
                                                    : GST_VIDEO_CHROMA_SITE_MPEG2);
  }
  if (mastering_display_) {
    gst_video_mastering_display_info_add_to_caps(&*mastering_display_, caps.get());
  }
  if (light_level_) {
    gst_video_content_light_level_add_to_caps(&*light_level_, caps.get());
  }
  return caps;
}

void label_stream(const GstCaps* caps, AVStream& stream) {
  const GstStructure* structure = gst_caps_get_structure(caps, 0);
  AVCodecParameters& codec = *stream.codecpar;
  if (AVRational rate{};
      gst_structure_get_fraction(structure, "framerate", &rate.num, &rate.den) != FALSE &&
      rate.num > 0) {
    stream.avg_frame_rate = rate;
  }
  if (AVRational shape{}; gst_structure_get_fraction(structure, "pixel-aspect-ratio", &shape.num,
                                                     &shape.den) != FALSE) {
    stream.sample_aspect_ratio = codec.sample_aspect_ratio = shape;
  }
  const char* text = gst_structure_get_string(structure, "colorimetry");
  if (GstVideoColorimetry colour{};
      text != nullptr && gst_video_colorimetry_from_string(&colour, text) != FALSE) {
    codec.color_range =
        colour.range == GST_VIDEO_COLOR_RANGE_0_255 ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    codec.color_space = static_cast<AVColorSpace>(gst_video_color_matrix_to_iso(colour.matrix));
    codec.color_trc = static_cast<AVColorTransferCharacteristic>(
        gst_video_transfer_function_to_iso(colour.transfer));
    codec.color_primaries =
        static_cast<AVColorPrimaries>(gst_video_color_primaries_to_iso(colour.primaries));
  }
  if (const char* site = gst_structure_get_string(structure, "chroma-site")) {
    const auto* found =
        std::ranges::find(kSites, gst_video_chroma_site_from_string(site), &Site::ours);
    codec.chroma_location = found != kSites.end() ? found->theirs : AVCHROMA_LOC_UNSPECIFIED;
  }
  add_light(caps, stream);
}

}  // namespace cudafilters::media
