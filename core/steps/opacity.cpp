#include "core/steps/opacity.hpp"

#include <bit>

namespace cudafilters {

Opacity Opacity::of(const Picture& picture, const Rect& bounds, bool interlaced) {
  if (!picture.format->find('A')) {
    return {};
  }
  Opacity opacity{.bounds = bounds, .fields = interlaced ? 2 : 1};
  const Layout layout = picture.format->layout();
  const Component& alpha = layout[kAlpha];
  const bool is_float = layout.type == SampleType::single;
  const std::uint64_t field = is_float ? ~0U : alpha.mask();
  // No smaller alpha has all the bits of that float.
  const std::uint64_t opaque =
      is_float ? std::bit_cast<std::uint32_t>(static_cast<float>(alpha.max)) : alpha.max;
  for (int bit = alpha.bit; bit < 64; bit += 8 * alpha.step) {
    opacity.alpha_bits |= field << bit;
    opacity.opaque_bits |= opaque << bit;
  }
  return opacity;
}

}  // namespace cudafilters
