// Reads the pixels of one thread of a PixelMap. Chroma comes spread over the patch's rows, but
// still in its own columns.
#pragma once

#include "core/steps/pixel_map.hpp"
#include "cuda/kernels/reader.cuh"
#include "cuda/kernels/writer.cuh"

namespace cudafilters::cuda {

constexpr int kPatchWidth = PixelMap::kPatchWidth;
constexpr int kPatchHeight = PixelMap::kPatchHeight;
using FloatPatch = Patch<float, kPatchWidth, kPatchHeight>;

/// The layouts that have wide loads. `fields` are RGB15 and RGB16.
enum class WideLayout {
  none,
  pixels,
  triples,
  fields,
  pairs,
  semi_planar,
  deep_semi_planar,
  planar,
  planar_halves,
  floats,  ///< Not wide, but with a reader of its own.
};

inline WideLayout wide_layout_of(const Job<PixelMap>& job) {
  const Layout& in = job.step.in;
  if (in.type == SampleType::single) {
    return WideLayout::floats;
  }
  for (const Component& component : in.components.items) {
    if (component.exists() && !is_aligned(job.in[component.plane], 16)) {
      return WideLayout::none;
    }
  }
  const bool bytes = sample_bytes(in) == 1;
  if (job.step.window.x % kPatchWidth != 0 || in[1].shift_x > 1) {
    return WideLayout::none;
  }
  switch (in.arrangement) {
    case Arrangement::semi_planar:
      return bytes ? WideLayout::semi_planar : WideLayout::deep_semi_planar;
    case Arrangement::planar:
      if (bytes) {
        return in.is_subsampled() ? WideLayout::planar_halves : WideLayout::planar;
      }
      break;
    case Arrangement::pixels:
      if (bytes) {
        return in[0].step == 4 ? WideLayout::pixels : WideLayout::triples;
      }
      return in[0].step == 2 ? WideLayout::fields : WideLayout::none;
    case Arrangement::pairs:
      return bytes ? WideLayout::pairs : WideLayout::none;
    case Arrangement::v210:
      break;
  }
  return WideLayout::none;
}

class PatchReader {
 public:
  __device__ __forceinline__ PatchReader(const Job<PixelMap>& job, int x, int y)
      : job_(job), step_(job.step), x_(step_.window.x + x), top_(step_.window.y + y) {}

  /// `Whole` promises that the patch is inside the window.
  template <bool Whole, bool MayBeFloats>
  __device__ __forceinline__ void read(WideLayout wide, FloatPatch& patch) const {
    if (MayBeFloats && wide == WideLayout::floats) {
      read_floats(patch);
    } else if (wide == WideLayout::none || (!Whole && x_ + kPatchWidth > step_.window.right())) {
      read_any(patch);
    } else if (wide == WideLayout::semi_planar) {
      read_planes<1, 2, 1>(patch);
    } else if (wide == WideLayout::pairs) {
      read_packed<1>(patch);
    } else if (wide == WideLayout::pixels) {
      read_packed<0>(patch);
    } else if (wide == WideLayout::triples) {
      read_triples(patch);
    } else if (wide == WideLayout::fields) {
      read_fields(patch);
    } else if (wide == WideLayout::deep_semi_planar) {
      read_planes<2, 2, 1>(patch);
    } else if (wide == WideLayout::planar_halves) {
      read_planes<1, 1, 1>(patch);
    } else {
      read_planes<1, 1, 0>(patch);
    }
  }

 private:
  [[nodiscard]] __device__ __forceinline__ int pixel_row(int row) const {
    return row == 0 ? top_ : min(top_ + row, step_.window.bottom() - 1);
  }

  /// For a component with a row to each two of pixels: `offset` rows on from the patch's own.
  [[nodiscard]] __device__ __forceinline__ int block_row(int offset) const {
    const int row = (top_ >> 1) + offset;
    return offset < 0 ? max(row, step_.window.y >> 1) : min(row, (step_.window.bottom() - 1) >> 1);
  }

  template <int Step, int Count>
  [[nodiscard]] __device__ __forceinline__ Run<Step, Count> load(int plane, int row) const {
    Run<Step, Count> run;
    run.load(job_.in[plane], Count == kPatchWidth ? x_ : x_ >> 1, row);
    return run;
  }

