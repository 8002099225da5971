// The Gaussian of a plane of bytes. A block makes a tile: down the columns, a word at a time, into
// shared memory, and then along the rows. A texel is the `Step` bytes that belong to one site.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/steps/blur.hpp"
#include "cuda/kernels/coverage.cuh"
#include "cuda/kernels/reader.cuh"
#include "cuda/kernels/writer.cuh"

namespace cudafilters::cuda::blur_bytes {

constexpr int kThreads = 128;
/// A thread filters this many samples at once, since they share most of their taps.
constexpr int kRun = 8;
static_assert(2 * kRun <= Blur::kSpareScales);
constexpr unsigned kWholeRun = (1U << kRun) - 1;
constexpr int kWindow = kRun + (2 * Blur::kNearRadius);

/// The sizes of a block's work, in texels.
struct Tiling {
  int step;
  int radius;

  /// The fourth byte is alpha or a filler.
  [[nodiscard]] constexpr int colours() const { return std::min(step, 3); }
  /// With a near kernel's margins, that is at most a word for each thread.
  [[nodiscard]] constexpr int width() const { return (kThreads * (4 / step)) - (2 * kRun); }
  [[nodiscard]] constexpr int margin() const { return round_up(radius, 4); }
  /// It is odd, so that the rows start in different banks.
  [[nodiscard]] constexpr int pitch() const { return width() + (2 * margin()) + 1; }
  /// Of a tile's lines, for each colour and then for any alpha that they are weighed by.
  [[nodiscard]] constexpr std::size_t shared_bytes(const Blur& blur) const {
    return sizeof(float) * (colours() + (blur.opacity.weighs() ? 1 : 0)) * kRun * pitch();
  }
};
constexpr std::size_t kMostSharedBytes = 48 << 10;

struct Arguments {
  int component = 0;     ///< Any that is in the plane.
  int first_colour = 0;  ///< The byte of a texel at which its colours start.
  Job<Blur> job;
};

/// A block's rows, which are all of one field. `Near` promises radii of `kNearRadius` at most.
template <int Step, bool Near>
class Tile {
 public:
  /// If `Near`, the words that a thread filters down.
  using Window = std::array<std::uint32_t, Near ? kWindow : 1>;

  __device__ __forceinline__ Tile(const Arguments& arguments, float* lines)
      : step_(arguments.job.step),
        component_(step_.stored[arguments.component]),
        in_(arguments.job.in[component_.plane]),
        out_(arguments.job.out[component_.plane]),
        across_(widened(step_.kernels_for(component_).across)),
        down_(widened(step_.kernels_for(component_).down)),
        tiling_{Step, across_.radius},
        first_colour_(Step == 4 ? arguments.first_colour : 0),
        columns_(component_.columns(step_.width)),
        rows_(component_.rows(step_.height)),
        left_(static_cast<int>(blockIdx.x) * kWidth),
        top_((arguments.job.area.y >> component_.shift_y) +
             (static_cast<int>(blockIdx.y) * kRun * step_.fields) + static_cast<int>(blockIdx.z)),
        bottom_(component_.rows(arguments.job.area.bottom())),
        lines_(lines) {}

  /// `function(row, first, bits)` for each of the thread's runs, with the region's bits for it.
  template <class Function>
  __device__ __forceinline__ void for_each_run(const Function& function) const {
    const int row = thread() & (kRun - 1);
#pragma unroll 1
    for (int first = thread() - row; first < kWidth; first += kThreads) {
      if (y_of(row) < bottom_ && left_ + first < columns_) {
        const unsigned bits =
            step_.region_bits(component_, (left_ + first) << component_.shift_x, y_of(row));
        function(row, first, bits & all_bits());
      }
    }
  }

