#include "gst/device/buffer_layout.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

#include "core/error.hpp"

namespace cudafilters {
namespace {

std::string describe(GstVideoFormat format, std::int64_t width, std::int64_t height) {
  const char* name = gst_video_format_to_string(format);
  return std::to_string(width) + "x" + std::to_string(height) + " " +
         (name != nullptr ? name : "?");
}

void check_meta(const GstVideoMeta& meta, const VideoStream& stream) {
  const GstVideoInfo& info = stream.info;
  if ((!stream.bayer && meta.format != GST_VIDEO_INFO_FORMAT(&info)) ||
      meta.n_planes != info.finfo->n_planes || std::cmp_less(meta.width, info.width) ||
      std::cmp_less(meta.height, info.height)) {
    refuse_input("The buffer's video meta (" + describe(meta.format, meta.width, meta.height) +
                 ", " + std::to_string(meta.n_planes) + " planes) does not fit the caps (" +
                 stream.describe() + ")");
  }
}

void check_window(const GstVideoCropMeta& window, const GstVideoMeta* meta,
                  const Picture& picture) {
  const std::int64_t spare_columns =
      meta != nullptr ? std::int64_t{meta->width} - picture.width : 0;
  const std::int64_t spare_rows = meta != nullptr ? std::int64_t{meta->height} - picture.height : 0;
  if (window.x > std::min<std::int64_t>(spare_columns, kMaxSide) ||
      window.y > std::min<std::int64_t>(spare_rows, kMaxSide)) {
    refuse_input("The buffer's crop meta reaches outside its frame");
  }
  if (picture.format->storage == Storage::v210 && window.x % picture.format->texel_width(0) != 0) {
    refuse_input("The crop meta of a v210 buffer must start on a multiple of 6 pixels");
  }
}

}  // namespace

const GstVideoMeta* layout_meta(GstBuffer* buffer, const VideoStream& stream) {
  // Bayer has no video format, so a pool may give it a meta that has no planes and says nothing.
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  return meta != nullptr && stream.bayer && meta->n_planes == 0 ? nullptr : meta;
}

const GstVideoCropMeta* picture_window(GstBuffer* buffer, const Picture& picture) {
  const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(buffer);
  const bool whole = crop != nullptr && std::cmp_equal(crop->width, picture.width) &&
                     std::cmp_equal(crop->height, picture.height);
  return whole ? crop : nullptr;
}

bool crop_splits_texels(GstBuffer* buffer, const Picture& picture) {
  const GstVideoCropMeta* window =
      picture.format->is_packed_422() ? picture_window(buffer, picture) : nullptr;
  return window != nullptr && window->x % 2 == 1;
}

BufferLayout locate_planes(GstBuffer* buffer, const VideoStream& stream,
                           const GstVideoInfo& fallback) {
  const Picture& picture = stream.picture;
  const gsize size = gst_buffer_get_size(buffer);
  const GstVideoMeta* meta = layout_meta(buffer, stream);
  if (meta != nullptr) {
    check_meta(*meta, stream);
  } else if (size < fallback.size) {
    refuse_input("The buffer is too short for its caps: it has " + std::to_string(size) +
                 " bytes, and " + stream.describe() + " needs " + std::to_string(fallback.size));
  }
  const GstVideoCropMeta* window = picture_window(buffer, picture);
  if (window != nullptr) {
    check_window(*window, meta, picture);
  }

  Picture stored = picture;
  stored.width += crop_splits_texels(buffer, picture) ? 1 : 0;
  const Geometry geometry = stored.geometry();
  BufferLayout layout{};
  for (int plane = 0; plane < geometry.plane_count; ++plane) {
    const Extent& extent = geometry.planes[plane];
    const gsize offset = meta != nullptr ? meta->offset[plane] : fallback.offset[plane];
    const std::int64_t stride = meta != nullptr ? meta->stride[plane] : fallback.stride[plane];
    const auto where = [&] {
      return ": plane " + std::to_string(plane) + " has " + std::to_string(extent.rows) +
             " rows of " + std::to_string(extent.row_bytes) + " bytes at offset " +
             std::to_string(offset) + " and stride " + std::to_string(stride) + ", in " +
             std::to_string(size) + " bytes";
    };
    if (std::abs(stride) < extent.row_bytes) {
      refuse_input("The buffer's video meta has a stride that is shorter than a row" + where());
    }
    // With the offset capped, all terms are far too small to overflow.
    auto first = static_cast<std::int64_t>(std::min(offset, size));
    if (window != nullptr) {
      const Subsampling subsampling = picture.format->subsampling(plane);
      first += ((window->y >> subsampling.y) * stride) +
               (std::int64_t{window->x} / picture.format->texel_width(plane) *
                picture.format->texel_bytes(plane));
    }
    const std::int64_t last = first + ((extent.rows - 1) * stride);
    const std::int64_t begin = std::min(first, last);
    const std::int64_t end = std::max(first, last) + extent.row_bytes;
    if (offset >= size || begin < 0 || std::cmp_greater(end, size)) {
      refuse_input("The buffer's video meta points past the buffer" + where());
    }
    layout[plane] = {static_cast<gsize>(first), stride, static_cast<gsize>(begin),
                     static_cast<gsize>(end)};
  }
  return layout;
}

bool has_excuse_for_no_picture(GstBuffer* buffer, const VideoStream& stream) {
  constexpr guint kExcuses = GST_BUFFER_FLAG_GAP | GST_BUFFER_FLAG_CORRUPTED |
                             GST_BUFFER_FLAG_DECODE_ONLY | GST_BUFFER_FLAG_HEADER;
  if ((GST_BUFFER_FLAGS(buffer) & kExcuses) == 0) {
    return false;
  }
  try {
    locate_planes(buffer, stream, stream.info);
    return false;
  } catch (const Error&) {
    return true;
  }
}

bool has_default_layout(GstBuffer* buffer, const VideoStream& stream) {
  const GstVideoInfo& info = stream.info;
  const BufferLayout layout = locate_planes(buffer, stream, info);
  for (guint plane = 0; plane < info.finfo->n_planes; ++plane) {
    if (layout[plane].first_row != info.offset[plane] ||
        layout[plane].stride != info.stride[plane]) {
      return false;
    }
  }
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  return meta == nullptr ||
         (std::cmp_equal(meta->width, info.width) && std::cmp_equal(meta->height, info.height));
}

}  // namespace cudafilters
