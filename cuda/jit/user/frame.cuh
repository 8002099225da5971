// What a user's function sees.
#pragma once

#include "cuda/jit/user/load.cuh"

/// A picture, as non-linear RGBA that is nominally 0 to 1.
class Frame {
 public:
  int width;
  int height;

  __device__ explicit Frame(const cudafilters::user::Source& source, bool is_output = false)
      : width(source.width), height(source.height), source_(source), is_output_(is_output) {}

  /// Coordinates clamp to the edge.
  __device__ __forceinline__ float4 operator()(int x, int y) const {
    using cudafilters::user::load_pixel;
    using cudafilters::user::Side;
    x = min(max(x, 0), source_.width - 1);
    y = min(max(y, 0), source_.height - 1);
    return cudafilters::user::kConverts && is_output_ ? load_pixel<Side::out>(source_, x, y)
                                                      : load_pixel<Side::in>(source_, x, y);
  }

  /// Bilinear, with pixel centres at whole numbers.
  [[nodiscard]] __device__ __forceinline__ float4 sample(float x, float y) const {
    x = fminf(fmaxf(x, 0.0F), static_cast<float>(source_.width - 1));
    y = fminf(fmaxf(y, 0.0F), static_cast<float>(source_.height - 1));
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

  const cudafilters::user::Source& source_;
  bool is_output_;
};

// NOLINTBEGIN(*-avoid-c-arrays, google-runtime-int)
struct Params {
  using Region = cudafilters::user::Region;

  double time;               ///< Seconds of stream time.
  unsigned long long frame;  ///< Frames before this one.
  const float (&v)[16];      ///< The properties v0 to v15.
  int width;                 ///< Of the output.
  int height;
  Frame previous;
  const void* data;
  unsigned long long data_size;
  const Region* regions;
  int region_count;
  float* results;
};
// NOLINTEND(*-avoid-c-arrays, google-runtime-int)
