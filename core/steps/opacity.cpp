#include "core/steps/opacity.hpp"

namespace cudafilters {

Opacity Opacity::of(const Picture& picture, const Rect& bounds, bool interlaced) {
  if (!picture.format->find('A')) {
    return {};
  }
  Opacity opacity{.bounds = bounds, .fields = interlaced ? 2 : 1};
  const Component alpha = picture.format->layout()[kAlpha];
  for (int bit = alpha.bit; bit < 64; bit += 8 * alpha.step) {
    opacity.alpha_bits |= std::uint64_t{alpha.mask()} << bit;
    opacity.opaque_bits |= std::uint64_t{alpha.max} << bit;
  }
  return opacity;
}

}  // namespace cudafilters
