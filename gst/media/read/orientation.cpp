#include "gst/media/read/orientation.hpp"

#include <gst/tag/tag.h>

#include <array>
#include <cmath>
#include <cstring>

#include "gst/common/handles.hpp"

namespace cudafilters::media {
namespace {

using DisplayMatrix = std::array<std::int32_t, 9>;

/// The matrix takes (x, y) to (a x + c y, b x + d y).
GstVideoOrientationMethod turn_of(Bytes stored) {
  DisplayMatrix matrix{};
  std::memcpy(matrix.data(), stored.data(), sizeof matrix);
  const double a = matrix[0];
  const double b = matrix[1];
  const double c = matrix[3];
  const double d = matrix[4];
  if (std::abs(a) >= std::abs(b)) {
    return a >= 0 ? (d >= 0 ? GST_VIDEO_ORIENTATION_IDENTITY : GST_VIDEO_ORIENTATION_VERT)
                  : (d >= 0 ? GST_VIDEO_ORIENTATION_HORIZ : GST_VIDEO_ORIENTATION_180);
  }
  return b > 0 ? (c > 0 ? GST_VIDEO_ORIENTATION_UL_LR : GST_VIDEO_ORIENTATION_90R)
               : (c > 0 ? GST_VIDEO_ORIENTATION_90L : GST_VIDEO_ORIENTATION_UR_LL);
}

GstVideoOrientationMethod turn_of_exif_value(const char* text) {
  constexpr std::array kTurns{GST_VIDEO_ORIENTATION_IDENTITY, GST_VIDEO_ORIENTATION_HORIZ,
                              GST_VIDEO_ORIENTATION_180,      GST_VIDEO_ORIENTATION_VERT,
                              GST_VIDEO_ORIENTATION_UL_LR,    GST_VIDEO_ORIENTATION_90R,
                              GST_VIDEO_ORIENTATION_UR_LL,    GST_VIDEO_ORIENTATION_90L};
  const guint64 index = g_ascii_strtoull(text, nullptr, 10) - 1;
  return index < kTurns.size() ? kTurns.at(index) : GST_VIDEO_ORIENTATION_IDENTITY;
}

GstVideoOrientationMethod turn_of_exif(Bytes exif) {
  const Owned<GstBuffer> buffer(gst_buffer_new_memdup(exif.data(), exif.size()));
  GstVideoOrientationMethod turn = GST_VIDEO_ORIENTATION_IDENTITY;
  if (GstTagList* tags = gst_tag_list_from_exif_buffer_with_tiff_header(buffer.get())) {
    gst_video_orientation_from_tag(tags, &turn);
    gst_tag_list_unref(tags);
  }
  return turn;
}

}  // namespace

// Before FFmpeg 8 a WebP has only the value as text, and a PNG or TIFF nothing.
GstVideoOrientationMethod upright_turn(const AVStream& stream, const AVFrame& first, Bytes exif) {
  for (const Bytes matrix : {side_data(first, AV_FRAME_DATA_DISPLAYMATRIX),
                             side_data(stream, AV_PKT_DATA_DISPLAYMATRIX)}) {
    if (matrix.size() >= sizeof(DisplayMatrix)) {
      return turn_of(matrix);
    }
  }
  if (const char* value = entry(first.metadata, "Orientation")) {
    return turn_of_exif_value(value);
  }
  return exif.empty() ? GST_VIDEO_ORIENTATION_IDENTITY : turn_of_exif(exif);
}

}  // namespace cudafilters::media
