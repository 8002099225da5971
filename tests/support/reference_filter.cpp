#include "tests/support/reference_filter.hpp"

#include <algorithm>

namespace test::reference {
namespace {

void widen(Bounds& bounds, const ExactImage& image) {
  for (std::size_t index = 0; index < image.components.size(); ++index) {
    const std::vector<double>& levels = image.components[index].levels;
    std::vector<double>& lowest = bounds.lowest.components[index].levels;
    std::vector<double>& highest = bounds.highest.components[index].levels;
    for (std::size_t at = 0; at < levels.size(); ++at) {
      lowest[at] = std::min(lowest[at], levels[at]);
      highest[at] = std::max(highest[at], levels[at]);
    }
  }
}

}  // namespace

ExactImage levels_of(const Image& image) {
  ExactImage exact{image.spec, {}};
  for (int index = 0; index < image.spec.components(); ++index) {
    const Component& words = image.components[index];
    ExactComponent component{words.width, words.height, std::vector<double>(words.words.size())};
    for (int y = 0; y < words.height; ++y) {
      for (int x = 0; x < words.width; ++x) {
        component.at(x, y) = image.value(index, x, y);
      }
    }
    exact.components.push_back(std::move(component));
  }
  return exact;
}

int spacing_across(const Spec& spec, int component) {
  return 1 << spec.description().w_sub[component];
}

int spacing_down(const Spec& spec, int component) {
  return 1 << spec.description().h_sub[component];
}

ExactImage map_pixels(const Image& in, const Triple& nudge,
                      const std::function<Triple(const Triple&)>& function) {
  const Spec& spec = in.spec;
  const int colours = std::min(spec.components(), 3);
  const int across = spacing_across(spec, 1);
  const int down = spacing_down(spec, 1);
  const std::array codings{coding_of(spec, 0), coding_of(spec, colours - 1)};
  const double max = spec.max();

  ExactImage image = levels_of(in);
  const auto read = [&](int component, int x, int y) {
    const Coding& coding = codings[component == 0 ? 0 : 1];
    return ((image.components[component].at(x, y) - coding.zero) / coding.unit) + nudge[component];
  };
  const auto write = [&](int component, int x, int y, double value) {
    const Coding& coding = codings[component == 0 ? 0 : 1];
    image.components[component].at(x, y) =
        std::clamp(coding.zero + (coding.unit * value), 0.0, max);
  };
  for (int row = 0; row * down < spec.height; ++row) {
    for (int column = 0; column * across < spec.width; ++column) {
      Triple values{};
      for (int component = 1; component < colours; ++component) {
        values[component] = read(component, column, row);
      }
      Triple sum{};
      int pixels = 0;
      for (int y = row * down; y < std::min((row + 1) * down, spec.height); ++y) {
        for (int x = column * across; x < std::min((column + 1) * across, spec.width); ++x) {
          values[0] = read(0, x, y);
          const Triple result = function(values);
          write(0, x, y, result[0]);
          sum[1] += result[1];
          sum[2] += result[2];
          ++pixels;
        }
      }
      for (int component = 1; component < colours; ++component) {
        write(component, column, row, sum[component] / pixels);
      }
    }
  }
  return image;
}

std::string difference(const Image& actual, const Bounds& bounds) {
  const Spec& spec = bounds.lowest.spec;
  if (actual.spec.format != spec.format || actual.spec.width != spec.width ||
      actual.spec.height != spec.height) {
    return difference(actual, bounds.lowest, 1);
  }
  ExactImage nearest = levels_of(actual);
  for (std::size_t index = 0; index < nearest.components.size(); ++index) {
    std::vector<double>& levels = nearest.components[index].levels;
    for (std::size_t at = 0; at < levels.size(); ++at) {
      levels[at] = std::clamp(levels[at], bounds.lowest.components[index].levels[at],
                              bounds.highest.components[index].levels[at]);
    }
  }
  return difference(actual, nearest, 1);
}

std::string difference_from_curve(const Image& actual,
                                  const std::function<ExactImage(const Triple& nudge)>& exact) {
  const ExactImage middle = exact({});
  if (difference(actual, middle, 1).empty()) {
    return "";  // As it mostly is, which saves eight more pictures.
  }
  constexpr std::array kNudges{-1e-6, 1e-6};
  Bounds bounds{middle, middle};
  for (const double first : kNudges) {
    for (const double second : kNudges) {
      for (const double third : kNudges) {
        widen(bounds, exact({first, second, third}));
      }
    }
  }
  return difference(actual, bounds);
}

}  // namespace test::reference
