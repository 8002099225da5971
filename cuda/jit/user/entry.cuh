// The kernel around a user's function. This comes after the user's text.
#pragma once

#include "cuda/jit/user/column.cuh"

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

struct CudafiltersFunction {
  static __device__ __forceinline__ float4 call_with(const Frame& in, int x, int y,
                                                     const Params& params) {
    return call_pixel(in, x, y, params, 0);
  }
};

}  // namespace cudafilters::user

extern "C" __global__ __launch_bounds__(cudafilters::user::kBlockThreads) void cudafilters_entry(
    const __grid_constant__ cudafilters::user::Arguments args) {
  cudafilters::user::make_column<cudafilters::user::CudafiltersFunction>(args);
}
