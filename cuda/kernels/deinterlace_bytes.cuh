// The deinterlacer's arithmetic on four bytes at once.
#pragma once

#include <array>
#include <cstdint>

#include "core/steps/deinterlace.hpp"

namespace cudafilters::cuda::quads {

using Quad = Deinterlace::Quad;

constexpr Quad kOnes = 0x01010101;
constexpr Quad kTopBits = 0x80808080;

/// Each nibble of `selector` picks a byte of `a` and `b`, or with 8 added, that byte's top bit
/// eight times. `__byte_perm` lacks the second form.
__device__ __forceinline__ Quad permute(Quad a, Quad b, unsigned selector) {
  Quad result = 0;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(selector));
  return result;
}

__device__ __forceinline__ Quad means(Quad a, Quad b) {
  return (a | b) - (((a ^ b) & ~kOnes) >> 1);
}

template <int Bits>
__device__ __forceinline__ Quad shift_down(Quad bytes) {
  return (bytes >> Bits) & ((0xff >> Bits) * kOnes);
}

/// Sets each byte's top bit where `a` is at least `b`. The other bits mean nothing.
__device__ __forceinline__ Quad at_least(Quad a, Quad b) {
  const Quad in_low_bits = (a | kTopBits) - (b & ~kTopBits);
  return (a & ~b) | (~(a ^ b) & in_low_bits);
}

/// `max(a - b, 0)`. Saturated sums, minima and maxima all follow from it with no carries.
__device__ __forceinline__ Quad excess(Quad a, Quad b) {
  return __vabsdiffu4(a, b) & permute(at_least(a, b), 0, 0xba98);
}

__device__ __forceinline__ Quad saturated_sums(Quad a, Quad b) {
  return ~excess(~a, b);
}

__device__ __forceinline__ Quad moving_shares(Quad motion, Quad detail) {
  const auto low_means = [](Quad a, Quad b) { return (a & b) + shift_down<1>(a ^ b); };
  const auto passes = [motion](Quad threshold) {
    return (~at_least(threshold, motion) & kTopBits) >> 7;
  };
  const Quad three_quarters = low_means(shift_down<1>(detail), detail);
  return passes(shift_down<3>(detail)) + passes(shift_down<1>(three_quarters)) +
         passes(low_means(shift_down<2>(detail), detail)) +
         passes(low_means(three_quarters, detail));
}

/// From four rows of four bytes to four columns.
__device__ __forceinline__ std::array<Quad, 4> transpose(Quad a, Quad b, Quad c, Quad d) {
  const Quad ab_left = permute(a, b, 0x5140);
  const Quad ab_right = permute(a, b, 0x7362);
  const Quad cd_left = permute(c, d, 0x5140);
  const Quad cd_right = permute(c, d, 0x7362);
  return {permute(ab_left, cd_left, 0x5410), permute(ab_left, cd_left, 0x7632),
          permute(ab_right, cd_right, 0x5410), permute(ab_right, cd_right, 0x7632)};
}

/// `missing_sample` on four bytes, for a field with neighbours.
__device__ __forceinline__ Quad missing_bytes(const fields::Column<Quad>& column,
                                              fields::Reach reach) {
  const Quad above = column.own[1];
  const Quad below = column.own[2];
  const Quad inner = means(above, below);
  const Quad outer = means(column.own[0], column.own[3]);
  const Quad step = __vabsdiffu4(above, below);
  const Quad curve = __vabsdiffu4(inner, outer);
  const Quad beyond = excess(curve, step);
  const Quad outer_is_high = permute(at_least(outer, inner), 0, 0xba98);
  const Quad held_outer =
      means(outer, outer - (beyond & outer_is_high) + (beyond & ~outer_is_high));

  const auto across_time = [&](int row) { return means(column.before[row], column.after[row]); };
  const Quad centre = across_time(2);
  const Quad near = means(across_time(1), across_time(3));
  const Quad far = means(across_time(0), across_time(4));
  const Quad inner_across_time = means(means(column.two_before[0], column.two_before[1]),
                                       means(column.two_after[0], column.two_after[1]));

  const auto change_at = [&](int row) {
    return __vabsdiffu4(column.before[row], column.after[row]);
  };
  const auto change_to = [&](const std::array<Quad, 2>& field) {
    return means(__vabsdiffu4(field[0], above), __vabsdiffu4(field[1], below));
  };
  const Quad since = change_to(column.two_before);
  const Quad in_own_rows = since + excess(change_to(column.two_after), since);
  const Quad motion =
      saturated_sums(means(change_at(2), means(change_at(1), change_at(3))), in_own_rows);

  const Quad ripple = __vabsdiffu4(centre, near);
  const Quad vertical =
      saturated_sums(saturated_sums(step, shift_down<1>(curve)), saturated_sums(ripple, ripple));
  Quad detail = excess(vertical, shift_down<1>(__vabsdiffu4(inner, centre)));
  if (reach == fields::Reach::one_side) {
    detail = shift_down<2>(detail);
  }
  const Quad shares = moving_shares(motion, detail);

  // The blend is two dot products in 256ths, whose weights are linear in the share. Taps with
  // negative weights are inverted, so that one multiplication makes four weights.
  const auto adjacent = transpose(above, below, column.before[2], column.after[2]);
  const auto remote = transpose(~inner_across_time, ~held_outer, ~near, far);
  constexpr auto kPack = [](int a, int b, int c, int d) {
    return a + b * 0x100U + c * 0x10000U + d * 0x1000000U;
  };
  Quad result = 0;
  for (int byte = 0; byte < 4; ++byte) {
    const Quad share = permute(shares, 0, 0x4440 + byte);
    // It starts below zero, and wraps round.
    auto sum = static_cast<Quad>(128 - (64 * 255) +
                                 (static_cast<int>(share) * (fields::kMovingBias - (10 * 255))));
    sum = __dp4a(adjacent[byte], kPack(32, 32, 128, 128) + share * kPack(32, 32, -29, -29), sum);
    sum = __dp4a(remote[byte], kPack(64, 0, 0, 0) + share * kPack(-16, 16, 10, 4), sum);
    result += static_cast<Quad>(min(max(static_cast<int>(sum) >> 8, 0), 255)) << (8 * byte);
  }
  return result;
}

}  // namespace cudafilters::cuda::quads
