// The steps that make each texel from the input texel in the same place.
#include "core/steps/texel_maps.hpp"
#include "cuda/kernels/traversal.cuh"

namespace cudafilters::cuda {
namespace {

constexpr PatchSize patch_size_for(Packing input) {
  return patch_size(shape_of(input).bytes, shape_of(input).planes);
}

template <Packing In, Packing Out, class Step>
__device__ __forceinline__ void convert_patch(const Job<Step>& job, int block_row) {
  constexpr TexelShape kIn = shape_of(In);
  constexpr TexelShape kOut = shape_of(Out);
  constexpr PatchSize kSize = patch_size_for(In);
  using InRun = Run<kIn.bytes, kSize.texels>;
  using OutRun = Run<kOut.bytes, kSize.texels>;

  const Rect patch = own_patch(job.area, block_row, kSize);
  bool wide = is_whole(patch, kSize);
#pragma unroll
  for (int plane = 0; plane < kIn.planes; ++plane) {
    wide = wide && InRun::fits(job.in[plane], patch.x) &&
           (plane >= kOut.planes || OutRun::fits(job.out[plane], patch.x));
  }
  if (!wide) {
    for_each_texel(patch, [&](int x, int y) { convert_texel<In, Out>(job, x, y); });
    return;
  }

  std::array<std::array<InRun, kIn.planes>, kSize.rows> in;
#pragma unroll
  for (int row = 0; row < kSize.rows; ++row) {
#pragma unroll
    for (int plane = 0; plane < kIn.planes; ++plane) {
      in[row][plane].load(job.in[plane], patch.x, patch.y + row);
    }
  }
#pragma unroll
  for (int row = 0; row < kSize.rows; ++row) {
    std::array<OutRun, kOut.planes> out;
#pragma unroll
    for (int texel = 0; texel < kSize.texels; ++texel) {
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
#pragma unroll
    for (int plane = 0; plane < kOut.planes; ++plane) {
      out[plane].store(job.out[plane], patch.x, patch.y + row);
    }
  }
}

template <class Step>
__global__ __launch_bounds__(kBlockThreads, kResidentBlocks) void convert(
    const __grid_constant__ Batch<Step> batch) {
  with_own_job(batch, [](const Job<Step>& job, int block_row) {
    job.step.with_packings([&](auto in, auto out) {
      convert_patch<decltype(in)::value, decltype(out)::value>(job, block_row);
    });
  });
}

template <class Step>
std::size_t launch_convert(std::span<const Task> tasks, const Launcher& launcher,
                           Packing Step::* input) {
  return launch_batch(convert<Step>, dim3(kBlockWidth, kBlockHeight), tasks, launcher,
                      [&](const Job<Step>& job) {
                        return row_wise_blocks(job.area, patch_size_for(job.step.*input));
                      });
}

/// `ByteRemap::apply` on four bytes: the even and the odd ones, each as two 16-bit lanes.
__device__ __forceinline__ std::uint32_t remap_word(const ByteRemap& remap, std::uint32_t word) {
  const auto remap_lanes = [&](unsigned selector) {
    const auto lanes = [&](std::uint32_t bytes) { return __byte_perm(bytes, 0, selector); };
    const std::uint32_t clamped =
        __vminu2(__vmaxu2(lanes(word), lanes(remap.low)), lanes(remap.high));
    return (clamped ^ lanes(remap.flip)) + lanes(remap.offset);
  };
  return __byte_perm(remap_lanes(0x4240), remap_lanes(0x4341), 0x6240);
}

__global__ __launch_bounds__(kBlockThreads) void remap_bytes(
    const __grid_constant__ Batch<ByteRemap> batch) {
  with_own_job(batch, [](const Job<ByteRemap>& job, int block_row) {
    constexpr PatchSize kSize = patch_size(1);
    using ByteRun = Run<1, kSize.texels>;
    const Rect patch = own_patch(job.area, block_row, kSize);
    if (!is_whole(patch, kSize) || !ByteRun::fits(job.in[0], patch.x) ||
        !ByteRun::fits(job.out[0], patch.x)) {
      for_each_texel(patch, [&](int x, int y) {
        *job.out[0].at(x, y) = job.step.apply(x, *job.in[0].at(x, y));
      });
      return;
    }
    std::array<ByteRun, kSize.rows> runs;
#pragma unroll
    for (int row = 0; row < kSize.rows; ++row) {
      runs[row].load(job.in[0], patch.x, patch.y + row);
    }
#pragma unroll
    for (int row = 0; row < kSize.rows; ++row) {
#pragma unroll
      for (std::uint32_t& word : runs[row].words) {
        word = remap_word(job.step, word);
      }
      runs[row].store(job.out[0], patch.x, patch.y + row);
    }
  });
}

}  // namespace

std::size_t launch_leading(const Remap& /*step*/, std::span<const Task> tasks,
                           const Launcher& launcher) {
  return launch_convert(tasks, launcher, &Remap::packing);
}

std::size_t launch_leading(const ByteRemap& /*step*/, std::span<const Task> tasks,
                           const Launcher& launcher) {
  return launch_batch(
      remap_bytes, dim3(kBlockWidth, kBlockHeight), tasks, launcher,
      [](const Job<ByteRemap>& job) { return row_wise_blocks(job.area, patch_size(1)); });
}

std::size_t launch_leading(const Mix& /*step*/, std::span<const Task> tasks,
                           const Launcher& launcher) {
  return launch_convert(tasks, launcher, &Mix::in);
}

std::vector<const void*> texel_maps_kernels() {
  return {reinterpret_cast<const void*>(convert<Remap>), reinterpret_cast<const void*>(remap_bytes),
          reinterpret_cast<const void*>(convert<Mix>)};
}

}  // namespace cudafilters::cuda
