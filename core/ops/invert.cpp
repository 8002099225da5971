#include "core/ops/invert.hpp"

#include "core/ops/channels.hpp"

namespace cudafilters {

Operation invert_operation(const Picture& picture) {
  const std::uint32_t max = picture.format->max();
  const std::uint32_t step = picture.format->step();
  return map_channels(picture, [&](char channel) {
    if (channel == 'U' || channel == 'V') {
      // Mirrored about neutral. The opposite of 0 would be one past the top.
      return LevelMap::between({1, max}, {max, 1});
    }
    const std::uint32_t black_plus_white = picture.range == Range::limited ? 251 * step : max;
    return LevelMap::between({0, black_plus_white}, {black_plus_white, 0});
  });
}

}  // namespace cudafilters
