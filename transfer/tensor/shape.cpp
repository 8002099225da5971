#include "transfer/tensor/shape.hpp"

#include <algorithm>
#include <string_view>

namespace cudafilters {

bool is_tensor_format(const Format& format) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"RGB", "BGR", "RGBA", "BGRA", "ARGB", "ABGR", "RGBx", "BGRx", "xRGB", "xBGR", "RGBP", "BGRP",
       "GRAY8", "GRAY16_LE", "RGBA64_LE", "BGRA64_LE", "ARGB64_LE", "ABGR64_LE", "ARGB64"});
  return std::ranges::find(kNames, format.name) != kNames.end();
}

TensorShape tensor_shape(const Picture& picture) {
  const Format& format = *picture.format;
  const int sample_bytes = format.depth / 8;
  if (format.plane_count() > 1) {
    return {{format.plane_count(), picture.height, picture.width}, sample_bytes};
  }
  return {{picture.height, picture.width, format.texel_bytes(0) / sample_bytes}, sample_bytes};
}

}  // namespace cudafilters
