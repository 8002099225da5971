// What a user's function sees. This comes before the user's text, with CUDAFILTERS_LAYOUT set to
// the Layout of the negotiated format, and CUDAFILTERS_IS_RGB and CUDAFILTERS_HAS_ALPHA to its
// kind.
#pragma once

#include "core/image/read_level.hpp"
#include "cuda/jit/user/arguments.hpp"
#include "cuda/kernels/writer.cuh"

namespace cudafilters::user {

__host__ __device__ constexpr Layout layout() {
  return CUDAFILTERS_LAYOUT;
}
constexpr bool kIsRgb = CUDAFILTERS_IS_RGB;
constexpr bool kHasAlpha = CUDAFILTERS_HAS_ALPHA;

/// The sample that covers a pixel.
template <int Index>
__device__ __forceinline__ unsigned level_at(const Arguments& args, int x, int y) {
  constexpr Layout kLayout = layout();
  constexpr Component kComponent = kLayout[Index];
  const unsigned char* row = args.in[kComponent.plane].at(0, y >> kComponent.shift_y);
  if constexpr (word_bytes(kLayout) == 4) {
    return read_level<unsigned>(kLayout, kComponent, row, x);
  } else if constexpr (word_bytes(kLayout) == 2) {
    // NOLINTNEXTLINE(*-int): NVRTC has no <cstdint>.
    return read_level<unsigned short>(kLayout, kComponent, row, x >> kComponent.shift_x);
  } else {
    return read_level(kLayout, kComponent, row, x >> kComponent.shift_x);
  }
}

template <int Index>
__device__ __forceinline__ float unit_at(const Arguments& args, int x, int y) {
  return static_cast<float>(level_at<Index>(args, x, y)) *
         (1.0F / static_cast<float>(layout()[Index].max));
}

__device__ __forceinline__ float4 load_pixel(const Arguments& args, int x, int y) {
  float alpha = 1.0F;
  if constexpr (kHasAlpha) {
    alpha = unit_at<kAlpha>(args, x, y);
  }
  if constexpr (kIsRgb) {
    return make_float4(unit_at<0>(args, x, y), unit_at<1>(args, x, y), unit_at<2>(args, x, y),
                       alpha);
  }
  const float luma = (static_cast<float>(level_at<0>(args, x, y)) - args.black) * args.per_luma;
  if constexpr (layout()[1].exists()) {
    const float u = (static_cast<float>(level_at<1>(args, x, y)) - args.neutral) * args.per_chroma;
    const float v = (static_cast<float>(level_at<2>(args, x, y)) - args.neutral) * args.per_chroma;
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