  [[nodiscard]] __device__ __forceinline__ Window read_window() const {
    Window window{};
    if constexpr (Near) {
      const int byte = first_byte() + (4 * thread());
      if (has_windows({byte, byte + 4})) {
        // With no check between them, all the loads are under way at once.
        const std::uint8_t* first = in_.at(byte, y_of(-Blur::kNearRadius));
        // In 32 bits, so that each address takes one instruction.
        const std::ptrdiff_t stride = static_cast<int>(in_.pitch) * step_.fields;
#pragma unroll
        for (int at = 0; at < kWindow; ++at) {
          window[at] = word_at(first + (stride * at));
        }
      } else if (4 * thread() < row_bytes()) {
#pragma unroll
        for (int at = 0; at < kWindow; ++at) {
          window[at] = any_word(byte, y_of(at - Blur::kNearRadius));
        }
      }
    }
    return window;
  }

  /// Whether anything that the tile draws on may need weighing by alpha.
  [[nodiscard]] __device__ __forceinline__ bool may_weigh(const Window& window) const {
    if (Near && has_windows({first_byte(), first_byte() + row_bytes()})) {
      std::uint32_t all = ~0U;
      std::uint32_t any = 0;
#pragma unroll
      for (const std::uint32_t word : window) {
        all &= word;
        any |= word;
      }
      return block_is_mixed(step_.opacity, all, any);
    }
    const int height = min(y_of(kRun - 1) + 1, bottom_) - top_;
    const auto [columns, rows] = step_.window_of(component_, {left_, top_, kWidth, height});
    return may_be_mixed<kThreads>(step_.opacity, step_.stored[kAlpha], in_, columns_,
                                  step_.opacity.pixels_of(Component{}, columns, rows));
  }

  __device__ __forceinline__ void filter_down(const Window& window) const {
    filter_lanes<kLanes, true>(window, 0,
                               [&](std::uint32_t word, int lane) { return colour_in(word, lane); });
  }

  __device__ __forceinline__ void filter_down_weighed(const Window& window) const {
    // With a window, there are not registers enough for all four at once.
    constexpr int kAtOnce = Near ? 1 : kComponents;
#pragma unroll
    for (int first = 0; first < kComponents; first += kAtOnce) {
      filter_lanes<kAtOnce, false>(window, first, [&](std::uint32_t word, int lane) {
        return lane == kAlpha ? alpha_in(word) : colour_in(word, lane) * alpha_in(word);
      });
    }
  }

  /// Filters along the row where `bits` say so, and otherwise copies. It writes the texels whose
  /// bits are `wanted`.
  __device__ __forceinline__ void write_run(int row, int first, unsigned bits,
                                            unsigned wanted) const {
    const int x = left_ + first;
    const Texels texels =
        filter_run(row, first, bits, scales_at(x), [](float sum, int /*at*/) { return sum; });
    if (wanted == kWholeRun) {
      store(row, x, texels);
      return;
    }
#pragma unroll
    for (int at = 0; at < kRun; ++at) {
      if (((wanted >> at) & 1) != 0) {
        store_run<Step, 1, false>(out_.at((x + at) * Step, y_of(row)), 1,
                                  [&](int /*first*/) { return texels[at]; });
      }
    }
  }

  /// The same after `filter_down_weighed`. It gives a bit for each texel whose weights are plain,
  /// which is yet to be made.
  [[nodiscard]] __device__ __forceinline__ unsigned write_weighed_run(int row, int first,
                                                                      unsigned bits) const {
    const int x = left_ + first;
    const Floats<kRun> scales = scales_at(x);
    const Floats<kRun> alphas = blurred_along(kAlpha, row, first, scales);
    const auto reciprocals =
        Floats<kRun>::from([&](int at) { return step_.reciprocal(alphas[at], 255); });
    store(row, x, filter_run(row, first, bits, scales, [&](float sum, int at) {
            return sum * reciprocals[at];
          }));
    unsigned plain = 0;
#pragma unroll
    for (int at = 0; at < kRun; ++at) {
      plain |= reciprocals[at] == 0 && x + at < columns_ ? 1U << at : 0;
    }
    return plain & bits;
  }

 private:
  static constexpr int kWidth = Tiling{Step, 0}.width();
  static constexpr int kColours = Tiling{Step, 0}.colours();
  static constexpr int kColoursAtOnce = Near ? kColours : 1;
  /// The colour bytes of a word.
  static constexpr int kLanes = Step == 4 ? 3 : 4;
  using Texels = std::array<std::uint32_t, kRun>;

