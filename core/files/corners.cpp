#include "core/files/corners.hpp"

#include <cmath>
#include <string>
#include <vector>

#include "core/files/origin.hpp"
#include "core/files/words.hpp"

namespace cudafilters {
namespace {

/// Further out, floats could not tell one pixel from the next.
constexpr double kFurthest = 1e6;

std::array<double, 2> read_point(const Origin& origin, std::string_view text) {
  const std::vector<std::string_view> words = split(text, ',');
  if (words.size() != 2) {
    origin.refuse(in_quotes(text) + " is not x,y. Decimals have a point");
  }
  const auto coordinate = [&](std::string_view word) {
    const std::optional<double> number = to_number(word);
    if (!number) {
      origin.refuse(in_quotes(word) + why_no_number(word));
    }
    if (std::abs(*number) > kFurthest) {
      origin.refuse(in_quotes(word) + " is more than a million pixels away");
    }
    return *number;
  };
  return {coordinate(words[0]), coordinate(words[1])};
}

bool is_convex(const Corners& corners) {
  // As a sine. Points that are meant to be in a line turn by a rounding error.
  constexpr double kLeastTurn = 1e-9;
  int clockwise_turns = 0;
  for (std::size_t at = 0; at < corners.size(); ++at) {
    const auto side = [&](std::size_t from) {
      const auto& [start_x, start_y] = corners[from % corners.size()];
      const auto& [end_x, end_y] = corners[(from + 1) % corners.size()];
      return std::array{end_x - start_x, end_y - start_y};
    };
    const auto [in_x, in_y] = side(at);
    const auto [out_x, out_y] = side(at + 1);
    const double turn = (in_x * out_y) - (in_y * out_x);
    if (std::abs(turn) <= kLeastTurn * std::hypot(in_x, in_y) * std::hypot(out_x, out_y)) {
      return false;
    }
    clockwise_turns += turn > 0 ? 1 : 0;
  }
  return clockwise_turns == 0 || clockwise_turns == 4;
}

}  // namespace

std::optional<Corners> read_corners(std::string_view text) {
  const Origin origin("the corners property");
  std::vector<std::string_view> points = split(text, ';');
  std::erase(points, std::string_view());
  if (points.empty()) {
    return std::nullopt;
  }
  Corners corners{};
  if (points.size() != corners.size()) {
    origin.refuse("it needs 4 points, as x,y;x,y;x,y;x,y, and has " +
                  std::to_string(points.size()));
  }
  for (std::size_t index = 0; index < corners.size(); ++index) {
    corners[index] = read_point(origin, points[index]);
  }
  if (!is_convex(corners)) {
    origin.refuse(
        "the points do not go round a convex shape. Their order is top left, top right, bottom "
        "right, bottom left");
  }
  return corners;
}

}  // namespace cudafilters
