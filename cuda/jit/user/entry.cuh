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
  const float alpha = colour.w * static_cast<float>(kLayout[kAlpha].max);
  if constexpr (kIsRgb) {
    const auto max = static_cast<float>(kLayout[0].max);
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

/// For a format with all its samples at each pixel. An output's rows are always aligned.
__device__ __forceinline__ void store_pixel(const Arguments& args, int x, int y, float4 levels) {
  constexpr Layout kLayout = layout();
  cuda::Patch<unsigned, 1, 1> patch{};
  patch[0][0][0] = cuda::quantise(levels.x, kLayout[0].max);
  patch[1][0][0] = cuda::quantise(levels.y, kLayout[1].max);
  patch[2][0][0] = cuda::quantise(levels.z, kLayout[2].max);
  if constexpr (kHasAlpha) {
    patch[kAlpha][0][0] = cuda::quantise(levels.w, kLayout[kAlpha].max);
  } else if constexpr (kLayout[kAlpha].exists()) {
    patch[kAlpha][0][0] = level_at<kAlpha>(args, x, y);
  }
  cuda::PatchWriter<1, 1, decltype(args.out), true>(kLayout, args.out, patch, x, y, args.width,
                                                    args.end_row)
      .write_as<kLayout.arrangement, kLayout[0].step>();
}

/// For subsampled chroma: two rows of this thread's column. The block's other column is with the
/// next thread of the warp, and the even thread writes both.
template <class Rows>
__device__ __forceinline__ void store_block(const Arguments& args, int x, int y, const Rows& rows) {
  constexpr Layout kLayout = layout();
  const auto beside = [](auto value) { return __shfl_xor_sync(0xffffffff, value, 1); };
  const auto mean = [&](float upper, float lower) {
    return (upper + lower + beside(upper + lower)) / 4;
  };
  cuda::Patch<unsigned, 2, 2> patch{};
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    const float4& levels = rows[row];
    const float4& lower = rows[kLayout[1].shift_y == 1 ? 1 : row];
    patch[0][row][0] = cuda::quantise(levels.x, kLayout[0].max);
    patch[0][row][1] = beside(patch[0][row][0]);
    patch[1][row][0] = cuda::quantise(mean(levels.y, lower.y), kLayout[1].max);
    patch[2][row][0] = cuda::quantise(mean(levels.z, lower.z), kLayout[2].max);
    if constexpr (kHasAlpha) {
      patch[kAlpha][row][0] = cuda::quantise(levels.w, kLayout[kAlpha].max);
      patch[kAlpha][row][1] = beside(patch[kAlpha][row][0]);
    }
  }
  if (x % 2 == 0 && x < args.width && y < args.end_row) {
    cuda::PatchWriter(kLayout, args.out, patch, x, y, args.width, args.end_row)
        .template write_as<kLayout.arrangement, kLayout[0].step>();
  }
}

/// A template, so that only one of the two ways is compiled.
template <int Rows>
__device__ __forceinline__ void store_column(const Arguments& args, int x, int top,
                                             const Array<float4, Rows>& levels) {
#pragma unroll
  for (int row = 0; row < Rows; row += layout().is_subsampled() ? 2 : 1) {
    if constexpr (layout().is_subsampled()) {
      store_block(args, x, top + row, &levels[row]);
    } else if (x < args.width && top + row < args.end_row) {
      store_pixel(args, x, top + row, levels[row]);
    }
  }
}

}  // namespace cudafilters::user

extern "C" __global__ __launch_bounds__(
    cudafilters::user::kBlockWidth*
        cudafilters::user::kBlockHeight) void cudafilters_entry(const __grid_constant__
                                                                    cudafilters::user::Arguments
                                                                        args) {
  namespace user = cudafilters::user;
  constexpr int kRows = user::kRowsPerThread;
  const int x = static_cast<int>((blockIdx.x * user::kBlockWidth) + threadIdx.x);
  const int top =
      args.first_row + (static_cast<int>((blockIdx.y * user::kBlockHeight) + threadIdx.y) * kRows);
  if (top >= args.end_row) {
    return;
  }

  // Past the edge a thread repeats the edge's pixel, so the mean of a cut chroma block is right.
  const Frame in(args);
  const Params params{args.time, args.frame, args.values};
  cudafilters::Array<float4, kRows> levels;  // NOLINT(*-member-init): the loop fills it
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    levels[row] = user::to_levels(
        args,
        user::call_pixel(in, min(x, args.width - 1), min(top + row, args.end_row - 1), params, 0));
  }
  user::store_column(args, x, top, levels);
}
