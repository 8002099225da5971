#include "tests/support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace test::reference {
namespace {

/// Sets each sample of the image to `value(component, x, y)`.
template <class Value>
Image generate(const Spec& spec, const Value& value) {
  Image image(spec);
  for (int component = 0; std::cmp_less(component, image.components.size()); ++component) {
    for (int y = 0; y < image.components[component].height; ++y) {
      for (int x = 0; x < image.components[component].width; ++x) {
        image.set_value(component, x, y, value(component, x, y));
      }
    }
  }
  return image;
}

int rounded_ratio(std::int64_t numerator, std::int64_t denominator) {
  return static_cast<int>(((2 * numerator) + denominator) / (2 * denominator));
}

/// A luma value from one depth and range to another.
struct Rescale {
  bool in_limited;
  bool out_limited;
  std::int64_t in_step;
  std::int64_t out_step;
  std::int64_t in_max;
  std::int64_t out_max;

  Rescale(const Spec& in, const Spec& out)
      : in_limited(in.is_limited()),
        out_limited(out.is_limited()),
        in_step(in.step()),
        out_step(out.step()),
        in_max(in.max()),
        out_max(out.max()) {}

  int operator()(int luma) const {
    const auto top = static_cast<int>(out_max);
    if (in_limited && out_limited) {
      return std::min(rounded_ratio(luma * out_step, in_step), top);
    }
    if (in_limited) {
      const std::int64_t above_black = std::max<std::int64_t>(luma - (16 * in_step), 0);
      return std::min(rounded_ratio(above_black * out_max, 219 * in_step), top);
    }
    return out_limited
               ? static_cast<int>(16 * out_step) + rounded_ratio(219 * out_step * luma, in_max)
               : rounded_ratio(luma * out_max, in_max);
  }
};

std::pair<int, int> source_of(int direction, int x, int y, int width, int height) {
  const int right = width - 1;
  const int bottom = height - 1;
  const std::array<std::pair<int, int>, kDirections.size()> sources{{
      {x, y},
      {y, bottom - x},
      {right - x, bottom - y},
      {right - y, x},
      {right - x, y},
      {x, bottom - y},
      {y, x},
      {right - y, bottom - x},
  }};
  return sources.at(direction);
}

}  // namespace

Image gray(const Image& in, const Spec& out, const std::string& matrix) {
  const std::map<std::string, std::array<std::int64_t, 3>> matrices{
      {"bt601", {9798, 19235, 3735}},
      {"bt709", {6966, 23436, 2366}},
      {"bt2020", {8608, 22217, 1943}}};
  const auto weights = matrices.at(matrix);
  const bool from_rgb = in.spec.is_rgb();
  const bool to_yuv = out.is_yuv();
  const Rescale rescale(in.spec, out);
  Image result(out);
  for (int y = 0; y < out.height; ++y) {
    for (int x = 0; x < out.width; ++x) {
      std::int64_t luma = in.value(0, x, y);
      if (from_rgb) {
        luma = ((weights[0] * luma) + (weights[1] * in.value(1, x, y)) +
                (weights[2] * in.value(2, x, y)) + 16384) /
               32768;
      }
      result.components[0].at(x, y) = rescale(static_cast<int>(luma));
    }
  }
  const int neutral = 128 * out.step();
  return generate(out, [&](int component, int x, int y) {
    if (component == 3) {
      return in.value(3, x, y);
    }
    return component > 0 && to_yuv ? neutral : result.components[0].at(x, y);
  });
}

Spec gray_output(const Spec& in, const std::string& format) {
  Spec out{format, in.width, in.height, Levels::full};
  if (out.is_yuv() && (in.is_limited() || !in.is_yuv())) {
    out.levels = Levels::limited;
  }
  return out;
}

