// The engine's kernels take layouts as data, and up to half of their instructions choose between
// formats. Where a measurement says that it pays, the same kernel is also compiled for a shape: a
// type whose `settle(arguments, fix)` calls `fix(field, value)` for each field that it knows.
#pragma once

#include <type_traits>

#include "core/image/layout.hpp"

namespace cudafilters::cuda {

/// On one multiprocessor. A launch bound past it is an error.
#if __CUDA_ARCH__ == 750
constexpr int kMostResidentThreads = 1024;
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int kMostResidentThreads = 2048;
#else
constexpr int kMostResidentThreads = 1536;
#endif

/// Knows nothing.
struct AnyShape {
  static constexpr void settle(auto& /*arguments*/, const auto& /*fix*/) {}
};

/// Or NV21.
template <class Fix>
constexpr void settle_nv12(Layout& layout, const Fix& fix) {
  fix(layout.arrangement, Arrangement::semi_planar);
  fix(layout.components[0].step, 1);
  fix(layout.components[kAlpha].plane, -1);
  for (int index = 0; index < 3; ++index) {
    const int is_chroma = index > 0 ? 1 : 0;
    Component& component = layout.components[index];
    fix(component.plane, is_chroma);
    fix(component.shift_x, is_chroma);
    fix(component.shift_y, is_chroma);
    fix(component.max, 255U);
  }
}

/// Calls `work` with the arguments, in which what the shape knows is constant. The compiler makes
/// no copy, as long as every array that the rest of the code indexes gets a constant index.
template <class Shape, class Arguments, class Work>
__device__ __forceinline__ void with_shape(const Arguments& given, const Work& work) {
  if constexpr (std::is_same_v<Shape, AnyShape>) {
    work(given);
  } else {
    Arguments arguments = given;
    Shape::settle(arguments, [](auto& field, auto value) { field = value; });
    work(arguments);
  }
}

template <class Shape, class Arguments>
bool has_shape(Arguments& arguments) {
  bool all = true;
  Shape::settle(arguments, [&](const auto& field, auto value) { all = all && field == value; });
  return all;
}

}  // namespace cudafilters::cuda
