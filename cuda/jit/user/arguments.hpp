// What the host and a user's kernel agree on. NVRTC compiles this too, and has no standard headers.
#pragma once

// NOLINTBEGIN(*-avoid-c-arrays, google-runtime-int)
namespace cudafilters::user {

constexpr int kBlockWidth = 32;
constexpr int kBlockHeight = 4;
/// A thread makes a column of pixels this tall: whole chroma blocks, with their loads in flight.
constexpr int kRowsPerThread = 4;

/// Where a channel's samples are. The format is known when the kernel is compiled.
struct Channel {
  int plane = -1;  ///< -1 if the format lacks it.
  int offset = 0;  ///< Of a row's first sample, in bytes.
  int step = 0;    ///< Bytes from one sample to the next.
  int bytes = 0;   ///< Of the word that holds it.
  int shift = 0;   ///< Within that word.
  unsigned max = 0;
};

struct Layout {
  Channel first;   ///< R or Y.
  Channel second;  ///< G or U.
  Channel third;   ///< B or V.
  Channel fourth;  ///< Alpha, or the filler.
  bool is_rgb = false;
  bool has_alpha = false;
  bool big_endian = false;
  int chroma_shift_x = 0;
  int chroma_shift_y = 0;
};

struct Arguments {
  const unsigned char* in[4];
  unsigned char* out[4];
  long long in_pitch[4];
  long long out_pitch[4];
  int width;
  int height;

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

  double time;
  unsigned long long frame;
  float values[16];
};

}  // namespace cudafilters::user
// NOLINTEND(*-avoid-c-arrays, google-runtime-int)