Image flip(const Image& in, const std::string& direction) {
  const auto way =
      static_cast<int>(std::ranges::find(kDirections, direction) - kDirections.begin());
  const bool sideways = direction.starts_with("90") || direction.starts_with('u');
  const GstVideoFormatInfo& description = in.spec.description();
  const bool averages_chroma = sideways && description.w_sub[1] != description.h_sub[1];
  Spec spec = in.spec;
  if (sideways) {
    std::swap(spec.width, spec.height);
  }
  Image out(spec);
  for (int index = 0; index < spec.components(); ++index) {
    const Component& from = in.components[index];
    Component& to = out.components[index];
    for (int y = 0; y < to.height; ++y) {
      for (int x = 0; x < to.width; ++x) {
        if (averages_chroma && index > 0) {
          int sum = 0;
          for (const int pixel : {2 * x, std::min((2 * x) + 1, spec.width - 1)}) {
            const auto [column, row] = source_of(way, pixel, y, in.spec.width, in.spec.height);
            sum += in.value(index, column / 2, row);
          }
          out.set_value(index, x, y, rounded_ratio(sum, 2));
        } else {
          const auto [column, row] = source_of(way, x, y, from.width, from.height);
          to.at(x, y) = from.at(column, row);
        }
      }
    }
  }
  return out;
}

Image invert(const Image& in) {
  const int max = in.spec.max();
  const int luma_sum = in.spec.is_limited() ? 251 * in.spec.step() : max;
  const int other_sum = in.spec.is_yuv() ? 256 * in.spec.step() : luma_sum;
  return generate(in.spec, [&](int component, int x, int y) {
    const int value = in.value(component, x, y);
    return component == 3 ? value
                          : std::clamp((component == 0 ? luma_sum : other_sum) - value, 0, max);
  });
}

Image gradient(const Spec& spec, const GradientOptions& options) {
  const auto level = [](float fraction) { return static_cast<int>(255.99F * fraction); };
  Image rgba = generate({"RGBA", spec.width, spec.height}, [&](int component, int x, int y) {
    const std::int64_t column = (((x + options.scroll) % spec.width) + spec.width) % spec.width;
    const int row = options.top_left ? y : spec.height - 1 - y;
    const std::array pixel{level(static_cast<float>(column) / static_cast<float>(spec.width)),
                           level(static_cast<float>(row) / static_cast<float>(spec.height)),
                           level(options.blue), 255};
    return pixel.at(component);
  });
  if (spec.is_rgb()) {
    for (int component = 0; component < 3 && spec.is_limited(); ++component) {
      for (int& word : rgba.components[component].words) {
        word = 16 + rounded_ratio(219 * word, 255);
      }
    }
    rgba.spec = spec;
    rgba.components.resize(spec.components());
    return rgba;
  }
  if (!spec.is_yuv()) {
    return gray(rgba, spec);
  }

  const double kr = options.red_share;
  const double kb = options.blue_share;
  const bool limited = spec.is_limited();
  const int step = spec.step();
  const int max = spec.max();
  const auto exact = [&](int component, int x, int y) {
    const auto unit = [&](int channel) { return rgba.components[channel].at(x, y) / 255.0; };
    const double luma = (kr * unit(0)) + ((1 - kr - kb) * unit(1)) + (kb * unit(2));
    if (component == 0) {
      return limited ? (16 + (219 * luma)) * step : luma * max;
    }
    const double chroma =
        component == 1 ? (unit(2) - luma) / (2 - (2 * kb)) : (unit(0) - luma) / (2 - (2 * kr));
    return (128 * step) + (chroma * (limited ? 224 * step : max));
  };
  const GstVideoFormatInfo& description = spec.description();
  return generate(spec, [&](int component, int x, int y) {
    if (component == 3) {
      return max;
    }
    const int across = 1 << description.w_sub[component];
    const int down = 1 << description.h_sub[component];
    double sum = 0;
    int count = 0;
    for (int row = y * down; row < std::min((y + 1) * down, spec.height); ++row) {
      for (int column = x * across; column < std::min((x + 1) * across, spec.width); ++column) {
        sum += exact(component, column, row);
        ++count;
      }
    }
    return std::min(static_cast<int>(std::lround(sum / count)), max);
  });
}

int gradient_tolerance(const Spec& spec) {
  if (!spec.is_yuv()) {
    return 0;
  }
  return spec.depth() > 8 ? 256 : 1;
}

}  // namespace test::reference
