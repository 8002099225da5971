// One sample of any layout but v210, for a step that writes over part of a picture.
#pragma once

#include <cstdint>

#include "core/image/layout.hpp"
#include "core/image/texel.hpp"

namespace cudafilters {

/// Sample `x` of a row, at any address. It keeps the bits of any that share its bytes, so one
/// thread must write all of a pixel. A float's level is its bits.
constexpr void write_level(const Layout& layout, const Component& component, std::uint8_t* row,
                           int x, unsigned level) {
  std::uint8_t* const bytes = row + (x * component.step) + (component.bit >> 3);
  if (layout.type == SampleType::single) {
    store_bytes<sizeof(float)>(level, bytes);
    return;
  }
  if (component.bits == 8) {
    *bytes = static_cast<std::uint8_t>(level);
    return;
  }
  const int shift = component.bit & 7;
  if (shift + component.bits <= 8) {
    *bytes = static_cast<std::uint8_t>((*bytes & ~(component.mask() << shift)) | (level << shift));
    return;
  }
  std::uint8_t& low = bytes[layout.big_endian ? 1 : 0];
  std::uint8_t& high = bytes[layout.big_endian ? 0 : 1];
  unsigned word = level << shift;
  if (component.bits < 16) {
    word |= (low | (unsigned{high} << 8)) & ~(component.mask() << shift);
  }
  low = static_cast<std::uint8_t>(word);
  high = static_cast<std::uint8_t>(word >> 8);
}

}  // namespace cudafilters
