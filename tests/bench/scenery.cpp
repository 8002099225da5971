#include "tests/bench/scenery.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace bench {
namespace {

/// Adds random heights, `cell` samples apart, with straight slopes between them.
void add_hills(std::vector<float>& heights, int width, int cell, float strength,
               test::Random& random) {
  const int height = static_cast<int>(heights.size()) / width;
  const int columns = (width / cell) + 2;
  std::vector<float> peaks(static_cast<std::size_t>(columns) * ((height / cell) + 2));
  std::uniform_real_distribution<float> any(-strength, strength);
  std::ranges::generate(peaks, [&] { return any(random); });
  const auto share = [cell](int at) {
    return static_cast<float>(at % cell) / static_cast<float>(cell);
  };
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const float* above = &peaks[(y / cell * columns) + (x / cell)];
      const float* below = above + columns;
      heights[(y * width) + x] += std::lerp(std::lerp(above[0], above[1], share(x)),
                                            std::lerp(below[0], below[1], share(x)), share(y));
    }
  }
}

}  // namespace

test::Image scenery(const test::Spec& spec) {
  test::Random random(1);
  test::Image image(spec);
  for (int index = 0; index < spec.components(); ++index) {
    const int width = image.components[index].width;
    std::vector<float> heights(image.components[index].words.size(), 0.5F);
    const float contrast = index > 0 && spec.is_yuv() ? 0.06F : 0.25F;
    for (int cell = 1; cell <= 1024; cell *= 4) {
      add_hills(heights, width, cell, contrast * std::sqrt(static_cast<float>(cell) / 1024),
                random);
    }
    for (int at = 0; at < std::ssize(heights); ++at) {
      const float level = std::clamp(heights[at], 0.0F, 1.0F) * static_cast<float>(spec.max(index));
      image.set_value(index, at % width, at / width, static_cast<int>(level));
    }
  }
  return image;
}

}  // namespace bench
