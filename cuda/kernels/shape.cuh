// The engine's kernels take layouts as data, and up to half of their instructions choose between
// formats. Where a measurement says that it pays, the same kernel is also compiled for a shape: a
// type whose `settle(arguments, fix)` calls `fix(field, value)` for each field that it knows.
#pragma once

#include <type_traits>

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
struct AnyShape {};

/// The arguments, with what the shape knows as constants. The compiler makes no copy, but leaves
/// out the code that they rule out.
template <class Shape, class Arguments>
__device__ __forceinline__ decltype(auto) settled(const Arguments& given) {
  if constexpr (std::is_same_v<Shape, AnyShape>) {
    return given;
  } else {
    Arguments arguments = given;
    Shape::settle(arguments, [](auto& field, auto value) { field = value; });
    return arguments;
  }
}

template <class Shape, class Arguments>
bool has_shape(Arguments& arguments) {
  bool all = true;
  Shape::settle(arguments, [&](const auto& field, auto value) { all = all && field == value; });
  return all;
}

}  // namespace cudafilters::cuda
