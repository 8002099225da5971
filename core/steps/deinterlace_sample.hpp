// The deinterlacer's arithmetic for one missing sample. It looks only up and down a column, so it
// serves every plane of every format. The vector code of both backends gives the same bytes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace cudafilters::fields {

/// Where in time there are fields to compare with.
enum class Reach : std::uint8_t { none, one_side, both_sides };

/// The samples above and below a missing one, from the top down.
template <class Sample>
struct Column {
  std::array<Sample, 4> own;     ///< Rows -3, -1, 1 and 3 of the frame.
  std::array<Sample, 5> before;  ///< Rows -4, -2, 0, 2 and 4, as in `after`.
  std::array<Sample, 5> after;
  std::array<Sample, 2> two_before;  ///< Rows -1 and 1, as in `two_after`.
  std::array<Sample, 2> two_after;

  template <class Function>
  [[nodiscard]] constexpr auto map(const Function& function) const {
    Column<decltype(function(own[0]))> mapped{};
    const auto map_taps = [&](const auto& from, auto& to) {
      for (std::size_t tap = 0; tap < from.size(); ++tap) {
        to[tap] = function(from[tap]);
      }
    };
    map_taps(own, mapped.own);
    map_taps(before, mapped.before);
    map_taps(after, mapped.after);
    map_taps(two_before, mapped.two_before);
    map_taps(two_after, mapped.two_after);
    return mapped;
  }
};

/// Rounds up, as processors' instructions do. With it, all but the last sums fit a sample's width.
constexpr int mean(int a, int b) {
  return (a + b + 1) >> 1;
}

constexpr int distance(int a, int b) {
  return a > b ? a - b : b - a;
}

/// Zero on a still. The fields two away catch what passes between `before` and `after` unseen.
constexpr int motion_in(const Column<int>& column, int max) {
  const auto change_at = [&](int row) { return distance(column.before[row], column.after[row]); };
  const auto change_to = [&](const std::array<int, 2>& field) {
    return mean(distance(field[0], column.own[1]), distance(field[1], column.own[2]));
  };
  const int in_own_rows = std::max(change_to(column.two_before), change_to(column.two_after));
  return std::min(mean(change_at(2), mean(change_at(1), change_at(3))) + in_own_rows, max);
}

/// `motion / detail` to the nearest quarter, from 0 to 4. Four comparisons cost less than a
/// division.
constexpr int moving_share(int motion, int detail) {
  const auto passes = [&](int eighths) { return 8 * motion > eighths * detail ? 1 : 0; };
  return passes(1) + passes(3) + passes(5) + passes(7);
}

/// Makes up for the means in the moving estimate having been rounded up, in 64ths of a level.
inline constexpr int kMovingBias = 12;

/// From 0 to `max`: a blend of what suits a still picture and what suits a moving one. With
/// `Reach::none`, only `column.own` counts.
constexpr int missing_sample(const Column<int>& column, Reach reach, int max) {
  const auto& own = column.own;
  const int inner_sum = own[1] + own[2];
  const int inner = mean(own[1], own[2]);
  const int outer = mean(own[0], own[3]);
  const int step = distance(own[1], own[2]);
  // The outer rows sharpen. Half of their effect is held to the step between the inner ones, so
  // that a flat area does not ring beside an edge.
  const int held_outer = mean(outer, std::min(std::max(outer, inner - step), inner + step));
  const int spatial_64ths = 40 * inner_sum - 16 * held_outer + kMovingBias;
  if (reach == Reach::none) {
    return std::min(std::max((spatial_64ths + 32) >> 6, 0), max);
  }

  const auto across_time = [&](int row) { return mean(column.before[row], column.after[row]); };
  const int centre_sum = column.before[2] + column.after[2];
  const int centre = across_time(2);
  const int near = mean(across_time(1), across_time(3));
  const int far = mean(across_time(0), across_time(4));
  const int inner_across_time = mean(mean(column.two_before[0], column.two_before[1]),
                                     mean(column.two_after[0], column.two_after[1]));

  // After Weston: low vertical frequencies from this field, and high ones from its neighbours.
  const int moving_64ths = spatial_64ths + 3 * centre_sum - 10 * near + 4 * far;
  // The mean over time, plus a quarter of what such a mean gets wrong in the field's own rows.
  const int still_8ths = 4 * centre_sum + inner_sum - 2 * inner_across_time;

  // Vertical detail is what the moving estimate gets wrong. Fields that disagree with this one
  // count against it, since that is how combing looks.
  const int vertical =
      std::min(step + 2 * distance(centre, near) + (distance(inner, outer) >> 1), max);
  int detail = std::max(vertical - (distance(inner, centre) >> 1), 0);
  if (reach == Reach::one_side) {
    detail >>= 2;  // Here the mean over time is of another moment, so less motion spoils it.
  }

  const int share = moving_share(motion_in(column, max), detail);
  const int eighths = still_8ths + ((share * (moving_64ths - 8 * still_8ths)) >> 5);
  return std::min(std::max((eighths + 4) >> 3, 0), max);
}

}  // namespace cudafilters::fields