  static __device__ __forceinline__ Blur::Kernel widened(Blur::Kernel kernel) {
    kernel.radius = Near ? Blur::kNearRadius : kernel.radius;
    return kernel;
  }

  static __device__ __forceinline__ int thread() {
    const auto index = static_cast<int>(threadIdx.x);
    return Step == 4 ? afresh(index) : index;
  }

  [[nodiscard]] __device__ __forceinline__ unsigned all_bits() const {
    return (1U << (kRun << component_.shift_x)) - 1;
  }

  [[nodiscard]] __device__ __forceinline__ int y_of(int row) const {
    return top_ + (row * step_.fields);
  }

  [[nodiscard]] __device__ __forceinline__ float* line(int colour, int row) const {
    return lines_ + (((colour * kRun) + row) * tiling_.pitch());
  }

  [[nodiscard]] __device__ __forceinline__ float centred(std::uint32_t word, int byte) const {
    return biased_level<1>(step_.stored, component_, word, byte) - (kBias + step_.middle);
  }

  [[nodiscard]] __device__ __forceinline__ float alpha_in(std::uint32_t word) const {
    return biased_level<1>(step_.stored, component_, word, first_colour_ == 0 ? 3 : 0) - kBias;
  }

  [[nodiscard]] __device__ __forceinline__ float colour_in(std::uint32_t word, int lane) const {
    return centred(word >> (8 * first_colour_), lane);
  }

  /// Of the tile's rows with their margins.
  [[nodiscard]] __device__ __forceinline__ int first_byte() const {
    return (left_ - tiling_.margin()) * Step;
  }
  [[nodiscard]] __device__ __forceinline__ int row_bytes() const {
    return (kWidth + (2 * tiling_.margin())) * Step;
  }

  /// Whether the windows of these bytes are all inside the picture.
  [[nodiscard]] __device__ __forceinline__ bool has_windows(Span bytes) const {
    return bytes.begin >= 0 && bytes.end <= columns_ * Step && y_of(-Blur::kNearRadius) >= 0 &&
           y_of(kRun - 1 + Blur::kNearRadius) < rows_;
  }

  static __device__ __forceinline__ std::uint32_t word_at(const std::uint8_t* bytes) {
    return __ldg(reinterpret_cast<const std::uint32_t*>(bytes));
  }

  /// What is outside the picture has the middle level and no alpha, which add nothing to a sum.
  [[nodiscard]] __device__ __forceinline__ std::uint32_t any_word(int byte, int y) const {
    std::uint32_t outside = static_cast<std::uint32_t>(step_.middle) * 0x01010101U;
    if constexpr (Step == 4) {
      outside &= ~static_cast<std::uint32_t>(step_.opacity.alpha_bits);
    }
    const auto inside = bits_in_row<std::uint32_t>(byte, columns_ * Step);
    const bool is_read = inside != 0 && static_cast<unsigned>(y) < static_cast<unsigned>(rows_);
    const std::uint32_t word =
        is_read ? word_at(advanced(in_.data + byte, y, static_cast<int>(in_.pitch))) : outside;
    return Step == 4 ? word : (word & inside) | (outside & ~inside);
  }

  /// Fills the lines of `Count` lanes from `first` on, whose samples are `lane_of(word, lane)`.
  template <int Count, bool Bytes, class LaneOf>
  __device__ __forceinline__ void filter_lanes(const Window& window, int first,
                                               const LaneOf& lane_of) const {
    using Lanes = Floats<Count>;
    const float* scales = down_.scales.in(step_.tables, top_);
    const auto filter_word = [&](int byte) {
      const auto sums = step_.sums<kRun, Lanes, Bytes>(down_, [&](int at) {
        const std::uint32_t word =
            Near ? window[at + Blur::kNearRadius] : any_word(first_byte() + byte, y_of(at));
        return Lanes::from([&](int lane) { return lane_of(word, first + lane); });
      });
#pragma unroll
      for (int row = 0; row < kRun; ++row) {
        const float scale = __ldg(scales + (row * step_.fields));
#pragma unroll
        for (int lane = 0; lane < Count; ++lane) {
          const unsigned at = static_cast<unsigned>(byte + first + lane);
          line(static_cast<int>(at % Step), row)[at / Step] = sums[row][lane] * scale;
        }
      }
    };
    if constexpr (Near) {
      if (row_bytes() == 4 * kThreads || 4 * thread() < row_bytes()) {
        filter_word(4 * thread());
      }
    } else {
#pragma unroll 1
      for (int byte = 4 * thread(); byte < row_bytes(); byte += 4 * kThreads) {
        filter_word(byte);
      }
    }
  }

