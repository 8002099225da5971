#include "gst/media/read/pixel_formats.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <algorithm>
#include <array>

namespace cudafilters::media {
namespace {

struct Twins {
  AVPixelFormat theirs;
  GstVideoFormat ours;
};

constexpr auto kTwins = std::to_array<Twins>({
    {AV_PIX_FMT_YUV420P, GST_VIDEO_FORMAT_I420},
    {AV_PIX_FMT_YUVJ420P, GST_VIDEO_FORMAT_I420},
    {AV_PIX_FMT_YUV422P, GST_VIDEO_FORMAT_Y42B},
    {AV_PIX_FMT_YUVJ422P, GST_VIDEO_FORMAT_Y42B},
    {AV_PIX_FMT_YUV444P, GST_VIDEO_FORMAT_Y444},
    {AV_PIX_FMT_YUVJ444P, GST_VIDEO_FORMAT_Y444},
    {AV_PIX_FMT_YUVA420P, GST_VIDEO_FORMAT_A420},
    {AV_PIX_FMT_NV12, GST_VIDEO_FORMAT_NV12},
    {AV_PIX_FMT_YUYV422, GST_VIDEO_FORMAT_YUY2},
    {AV_PIX_FMT_UYVY422, GST_VIDEO_FORMAT_UYVY},
    {AV_PIX_FMT_YUV420P10LE, GST_VIDEO_FORMAT_I420_10LE},
    {AV_PIX_FMT_YUV422P10LE, GST_VIDEO_FORMAT_I422_10LE},
    {AV_PIX_FMT_YUV444P10LE, GST_VIDEO_FORMAT_Y444_10LE},
    {AV_PIX_FMT_YUV420P12LE, GST_VIDEO_FORMAT_I420_12LE},
    {AV_PIX_FMT_YUV422P12LE, GST_VIDEO_FORMAT_I422_12LE},
    {AV_PIX_FMT_YUV444P12LE, GST_VIDEO_FORMAT_Y444_12LE},
    {AV_PIX_FMT_YUV444P16LE, GST_VIDEO_FORMAT_Y444_16LE},
    {AV_PIX_FMT_GRAY8, GST_VIDEO_FORMAT_GRAY8},
    {AV_PIX_FMT_GRAY16LE, GST_VIDEO_FORMAT_GRAY16_LE},
    {AV_PIX_FMT_GRAY16BE, GST_VIDEO_FORMAT_GRAY16_BE},
    {AV_PIX_FMT_RGB24, GST_VIDEO_FORMAT_RGB},
    {AV_PIX_FMT_BGR24, GST_VIDEO_FORMAT_BGR},
    {AV_PIX_FMT_RGBA, GST_VIDEO_FORMAT_RGBA},
    {AV_PIX_FMT_BGRA, GST_VIDEO_FORMAT_BGRA},
    {AV_PIX_FMT_ARGB, GST_VIDEO_FORMAT_ARGB},
    {AV_PIX_FMT_BGR0, GST_VIDEO_FORMAT_BGRx},
    {AV_PIX_FMT_GBRP, GST_VIDEO_FORMAT_GBR},
    {AV_PIX_FMT_GBRAP, GST_VIDEO_FORMAT_GBRA},
    {AV_PIX_FMT_GBRP10LE, GST_VIDEO_FORMAT_GBR_10LE},
    {AV_PIX_FMT_GBRP12LE, GST_VIDEO_FORMAT_GBR_12LE},
    {AV_PIX_FMT_RGBA64LE, GST_VIDEO_FORMAT_RGBA64_LE},
    {AV_PIX_FMT_RGBA64BE, GST_VIDEO_FORMAT_RGBA64_BE},
});

AVPixelFormat format_of(const AVFrame& frame) {
  return static_cast<AVPixelFormat>(frame.format);
}

bool has_translucent_entries(const AVFrame& frame) {
  const std::span palette(reinterpret_cast<const std::uint32_t*>(frame.data[1]), AVPALETTE_COUNT);
  // Entries that no pixel uses may be left as zeros.
  for (int row = 0; row < frame.height; ++row) {
    const std::span indices(frame.data[0] + std::ptrdiff_t{row} * frame.linesize[0], frame.width);
    if (std::ranges::any_of(indices, [&](std::uint8_t at) { return palette[at] >> 24 != 0xFF; })) {
      return true;
    }
  }
  return false;
}

const Twins& nearest(const AVFrame& frame) {
  if (const auto* own = std::ranges::find(kTwins, format_of(frame), &Twins::theirs);
      own != kTwins.end()) {
    return *own;
  }
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(format_of(frame));
  const bool is_deep = format.comp[0].depth > 8;
  const bool has_palette = (format.flags & AV_PIX_FMT_FLAG_PAL) != 0;
  const bool has_alpha =
      has_palette ? has_translucent_entries(frame) : (format.flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
  AVPixelFormat wide = is_deep ? AV_PIX_FMT_YUV444P16LE : AV_PIX_FMT_YUV444P;
  if (has_alpha || has_palette || (format.flags & AV_PIX_FMT_FLAG_RGB) != 0) {
    wide = is_deep ? AV_PIX_FMT_RGBA64LE : has_alpha ? AV_PIX_FMT_RGBA : AV_PIX_FMT_RGB24;
  } else if (format.nb_components == 1) {
    wide = is_deep ? AV_PIX_FMT_GRAY16LE : AV_PIX_FMT_GRAY8;
  }
  return *std::ranges::find(kTwins, wide, &Twins::theirs);
}

}  // namespace

GstVideoFormat nearest_format(const AVFrame& frame) {
  return nearest(frame).ours;
}

void settle_matrix_and_range(AVFrame& frame, const GstVideoColorimetry& colorimetry) {
  frame.colorspace = static_cast<AVColorSpace>(gst_video_color_matrix_to_iso(colorimetry.matrix));
  frame.color_range =
      colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255 ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
}

// Into a frame of libavcodec's, since swscale may write past the end of a row.
const AVFrame& FrameCopier::converted(const AVFrame& frame, AVPixelFormat format) {
  converter_.reset(sws_getCachedContext(
      converter_.release(), frame.width, frame.height, format_of(frame), frame.width, frame.height,
      format, SWS_BILINEAR | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP, nullptr,
      nullptr, nullptr));
  if (!converter_) {
    throw Error(Error::Kind::undecodable, std::string("Pixels in the format ") +
                                              av_get_pix_fmt_name(format_of(frame)) +
                                              " cannot be read");
  }
  const int* matrix = sws_getCoefficients(frame.colorspace);
  const int is_full = frame.color_range == AVCOL_RANGE_JPEG ? 1 : 0;
  constexpr int kOne = 1 << 16;
  sws_setColorspaceDetails(converter_.get(), matrix, is_full, matrix, is_full, 0, kOne, kOne);

  converted_ = new_frame();
  converted_->format = format;
  converted_->width = frame.width;
  converted_->height = frame.height;
  if (av_frame_get_buffer(converted_.get(), 0) < 0) {
    throw OutOfHostMemory();
  }
  sws_scale(converter_.get(), frame.data, frame.linesize, 0, frame.height, converted_->data,
            converted_->linesize);
  return *converted_;
}

void FrameCopier::copy(const AVFrame& frame, const MappedFrame& target) {
  const AVPixelFormat format = nearest(frame).theirs;
  const AVFrame& source = format == format_of(frame) ? frame : converted(frame, format);
  const int chroma_shift = av_pix_fmt_desc_get(format)->log2_chroma_h;
  for (int plane = 0; plane < av_pix_fmt_count_planes(format); ++plane) {
    const int rows = AV_CEIL_RSHIFT(frame.height, plane == 1 || plane == 2 ? chroma_shift : 0);
    av_image_copy_plane(target.row(0, plane), target.info().stride[plane], source.data[plane],
                        source.linesize[plane], av_image_get_linesize(format, frame.width, plane),
                        rows);
  }
}

}  // namespace cudafilters::media
