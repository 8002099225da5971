// Remap and Mix: the steps that make each texel from the input texel in the same place.
#include "cuda/traversal.cuh"

namespace cudafilters::cuda {
namespace {

template <Packing In, Packing Out, class Step>
__device__ __forceinline__ void convert_patch(const Job<Step>& job, int block_row) {
  constexpr TexelShape kIn = shape_of(In);
  constexpr TexelShape kOut = shape_of(Out);
  constexpr int kTexels = run_texels(kIn.bytes);
  using InRun = Run<kIn.bytes, kTexels>;
  using OutRun = Run<kOut.bytes, kTexels>;
  // Longer runs have enough bytes in flight with fewer rows, and would spill registers otherwise.
  constexpr int kRowsAtOnce = InRun::kBytes * kIn.planes > 16 ? 1 : kRowsPerThread;

  const Rect patch = own_patch(job.area, block_row, kTexels);
  bool wide = patch.width == kTexels && patch.height > 0;
#pragma unroll
  for (int plane = 0; plane < kIn.planes; ++plane) {
    wide = wide && InRun::fits(job.in[plane], patch.x) &&
           (plane >= kOut.planes || OutRun::fits(job.out[plane], patch.x));
  }
  if (!wide) {
    for_each_texel(patch, [&](int x, int y) { convert_texel<In, Out>(job, x, y); });
    return;
  }

#pragma unroll 1
  for (int y = patch.y; y < patch.bottom(); y += kRowsAtOnce) {
    std::array<std::array<InRun, kIn.planes>, kRowsAtOnce> in;
#pragma unroll
    for (int row = 0; row < kRowsAtOnce; ++row) {
#pragma unroll
      for (int plane = 0; plane < kIn.planes; ++plane) {
        in[row][plane].load(job.in[plane], patch.x, min(y + row, patch.bottom() - 1));
      }
    }
#pragma unroll
    for (int row = 0; row < kRowsAtOnce; ++row) {
      std::array<OutRun, kOut.planes> out;
#pragma unroll
      for (int texel = 0; texel < kTexels; ++texel) {
        TexelBits bits = 0;
#pragma unroll
        for (int plane = 0; plane < kIn.planes; ++plane) {
          bits |= in[row][plane].get(texel) << (8 * kIn.bytes * plane);
        }
        bits = job.step.template convert<In, Out>(bits);
#pragma unroll
        for (int plane = 0; plane < kOut.planes; ++plane) {
          out[plane].set(texel, bits >> (8 * kOut.bytes * plane));
        }
      }
      // Past the last row this stores that row again, which is cheaper than a branch.
#pragma unroll
      for (int plane = 0; plane < kOut.planes; ++plane) {
        out[plane].store(job.out[plane], patch.x, min(y + row, patch.bottom() - 1));
      }
    }
  }
}

template <class Step>
__global__ __launch_bounds__(kBlockThreads,
                             8) void convert(const __grid_constant__ Batch<Step> batch) {
  with_own_job(batch, [](const Job<Step>& job, int block_row) {
    job.step.with_packings([&](auto in, auto out) {
      convert_patch<decltype(in)::value, decltype(out)::value>(job, block_row);
    });
  });
}

template <class Step>
Launch plan_convert(Batch<Step>& batch, Packing Step::* input) {
  return stack_jobs(convert<Step>, dim3(kBlockWidth, kBlockHeight), batch,
                    [&](const Job<Step>& job) {
                      return row_wise_blocks(job.area, run_texels(shape_of(job.step.*input).bytes));
                    });
}

}  // namespace

Launch plan_launch(Batch<Remap>& batch) {
  return plan_convert(batch, &Remap::packing);
}

Launch plan_launch(Batch<Mix>& batch) {
  return plan_convert(batch, &Mix::in);
}

std::vector<const void*> convert_kernels() {
  return {reinterpret_cast<const void*>(convert<Remap>),
          reinterpret_cast<const void*>(convert<Mix>)};
}

}  // namespace cudafilters::cuda
