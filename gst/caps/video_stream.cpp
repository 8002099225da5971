#include "gst/caps/video_stream.hpp"

#include <string>

#include "core/error.hpp"
#include "gst/caps/bayer_caps.hpp"
#include "gst/caps/caps.hpp"
#include "gst/caps/colour.hpp"

namespace cudafilters {
namespace {

void check_size(const VideoStream& stream, std::size_t bytes) {
  if (bytes > kMaxFrameBytes) {
    refuse_input("A " + stream.describe() + " frame is over the limit of 1 GiB");
  }
}

VideoStream raw_stream(const GstCaps* caps, std::optional<Bayer> bayer = std::nullopt) {
  const GstStructure* structure = gst_caps_get_structure(caps, 0);
  const gchar* format = gst_structure_get_string(structure, "format");
  VideoStream stream{.picture = {find_format(format != nullptr ? format : "")},
                     .cuda_memory = names_cuda_memory(caps, 0),
                     .bayer = bayer};
  Picture& picture = stream.picture;
  gst_structure_get_int(structure, "width", &picture.width);
  gst_structure_get_int(structure, "height", &picture.height);
  if (picture.format == nullptr || picture.width < 1 || picture.height < 1) {
    refuse_input("The caps lack a supported format, a width or a height");
  }
  if (picture.width > kMaxSide || picture.height > kMaxSide) {
    refuse_input("A " + stream.describe() + " frame is over the limit of 32768 a side");
  }

  // Before GStreamer parses the caps, since it gives up on large frames without saying why.
  check_size(stream, picture.geometry().bytes());
  if (gst_video_info_from_caps(&stream.info, caps) == FALSE) {
    refuse_input("The caps do not describe raw video");
  }
  check_size(stream, stream.info.size);
  if (stream.info.interlace_mode == GST_VIDEO_INTERLACE_MODE_FIELDS) {
    refuse_input("Fields stored apart (interlace-mode=fields) are not supported");
  }

  stream.info.colorimetry = read_colorimetry(structure, stream.info);
  stream.info.chroma_site = read_chroma_site(structure, stream.info);
  const bool limited = stream.info.colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235;
  picture.range = limited ? Range::limited : Range::full;
  picture.siting = {(stream.info.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0,
                    (stream.info.chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0};
  picture.light = read_light(caps);
  LumaShares shares;
  if (gst_video_color_matrix_get_Kr_Kb(stream.info.colorimetry.matrix, &shares.red, &shares.blue) !=
      FALSE) {
    picture.matrix = shares;
  }
  return stream;
}

VideoStream bayer_stream(const GstStructure* structure) {
  const StoredBayer stored = read_bayer(structure);
  VideoStream stream = raw_stream(stored.as_gray.get(), stored.bayer);
  const Picture& picture = stream.picture;
  if (picture.width < 4 || picture.height < 4) {
    refuse_input("A Bayer frame must be at least 4x4, and this one is " +
                 std::to_string(picture.width) + "x" + std::to_string(picture.height));
  }
  stream.info.stride[0] = round_up(picture.width, 4) * picture.format->texel_bytes(0);
  stream.info.size = static_cast<gsize>(stream.info.stride[0]) * picture.height;
  return stream;
}

}  // namespace

std::string VideoStream::describe() const {
  return std::to_string(picture.width) + "x" + std::to_string(picture.height) + " " +
         (bayer ? std::to_string(bayer->depth) + "-bit Bayer" : std::string(picture.format->name));
}

bool VideoStream::is_interlaced(GstBuffer* buffer) const {
  return info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED
             ? GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED)
             : info.interlace_mode != GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
}

VideoStream VideoStream::from_caps(const GstCaps* caps) {
  const GstStructure* structure = gst_caps_get_structure(caps, 0);
  return gst_structure_has_name(structure, kBayerMediaType) != FALSE ? bayer_stream(structure)
                                                                     : raw_stream(caps);
}

}  // namespace cudafilters
