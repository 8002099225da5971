#include "tests/support/cutout.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace test {

std::vector<std::string> with_alpha(std::vector<std::string> formats) {
  std::erase_if(formats, [](const std::string& format) {
    return !GST_VIDEO_FORMAT_INFO_HAS_ALPHA(&Spec{format}.description());
  });
  return formats;
}

Image cutout(const Spec& spec, Random& random) {
  Image image = Image::noise(spec, random);
  const int max = spec.max(3);
  std::ranges::fill(image.components[3].words, pick(random, 0, 1) * max);
  const auto ranges = std::to_array<std::pair<int, int>>(
      {{0, 0}, {max, max}, {0, max}, {0, std::max(max / 85, 1)}, {max - 1, max}});
  for (int shapes = pick(random, 1, 5); shapes > 0; --shapes) {
    const auto [least, most] = pick_from(random, ranges);
    const int left = pick(random, 0, spec.width - 1);
    const int top = pick(random, 0, spec.height - 1);
    const bool is_dot = pick(random, 0, 3) == 0;
    const int right = is_dot ? left + 1 : pick(random, left + 1, spec.width);
    const int bottom = is_dot ? top + 1 : pick(random, top + 1, spec.height);
    for (int y = top; y < bottom; ++y) {
      for (int x = left; x < right; ++x) {
        image.set_value(3, x, y, pick(random, least, most));
      }
    }
  }
  return image;
}

Image opaque_noise(const Spec& spec, Random& random) {
  Image image = Image::noise(spec, random);
  std::ranges::fill(image.components[3].words, spec.max(3));
  return image;
}

}  // namespace test
