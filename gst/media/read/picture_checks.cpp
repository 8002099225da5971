#include "gst/media/read/picture_checks.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <string_view>

#include "core/files/jpeg_end.hpp"
#include "core/image/picture.hpp"
#include "gst/media/pictures/jpeg.hpp"
#include "gst/media/pictures/png.hpp"

namespace cudafilters::media {

namespace {

/// libavcodec makes a black picture of that.
bool is_tiff_of_rgb_jpeg(Bytes file) {
  const auto number = [&](std::size_t at, std::size_t size) {
    std::size_t value = 0;
    for (std::size_t index = 0; index < size && at + size <= file.size(); ++index) {
      value = value << 8 | file[at + (file[0] == 'M' ? index : size - 1 - index)];
    }
    return value;
  };
  const auto value_of = [&](std::size_t tag) {
    const std::size_t directory = number(4, 4);
    for (std::size_t index = 0; index < number(directory, 2); ++index) {
      if (const std::size_t at = directory + 2 + 12 * index; number(at, 2) == tag) {
        return number(at + 8, 2);
      }
    }
    return std::size_t{0};
  };
  constexpr std::size_t kCompression = 259;
  constexpr std::size_t kJpeg = 7;
  constexpr std::size_t kPhotometric = 262;
  constexpr std::size_t kRgb = 2;
  return value_of(kCompression) == kJpeg && value_of(kPhotometric) == kRgb;
}

}  // namespace

void check_size(const std::string& name, std::int64_t width, std::int64_t height) {
  const std::string size = name + " is " + std::to_string(width) + "x" + std::to_string(height);
  if (width > kMaxSide || height > kMaxSide) {
    refuse_input(size + ", which is over the limit of 32768 a side");
  }
  if (width > 0 && height > 0 && av_image_check_size(width, height, 0, nullptr) < 0) {
    refuse_input(size + ", which is over the decoder's limit of about 260 megapixels");
  }
}

std::vector<std::uint8_t> check_picture(const std::string& name, AVCodecID codec, Bytes file) {
  const std::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
  const auto require = [&](bool holds, const char* otherwise) {
    if (!holds) {
      throw Error(Error::Kind::undecodable, name + otherwise);
    }
  };
  switch (codec) {
    case AV_CODEC_ID_MJPEG: {
      require(text.starts_with("\xFF\xD8"), " is no picture of a kind that can be read");
      const PictureHeader header = read_jpeg_header(file);
      check_size(name, header.width, header.height);
      require(jpeg_end(file).has_value(), " is cut short");
      return {};
    }
    case AV_CODEC_ID_PNG: {
      const PictureHeader header = read_png_header(file);
      check_size(name, header.width, header.height);
      require(!text.starts_with("\x89PNG") || text.rfind("IEND\xAE\x42\x60\x82") != text.npos,
              " is cut short");
      return header.details.exif;
    }
    case AV_CODEC_ID_WEBP:
      require(text.size() <= 20 || text.substr(12, 4) != "VP8X" || (file[20] & 2) == 0,
              " is an animated WebP, which cannot be read");
      return {};
    case AV_CODEC_ID_TIFF:
      require(!is_tiff_of_rgb_jpeg(file), " is a TIFF with JPEG in RGB, which cannot be read");
      return {file.begin(), file.end()};  // EXIF is TIFF's own format.
    default:
      return {};
  }
}

}  // namespace cudafilters::media