  /// A run's new texels. `finish(sum, at)` gives a colour less the middle level.
  template <class Finish>
  [[nodiscard]] __device__ __forceinline__ Texels filter_run(int row, int first, unsigned bits,
                                                             const Floats<kRun>& scales,
                                                             const Finish& finish) const {
    const Texels own = read_run(left_ + first, y_of(row));
    Texels texels = own;
#pragma unroll kColoursAtOnce
    for (int colour = 0; colour < kColours && bits != 0; ++colour) {
      const int byte = first_colour_ + colour;
      const Floats<kRun> sums = blurred_along(colour, row, first, scales);
      const auto levels =
          levels_for(Floats<kRun>::from([&](int at) { return finish(sums[at], at); }), own, byte);
      const unsigned insert = 0x3210U + ((4U - byte) << (4 * byte));
#pragma unroll
      for (int at = 0; at < kRun; ++at) {
        texels[at] = __byte_perm(texels[at], levels[at], insert);
      }
    }
    if (bits != all_bits()) {
#pragma unroll
      for (int at = 0; at < kRun; ++at) {
        texels[at] = Blur::covers(bits, component_, at) ? texels[at] : own[at];
      }
    }
    return texels;
  }

  __device__ __forceinline__ void store(int row, int x, const Texels& texels) const {
    store_run<Step, kRun, false>(out_.at(x * Step, y_of(row)), columns_ - x,
                                 [&](int at) { return texels[at]; });
  }

  [[nodiscard]] __device__ __forceinline__ Floats<kRun> scales_at(int x) const {
    return Floats<kRun>::from(
        [&](int at) { return __ldg(across_.scales.in(step_.tables, x) + at); });
  }

  [[nodiscard]] __device__ __forceinline__ Texels read_run(int x, int y) const {
    Run<Step, kRun> bytes;
    Texels texels{};
    constexpr int kWords = kRun * Step / 4;
    if (x + kRun <= columns_) {
      bytes.template load<4>(in_, x, y);
    } else {
#pragma unroll
      for (int word = 0; word < kWords; ++word) {
        bytes.words[word] = any_word((x * Step) + (4 * word), y);
      }
    }
#pragma unroll
    for (int at = 0; at < kRun; ++at) {
      const int first = at * Step;
      const int last = first + Step - 1;
      texels[at] = __funnelshift_r(bytes.words[first / 4], bytes.words[last / 4], 8 * (first % 4)) &
                   (~0U >> (32 - (8 * Step)));
    }
    return texels;
  }

  [[nodiscard]] __device__ __forceinline__ Floats<kRun> blurred_along(
      int lane, int row, int first, const Floats<kRun>& scales) const {
    const float* columns = line(lane, row) + tiling_.margin() + first;
    const auto sums = step_.sums<kRun, float>(across_, [&](int at) { return columns[at]; });
    return Floats<kRun>::from([&](int at) { return sums[at] * scales[at]; });
  }

  /// The new levels of the `byte` of each texel.
  [[nodiscard]] __device__ __forceinline__ std::array<unsigned, kRun> levels_for(
      const Floats<kRun>& blurred, const Texels& own, int byte) const {
    std::array<unsigned, kRun> levels{};
    if (step_.mode == BlurMode::sharpen) {
#pragma unroll
      for (int at = 0; at < kRun; ++at) {
        levels[at] = quantise(step_.sharpened(centred(own[at], byte), blurred[at]), 255);
      }
    } else {
#pragma unroll
      for (int at = 0; at < kRun; ++at) {
        levels[at] = quantise(blurred[at] + step_.middle, ~0U);  // A mean needs no upper limit.
      }
    }
    return levels;
  }