  /// Sample `index` of a component, from a run of `Step`-byte texels.
  template <int Bytes, int Step, int Count>
  [[nodiscard]] __device__ __forceinline__ float biased(const Run<Step, Count>& run, int component,
                                                        int index) const {
    const Component& where = step_.in[component];
    const int offset = Step == Bytes ? 0 : (where.bit >> 3) & -Bytes;
    return biased_level<Bytes>(step_.in, where, run.words[index * Step / 4],
                               (index * Step % 4) + offset);
  }

  template <int Bytes, int Step, int Count>
  __device__ __forceinline__ void unpack(const Run<Step, Count>& run, int component,
                                         Array<float, kPatchWidth>& levels) const {
#pragma unroll
    for (int index = 0; index < Count; ++index) {
      levels[index] = biased<Bytes>(run, component, index) - kBias;
    }
  }

  __device__ __forceinline__ void spread_down(float own, float to_before, float to_after,
                                              int component, int column, FloatPatch& patch) const {
#pragma unroll
    for (int row = 0; row < kPatchHeight; ++row) {
      patch[component][row][column] = step_.down[row](own, to_before, to_after);
    }
  }

  template <int ChromaShift>
  __device__ __forceinline__ void read_packed(FloatPatch& patch) const {
    constexpr int kTexels = kPatchWidth >> ChromaShift;
    const Array<Run<4, kTexels>, kPatchHeight> rows{
        {load<4, kTexels>(0, pixel_row(0)), load<4, kTexels>(0, pixel_row(1))}};
#pragma unroll
    for (int row = 0; row < kPatchHeight; ++row) {
      unpack<1>(Run<(4 >> ChromaShift), kPatchWidth>{rows[row].words}, 0, patch[0][row]);
      unpack<1>(rows[row], 1, patch[1][row]);
      unpack<1>(rows[row], 2, patch[2][row]);
      if (ChromaShift == 0 && step_.reads_alpha()) {
        unpack<1>(rows[row], kAlpha, patch[kAlpha][row]);
      }
    }
  }

  /// Three words are spread to four, and then read as pixels that have four bytes.
  __device__ __forceinline__ void read_triples(FloatPatch& patch) const {
    const Array<Run<3, kPatchWidth>, kPatchHeight> rows{
        {load<3, kPatchWidth>(0, pixel_row(0)), load<3, kPatchWidth>(0, pixel_row(1))}};
#pragma unroll
    for (int row = 0; row < kPatchHeight; ++row) {
      const auto& words = rows[row].words;
      const Run<4, kPatchWidth> pixels{{{words[0], __funnelshift_r(words[0], words[1], 24),
                                         __funnelshift_r(words[1], words[2], 16), words[2] >> 8}}};
#pragma unroll
      for (int component = 0; component < 3; ++component) {
        unpack<1>(pixels, component, patch[component][row]);
      }
    }
  }

  __device__ __forceinline__ void read_fields(FloatPatch& patch) const {
    const Array<Run<2, kPatchWidth>, kPatchHeight> rows{
        {load<2, kPatchWidth>(0, pixel_row(0)), load<2, kPatchWidth>(0, pixel_row(1))}};
#pragma unroll
    for (int at = 0; at < 3 * kPatchWidth * kPatchHeight; ++at) {
      const int index = at / (kPatchWidth * kPatchHeight);
      const int row = at / kPatchWidth % kPatchHeight;
      const int column = at % kPatchWidth;
      const Component& component = step_.in[index];
      const std::uint32_t shifted =
          rows[row].words[column / 2] >> (component.bit + (16 * (column % 2)));
      patch[index][row][column] = __uint_as_float((shifted & component.max) | kBiasBits) - kBias;
    }
  }

