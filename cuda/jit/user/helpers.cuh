// Arithmetic on colours, and the names that NVRTC lacks. Each function takes its arguments by way
// of a conversion, so any function of the user's own that fits is a better match.
#pragma once

// NOLINTBEGIN(*-explicit-*, google-runtime-int, *-identifier-naming, *-redundant-typename)
#ifdef __CUDACC_RTC__
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;
constexpr double M_PI = 3.14159265358979323846;
#endif

namespace cudafilters::user {

template <bool Wanted>
struct Only {};
template <>
struct Only<true> {
  using Yes = void;
};

struct Scalar {
  float value;
  __device__ Scalar(float given) : value(given) {}
};

struct Whole {
  long long value;
  template <class Number, class = typename Only<Number(1) / 2 == 0>::Yes>
  __device__ Whole(Number given) : value(static_cast<long long>(given)) {}
};

struct Real {
  float value;
  template <class Number, class = typename Only<Number(1) / 2 != 0>::Yes>
  __device__ Real(Number given) : value(static_cast<float>(given)) {}
};

struct Colour : float4 {
  __device__ Colour(float4 given) : float4(given) {}
};

/// A colour, or a scalar for all four of its lanes.
struct Lanes : float4 {
  __device__ Lanes(float4 given) : float4(given) {}
  __device__ Lanes(float given) : float4{given, given, given, given} {}
};

}  // namespace cudafilters::user
// NOLINTEND(*-explicit-*, google-runtime-int, *-identifier-naming, *-redundant-typename)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUDAFILTERS_OPERATOR(sign)                                                                 \
  __device__ inline float4 operator sign(cudafilters::user::Lanes a, cudafilters::user::Lanes b) { \
    return {a.x sign b.x, a.y sign b.y, a.z sign b.z, a.w sign b.w};                               \
  }                                                                                                \
  __device__ inline float4& operator sign## = (float4 & a, cudafilters::user::Lanes b) {           \
    return a = cudafilters::user::Lanes(a) sign b;                                                 \
  }
CUDAFILTERS_OPERATOR(+)
CUDAFILTERS_OPERATOR(-)
CUDAFILTERS_OPERATOR(*)
CUDAFILTERS_OPERATOR(/)
#undef CUDAFILTERS_OPERATOR
// NOLINTEND(bugprone-macro-parentheses)

__device__ inline float4 operator-(cudafilters::user::Colour colour) {
  return {-colour.x, -colour.y, -colour.z, -colour.w};
}

__device__ inline int clamp(cudafilters::user::Whole number, cudafilters::user::Whole low,
                            cudafilters::user::Whole high) {
  return static_cast<int>(min(max(number.value, low.value), high.value));
}

__device__ inline float clamp(cudafilters::user::Real number, cudafilters::user::Scalar low,
                              cudafilters::user::Scalar high) {
  return fminf(fmaxf(number.value, low.value), high.value);
}

__device__ inline float clamp(cudafilters::user::Whole number, cudafilters::user::Real low,
                              cudafilters::user::Scalar high) {
  return clamp(static_cast<float>(number.value), low.value, high.value);
}

__device__ inline float clamp(cudafilters::user::Whole number, cudafilters::user::Whole low,
                              cudafilters::user::Real high) {
  return clamp(static_cast<float>(number.value), static_cast<float>(low.value), high.value);
}

__device__ inline float4 clamp(cudafilters::user::Colour colour, cudafilters::user::Lanes low,
                               cudafilters::user::Lanes high) {
  return {clamp(colour.x, low.x, high.x), clamp(colour.y, low.y, high.y),
          clamp(colour.z, low.z, high.z), clamp(colour.w, low.w, high.w)};
}

__device__ inline float mix(cudafilters::user::Scalar from, cudafilters::user::Scalar to,
                            cudafilters::user::Scalar share) {
  return from.value + ((to.value - from.value) * share.value);
}

__device__ inline float4 mix(cudafilters::user::Colour from, cudafilters::user::Colour to,
                             cudafilters::user::Lanes share) {
  return {mix(from.x, to.x, share.x), mix(from.y, to.y, share.y), mix(from.z, to.z, share.z),
          mix(from.w, to.w, share.w)};
}

__device__ inline float dot(cudafilters::user::Colour a, cudafilters::user::Colour b) {
  return (a.x * b.x) + (a.y * b.y) + (a.z * b.z) + (a.w * b.w);
}

/// With BT.601 weights, as gray is written.
__device__ inline float luma(cudafilters::user::Colour colour) {
  return (0.299F * colour.x) + (0.587F * colour.y) + (0.114F * colour.z);
}

// The user's text goes in here, where its names hide those above. A function of its own would also
// hide its namesakes from a call on plain numbers, so those that texts overload are brought in.
namespace cudakernel {

// NOLINTBEGIN(misc-unused-using-decls, bugprone-reserved-identifier)
using ::__cosf, ::__expf, ::__logf, ::__powf, ::__saturatef, ::__sinf;
using ::abs, ::atomicAdd, ::atomicMax, ::atomicMin, ::clamp, ::max, ::min, ::mix;
using ::acos, ::acosf, ::asin, ::asinf, ::atan, ::atanf, ::atan2, ::atan2f, ::cos, ::cosf, ::cosh,
    ::coshf, ::sin, ::sinf, ::sinh, ::sinhf, ::tan, ::tanf, ::tanh, ::tanhf;
using ::cbrt, ::cbrtf, ::exp, ::expf, ::exp2, ::exp2f, ::exp10, ::exp10f, ::hypot, ::hypotf, ::log,
    ::logf, ::log2, ::log2f, ::log10, ::log10f, ::pow, ::powf, ::rsqrt, ::rsqrtf, ::sqrt, ::sqrtf;
using ::ceil, ::ceilf, ::copysign, ::copysignf, ::fabs, ::fabsf, ::floor, ::floorf, ::fma, ::fmaf,
    ::fmax, ::fmaxf, ::fmin, ::fminf, ::fmod, ::fmodf, ::modf, ::modff, ::rint, ::rintf, ::round,
    ::roundf, ::trunc, ::truncf;
using ::isfinite, ::isinf, ::isnan, ::signbit;
using ::make_float2, ::make_float3, ::make_float4, ::make_int2, ::make_int3, ::make_int4,
    ::make_uchar3, ::make_uchar4, ::make_uint2, ::make_uint3, ::make_uint4;
// NOLINTEND(misc-unused-using-decls, bugprone-reserved-identifier)

}  // namespace cudakernel

// For the kernel's call of `pixel`, and for a text that writes `::` before a name of its own.
using namespace cudakernel;  // NOLINT(google-build-using-namespace)
