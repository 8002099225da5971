// One thread's work. All of it comes before the user's text, whose macros then cannot reach it.
#pragma once

#include "cuda/jit/user/frame.cuh"
#include "cuda/jit/user/helpers.cuh"
#include "cuda/jit/user/store.cuh"

namespace cudafilters::user {

__device__ __forceinline__ Params params_of(const Arguments& args) {
  return {args.time,         args.frame,      args.values,
          args.out.width,    args.out.height, Frame(args.previous, args.previous_is_output),
          args.data,         args.data_size,  args.regions,
          args.region_count, args.results};
}

/// What the thread before this one has.
__device__ __forceinline__ float4 from_left(float4 levels) {
  const auto shifted = [](float level) { return __shfl_up_sync(0xffffffff, level, 1); };
  return make_float4(shifted(levels.x), shifted(levels.y), shifted(levels.z), shifted(levels.w));
}

/// Past the edge a thread has the edge's pixel again, so the mean of a cut chroma block is right.
template <class Function>
__device__ __forceinline__ void make_column(const Arguments& args) {
  const int x = static_cast<int>((blockIdx.x * kBlockWidth) + threadIdx.x);
  const int top = args.first_row +
                  (static_cast<int>((blockIdx.y * kBlockHeight) + threadIdx.y) * kRowsPerThread);
  if (top >= args.end_row) {
    return;
  }

  const int width = kResizes ? args.out.width : args.in.width;
  const Frame in(args.in);
  const Params params = params_of(args);
  const auto& terms = args.out.terms;
  Array<float4, kRowsPerThread> levels{};
#pragma unroll
  for (int row = 0; row < kRowsPerThread; ++row) {
    if constexpr (!kHasResults) {
      // With no branch between the calls, all their loads are under way at once.
      levels[row] = to_levels(terms, Function::call_with(in, min(x, width - 1),
                                                         min(top + row, args.end_row - 1), params));
    } else if (top + row >= args.end_row) {
      levels[row] = levels[row > 0 ? row - 1 : 0];
    } else {
      // A second call for a pixel would count it twice.
      if (x < width) {
        levels[row] = to_levels(terms, Function::call_with(in, x, top + row, params));
      }
      const float4 left = out_layout().is_subsampled() ? from_left(levels[row]) : levels[row];
      levels[row] = x < width ? levels[row] : left;
    }
  }
  store_column(args, x, top, levels);
}

}  // namespace cudafilters::user
