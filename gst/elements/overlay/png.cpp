// By libpng's own calls. Cairo's reader names every fault "out of memory", and libpng's simplified
// one spoils interlaced files of 16 bits.
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "core/files/text_file.hpp"
#include "gst/common/png_codec.hpp"
#include "gst/elements/overlay/artwork.hpp"

namespace cudafilters {
namespace {

constexpr std::size_t kMaxPngBytes = std::size_t{256} << 20;

void read_as_bgra(png_structp png, png_infop info, std::uint32_t* pixels) {
  png_set_expand(png);
  png_set_scale_16(png);
  png_set_gray_to_rgb(png);
  png_set_bgr(png);
  png_set_add_alpha(png, 0xff, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  const std::size_t width = png_get_image_width(png, info);
  for (int pass = 0; pass < passes; ++pass) {
    for (std::size_t row = 0; row < png_get_image_height(png, info); ++row) {
      png_read_row(png, reinterpret_cast<png_bytep>(pixels + (row * width)), nullptr);
    }
  }
}

}  // namespace

Sprite read_png(const std::string& path) {
  const Origin origin("the picture in " + path);
  const std::string file = read_file(origin, path, kMaxPngBytes);
  if (!file.starts_with("\x89PNG")) {
    origin.refuse(file.empty() ? "it is empty" : "it is not a PNG file");
  }

  PngCodec codec(PngCodec::Use::read);
  const auto require = [&](bool succeeded) {
    if (!succeeded) {
      origin.refuse(std::string("it is damaged: ") + codec.failure());
    }
  };
  std::span rest(reinterpret_cast<const std::uint8_t*>(file.data()), file.size());
  require(codec.read_header(rest));
  const std::size_t width = png_get_image_width(codec.png, codec.info);
  const std::size_t height = png_get_image_height(codec.png, codec.info);
  if (!Sprite::may_have_size(width, height)) {
    origin.refuse("it is " + std::to_string(width) + "x" + std::to_string(height) +
                  ", which is over the limit of 32768 a side and 1 GiB");
  }

  std::vector<std::uint32_t> pixels(width * height);
  require(codec.attempt([&] { read_as_bgra(codec.png, codec.info, pixels.data()); }));
  return {share_items(std::move(pixels)), static_cast<int>(width), static_cast<int>(height)};
}

}  // namespace cudafilters
