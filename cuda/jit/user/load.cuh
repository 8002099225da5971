// Samples to colours. The program's first lines define what the function is compiled for:
// CUDAFILTERS_IN and CUDAFILTERS_OUT as a Kind each, and the flags below.
#pragma once

#include "core/image/read_level.hpp"
#include "cuda/jit/user/arguments.hpp"

namespace cudafilters::user {

struct Kind {
  Layout layout;
  bool is_rgb = false;
  bool has_alpha = false;
};

enum class Side { in, out };

__host__ __device__ constexpr Kind kind_of(Side side) {
  return side == Side::in ? CUDAFILTERS_IN : CUDAFILTERS_OUT;  // NOLINT(*-branch-clone)
}
constexpr bool kConverts = CUDAFILTERS_CONVERTS;
constexpr bool kResizes = CUDAFILTERS_RESIZES;
constexpr bool kHasResults = CUDAFILTERS_HAS_RESULTS;

/// The sample that covers a pixel.
template <Side Of, int Index>
__device__ __forceinline__ unsigned level_at(const Source& source, int x, int y) {
  constexpr Layout kLayout = kind_of(Of).layout;
  constexpr Component kComponent = kLayout[Index];
  const unsigned char* row = source.planes[kComponent.plane].at(0, y >> kComponent.shift_y);
  if constexpr (word_bytes(kLayout) == 4) {
    return read_level<unsigned>(kLayout, kComponent, row, x);
  } else if constexpr (word_bytes(kLayout) == 2) {
    // NOLINTNEXTLINE(*-int): NVRTC has no <cstdint>.
    return read_level<unsigned short>(kLayout, kComponent, row, x >> kComponent.shift_x);
  } else {
    return read_level(kLayout, kComponent, row, x >> kComponent.shift_x);
  }
}

/// Luma, or one of red, green and blue, as a value from black at 0 to white at 1.
template <Side Of, int Index>
__device__ __forceinline__ float value_at(const Source& source, int x, int y) {
  return (static_cast<float>(level_at<Of, Index>(source, x, y)) - source.terms.black) *
         source.terms.per_luma;
}

template <Side Of>
__device__ __forceinline__ float4 load_pixel(const Source& source, int x, int y) {
  constexpr Kind kKind = kind_of(Of);
  float alpha = 1.0F;
  if constexpr (kKind.has_alpha) {
    alpha = static_cast<float>(level_at<Of, kAlpha>(source, x, y)) *
            (1.0F / static_cast<float>(kKind.layout[kAlpha].max));
  }
  if constexpr (kKind.is_rgb) {
    return make_float4(value_at<Of, 0>(source, x, y), value_at<Of, 1>(source, x, y),
                       value_at<Of, 2>(source, x, y), alpha);
  } else {
    const ColourTerms& terms = source.terms;
    const float luma = value_at<Of, 0>(source, x, y);
    if constexpr (kKind.layout[1].exists()) {
      const float u =
          (static_cast<float>(level_at<Of, 1>(source, x, y)) - terms.neutral) * terms.per_chroma;
      const float v =
          (static_cast<float>(level_at<Of, 2>(source, x, y)) - terms.neutral) * terms.per_chroma;
      return make_float4(luma + (v * terms.red_per_v),
                         luma + (u * terms.green_per_u) + (v * terms.green_per_v),
                         luma + (u * terms.blue_per_u), alpha);
    } else {
      return make_float4(luma, luma, luma, alpha);
    }
  }
}

}  // namespace cudafilters::user
