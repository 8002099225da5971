#include "tests/support/reference_overlay.hpp"

#include <algorithm>
#include <cmath>

namespace test::reference {
namespace {

Tint tint_at(const Image& picture, int x, int y, bool premultiplied) {
  const double alpha = picture.value(3, x, y) / 255.0;
  if (alpha == 0) {
    return {};
  }
  Triple colour{};
  for (int index = 0; index < 3; ++index) {
    const Coding coding = coding_of(picture.spec, index);
    const double level = picture.value(index, x, y) / (premultiplied ? alpha : 1);
    colour[index] = (level - coding.zero) / coding.unit;
  }
  if (picture.spec.is_yuv()) {
    colour = to_rgb(colour, {0.2126, 0.0722});
  }
  return {colour[0] * alpha, colour[1] * alpha, colour[2] * alpha, alpha};
}

/// Of each of `from` samples in one of `to`: a triangle, as wide as the wider of the two.
std::vector<double> weights_for(std::int64_t sample, int from, std::int64_t to) {
  const double ratio = from / static_cast<double>(to);
  const double centre = (static_cast<double>(sample) + 0.5) * ratio;
  std::vector<double> weights(from);
  double sum = 0;
  for (int at = 0; at < from; ++at) {
    weights[at] = std::max(1 - (std::abs(at + 0.5 - centre) / std::max(ratio, 1.0)), 0.0);
    sum += weights[at];
  }
  for (double& weight : weights) {
    weight /= sum;
  }
  return weights;
}

/// One pixel's levels, and whether anything lies on it.
struct Pixel {
  std::array<double, 4> levels{};
  bool is_covered = false;

  void lay(const Tint& tint, const Spec& spec, const Colour& colour) {
    const double alpha = tint[3];
    if (alpha <= 0) {
      return;
    }
    is_covered = true;
    const Triple own = from_rgb({tint[0] / alpha, tint[1] / alpha, tint[2] / alpha}, spec, colour);
    const double under = (has_alpha(spec) ? levels[3] / spec.max(3) : 1) * (1 - alpha);
    for (int index = 0; index < std::min(spec.components(), 3); ++index) {
      const Coding coding = coding_of(spec, index);
      const double level = coding.zero + (coding.unit * own[index]);
      levels[index] = ((level * alpha) + (levels[index] * under)) / (alpha + under);
    }
    if (has_alpha(spec)) {
      levels[3] = (alpha + under) * spec.max(3);
    }
  }
};

/// The row of a component that holds a pixel's sample. A field's last row may have none.
int row_of(int y, const Spec& spec, int index, bool interlaced) {
  if (spacing_down(spec, index) == 1) {
    return y;
  }
  return interlaced ? (y / 4 * 2) + (y % 2) : y / 2;
}

}  // namespace

Sheet picture_sheet(const Image& picture, const Box& place, double opacity, bool premultiplied) {
  return [=](int x, int y) {
    Tint sum{};
    if (x < place.x || y < place.y || x >= place.x + place.width || y >= place.y + place.height) {
      return sum;
    }
    const std::vector<double> across = weights_for(x - place.x, picture.spec.width, place.width);
    const std::vector<double> down = weights_for(y - place.y, picture.spec.height, place.height);
    for (int row = 0; row < picture.spec.height; ++row) {
      for (int column = 0; down[row] > 0 && column < picture.spec.width; ++column) {
        const Tint tint =
            across[column] > 0 ? tint_at(picture, column, row, premultiplied) : Tint{};
        for (int index = 0; index < 4; ++index) {
          sum[index] += tint[index] * across[column] * down[row] * opacity;
        }
      }
    }
    return sum;
  };
}

Sheet outline_sheet(const Box& box, int line_width, const Triple& colour, double angle) {
  return [=](int x, int y) {
    const double half_width = static_cast<double>(box.width) / 2;
    const double half_height = static_cast<double>(box.height) / 2;
    const double right = x + 0.5 - static_cast<double>(box.x) - half_width;
    const double down = y + 0.5 - static_cast<double>(box.y) - half_height;
    const double bearing = std::atan2(down, right) - angle;
    const double along = std::abs(std::hypot(right, down) * std::cos(bearing));
    const double athwart = std::abs(std::hypot(right, down) * std::sin(bearing));
    const bool in_box = along < half_width && athwart < half_height;
    const bool in_hole = along < half_width - line_width && athwart < half_height - line_width;
    return in_box && !in_hole ? Tint{colour[0], colour[1], colour[2], 1} : Tint{};
  };
}

std::string overlay_difference(const Image& actual, const Image& in,
                               const std::vector<Sheet>& sheets, const OverlayOptions& options) {
  const Spec& spec = in.spec;
  ExactImage exact = levels_of(in);
  std::vector<std::vector<int>> counts;
  for (ExactComponent& component : exact.components) {
    counts.emplace_back(component.levels.size());
    component.slack.resize(component.levels.size());
    std::ranges::fill(component.levels, 0);
  }
  for (int y = 0; y < spec.height; ++y) {
    for (int x = 0; x < spec.width; ++x) {
      Pixel pixel;
      for (int index = 0; index < spec.components(); ++index) {
        const int row = row_of(y, spec, index, options.interlaced);
        pixel.levels[index] = in.value(index, x / spacing_across(spec, index),
                                       std::min(row, in.components[index].height - 1));
      }
      for (const Sheet& sheet : sheets) {
        pixel.lay(sheet(x, y), spec, options.colour);
      }
      for (int index = 0; index < spec.components(); ++index) {
        ExactComponent& component = exact.components[index];
        if (const int row = row_of(y, spec, index, options.interlaced); row < component.height) {
          const int at = (row * component.width) + (x / spacing_across(spec, index));
          component.levels[at] +=
              (pixel.levels[index] - component.levels[at]) / ++counts[index][at];
          component.slack[at] = pixel.is_covered ? options.tolerance : component.slack[at];
        }
      }
    }
  }
  for (int index = 0; index < spec.components(); ++index) {
    for (double& level : exact.components[index].levels) {
      level = std::clamp<double>(level, 0, spec.max(index));
    }
  }
  return difference(actual, exact, 1e-6);
}

}  // namespace test::reference
