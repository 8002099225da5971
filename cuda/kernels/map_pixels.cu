// PixelMap's kernels, and the choice among them.
#include <algorithm>
#include <type_traits>

#include "cuda/kernels/map_patch.cuh"
#include "cuda/kernels/shape.cuh"

namespace cudafilters::cuda {
namespace {

using patches::Arguments;
using patches::kWarps;
using patches::Spreading;

template <class Function>
constexpr std::size_t kIndexOf = ColourFunction(Function{}).index();

/// Some of the colour functions. A kernel takes as many registers as the hungriest that it has.
template <std::size_t First, std::size_t End = First + 1>
struct Functions {
  static constexpr std::size_t kFirst = First;
  static constexpr std::size_t kEnd = End;
  static constexpr bool kConverts = First <= kIndexOf<Relighting>;

  static bool has(ColourFunction& function) {
    return Span{First, End}.contains(static_cast<int>(function.index()));
  }
};

/// One function, which may have a shape of its own.
template <class Function, class FunctionShape = AnyShape>
struct Only : Functions<kIndexOf<Function>> {
  using Shape = FunctionShape;

  static bool has(ColourFunction& function) {
    auto* own = std::get_if<Function>(&function);
    return own != nullptr && has_shape<Shape>(*own);
  }
};

using Matrices = Functions<0, kIndexOf<Relighting>>;
using Filters = Functions<kIndexOf<Relighting> + 1, std::variant_size_v<ColourFunction>>;

/// What all the shapes have in common.
template <class Fix>
constexpr void settle_plain_patches(Arguments& arguments, WideLayout wide, const Fix& fix) {
  fix(arguments.wide, wide);
  fix(arguments.whole_patches, true);
  fix(arguments.job.step.backdrop.shows, false);
  fix(arguments.job.step.out.type, SampleType::whole);
}

/// From a decoder's NV12 to RGB, which has the most arithmetic for its bytes.
template <Arrangement Out, int Step>
struct DecodedToRgb {
  template <class Fix>
  static constexpr void settle(Arguments& arguments, const Fix& fix) {
    PixelMap& step = arguments.job.step;
    settle_plain_patches(arguments, WideLayout::semi_planar, fix);
    fix(arguments.margin, 1);
    fix(arguments.spreading, Spreading::cosited);
    fix(step.spreads_down, true);
    fix(step.keeps_chroma_columns, false);
    fix(step.alpha.carried, false);
    fix(step.in.components[0].plane, 0);
    fix(step.in.components[1].plane, 1);
    fix(step.out.arrangement, Out);
    fix(step.out.components[0].step, Step);
    fix(step.out.components[1].shift_x, 0);
    for (int index = 0; index < 3; ++index) {
      fix(step.out.components[index].max, 255U);
      fix(step.out.components[index].plane, Out == Arrangement::planar ? index : 0);
    }
    if (Out == Arrangement::planar) {
      fix(step.out.components[kAlpha].plane, -1);
    }
  }
};

/// From a camera, a renderer or a deep decoder, to an encoder.
template <WideLayout In>
struct ToNv12 {
  template <class Fix>
  static constexpr void settle(Arguments& arguments, const Fix& fix) {
    constexpr bool kIsYuv = In != WideLayout::pixels;
    PixelMap& step = arguments.job.step;
    settle_plain_patches(arguments, In, fix);
    fix(step.reads_colour, true);
    fix(step.spreads_down, false);
    fix(step.keeps_chroma_columns, kIsYuv);
    fix(step.alpha.carried, false);
    if constexpr (!kIsYuv) {
      fix(arguments.spreading, Spreading::any);
      fix(step.in.components[1].shift_x, 0);
    } else if constexpr (In != WideLayout::pairs) {
      fix(step.in.big_endian, false);
      fix(step.in.components[0].plane, 0);
      fix(step.in.components[1].plane, 1);
      fix(step.in.components[1].shift_y, 1);
    }
    settle_nv12(step.out, fix);
  }
};

/// From 4:2:0, by a function that mixes luma and chroma: HDR, as a decoder or the resampler gives
/// it, to an encoder's SDR.
template <WideLayout In>
struct BlocksToNv12 {
  template <class Fix>
  static constexpr void settle(Arguments& arguments, const Fix& fix) {
    PixelMap& step = arguments.job.step;
    settle_plain_patches(arguments, In, fix);
    fix(arguments.margin, 0);
    fix(arguments.spreading, Spreading::none);
    fix(step.reads_colour, true);
    fix(step.spreads_down, false);
    fix(step.keeps_chroma_columns, false);
    fix(step.alpha.carried, false);
    fix(step.in.big_endian, false);
    for (int index = 0; index < 3; ++index) {
      Component& component = step.in.components[index];
      fix(component.plane, In == WideLayout::floats ? index : std::min(index, 1));
      fix(component.shift_x, std::min(index, 1));
      fix(component.shift_y, std::min(index, 1));
    }
    settle_nv12(step.out, fix);
  }
};

struct WithoutGamma {
  template <class Fix>
  static constexpr void settle(BalanceYuv& balance, const Fix& fix) {
    fix(balance.tone.exponent, 1.0F);
  }
};

/// The usual .cube file, a lattice alone from 0 to 1, with the default settings.
struct UsualLookup {
  template <class Fix>
  static constexpr void settle(Lookup& lookup, const Fix& fix) {
    fix(lookup.curves.size, 0.0F);
    fix(lookup.has_lattice, true);
    fix(lookup.interpolation, Interpolation::tetrahedral);
    fix(lookup.lattice.low, std::array{0.0F, 0.0F, 0.0F});
    fix(lookup.lattice.per_domain, std::array{1.0F, 1.0F, 1.0F});
    fix(lookup.strength, 1.0F);
  }
};

/// Four bytes to four bytes.
struct WithinPixels {
  template <class Fix>
  static constexpr void settle(Arguments& arguments, const Fix& fix) {
    PixelMap& step = arguments.job.step;
    settle_plain_patches(arguments, WideLayout::pixels, fix);
    fix(arguments.margin, 0);
    fix(arguments.spreading, Spreading::any);
    fix(step.keeps_chroma_columns, false);
    fix(step.in.components[1].shift_x, 0);
    fix(step.out.arrangement, Arrangement::pixels);
    fix(step.out.components[0].step, 4);
    fix(step.out.components[1].shift_x, 0);
    for (int index = 0; index < 3; ++index) {
      fix(step.out.components[index].max, 255U);
      fix(step.out.components[index].plane, 0);
    }
  }
};

/// `Blocks` fit on a multiprocessor with no registers spilled.
template <class Shape, class Group, int Blocks>
__global__ __launch_bounds__(
    kWarps* kWarpSize,
    std::min(Blocks, kMostResidentThreads /
                         (kWarps * kWarpSize))) void map_pixels(const __grid_constant__ Arguments
                                                                    arguments) {
  with_shape<Shape>(arguments, [](const Arguments& settled) __attribute__((always_inline)) {
    patches::map_patch<Group, !std::is_same_v<Shape, AnyShape>>(settled);
  });
}

struct Kernel {
  const void* code;
  bool (*fits)(Arguments& arguments);
};

template <class Shape, class Group = Matrices, int Blocks = 16>
Kernel kernel_for() {
  return {reinterpret_cast<const void*>(map_pixels<Shape, Group, Blocks>),
          [](Arguments& arguments) {
            return Group::has(arguments.job.step.function) && has_shape<Shape>(arguments);
          }};
}

/// The first that fits is used, and one of the last three always does. Beside each shape is the
/// time of a whole 4K frame in CUDAMemory on an H200, in microseconds, with it and without.
auto all_kernels() {
  return std::array{
      kernel_for<DecodedToRgb<Arrangement::pixels, 4>>(),                             // 29, 34
      kernel_for<DecodedToRgb<Arrangement::planar, 1>>(),                             // 30, 35
      kernel_for<ToNv12<WideLayout::pixels>>(),                                       // 29, 35
      kernel_for<ToNv12<WideLayout::pairs>>(),                                        // 22, 26
      kernel_for<ToNv12<WideLayout::deep_semi_planar>>(),                             // 25, 31
      kernel_for<ToNv12<WideLayout::semi_planar>, Only<BalanceYuv, WithoutGamma>>(),  // 25, 34
      // For a gamma. With none, this kernel would take 17 where the one above takes 14.
      kernel_for<ToNv12<WideLayout::semi_planar>, Only<BalanceYuv>>(),
      kernel_for<WithinPixels, Only<BalanceRgb>, 10>(),                               // 35, 43
      kernel_for<BlocksToNv12<WideLayout::deep_semi_planar>, Only<Relighting>, 8>(),  // 75, 96
      kernel_for<BlocksToNv12<WideLayout::floats>, Only<Relighting>, 8>(),  // To 1080p: 95, 106
      kernel_for<BlocksToNv12<WideLayout::semi_planar>, Only<Lookup, UsualLookup>, 8>(),  // 57, 84
      kernel_for<AnyShape, Matrices, 10>(), kernel_for<AnyShape, Only<Relighting>, 6>(),
      kernel_for<AnyShape, Filters, 6>()};
}

Spreading spreading_of(const PixelMap& step) {
  if (!step.reads_colour || !step.is_cosited()) {
    return Spreading::any;
  }
  const bool repeats = !step.spreads_across && !step.spreads_down && step.in[1].shift_y == 1 &&
                       !step.keeps_chroma_columns;
  return repeats ? Spreading::none : Spreading::cosited;
}

bool has_whole_patches(const Job<PixelMap>& job) {
  return job.step.window.width % kPatchWidth == 0 && job.step.window.height % kPatchHeight == 0 &&
         std::ranges::all_of(job.out, [](Plane plane) { return is_aligned(plane, 16); });
}

}  // namespace

void launch(const PixelMap& step, const Task& task, const Launcher& launcher) {
  const Job job = task.job(step);
  Arguments arguments{.wide = wide_layout_of(job),
                      .margin = step.spreads_across || step.gathers_from_before ? 1 : 0,
                      .spreading = spreading_of(step),
                      .whole_patches = has_whole_patches(job),
                      .job = job};
  const int block_width = kWarps * (kWarpSize - (2 * arguments.margin)) * kPatchWidth;
  const auto kernels = all_kernels();
  launcher({std::ranges::find_if(kernels, [&](Kernel each) { return each.fits(arguments); })->code,
            dim3(divide_up(job.area.width, block_width), divide_up(job.area.height, kPatchHeight)),
            dim3(kWarpSize, kWarps)},
           &arguments);
}

std::vector<const void*> map_pixels_kernels() {
  std::vector<const void*> codes;
  for (const Kernel& kernel : all_kernels()) {
    codes.push_back(kernel.code);
  }
  return codes;
}

}  // namespace cudafilters::cuda
