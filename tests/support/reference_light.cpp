#include "tests/support/reference_light.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace test::reference {
namespace {

using Rows = std::array<Triple, 3>;

double dot(const Triple& one, const Triple& other) {
  return (one[0] * other[0]) + (one[1] * other[1]) + (one[2] * other[2]);
}

Triple cross(const Triple& a, const Triple& b) {
  return {(a[1] * b[2]) - (a[2] * b[1]), (a[2] * b[0]) - (a[0] * b[2]),
          (a[0] * b[1]) - (a[1] * b[0])};
}

/// How much of each of three vectors makes a fourth, by Cramer's rule.
Triple shares_of(const Rows& vectors, const Triple& sum) {
  const auto& [a, b, c] = vectors;
  const double volume = dot(a, cross(b, c));
  return {dot(sum, cross(b, c)) / volume, dot(a, cross(sum, c)) / volume,
          dot(a, cross(b, sum)) / volume};
}

/// Each primary's cone responses at full strength, where the white's are 1.
Rows cones_of(const std::string& primaries) {
  static const std::map<std::string, std::array<double, 8>> chromaticities{
      {"bt709", {0.64, 0.33, 0.30, 0.60, 0.15, 0.06, 0.3127, 0.3290}},
      {"bt2020", {0.708, 0.292, 0.170, 0.797, 0.131, 0.046, 0.3127, 0.3290}},
      {"dci-p3", {0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.314, 0.351}},
      {"display-p3", {0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.3127, 0.3290}},
      {"adobe", {0.64, 0.33, 0.21, 0.71, 0.15, 0.06, 0.3127, 0.3290}}};
  const auto response = [&](int point) {
    const double x = chromaticities.at(primaries).at(2 * point);
    const double y = chromaticities.at(primaries).at((2 * point) + 1);
    const Triple xyz{x, y, 1 - x - y};
    return Triple{dot({0.8951, 0.2664, -0.1614}, xyz), dot({-0.7502, 1.7135, 0.0367}, xyz),
                  dot({0.0389, -0.0685, 1.0296}, xyz)};
  };
  const Triple white = response(3);
  Rows cones{response(0), response(1), response(2)};
  const Triple strengths = shares_of(cones, white);
  for (int at = 0; at < 9; ++at) {
    cones.at(at / 3).at(at % 3) *= strengths.at(at / 3) / white.at(at % 3);
  }
  return cones;
}

double pq_of(double nits) {
  const double y = std::pow(nits / 10000, 0.1593017578125);
  return std::pow((0.8359375 + (18.8515625 * y)) / (1 + (18.6875 * y)), 78.84375);
}

double nits_of_pq(double signal) {
  const double e = std::pow(signal, 1 / 78.84375);
  return 10000 *
         std::pow(std::max(e - 0.8359375, 0.0) / (18.8515625 - (18.6875 * e)), 1 / 0.1593017578125);
}

template <class Function>
Triple each(Triple values, const Function& function) {
  std::ranges::transform(values, values.begin(), function);
  return values;
}

constexpr Triple kLuminance{0.2627, 0.6780, 0.0593};
constexpr double kA = 0.17883277;
constexpr double kB = 1 - (4 * kA);
constexpr double kC = 0.55991073;

Triple to_nits(const Triple& signal, const std::string& transfer) {
  if (transfer != "hlg") {
    return each(signal, [&](double e) {
      return transfer == "pq" ? nits_of_pq(e) : 203 * std::pow(e, 2.4);
    });
  }
  const Triple scene = each(
      signal, [](double e) { return e <= 0.5 ? e * e / 3 : (std::exp((e - kC) / kA) + kB) / 12; });
  return each(scene, [&](double s) { return 1000 * std::pow(dot(kLuminance, scene), 0.2) * s; });
}

Triple from_nits(const Triple& nits, const std::string& transfer) {
  if (transfer != "hlg") {
    return each(nits,
                [&](double n) { return transfer == "pq" ? pq_of(n) : std::pow(n / 203, 1 / 2.4); });
  }
  const double scene_luminance = std::pow(dot(kLuminance, nits) / 1000, 1 / 1.2);
  return each(nits, [&](double n) {
    const double s = n == 0 ? 0 : n / 1000 / std::pow(scene_luminance, 0.2);
    return s <= 1.0 / 12 ? std::sqrt(3 * s) : (kA * std::log((12 * s) - kB)) + kC;
  });
}

double peak_of(const std::string& transfer, double of_pq) {
  if (transfer == "pq") {
    return of_pq;
  }
  return transfer == "hlg" ? 1000 : 203;
}

double limited(double nits, const Light& in, const Light& out) {
  const double peak = peak_of(in.transfer, in.pq_peak);
  const double target = peak_of(out.transfer, 10000);
  if (peak <= target) {
    return std::min(nits, target);
  }
  const double s = pq_of(peak);
  const double k = (2 * pq_of(target)) - s;
  const double e = std::min(pq_of(nits), s);
  return e <= k ? nits : nits_of_pq(e - ((e - k) * (e - k) / (2 * (s - k))));
}

double in_unit_range(double value) {
  return std::clamp(value, 0.0, 1.0);
}

class Relighter {
 public:
  Relighter(Light in, Light out) : in_(std::move(in)), out_(std::move(out)) {}

