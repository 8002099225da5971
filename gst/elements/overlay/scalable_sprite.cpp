#include "gst/elements/overlay/scalable_sprite.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/ops/convert.hpp"
#include "cpu/plan.hpp"

namespace cudafilters {
namespace {

Sprite shrink(Sprite sprite, int width, int height) {
  // Colours must be weighed by their alpha once, and a filler is resampled as it is.
  const Format* format = find_format(sprite.is_premultiplied ? "BGRx" : "BGRA");
  const Picture in{format, sprite.width, sprite.height};
  const Picture out{format, width, height};
  std::vector<std::uint32_t> pixels(static_cast<std::size_t>(width) * height);
  // NOLINTNEXTLINE(*-const-cast): no pass writes the input.
  const Plane from{const_cast<std::uint8_t*>(sprite.pixels->data()), in.extent(0).row_bytes};
  const Plane to{reinterpret_cast<std::uint8_t*>(pixels.data()), out.extent(0).row_bytes};
  cpu::Workers none;
  cpu::Plan().run(
      shared(convert_operation(in, out, {{in.bounds(), {}, out.bounds()}, Method::bilinear})),
      {from}, {to}, none, 1);
  sprite.pixels = share_items(std::move(pixels));
  sprite.width = width;
  sprite.height = height;
  return sprite;
}

}  // namespace

PlacedSprite ScalableSprite::at(const Box& place, float opacity) {
  const auto width = static_cast<int>(std::min<std::int64_t>(place.width, whole_.width));
  const auto height = static_cast<int>(std::min<std::int64_t>(place.height, whole_.height));
  if (width == whole_.width && height == whole_.height) {
    return {whole_, place, opacity};
  }
  if (width != shrunk_.width || height != shrunk_.height) {
    shrunk_ = shrink(whole_, width, height);
  }
  return {shrunk_, place, opacity};
}

}  // namespace cudafilters
