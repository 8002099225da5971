// The kernel around a user's function. This comes after the user's text.
#pragma once

#include "cuda/jit/user/frame.cuh"

namespace cudafilters::user {

__device__ float4 as_colour(float4 colour);

template <class In>
__device__ __forceinline__ auto call_pixel(const In& in, int x, int y, const Params& params, int)
    -> decltype(as_colour(pixel(in, x, y, params))) {
  return pixel(in, x, y, params);
}

/// Chosen if no `pixel` fits. The host knows this message, and explains it.
template <class In>
__device__ float4 call_pixel(const In&, int, int, const Params&, long) {  // NOLINT(*-int)
  static_assert(sizeof(In) == 0, "CUDAFILTERS_NO_PIXEL_FUNCTION");
  return {};
}

/// A pixel as unrounded levels of the format's channels.
__device__ __forceinline__ float4 to_levels(const Arguments& args, float4 colour) {
  constexpr Layout kLayout = layout();
  const float alpha = colour.w * static_cast<float>(kLayout.fourth.max);
  if constexpr (kLayout.is_rgb) {
    const auto max = static_cast<float>(kLayout.first.max);
    return make_float4(colour.x * max, colour.y * max, colour.z * max, alpha);
  }
  // NaN is 0, and an infinity must not turn into NaN in the sums.
  const auto tame = [](float value) {
    return isnan(value) ? 0.0F : fminf(fmaxf(value, -1e6F), 1e6F);
  };
  const float red = tame(colour.x);
  const float blue = tame(colour.z);
  const float luma =
      (red * args.red_share) + (tame(colour.y) * args.green_share) + (blue * args.blue_share);
  return make_float4(args.black + (luma * args.luma_span),
                     args.neutral + ((blue - luma) * args.u_per_blue * args.chroma_span),
                     args.neutral + ((red - luma) * args.v_per_red * args.chroma_span), alpha);
}

__device__ __forceinline__ void store_level(const Arguments& args, Channel channel, int x, int y,
                                            float level) {
  store_word(args, channel, x, y, quantise(channel, level));
}

/// All but subsampled chroma.
__device__ __forceinline__ void store_pixel(const Arguments& args, int x, int y, float4 levels) {
  constexpr Layout kLayout = layout();
  if constexpr (word_pixels()) {
    const unsigned fourth = kLayout.has_alpha
                                ? quantise(kLayout.fourth, levels.w)
                                : load_sample(args, kLayout.fourth, x, y) << kLayout.fourth.shift;
    store_word(args, kLayout.first, x, y,
               quantise(kLayout.first, levels.x) | quantise(kLayout.second, levels.y) |
                   quantise(kLayout.third, levels.z) | fourth);
  } else {
    store_level(args, kLayout.first, x, y, levels.x);
    if constexpr (kLayout.second.plane >= 0 && kLayout.chroma_shift_x == 0) {
      store_level(args, kLayout.second, x, y, levels.y);
      store_level(args, kLayout.third, x, y, levels.z);
    }
    if constexpr (kLayout.has_alpha) {
      store_level(args, kLayout.fourth, x, y, levels.w);
    }
  }
}

}  // namespace cudafilters::user

// NOLINTBEGIN(*-avoid-c-arrays)
extern "C" __global__ __launch_bounds__(
    cudafilters::user::kBlockWidth*
        cudafilters::user::kBlockHeight) void cudafilters_entry(const __grid_constant__
                                                                    cudafilters::user::Arguments
                                                                        args) {
  namespace user = cudafilters::user;
  constexpr user::Layout kLayout = user::layout();
  constexpr int kRows = user::kRowsPerThread;
  const int x = static_cast<int>((blockIdx.x * user::kBlockWidth) + threadIdx.x);
  const int top = static_cast<int>((blockIdx.y * user::kBlockHeight) + threadIdx.y) * kRows;
  if (top >= args.height) {
    return;
  }

  // Past the edge a thread repeats the edge's pixel, so the mean of a cut chroma block is right.
  const Frame in(args);
  const Params params{args.time, args.frame, args.values};
  float4 levels[kRows];
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    levels[row] = user::to_levels(
        args,
        user::call_pixel(in, min(x, args.width - 1), min(top + row, args.height - 1), params, 0));
  }

  // Packed 4:2:2 has room for a second luma in its last texel, even at an odd width.
  constexpr bool kPacked422 = kLayout.chroma_shift_x == 1 && kLayout.second.plane == 0;
  const bool inside = (kPacked422 ? x & ~1 : x) < args.width;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    if (inside && top + row < args.height) {
      user::store_pixel(args, x, top + row, levels[row]);
    }
  }

  if constexpr (kLayout.chroma_shift_x == 1) {
    constexpr int kBlockRows = 1 << kLayout.chroma_shift_y;
#pragma unroll
    for (int row = 0; row < kRows; row += kBlockRows) {
      // The block's other column is with the next thread of the warp.
      const auto mean = [](float upper, float lower) {
        return (upper + lower + __shfl_xor_sync(0xffffffff, upper + lower, 1)) / 4;
      };
      const float4& lower = levels[row + kBlockRows - 1];
      const float u = mean(levels[row].y, lower.y);
      const float v = mean(levels[row].z, lower.z);
      if (x % 2 == 0 && x < args.width && top + row < args.height) {
        user::store_level(args, kLayout.second, x / 2, (top + row) / kBlockRows, u);
        user::store_level(args, kLayout.third, x / 2, (top + row) / kBlockRows, v);
      }
    }
  }
}
// NOLINTEND(*-avoid-c-arrays)
