// Colours to the output's samples.
#pragma once

#include "cuda/jit/user/load.cuh"
#include "cuda/kernels/writer.cuh"

namespace cudafilters::user {

__host__ __device__ constexpr Layout out_layout() {
  return kind_of(Side::out).layout;
}

/// A pixel as unrounded levels of the format's channels.
__device__ __forceinline__ float4 to_levels(const ColourTerms& terms, float4 colour) {
  constexpr Layout kLayout = out_layout();
  const float alpha = colour.w * static_cast<float>(kLayout[kAlpha].max);
  if constexpr (kind_of(Side::out).is_rgb) {
    const auto level = [&](float value) { return terms.black + (value * terms.luma_span); };
    return make_float4(level(colour.x), level(colour.y), level(colour.z), alpha);
  }
  // NaN is 0, and an infinity must not turn into NaN in the sums.
  const auto tame = [](float value) {
    return isnan(value) ? 0.0F : fminf(fmaxf(value, -1e6F), 1e6F);
  };
  const float red = tame(colour.x);
  const float blue = tame(colour.z);
  const float luma =
      (red * terms.red_share) + (tame(colour.y) * terms.green_share) + (blue * terms.blue_share);
  return make_float4(terms.black + (luma * terms.luma_span),
                     terms.neutral + ((blue - luma) * terms.u_per_blue * terms.chroma_span),
                     terms.neutral + ((red - luma) * terms.v_per_red * terms.chroma_span), alpha);
}

/// Filler bits are kept if the pixel has its like in the input.
template <Side From>
__device__ __forceinline__ unsigned filler_at(const Arguments& args, int x, int y) {
  if constexpr (kConverts || kResizes) {
    return out_layout()[kAlpha].max;
  } else {
    return level_at<From, kAlpha>(args.in, x, y);
  }
}

/// For a format with all its samples at each pixel. An output's rows are always aligned.
__device__ __forceinline__ void store_pixel(const Arguments& args, int x, int y, float4 levels) {
  constexpr Layout kLayout = out_layout();
  cuda::Patch<unsigned, 1, 1> patch{};
  patch[0][0][0] = cuda::quantise(levels.x, kLayout[0].max);
  patch[1][0][0] = cuda::quantise(levels.y, kLayout[1].max);
  patch[2][0][0] = cuda::quantise(levels.z, kLayout[2].max);
  if constexpr (kind_of(Side::out).has_alpha) {
    patch[kAlpha][0][0] = cuda::quantise(levels.w, kLayout[kAlpha].max);
  } else if constexpr (kLayout[kAlpha].exists()) {
    patch[kAlpha][0][0] = filler_at<Side::in>(args, x, y);
  }
  cuda::PatchWriter<1, 1, decltype(args.out.planes), true>(kLayout, args.out.planes, patch, x, y,
                                                           args.out.width, args.end_row)
      .write_as<kLayout.arrangement, kLayout[0].step>();
}

/// For subsampled chroma: two rows of this thread's column. The block's other column is with the
/// next thread of the warp, and the even thread writes both.
template <class Rows>
__device__ __forceinline__ void store_block(const Arguments& args, int x, int y, const Rows& rows) {
  constexpr Layout kLayout = out_layout();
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
    if constexpr (kind_of(Side::out).has_alpha) {
      patch[kAlpha][row][0] = cuda::quantise(levels.w, kLayout[kAlpha].max);
      patch[kAlpha][row][1] = beside(patch[kAlpha][row][0]);
    }
  }
  if (x % 2 == 0 && x < args.out.width && y < args.end_row) {
    cuda::PatchWriter(kLayout, args.out.planes, patch, x, y, args.out.width, args.end_row)
        .template write_as<kLayout.arrangement, kLayout[0].step>();
  }
}

/// A template, so that only one of the two ways is compiled.
template <int Rows>
__device__ __forceinline__ void store_column(const Arguments& args, int x, int top,
                                             const Array<float4, Rows>& levels) {
#pragma unroll
  for (int row = 0; row < Rows; row += out_layout().is_subsampled() ? 2 : 1) {
    if constexpr (out_layout().is_subsampled()) {
      store_block(args, x, top + row, &levels[row]);
    } else if (x < args.out.width && top + row < args.end_row) {
      store_pixel(args, x, top + row, levels[row]);
    }
  }
}

}  // namespace cudafilters::user
