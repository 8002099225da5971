#include "gst/media/pictures/png.hpp"

#include <png.h>

#include <algorithm>
#include <new>

#include "gst/common/handles.hpp"
#include "gst/common/png_codec.hpp"

namespace cudafilters::media {
namespace {

/// libpng's usual 6 takes three times as long, for files that are 3% smaller.
constexpr int kCompressionLevel = 3;

void write_bytes(png_structp png, png_bytep bytes, std::size_t count) {
  auto& file = *static_cast<std::vector<std::uint8_t>*>(png_get_io_ptr(png));
  try {
    file.insert(file.end(), bytes, bytes + count);
    return;
  } catch (const std::bad_alloc&) {
    file = {};
  }
  png_error(png, "out of memory");
}

bool is_opaque_rgba64(const MappedFrame& frame) {
  if (GST_VIDEO_INFO_FORMAT(&frame.info()) != GST_VIDEO_FORMAT_RGBA64_BE) {
    return false;
  }
  for (int row = 0; row < frame.info().height; ++row) {
    for (int column = 0; column < frame.info().width; ++column) {
      if (GST_READ_UINT16_BE(frame.row(row) + 8 * column + 6) != 0xFFFF) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

PictureHeader read_png_header(std::span<const std::uint8_t> file) {
  PngCodec codec(PngCodec::Use::read);
  if (!codec.read_header(file)) {
    return {};
  }
  PictureHeader header{png_get_image_width(codec.png, codec.info),
                       png_get_image_height(codec.png, codec.info)};
  png_charp name = nullptr;
  int compression = 0;
  png_bytep bytes = nullptr;
  png_uint_32 size = 0;
  if (png_get_iCCP(codec.png, codec.info, &name, &compression, &bytes, &size) != 0) {
    header.details.colour_profile.assign(bytes, bytes + size);
  }
  if (png_get_eXIf_1(codec.png, codec.info, &size, &bytes) != 0) {
    header.details.exif.assign(bytes, bytes + size);
  }
  png_textp texts = nullptr;
  const int count = png_get_text(codec.png, codec.info, &texts, nullptr);
  for (const png_text& text : std::span(texts, count)) {
    const char* charset = text.compression >= PNG_ITXT_COMPRESSION_NONE ? "UTF-8" : "ISO-8859-1";
    if (const Owned<gchar> value{
            g_convert(text.text, -1, "UTF-8", charset, nullptr, nullptr, nullptr)}) {
      header.details.text.emplace_back(text.key, value.get());
    }
  }
  return header;
}

std::vector<std::uint8_t> encode_png(const MappedFrame& frame, PictureDetails details) {
  const GstVideoInfo& picture = frame.info();
  const bool drops_alpha = is_opaque_rgba64(frame);
  const int colour = GST_VIDEO_INFO_IS_GRAY(&picture)                     ? PNG_COLOR_TYPE_GRAY
                     : GST_VIDEO_INFO_HAS_ALPHA(&picture) && !drops_alpha ? PNG_COLOR_TYPE_RGBA
                                                                          : PNG_COLOR_TYPE_RGB;
  std::vector<png_text> texts;
  for (auto& [key, value] : details.text) {
    const bool is_plain = g_str_is_ascii(value.c_str()) != FALSE;
    texts.push_back(
        {.compression = is_plain ? PNG_TEXT_COMPRESSION_NONE : PNG_ITXT_COMPRESSION_NONE,
         .key = key.data(),
         .text = value.data()});
  }
  std::vector<std::uint8_t> file;
  PngCodec codec(PngCodec::Use::write);
  const bool is_written = codec.attempt([&] {
    png_set_write_fn(codec.png, &file, write_bytes, [](png_structp /*png*/) {});
    png_set_benign_errors(codec.png, 1);  // Such as an old sRGB profile, which it then leaves out.
    png_set_compression_level(codec.png, kCompressionLevel);
    png_set_IHDR(codec.png, codec.info, picture.width, picture.height,
                 static_cast<int>(GST_VIDEO_INFO_COMP_DEPTH(&picture, 0)), colour,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (!details.colour_profile.empty()) {
      png_set_iCCP(codec.png, codec.info, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
                   details.colour_profile.data(), details.colour_profile.size());
    }
    if (!details.exif.empty()) {
      png_set_eXIf_1(codec.png, codec.info, details.exif.size(), details.exif.data());
    }
    png_set_text(codec.png, codec.info, texts.data(), static_cast<int>(texts.size()));
    png_write_info(codec.png, codec.info);
    if (drops_alpha) {
      png_set_filler(codec.png, 0, PNG_FILLER_AFTER);
    }
    for (int row = 0; row < picture.height; ++row) {
      png_write_row(codec.png, frame.row(row));
    }
    png_write_end(codec.png, nullptr);
  });
  if (!is_written) {
    throw OutOfHostMemory();
  }
  return file;
}

}  // namespace cudafilters::media
