// A colour as three numbers, of any type that has + - and *: a float in a kernel, a vector of them
// on the CPU. The backends agree to the byte because they run the same expressions, unfused.
#pragma once

/// On the CPU, such a function takes on its caller's SIMD level only by being inlined.
#ifdef __CUDACC__
#define CUDAFILTERS_ARITHMETIC __device__ __forceinline__
#define CUDAFILTERS_UNROLL _Pragma("unroll")
#else
#define CUDAFILTERS_ARITHMETIC inline __attribute__((always_inline))
#ifdef __OPTIMIZE__
#define CUDAFILTERS_UNROLL _Pragma("GCC unroll 4")
#else
#define CUDAFILTERS_UNROLL
#endif
#endif

namespace cudafilters {

/// R, G, B or Y, U, V, in the levels of a format: unrounded, and not clamped.
template <class Number>
struct Colour {
  Number first;
  Number second;
  Number third;
};

}  // namespace cudafilters
