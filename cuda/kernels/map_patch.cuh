// PixelMap. A thread makes a patch of 4x2 pixels in registers, and gets what it needs of the
// patches beside it from its neighbours in the warp.
#pragma once

#include "cuda/kernels/patch_reader.cuh"
#include "cuda/kernels/shape.cuh"

namespace cudafilters::cuda::patches {

constexpr int kWarps = 4;
constexpr unsigned kWholeWarp = 0xffffffff;

/// How chroma reaches its pixels: by any shares, by `spread_cosited`, or by `repeat_blocks`.
enum class Spreading : unsigned char { any, cosited, none };

struct Arguments {
  WideLayout wide;
  /// How many threads at each end of a warp only work for their neighbours: 0 or 1.
  int margin;
  Spreading spreading;
  bool whole_patches;  ///< And aligned ones.
  Job<PixelMap> job;
};

/// Gives each pixel its own chroma, from the patch's `kPatchWidth >> Shift` columns of it.
template <int Shift>
__device__ __forceinline__ void spread_across(const PixelMap& step, int x, FloatPatch& patch) {
  constexpr int kBlocks = kPatchWidth >> Shift;
#pragma unroll
  for (int index = 0; index < 2 * kPatchHeight; ++index) {
    Array<float, kPatchWidth>& row = patch[1 + (index / kPatchHeight)][index % kPatchHeight];
    const Array<float, kPatchWidth> blocks = row;
    const float from_left = __shfl_up_sync(kWholeWarp, blocks[kBlocks - 1], 1);
    const float from_right = __shfl_down_sync(kWholeWarp, blocks[0], 1);
    const float before = x > 0 ? from_left : blocks[0];
    const float after = x + kPatchWidth < step.window.width ? from_right : blocks[kBlocks - 1];
#pragma unroll
    for (int column = 0; column < kPatchWidth; ++column) {
      const int block = column >> Shift;
      const float own = blocks[block];
      const float left = block > 0 ? blocks[max(block - 1, 0)] : before;
      const float right = block + 1 < kBlocks ? blocks[block + 1] : after;
      row[column] = step.across[column](own, left - own, right - own);
    }
  }
}

/// The same for the usual siting, where even pixels have their samples and odd ones lie between.
__device__ __forceinline__ void spread_cosited(const PixelMap& step, int x, FloatPatch& patch) {
#pragma unroll
  for (int index = 0; index < 2 * kPatchHeight; ++index) {
    Array<float, kPatchWidth>& row = patch[1 + (index / kPatchHeight)][index % kPatchHeight];
    const float from_right = __shfl_down_sync(kWholeWarp, row[0], 1);
    const float after = x + kPatchWidth < step.window.width ? from_right : row[1];
    const Spread odd = step.across[1];
    row = {{row[0], odd(row[0], row[1] - row[0]), row[1], odd(row[1], after - row[1])}};
  }
}

/// The same where each pixel takes its 4:2:0 block's chroma. The compiler then shares the work on
/// it.
__device__ __forceinline__ void repeat_blocks(FloatPatch& patch) {
#pragma unroll
  for (int index = 1; index <= 2; ++index) {
    const Array<float, kPatchWidth> blocks = patch[index][0];
    patch[index][0] = patch[index][1] = {{blocks[0], blocks[0], blocks[1], blocks[1]}};
  }
}

template <int Shift>
__device__ __forceinline__ void gather_across(const PixelMap& step, int x, int row,
                                              FloatPatch& patch) {
#pragma unroll
  for (int component = 1; component <= 2; ++component) {
    const Array<float, kPatchWidth> pixels = patch[component][row];
    Array<float, Shift> before{};
#pragma unroll
    for (int back = 0; back < Shift; ++back) {
      before[back] = __shfl_up_sync(kWholeWarp, pixels[kPatchWidth - 1 - back], 1);
    }
#pragma unroll
    for (int block = 0; block < (kPatchWidth >> Shift); ++block) {
      patch[component][row][block] =
          step.gather_of((x >> Shift) + block).apply<Shift>([&](int offset) {
            const int column = (block << Shift) + offset;
            return column < 0 ? before[max(-1 - column, 0)] : pixels[max(column, 0)];
          });
    }
  }
}

template <int Columns>
__device__ __forceinline__ void gather_down(FloatPatch& patch) {
#pragma unroll
  for (int index = 0; index < 2 * Columns; ++index) {
    auto& rows = patch[1 + (index / Columns)];
    rows[0][index % Columns] = mean_of_rows(rows[0][index % Columns], rows[1][index % Columns]);
  }
}

using LevelPatch = Patch<unsigned, kPatchWidth, kPatchHeight>;

template <int Columns, int Rows>
__device__ __forceinline__ void quantise_component(const PixelMap& step, int component,
                                                   const FloatPatch& patch, LevelPatch& levels) {
#pragma unroll
  for (int index = 0; index < Columns * Rows; ++index) {
    levels[component][index / Columns][index % Columns] =
        quantise(patch[component][index / Columns][index % Columns], step.out[component].max);
  }
}

template <int Columns, int Rows>
__device__ __forceinline__ void quantise_colour(const PixelMap& step, const FloatPatch& patch,
                                                LevelPatch& levels) {
  quantise_component<Columns, Rows>(step, 1, patch, levels);
  quantise_component<Columns, Rows>(step, 2, patch, levels);
}

template <class Functions, class Visitor>
__device__ __forceinline__ void with_one_of(const ColourFunction& function,
                                            const Visitor& visitor) {
  if constexpr (Functions::kFirst + 1 < Functions::kEnd) {
    with_function<Functions::kFirst, Functions::kEnd>(function, visitor);
  } else {
    // The launch has checked it. From sm_100 on, a test here makes nvcc copy all the arguments to
    // the stack. On sm_90, cudabalance's RGBA kernel is 5% slower without one.
    const bool is_the_one = function.index() == Functions::kFirst;
#if __CUDA_ARCH__ >= 1000
    __builtin_assume(is_the_one);
#endif
    if (is_the_one) {
      with_shape<typename Functions::Shape>(*std::get_if<Functions::kFirst>(&function), visitor);
    }
  }
}

template <class Functions>
__device__ __forceinline__ void map_apart(const PixelMap& step, FloatPatch& patch,
                                          LevelPatch& levels) {
  with_one_of<Functions>(step.function, [&](const auto& function) {
#pragma unroll
    for (int index = 0; index < kPatchWidth * kPatchHeight; ++index) {
      const int row = index / kPatchWidth;
      const int column = index % kPatchWidth;
      patch[0][row][column] = function(Colour{patch[0][row][column], 0.0F, 0.0F}).first;
      if (column < kPatchWidth / 2) {
        const Colour chroma = function(Colour{0.0F, patch[1][row][column], patch[2][row][column]});
        patch[1][row][column] = chroma.second;
        patch[2][row][column] = chroma.third;
      }
    }
  });
  if (step.out[1].shift_y == 1) {
    gather_down<kPatchWidth / 2>(patch);
    quantise_colour<kPatchWidth / 2, 1>(step, patch, levels);
  } else {
    quantise_colour<kPatchWidth / 2, kPatchHeight>(step, patch, levels);
  }
}

__device__ __forceinline__ void lay_over(const Backdrop& backdrop, FloatPatch& patch) {
  const Array<float, 3> own{{backdrop.colour.first, backdrop.colour.second, backdrop.colour.third}};
#pragma unroll
  for (int at = 0; at < 3 * kPatchWidth * kPatchHeight; ++at) {
    const int index = at / (kPatchWidth * kPatchHeight);
    const int row = at / kPatchWidth % kPatchHeight;
    float& level = patch[index][row][at % kPatchWidth];
    level = backdrop.behind(level, own[index], patch[kAlpha][row][at % kPatchWidth]);
  }
}

template <class Functions, bool Whole>
__device__ __forceinline__ void map_together(const PixelMap& step, Spreading spreading, int x,
                                             FloatPatch& patch) {
  if (Functions::kConverts && step.backdrop.shows) {
    lay_over(step.backdrop, patch);
  } else if (Whole && spreading == Spreading::none) {
    repeat_blocks(patch);
  } else if (spreading == Spreading::cosited || spreading == Spreading::none) {
    spread_cosited(step, x, patch);
  } else if (step.reads_colour && step.in[1].shift_x == 1) {
    spread_across<1>(step, x, patch);
  } else if (step.reads_colour && step.in[1].shift_x == 2) {
    spread_across<2>(step, x, patch);
  }
  with_one_of<Functions>(step.function, [&](const auto& function) {
#pragma unroll
    for (int index = 0; index < kPatchWidth * kPatchHeight; ++index) {
      float& first = patch[0][index / kPatchWidth][index % kPatchWidth];
      float& second = patch[1][index / kPatchWidth][index % kPatchWidth];
      float& third = patch[2][index / kPatchWidth][index % kPatchWidth];
      const Colour mapped = function(Colour{first, second, third});
      first = mapped.first;
      second = mapped.second;
      third = mapped.third;
    }
  });
}

__device__ __forceinline__ void gather_colour(const PixelMap& step, int x, FloatPatch& patch,
                                              LevelPatch& levels) {
  const Component& chroma = step.out[1];
  if (chroma.shift_x == 0) {
    quantise_colour<kPatchWidth, kPatchHeight>(step, patch, levels);
  } else if (chroma.shift_y == 1) {
    gather_down<kPatchWidth>(patch);
    gather_across<1>(step, x, 0, patch);
    quantise_colour<kPatchWidth / 2, 1>(step, patch, levels);
  } else {
#pragma unroll
    for (int row = 0; row < kPatchHeight; ++row) {
      if (chroma.shift_x == 1) {
        gather_across<1>(step, x, row, patch);
      } else {
        gather_across<2>(step, x, row, patch);
      }
    }
    quantise_colour<kPatchWidth / 2, kPatchHeight>(step, patch, levels);
  }
}

/// The same for whole 4:2:0 blocks that take their pixels' mean.
__device__ __forceinline__ void take_means(const PixelMap& step, FloatPatch& patch,
                                           LevelPatch& levels) {
  gather_down<kPatchWidth>(patch);
#pragma unroll
  for (int index = 1; index <= 2; ++index) {
    Array<float, kPatchWidth>& row = patch[index][0];
    row = {{mixed(row[0], row[1], 0.5F), mixed(row[2], row[3], 0.5F)}};
  }
  quantise_colour<kPatchWidth / 2, 1>(step, patch, levels);
}

__device__ __forceinline__ void write_floats(const Job<PixelMap>& job, int x, int y,
                                             const FloatPatch& patch) {
  const PixelMap& step = job.step;
#pragma unroll
  for (int at = 0; at < kComponents * kPatchHeight * kPatchWidth; ++at) {
    const int index = at / (kPatchWidth * kPatchHeight);
    const int row = at / kPatchWidth % kPatchHeight;
    const int column = at % kPatchWidth;
    float level = patch[index][row][column];
    if (index == kAlpha) {
      level =
          step.alpha.carried ? level * step.alpha.gain : static_cast<float>(step.out[kAlpha].max);
    }
    if (step.out[index].exists() && x + column < step.window.width &&
        y + row < step.window.height) {
      store_float(step.out.type, job.out[index].at(0, y + row), x + column, level);
    }
  }
}

/// `Functions` says which ones the step may have: their first index, and one past the last.
template <class Functions, bool Whole>
__device__ __forceinline__ void map_patch(const Arguments& arguments) {
  const auto& [wide, margin, spreading, whole_patches, job] = arguments;
  const PixelMap& step = job.step;
  const int lane = static_cast<int>(threadIdx.x) - margin;
  const int writers = kWarpSize - (2 * margin);
  const int x =
      ((static_cast<int>((blockIdx.x * kWarps) + threadIdx.y) * writers) + lane) * kPatchWidth;
  const int y = job.area.y + (static_cast<int>(blockIdx.y) * kPatchHeight);
  if (x - (lane * kPatchWidth) >= step.window.width) {
    return;  // The whole warp does.
  }
  const bool inside = x >= 0 && x < step.window.width;
  const bool writes = inside && lane >= 0 && lane < writers;

  // A thread outside the picture stays for the shuffles, and what it gives them has no weight.
  FloatPatch patch{};
  PatchReader(job, inside ? x : 0, y).read<Whole, Functions::kConverts>(wide, patch);

  LevelPatch levels{};
  if (step.keeps_chroma_columns) {
    map_apart<Functions>(step, patch, levels);
  } else {
    map_together<Functions, Whole>(step, spreading, x, patch);
    if (Functions::kConverts && step.out.type != SampleType::whole) {
      if (writes) {
        write_floats(job, x, y, patch);
      }
      return;
    }
    if (Whole && spreading == Spreading::none) {
      take_means(step, patch, levels);
    } else {
      gather_colour(step, x, patch, levels);
    }
  }
  quantise_component<kPatchWidth, kPatchHeight>(step, 0, patch, levels);
#pragma unroll
  for (int index = 0; index < kPatchWidth * kPatchHeight; ++index) {
    levels[kAlpha][index / kPatchWidth][index % kPatchWidth] = step.out[kAlpha].max;
  }
  if (step.alpha.carried) {
#pragma unroll
    for (int index = 0; index < kPatchWidth * kPatchHeight; ++index) {
      patch[kAlpha][index / kPatchWidth][index % kPatchWidth] *= step.alpha.gain;
    }
    quantise_component<kPatchWidth, kPatchHeight>(step, kAlpha, patch, levels);
  }
  if (writes) {
    PatchWriter<kPatchWidth, kPatchHeight, Planes, Whole>(step.out, job.out, levels, x, y,
                                                          step.window.width, step.window.height)
        .write();
  }
}

}  // namespace cudafilters::cuda::patches
