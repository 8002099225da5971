// What a user's function sees, and how pixels are read and written for it. This comes before the
// user's text, with CUDAFILTERS_LAYOUT set to the Layout of the negotiated format.
#pragma once

#include "cuda/jit/user/arguments.hpp"

namespace cudafilters::user {

__host__ __device__ constexpr Layout layout() {
  return CUDAFILTERS_LAYOUT;
}

/// Whether a pixel is one 32-bit word, which is then loaded and stored in one access.
__host__ __device__ constexpr bool word_pixels() {
  return layout().first.bytes == 4;
}

__device__ __forceinline__ unsigned load_word(const unsigned char* from, int bytes) {
  if (bytes == 4) {
    return __ldg(reinterpret_cast<const unsigned*>(from));
  }
  if (bytes == 2) {
    const unsigned word = __ldg(reinterpret_cast<const unsigned short*>(from));  // NOLINT(*-int)
    return layout().big_endian ? __byte_perm(word, 0, 0x4401) : word;
  }
  return __ldg(from);
}

/// `x` and `y` count the channel's own samples.
__device__ __forceinline__ unsigned load_sample(const Arguments& args, Channel channel, int x,
                                                int y) {
  const unsigned char* row = args.in[channel.plane] + (y * args.in_pitch[channel.plane]);
  const unsigned word =
      load_word(row + channel.offset + (x * channel.step), channel.bytes) >> channel.shift;
  return word_pixels() ? word & channel.max : min(word, channel.max);
}

__device__ __forceinline__ void store_word(const Arguments& args, Channel channel, int x, int y,
                                           unsigned word) {
  unsigned char* to = args.out[channel.plane] + (y * args.out_pitch[channel.plane]) +
                      channel.offset + (x * channel.step);
  if (channel.bytes == 4) {
    *reinterpret_cast<unsigned*>(to) = word;
  } else if (channel.bytes == 2) {
    *reinterpret_cast<unsigned short*>(to) =  // NOLINT(*-int)
        layout().big_endian ? __byte_perm(word, 0, 0x4401) : word;
  } else {
    *to = word;
  }
}

/// Rounded, clamped and shifted into its place in the word. NaN gives 0.
__device__ __forceinline__ unsigned quantise(Channel channel, float level) {
  // Adding 2^23 leaves the nearest integer in the low bits, faster than a conversion does.
  const float clamped = fminf(fmaxf(level, 0.0F), static_cast<float>(channel.max));
  return (__float_as_uint(clamped + 8388608.0F) & channel.max) << channel.shift;
}

__device__ __forceinline__ float4 load_pixel(const Arguments& args, int x, int y) {
  constexpr Layout kLayout = layout();
  const auto level = [&](Channel channel, int column, int row) {
    return static_cast<float>(load_sample(args, channel, column, row));
  };
  const auto unit = [&](Channel channel) {
    return level(channel, x, y) * (1.0F / static_cast<float>(channel.max));
  };
  float alpha = 1.0F;
  if constexpr (kLayout.has_alpha) {
    alpha = unit(kLayout.fourth);
  }
  if constexpr (kLayout.is_rgb) {
    return make_float4(unit(kLayout.first), unit(kLayout.second), unit(kLayout.third), alpha);
  }
  const float luma = (level(kLayout.first, x, y) - args.black) * args.per_luma;
  if constexpr (kLayout.second.plane >= 0) {
    const int column = x >> kLayout.chroma_shift_x;
    const int row = y >> kLayout.chroma_shift_y;
    const float u = (level(kLayout.second, column, row) - args.neutral) * args.per_chroma;
    const float v = (level(kLayout.third, column, row) - args.neutral) * args.per_chroma;
    return make_float4(luma + (v * args.red_per_v),
                       luma + (u * args.green_per_u) + (v * args.green_per_v),
                       luma + (u * args.blue_per_u), alpha);
  }
  return make_float4(luma, luma, luma, alpha);
}

}  // namespace cudafilters::user

/// The input frame, as non-linear RGBA that is nominally 0 to 1.
class Frame {
 public:
  int width;
  int height;

  __device__ explicit Frame(const cudafilters::user::Arguments& args)
      : width(args.width), height(args.height), args_(args) {}

  /// Coordinates clamp to the edge.
  __device__ __forceinline__ float4 operator()(int x, int y) const {
    return load_pixel(args_, min(max(x, 0), args_.width - 1), min(max(y, 0), args_.height - 1));
  }

  /// Bilinear, with pixel centres at whole numbers.
  [[nodiscard]] __device__ __forceinline__ float4 sample(float x, float y) const {
    x = fminf(fmaxf(x, 0.0F), static_cast<float>(args_.width - 1));
    y = fminf(fmaxf(y, 0.0F), static_cast<float>(args_.height - 1));
    const int left = static_cast<int>(x);
    const int top = static_cast<int>(y);
    const float across = x - static_cast<float>(left);
    return blend(blend((*this)(left, top), (*this)(left + 1, top), across),
                 blend((*this)(left, top + 1), (*this)(left + 1, top + 1), across),
                 y - static_cast<float>(top));
  }

 private:
  static __device__ __forceinline__ float4 blend(float4 from, float4 to, float share) {
    return make_float4(from.x + ((to.x - from.x) * share), from.y + ((to.y - from.y) * share),
                       from.z + ((to.z - from.z) * share), from.w + ((to.w - from.w) * share));
  }

  const cudafilters::user::Arguments& args_;
};

// NOLINTBEGIN(*-avoid-c-arrays, google-runtime-int)
struct Params {
  double time;               ///< Seconds of stream time.
  unsigned long long frame;  ///< Frames before this one.
  const float (&v)[16];      ///< The properties v0 to v15.
};
// NOLINTEND(*-avoid-c-arrays, google-runtime-int)