  Triple operator()(const Triple& colour) const {
    const Triple nits = to_nits(each(colour, in_unit_range), in_.transfer);
    const auto cone = [&](int at) {
      return dot(nits, {from_[0].at(at), from_[1].at(at), from_[2].at(at)});
    };
    const Triple light = each(shares_of(to_, {cone(0), cone(1), cone(2)}),
                              [](double n) { return std::max(n, 0.0); });
    const double largest = std::ranges::max(light);
    const double gain = largest > 0 ? limited(largest, in_, out_) / largest : 0;
    return each(from_nits(each(light, [&](double n) { return n * gain; }), out_.transfer),
                in_unit_range);
  }

 private:
  Light in_;
  Light out_;
  Rows from_ = cones_of(in_.primaries);
  Rows to_ = cones_of(out_.primaries);
};

}  // namespace

Triple relight(const Triple& colour, const Light& in, const Light& out) {
  return Relighter(in, out)(colour);
}

ExactImage convert_light(const Image& in, const Spec& out, const ConvertOptions& options,
                         const Light& from, const Light& to) {
  const int across = 1 << out.description().w_sub[1];
  const int down = 1 << out.description().h_sub[1];
  const bool by_blocks = across == 2 && in.spec.description().w_sub[1] > 0;
  const std::string blocks = down == 2 ? "I420_12LE" : "I422_12LE";
  const Spec placed{by_blocks ? blocks : (has_alpha(out) ? "ARGB64" : "GBR_12LE"), out.width,
                    out.height};
  ConvertOptions placing = options;
  placing.out = {options.in.red_share, options.in.blue_share, options.out.cosited_x,
                 options.out.cosited_y};
  const ExactImage source = convert(in, placed, placing);

  // Alpha is as it would be, and the colours are summed over their blocks.
  ExactImage result = convert(in, out, options);
  const int colours = std::min(out.components(), 3);
  const Relighter relighter(from, to);
  const std::array from_codings{coding_of(placed, 0), coding_of(placed, 1), coding_of(placed, 2)};
  std::vector<ExactComponent> counts;
  for (int index = 0; index < colours; ++index) {
    std::ranges::fill(result.components[index].levels, 0);
    result.components[index].slack.clear();
    counts.push_back(result.components[index]);
  }
  for (int at = 0; at < out.width * out.height; ++at) {
    const int x = at % out.width;
    const int y = at / out.width;
    Triple values{};
    for (int index = 0; index < 3; ++index) {
      const ExactComponent& own = source.components[index];
      const Coding coding = from_codings.at(index);
      values.at(index) =
          ((by_blocks && index > 0 ? own.at(x / across, y / down) : own.at(x, y)) - coding.zero) /
          coding.unit;
    }
    const Triple rgb = relighter(by_blocks ? to_rgb(values, options.in) : values);
    values = out.is_rgb() || in.spec.is_rgb() ? from_rgb(rgb, out, options.out)
                                              : to_yuv(rgb, options.out);
    for (int index = 0; index < colours; ++index) {
      const int column = index > 0 ? x / across : x;
      const int row = index > 0 ? y / down : y;
      result.components[index].at(column, row) += level_of(values.at(index), out, index);
      ++counts[index].at(column, row);
    }
  }
  for (int index = 0; index < colours; ++index) {
    std::vector<double>& levels = result.components[index].levels;
    std::ranges::transform(levels, counts[index].levels, levels.begin(), std::divides());
  }
  return result;
}

}  // namespace test::reference
