#include "tests/support/reference_blur.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "tests/support/reference_alpha.hpp"

namespace test::reference {
namespace {

struct BlurTap {
  int index;
  double weight;
};

/// One component's samples along one axis.
struct BlurAxis {
  int count;
  int spacing;
  int fields;
};

/// The weights need not sum to 1. Both the Gaussian and a block's mean are separable.
std::vector<BlurTap> taps_at(int index, const BlurAxis& axis, const BlurOptions& options) {
  std::vector<BlurTap> taps;
  if (options.mode == "pixelate") {
    const int block = options.block_size / axis.spacing;
    const int first = index / block * block;
    for (int other = first; other < std::min(first + block, axis.count); ++other) {
      if ((other - index) % axis.fields == 0) {
        taps.push_back({other, 1});
      }
    }
    return taps;
  }
  const double sigma = options.sigma / axis.spacing / axis.fields;
  const int reach = static_cast<int>(std::ceil(3 * sigma));
  for (int step = -reach; step <= reach; ++step) {
    if (const int other = index + (step * axis.fields); other >= 0 && other < axis.count) {
      taps.push_back({other, step == 0 ? 1 : std::exp(-step * step / (2 * sigma * sigma))});
    }
  }
  return taps;
}

/// Each row's weighted means become a column, so that twice over is both axes.
ExactComponent smooth_and_transpose(const ExactComponent& in, const BlurAxis& axis,
                                    const BlurOptions& options) {
  ExactComponent out{in.height, in.width, std::vector<double>(in.levels.size())};
  for (int x = 0; x < in.width; ++x) {
    const std::vector<BlurTap> taps = taps_at(x, axis, options);
    for (int y = 0; y < in.height; ++y) {
      double sum = 0;
      double weights = 0;
      for (const BlurTap& tap : taps) {
        sum += tap.weight * in.at(tap.index, y);
        weights += tap.weight;
      }
      out.at(y, x) = sum / weights;
    }
  }
  return out;
}

/// As a share of the range. Past a sigma of 12 the work is done on a coarse grid.
double error_of(const BlurOptions& options) {
  if (options.mode == "pixelate") {
    return 1e-12;
  }
  return options.sigma > 12 ? 1.0 / 255 : kFloatError;
}

ExactComponent treated(const ExactComponent& in, const Image& image, int component,
                       const BlurOptions& options) {
  const Spec& spec = image.spec;
  if (options.mode == "fill") {
    const double level =
        level_of(argb_value(options.color, component, spec, options.colour), spec, component);
    return {in.width, in.height, std::vector(in.levels.size(), level)};
  }
  const BlurAxis across{in.width, spacing_across(spec, component), 1};
  const BlurAxis down{in.height, spacing_down(spec, component), options.interlaced ? 2 : 1};
  const auto smoothed = [&](const ExactComponent& samples) {
    return smooth_and_transpose(smooth_and_transpose(samples, across, options), down, options);
  };
  ExactComponent out = smoothed(in);
  if (has_alpha(spec)) {
    const ExactComponent own_alphas = alphas_of(image, component, options.interlaced);
    const std::vector<double> alphas = smoothed(own_alphas).levels;
    const std::vector<double> products = smoothed(product(in, own_alphas)).levels;
    for (std::size_t at = 0; at < alphas.size(); ++at) {
      const auto [level, slack] = choose(out.levels[at], products[at] / alphas[at], alphas[at],
                                         spec.max(component), error_of(options));
      out.levels[at] = level;
      out.slack.push_back(slack * (options.mode == "sharpen" ? options.amount : 1));
    }
  }
  if (options.mode == "sharpen") {
    const double max = spec.max(component);
    std::ranges::transform(
        in.levels, out.levels, out.levels.begin(), [&](double sharp, double smooth) {
          return std::clamp(sharp + (options.amount * (sharp - smooth)), 0.0, max);
        });
  }
  return out;
}

Component pixels_in_boxes(const Spec& spec, const std::vector<Box>& boxes) {
  const auto within = [](std::int64_t at, int size) {
    return static_cast<int>(std::clamp<std::int64_t>(at, 0, size));
  };
  Component mask{spec.width, spec.height,
                 std::vector<int>(std::size_t{1} * spec.width * spec.height)};
  for (const Box& box : boxes) {
    const int right = within(box.x + box.width, spec.width);
    for (int y = within(box.y, spec.height); y < within(box.y + box.height, spec.height); ++y) {
      for (int x = within(box.x, spec.width); x < right; ++x) {
        mask.at(x, y) = 1;
      }
    }
  }
  return mask;
}

}  // namespace

Component region_of(const Spec& spec, int component, const BlurOptions& options) {
  const int across = spacing_across(spec, component);
  const int down = spacing_down(spec, component);
  const int width = (spec.width + across - 1) / across;
  const int height = (spec.height + down - 1) / down;
  const bool everything = options.region == "all";
  Component region{width, height, std::vector(std::size_t{1} * width * height, everything ? 1 : 0)};
  if (everything) {
    return region;
  }
  const Component boxed = pixels_in_boxes(spec, options.boxes);
  const int wanted = options.region == "inside" ? 1 : 0;
  for (int y = 0; y < spec.height; ++y) {
    // Rows 0 and 2 of an interlaced frame share their chroma, as do rows 1 and 3.
    const int row = options.interlaced && down == 2 ? (y / 4 * 2) + (y % 2) : y / down;
    for (int x = 0; row < height && x < spec.width; ++x) {
      if (boxed.at(x, y) == wanted) {
        region.at(x / across, row) = 1;
      }
    }
  }
  return region;
}

ExactImage blur(const Image& in, const BlurOptions& options) {
  ExactImage image = levels_of(in);
  for (int index = 0; index < std::min(in.spec.components(), 3); ++index) {
    ExactComponent& component = image.components[index];
    const ExactComponent changed = treated(component, in, index, options);
    component.slack = changed.slack;
    const Component region = region_of(in.spec, index, options);
    for (std::size_t at = 0; at < region.words.size(); ++at) {
      if (region.words[at] != 0) {
        component.levels[at] = changed.levels[at];
      } else if (!component.slack.empty()) {
        component.slack[at] = 0;
      }
    }
  }
  return image;
}

}  // namespace test::reference
