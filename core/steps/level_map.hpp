#pragma once

#include <algorithm>
#include <cstdint>

namespace cudafilters {

/// Clamps a sample to `low..high` and maps that interval linearly, rounding halves up.
/// Range changes, depth changes, negatives and constants are all of this form.
///
/// The slope is in 16.16 fixed point, and `fine` holds 16 more bits of it, which samples of over
/// 8 bits need to round exactly. Sums wrap modulo 2^32, which is how slopes can be negative.
struct LevelMap {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  std::uint32_t slope = 0;
  std::uint32_t fine = 0;
  std::uint32_t bias = 0;

  static constexpr std::uint32_t kUnitSlope = 1U << 16;

  struct Point {
    std::uint32_t in;
    std::uint32_t out;
  };

  /// The line from one point to another. `first.in` is not above `last.in`.
  static constexpr LevelMap between(Point first, Point last) {
    const std::int64_t run = std::max<std::int64_t>(last.in - first.in, 1);
    const std::int64_t rise = (std::int64_t{last.out} - first.out) * (std::int64_t{1} << 32);
    // Rounded up, so that an exact half never falls short.
    std::int64_t ratio = (rise / run) + (rise % run > 0 ? 1 : 0);
    if (last.in <= 0xff) {
      ratio = (ratio + 0x8000) & ~std::int64_t{0xffff};
    }
    const auto slope = static_cast<std::uint32_t>(ratio >> 16);
    return {.low = first.in,
            .high = last.in,
            .slope = slope,
            .fine = static_cast<std::uint32_t>(ratio & 0xffff),
            .bias = (first.out << 16) + 0x8000 - (first.in * slope)};
  }

  static constexpr LevelMap keep(std::uint32_t max) { return between({0, 0}, {max, max}); }
  static constexpr LevelMap constant(std::uint32_t value) {
    return between({0, value}, {0, value});
  }

  template <int SampleBits>
  [[nodiscard]] constexpr std::uint32_t apply(std::uint32_t sample) const {
    const std::uint32_t clamped = std::min(std::max(sample, low), high);
    std::uint32_t sum = (clamped * slope) + bias;
    if constexpr (SampleBits > 8) {
      sum += ((clamped - low) * fine) >> 16;
    }
    return sum >> 16;
  }

  constexpr bool operator==(const LevelMap&) const = default;
};

}  // namespace cudafilters
