// What the host and a user's kernel agree on. NVRTC compiles this too, and has no standard headers.
#pragma once

#include "core/image/layout.hpp"

// NOLINTBEGIN(*-avoid-c-arrays, google-runtime-int)
namespace cudafilters::user {

constexpr int kBlockWidth = 32;
constexpr int kBlockHeight = 4;
constexpr int kBlockThreads = kBlockWidth * kBlockHeight;
/// A thread makes a column of pixels this tall: whole chroma blocks, with their loads in flight.
constexpr int kRowsPerThread = 4;

template <class Byte>
struct Plane {
  Byte* data;
  long long pitch;

  [[nodiscard]] constexpr Byte* at(int byte, int row) const { return data + (row * pitch) + byte; }
};

/// The bytes of the loads that read a layout, to which its planes must be aligned.
constexpr int word_bytes(const Layout& layout) {
  if (layout.arrangement == Arrangement::pixels && layout[0].step == 4) {
    return 4;
  }
  return layout[0].bits > 8 ? 2 : 1;
}

/// How a picture's samples stand for colours.
struct ColourTerms {
  // Samples from nominal values, and back.
  float black;
  float luma_span;
  float per_luma;
  float neutral;
  float chroma_span;
  float per_chroma;

  // Luma and colour differences from RGB, and back.
  float red_share;
  float green_share;
  float blue_share;
  float u_per_blue;
  float v_per_red;
  float red_per_v;
  float green_per_u;
  float green_per_v;
  float blue_per_u;
};

template <class Byte>
struct Image {
  Array<Plane<Byte>, kComponents> planes;
  int width;
  int height;
  ColourTerms terms;
};
using Source = Image<const unsigned char>;
using Target = Image<unsigned char>;

struct Region {
  int x;
  int y;
  int width;
  int height;
};

struct Arguments {
  Source in;
  Target out;
  int first_row;  ///< These are the rows to make.
  int end_row;

  double time;
  unsigned long long frame;
  float values[16];

  Source previous;
  bool previous_is_output;
  const void* data;
  unsigned long long data_size;
  const Region* regions;
  int region_count;
  float* results;
};

}  // namespace cudafilters::user
// NOLINTEND(*-avoid-c-arrays, google-runtime-int)
