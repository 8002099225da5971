#include "tests/support/reference_demosaic.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace test::reference {
namespace {

/// In eighths. Each is symmetric about both axes, so this is the quarter from its centre on.
using Filter = std::array<std::array<double, 3>, 3>;

struct Method {
  Filter green;
  /// For red or blue at a green sample: with that colour to its sides, or above and below it.
  Filter beside;
  Filter above;
  /// For red at a blue sample, and the reverse.
  Filter diagonal;
};

constexpr Filter kItself{{{8, 0, 0}, {0, 0, 0}, {0, 0, 0}}};
constexpr Method kBilinear{{{{0, 2, 0}, {2, 0, 0}, {0, 0, 0}}},
                           {{{0, 4, 0}, {0, 0, 0}, {0, 0, 0}}},
                           {{{0, 0, 0}, {4, 0, 0}, {0, 0, 0}}},
                           {{{0, 0, 0}, {0, 2, 0}, {0, 0, 0}}}};
/// From Malvar, He and Cutler, 2004.
constexpr Method kMalvar{{{{4, 2, -1}, {2, 0, 0}, {-1, 0, 0}}},
                         {{{5, 4, -1}, {0, -1, 0}, {0.5, 0, 0}}},
                         {{{5, 0, 0.5}, {4, -1, 0}, {-1, 0, 0}}},
                         {{{6, 0, -1.5}, {0, 2, 0}, {-1.5, 0, 0}}}};

const Filter& filter_for(const Method& method, const Mosaic& in, int colour, int x, int y) {
  if (in.colour_at(x, y) == colour) {
    return kItself;
  }
  if (colour == 1) {
    return method.green;
  }
  if (in.colour_at(x + 1, y) == colour) {
    return method.beside;
  }
  return in.colour_at(x, y + 1) == colour ? method.above : method.diagonal;
}

int mirrored(int index, int size) {
  return index < size ? std::abs(index) : (2 * (size - 1)) - index;
}

double filtered(const Filter& filter, const ExactComponent& values, int x, int y) {
  double sum = 0;
  for (int down = -2; down <= 2; ++down) {
    const auto& weights = filter[std::abs(down)];
    for (int across = -2; across <= 2; ++across) {
      if (const double weight = weights[std::abs(across)]; weight != 0) {
        sum += weight *
               values.at(mirrored(x + across, values.width), mirrored(y + down, values.height));
      }
    }
  }
  return std::clamp(sum / 8, 0.0, 1.0);
}

double srgb_of(double linear) {
  return linear <= 0.0031308 ? 12.92 * linear : (1.055 * std::pow(linear, 1 / 2.4)) - 0.055;
}

}  // namespace

int Mosaic::colour_at(int x, int y) const {
  const char letter = pattern[(2 * (y % 2)) + (x % 2)];
  if (letter == 'g') {
    return 1;
  }
  return letter == 'r' ? 0 : 2;
}

std::string Mosaic::caps() const {
  const std::string words = std::to_string(depth) + (big_endian ? "be" : "le");
  return "video/x-bayer,format=" + pattern + (depth > 8 ? words : "") +
         ",width=" + std::to_string(samples.width) + ",height=" + std::to_string(samples.height) +
         ",framerate=30/1";
}

int Mosaic::usual_stride() const {
  return (samples.width + 3) / 4 * 4 * (depth > 8 ? 2 : 1);
}

Bytes Mosaic::bytes(int stride, int offset) const {
  Bytes all(offset + (stride * samples.height), 0xee);
  const int size = depth > 8 ? 2 : 1;
  for (int y = 0; y < samples.height; ++y) {
    for (int x = 0; x < samples.width; ++x) {
      for (int byte = 0; byte < size; ++byte) {
        const int shift = 8 * (big_endian ? size - 1 - byte : byte);
        all[offset + (y * stride) + (x * size) + byte] =
            static_cast<std::uint8_t>(samples.at(x, y) >> shift);
      }
    }
  }
  return all;
}

void Mosaic::fill_with_noise(int width, int height, Random& random) {
  samples = {width, height, std::vector<int>(std::size_t{1} * width * height)};
  std::ranges::generate(samples.words, [&] { return static_cast<int>(random() & max()); });
}

ExactImage demosaic(const Mosaic& in, const std::string& format, const DemosaicOptions& options) {
  const auto& [width, height, words] = in.samples;
  ExactComponent values{width, height, std::vector<double>(words.size())};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double raw = std::min(in.samples.at(x, y), in.max());
      const double light = (raw - options.black_level) / (in.max() - options.black_level);
      values.at(x, y) = std::clamp(light * options.gains[in.colour_at(x, y)], 0.0, 1.0);
    }
  }

  const Method& method = options.method == "bilinear" ? kBilinear : kMalvar;
  const bool encodes = options.transfer == "srgb";
  ExactImage result{{format, width, height}, {}};
  for (int index = 0; index < result.spec.components(); ++index) {
    const double max = result.spec.max(index);
    ExactComponent component{width, height, std::vector<double>(words.size(), max)};
    for (int y = 0; index < 3 && y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const double linear = filtered(filter_for(method, in, index, x, y), values, x, y);
        component.at(x, y) = max * (encodes ? srgb_of(linear) : linear);
      }
    }
    result.components.push_back(std::move(component));
  }
  return result;
}

}  // namespace test::reference