  const Blur& step_;
  const Component& component_;
  ConstPlane in_;
  Plane out_;
  Blur::Kernel across_;
  Blur::Kernel down_;
  Tiling tiling_;
  int first_colour_;
  int columns_;
  int rows_;
  int left_;
  int top_;
  int bottom_;
  float* lines_;
};

template <int Step, bool Near>
__global__ __launch_bounds__(kThreads, Near ? 6 : 4) void blur_plane(
    const __grid_constant__ Arguments arguments) {
  extern __shared__ float column_sums[];  // NOLINT(*-avoid-c-arrays, *-redundant-declaration)
  const Tile<Step, Near> tile(arguments, column_sums);
  unsigned any = 0;
  const bool everywhere = arguments.job.step.region.has_all;
  if (!everywhere) {
    tile.for_each_run([&](int /*row*/, int /*first*/, unsigned bits) { any |= bits; });
  }
  const bool treats = everywhere || __syncthreads_or(static_cast<int>(any)) != 0;
  unsigned wanted = kWholeRun;
  if (treats) {
    auto window = tile.read_window();
    if constexpr (Step == 4) {
      static_assert(Tiling{Step, 0}.width() <= kThreads, "A thread has one run at most");
      if (arguments.job.step.opacity.weighs() && tile.may_weigh(window)) {
        tile.filter_down_weighed(window);
        __syncthreads();
        wanted = 0;
        tile.for_each_run([&](int row, int first, unsigned bits) {
          wanted = tile.write_weighed_run(row, first, bits);
        });
        if (__syncthreads_or(static_cast<int>(wanted)) == 0) {
          return;
        }
        window = tile.read_window();
      }
    }
    tile.filter_down(window);
    __syncthreads();
  }
  tile.for_each_run(
      [&](int row, int first, unsigned bits) { tile.write_run(row, first, bits, wanted); });
}

inline const void* kernel_for(int step, bool near) {
  const std::array for_near{blur_plane<1, true>, blur_plane<2, true>, blur_plane<3, true>,
                            blur_plane<4, true>};
  const std::array for_any{blur_plane<1, false>, blur_plane<2, false>, blur_plane<3, false>,
                           blur_plane<4, false>};
  return reinterpret_cast<const void*>((near ? for_near : for_any).at(step - 1));
}

inline bool fits(const Job<Blur>& job) {
  const Blur& step = job.step;
  const Layout& layout = step.stored;
  return (step.mode == BlurMode::gaussian || step.mode == BlurMode::sharpen) && !step.is_coarse() &&
         step.max == 255 && layout.arrangement != Arrangement::pairs && layout[kAlpha].plane <= 0 &&
         Tiling{layout[0].step, step.of_pixels.across.radius}.shared_bytes(step) <=
             kMostSharedBytes &&
         std::ranges::all_of(job.in, [](ConstPlane plane) { return is_aligned(plane, 4); });
}

inline void launch_planes(const Job<Blur>& job, const Launcher& launcher) {
  const Blur& step = job.step;
  const Layout& layout = step.stored;
  Arguments arguments{.first_colour = layout[kAlpha].exists() && layout[kAlpha].bit == 0 ? 1 : 0,
                      .job = job};
  for (int index = 0; index < 3 && layout[index].exists(); ++index) {
    const Component& component = layout[index];
    if (index > 0 && component.plane == layout[index - 1].plane) {
      continue;
    }
    const auto& [across, down] = step.kernels_for(component);
    const bool near = std::max(across.radius, down.radius) <= Blur::kNearRadius;
    const Tiling tiling{component.step, near ? Blur::kNearRadius : across.radius};
    arguments.component = index;
    launcher({kernel_for(component.step, near),
              dim3(divide_up(component.columns(step.width), tiling.width()),
                   divide_up(component.rows(job.area.height), kRun * step.fields), step.fields),
              dim3(kThreads), tiling.shared_bytes(step)},
             &arguments);
  }
}

}  // namespace cudafilters::cuda::blur_bytes