  /// `Together` is how many components share the chroma plane. Every load is under way before the
  /// first is waited for.
  template <int Bytes, int Together, int ChromaShift>
  __device__ __forceinline__ void read_planes(FloatPatch& patch) const {
    constexpr int kBlocks = kPatchWidth >> ChromaShift;
    using Chroma = Array<Run<Bytes * Together, kBlocks>, 2>;
    const auto load_full = [&](int component, int row) {
      return load<Bytes, kPatchWidth>(step_.in[component].plane, pixel_row(row));
    };
    const auto load_chroma = [&](int row) {
      const auto first = load<Bytes * Together, kBlocks>(step_.in[1].plane, row);
      return Chroma{
          {first, Together == 2 ? first : load<Bytes * Together, kBlocks>(step_.in[2].plane, row)}};
    };
    const Array<Run<Bytes, kPatchWidth>, kPatchHeight> luma{{load_full(0, 0), load_full(0, 1)}};

    if (ChromaShift == 1 && step_.spreads_down) {
      const Chroma before = load_chroma(block_row(-1));
      const Chroma own = load_chroma(top_ >> 1);
      const Chroma after = load_chroma(block_row(1));
#pragma unroll
      for (int index = 0; index < 2 * kBlocks; ++index) {
        const int half = index / kBlocks;
        const int column = index % kBlocks;
        const float middle = biased<Bytes>(own[half], 1 + half, column);
        spread_down(middle - kBias, biased<Bytes>(before[half], 1 + half, column) - middle,
                    biased<Bytes>(after[half], 1 + half, column) - middle, 1 + half, column, patch);
      }
    } else if (step_.reads_colour) {
      const int shift_y = ChromaShift == 1 ? step_.in[1].shift_y : 0;
      const Chroma top = load_chroma(pixel_row(0) >> shift_y);
      const Chroma bottom = load_chroma(pixel_row(1) >> shift_y);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        unpack<Bytes>(top[half], 1 + half, patch[1 + half][0]);
        unpack<Bytes>(bottom[half], 1 + half, patch[1 + half][1]);
      }
    }
#pragma unroll
    for (int row = 0; row < kPatchHeight; ++row) {
      unpack<Bytes>(luma[row], 0, patch[0][row]);
      if (Together == 1 && step_.reads_alpha()) {
        unpack<Bytes>(load_full(kAlpha, row), kAlpha, patch[kAlpha][row]);
      }
    }
  }

  /// Past the window's edge, the last sample repeats.
  [[nodiscard]] __device__ __forceinline__ float sample(const Component& component, int column,
                                                        int row) const {
    const int x =
        min((x_ >> component.shift_x) + column, (step_.window.right() - 1) >> component.shift_x);
    return static_cast<float>(
        read_level(step_.in, component, job_.in[component.plane].at(0, row), x));
  }

  __device__ __forceinline__ void read_samples(int index, FloatPatch& patch) const {
    const Component& component = step_.in[index];
#pragma unroll
    for (int at = 0; at < kPatchWidth * kPatchHeight; ++at) {
      const int column = at / kPatchHeight;
      const int row = at % kPatchHeight;
      if (column < 2 || component.shift_x == 0) {
        patch[index][row][column] = sample(component, column, pixel_row(row) >> component.shift_y);
      }
    }
  }

  /// Chroma in floats is never spread down.
  __device__ __forceinline__ void read_floats(FloatPatch& patch) const {
#pragma unroll
    for (int line = 0; line < kComponents * kPatchHeight; ++line) {
      const int index = line / kPatchHeight;
      const Component& component = step_.in[index];
      if (index == kAlpha ? !step_.reads_alpha() : index > 0 && !step_.reads_colour) {
        continue;
      }
      const auto* row = reinterpret_cast<const float*>(
          job_.in[index].at(0, pixel_row(line % kPatchHeight) >> component.shift_y));
      const int last = (step_.window.right() - 1) >> component.shift_x;
#pragma unroll
      for (int column = 0; column < kPatchWidth; ++column) {
        patch[index][line % kPatchHeight][column] =
            __ldg(row + min((x_ >> component.shift_x) + column, last));
      }
    }
  }

  __device__ __forceinline__ void read_any(FloatPatch& patch) const {
    read_samples(0, patch);
    if (step_.spreads_down) {
#pragma unroll
      for (int index = 0; index < 4; ++index) {
        const Component& component = step_.in[1 + (index / 2)];
        const int column = index % 2;
        const float own = sample(component, column, top_ >> 1);
        spread_down(own, sample(component, column, block_row(-1)) - own,
                    sample(component, column, block_row(1)) - own, 1 + (index / 2), column, patch);
      }
    } else if (step_.reads_colour) {
      read_samples(1, patch);
      read_samples(2, patch);
    }
    if (step_.reads_alpha()) {
      read_samples(kAlpha, patch);
    }
  }

  const Job<PixelMap>& job_;
  const PixelMap& step_;
  int x_;  // In the input.
  int top_;
};

}  // namespace cudafilters::cuda
