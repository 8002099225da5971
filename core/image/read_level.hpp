// One sample of any layout. NVRTC compiles this too, and has no standard headers.
#pragma once

#include "core/image/layout.hpp"

namespace cudafilters {

template <class Word>
constexpr unsigned load_input(const Word* word) {
#ifdef __CUDA_ARCH__
  // With a plain load, NVRTC fuses other products in a user's function, which changes its bytes.
  return __ldg(word);
#else
  return *word;
#endif
}

/// Sample `x` of a row. Byte by byte any address will do, since no sample spans more than two. A
/// wider `Word` takes one load, and must be aligned and hold the whole sample.
template <class Word = unsigned char>
constexpr unsigned read_level(const Layout& layout, const Component& component,
                              const unsigned char* row, int x) {
  constexpr int kWordBits = 8 * sizeof(Word);
  int byte = x * component.step;
  int bit = component.bit;
  if (layout.arrangement == Arrangement::v210) {
    const int place = byte + bit;
    byte = 4 * (place / 3);
    bit = 10 * (place % 3);
  }
  const int shift = bit & (kWordBits - 1);
  const Word* words = reinterpret_cast<const Word*>(row + byte) + (unsigned(bit) / kWordBits);
  unsigned word = load_input(words);
  if (kWordBits == 8 && shift + component.bits > 8) {
    word |= load_input(words + 1) << 8;
  }
  if (layout.big_endian) {
    word = (word >> 8) | (word << 8);
  }
  const unsigned level = (word >> shift) & component.mask();
  return level < component.max ? level : component.max;
}

}  // namespace cudafilters
