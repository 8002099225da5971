// By libpng itself. Cairo's reader calls every fault "out of memory", cannot tell a size before it
// decodes, and rounds colours by their alpha.
#include <png.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/files/text_file.hpp"
#include "gst/elements/overlay/artwork.hpp"

namespace cudafilters {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{256} << 20;

}  // namespace

Sprite read_png(const std::string& path) {
  const Origin origin("the picture in " + path);
  const std::string file = read_file(origin, path, kMaxFileBytes);
  if (!file.starts_with("\x89PNG")) {
    origin.refuse(file.empty() ? "it is empty" : "it is not a PNG file");
  }

  png_image image{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, decltype(&png_image_free)> owner(&image, png_image_free);
  const auto require = [&](int succeeded) {
    if (succeeded == 0) {
      origin.refuse("it is damaged or cut short (" + std::string(std::data(image.message)) + ")");
    }
  };
  require(png_image_begin_read_from_memory(&image, file.data(), file.size()));
  const std::size_t count = std::size_t{image.width} * image.height;
  if (image.width > kMaxSide || image.height > kMaxSide ||
      count * sizeof(std::uint32_t) > kMaxFrameBytes) {
    origin.refuse("it is " + std::to_string(image.width) + "x" + std::to_string(image.height) +
                  ", which is over the limit of 32768 a side and 1 GiB");
  }

  image.format = PNG_FORMAT_BGRA;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // Or 16 bits would be taken for linear light.
  std::vector<std::uint32_t> pixels(count);
  require(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
  return {share_items(std::move(pixels)), static_cast<int>(image.width),
          static_cast<int>(image.height)};
}

}  // namespace cudafilters
