// Transfers, primaries and blending on each backend and SIMD level, against real numbers.
#include <algorithm>
#include <cmath>

#include "core/ops/convert.hpp"
#include "core/steps/pixel_map.hpp"
#include "tests/support/operation_test.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/reference_light.hpp"

namespace test::light_test {
namespace {

namespace cf = cudafilters;
using reference::ConvertOptions;
using reference::ExactImage;
using reference::Light;

// In the order of cf::Light's.
constexpr std::array kTransfers{"sdr", "pq", "hlg"};
constexpr std::array kPrimaries{"bt709", "bt2020", "dci-p3", "display-p3", "adobe"};
constexpr reference::Colour kBt709{0.2126, 0.0722};
constexpr reference::Colour kBt2020{0.2627, 0.0593};

cf::Picture lit_picture(const Spec& spec, const reference::Colour& colour, const Light& light) {
  const auto index = [](const auto& names, const std::string& name) {
    return std::ranges::find(names, name) - names.begin();
  };
  cf::Picture picture = picture_of(spec);
  picture.matrix = {colour.red_share, colour.blue_share};
  picture.siting = {colour.cosited_x, colour.cosited_y};
  picture.light = {static_cast<cf::Light::Transfer>(index(kTransfers, light.transfer)),
                   static_cast<cf::Light::Primaries>(index(kPrimaries, light.primaries)),
                   light.pq_peak};
  return picture;
}

/// In 8-bit levels, over the colours.
struct Errors {
  double most = 0;
  double mean = 0;

  Errors(const Image& actual, const ExactImage& exact) {
    double count = 0;
    for (int index = 0; index < std::min(exact.spec.components(), 3); ++index) {
      const reference::ExactComponent& wanted = exact.components[index];
      // A format of fewer bits is allowed its own rounding.
      const double level = std::max(exact.spec.max(index) / 255.0, 1.0);
      for (int at = 0; at < wanted.width * wanted.height; ++at, ++count) {
        const double error = std::abs(actual.value(index, at % wanted.width, at / wanted.width) -
                                      wanted.levels[at]) /
                             level;
        most = std::max(most, error);
        mean += error;
      }
    }
    mean /= count;
  }
};

class LightConversion : public OperationTest {
 protected:
  Image convert(const Image& in, const Spec& out, const ConvertOptions& options, const Light& from,
                const Light& to, cf::AlphaMode alpha_mode = cf::AlphaMode::drop) {
    const auto [x, y, width, height] =
        options.picture.value_or(std::array{0, 0, out.width, out.height});
    const cf::Rect crop{options.left, options.top, in.spec.width - options.left - options.right,
                        in.spec.height - options.top - options.bottom};
    return run(cf::convert_operation(
                   lit_picture(in.spec, options.in, from), lit_picture(out, options.out, to),
                   {.placement = {crop, orientation_of(options.direction), {x, y, width, height}},
                    .border_argb = options.border_color,
                    .interlaced = options.interlaced,
                    .alpha_mode = alpha_mode}),
               &in, out);
  }

  bool one_in(int count) { return pick(random_, 1, count) == 1; }

  Light any_light() {
    return {pick_from(random_, kTransfers), pick_from(random_, kPrimaries),
            pick_from(random_, std::array{100.0, 203.0, 600.0, 1000.0, 4000.0, 10000.0})};
  }

  Light any_other_light(const Light& than) {
    const Light light = any_light();
    return light.transfer == than.transfer && light.primaries == than.primaries
               ? any_other_light(than)
               : light;
  }

  /// With a crop and a turn half of the time, and then an output of any size.
  ConvertOptions any_options(const Spec& in, Spec& out) {
    alignment_ = one_in(4) ? 1 : 16;
    const bool cosited = one_in(2);
    ConvertOptions options{
        .in = {kBt2020.red_share, kBt2020.blue_share, cosited},
        .out = {kBt709.red_share, kBt709.blue_share, one_in(4) ? !cosited : cosited}};
    if (one_in(2)) {
      options.left = pick(random_, 0, (in.width - 1) / 2);
      options.top = pick(random_, 0, (in.height - 1) / 2);
      options.direction = pick_from(random_, reference::kDirections);
    }
    const Spec unscaled = reference::cropped_and_turned(in, options);
    out.width = one_in(3) ? pick(random_, 1, 70) : unscaled.width;
    out.height = one_in(3) ? pick(random_, 1, 40) : unscaled.height;
    return options;
  }

  /// Noise that no filter takes past the ends of its levels. Its alpha is well above clear.
  Image mild_noise(const Spec& spec) {
    Image image(spec);
    for (int index = 0; index < spec.components(); ++index) {
      const int max = spec.max(index);
      const Component& own = image.components[index];
      for (int at = 0; at < own.width * own.height; ++at) {
        image.set_value(index, at % own.width, at / own.width,
                        index == 3 ? pick(random_, (max + 1) / 2, max)
                                   : pick(random_, max / 4, max - (max / 4)));
      }
    }
    return image;
  }

  std::vector<std::string> formats_ = known_formats(cf::all_formats());
};
FOR_EACH_PIXEL_BACKEND(LightConversion);

TEST_P(LightConversion, KnownLightsGiveTheirKnownLevels) {
  struct Row {
    std::array<int, 3> pq;
    std::array<int, 3> hlg;
    std::array<int, 3> sdr;
  };
  const auto gray = [](int pq, int hlg, int sdr) {
    return Row{{pq, 512, 512}, {hlg, 512, 512}, {sdr, 128, 128}};
  };
  const std::array rows{gray(64, 64, 16),
                        gray(195, 149, 40),
                        gray(397, 396, 109),
                        gray(509, 616, 170),
                        gray(573, 721, 200),
                        gray(636, 816, 223),
                        gray(723, 940, 235),
                        Row{{392, 438, 608}, {392, 395, 715}, {55, 106, 222}},
                        Row{{471, 596, 496}, {535, 681, 476}, {111, 190, 105}}};
  for (const Row& row : rows) {
    for (const auto& [transfer, levels] : {std::pair{"pq", row.pq}, {"hlg", row.hlg}}) {
      Image in({"P010_10LE", 8, 2});
      for (int at = 0; at < 3 * 16; ++at) {
        const int index = at / 16;
        in.set_value(index, at % in.components[index].width, at / 8 % in.components[index].height,
                     levels.at(index));
      }
      const Image out = convert(in, {"NV12", 8, 2}, {kBt2020, kBt709}, {transfer, "bt2020"}, {});
      for (int index = 0; index < 3; ++index) {
        EXPECT_NEAR(out.value(index, 1, 0), row.sdr.at(index), row.sdr[1] == 128 ? 0 : 1)
            << transfer << ' ' << levels[0] << ' ' << index;
      }
    }
  }
}

TEST_P(LightConversion, EachPairOfLightsIsAccurateOnAnyColour) {
  for (int pair = 0; pair < 15 * 15 && !HasFailure(); ++pair) {
    const Light from{kTransfers.at(pair / 15 % 3), kPrimaries.at(pair / 45), any_light().pq_peak};
    const Light to{kTransfers.at(pair % 3), kPrimaries.at(pair % 15 / 3)};
    if (pair / 15 == pair % 15) {
      continue;
    }
    const Image in = Image::noise({one_in(2) ? "Y444_10LE" : "GBR_12LE", 32, 8}, random_);
    const Spec out{one_in(2) ? "RGB" : "Y444_16LE", 32, 8};
    const ConvertOptions options{kBt2020, kBt709};
    const Errors errors(convert(in, out, options, from, to),
                        reference::convert_light(in, out, options, from, to));
    EXPECT_LT(errors.most, 1.5) << from.transfer << ' ' << from.primaries << " to " << to.transfer
                                << ' ' << to.primaries;
    EXPECT_LT(errors.mean, out.depth() == 8 ? 0.3 : 0.02) << pair;
  }
}

TEST_P(LightConversion, AnyFormatsWithAnyCropTurnAndSize) {
  for (int round = 0; round < 250 && !HasFailure(); ++round) {
    constexpr std::array kUsual{"P010_10LE", "NV12", "I420_10LE", "RGBA", "YUY2"};
    const auto any_format = [&] {
      return one_in(2) ? pick_from(random_, kUsual) : pick_from(random_, formats_);
    };
    const Image in = mild_noise({any_format(), pick(random_, 1, 70), pick(random_, 1, 24)});
    Spec out{any_format()};
    const ConvertOptions options = any_options(in.spec, out);
    const Light from = any_light();
    const Light to = any_other_light(from);
    const Image actual = convert(in, out, options, from, to);
    // Y41B and A420 take chroma by its site. So only their bytes are compared, between the
    // backends.
    if (out.format != "Y41B" && !(reference::has_alpha(in.spec) && reference::has_alpha(out) &&
                                  (out.format == "A420" || in.spec.format == "A420"))) {
      const ExactImage exact = reference::convert_light(in, out, options, from, to);
      EXPECT_LT(Errors(actual, exact).most, 1.5)
          << in.spec << " to " << out << ' ' << options.direction << ", " << from.transfer << " to "
          << to.transfer;
      if (reference::has_alpha(out)) {
        EXPECT_NEAR(actual.value(3, 0, 0), exact.components[3].at(0, 0), 0.75) << out;
      }
    }
  }
}

TEST_P(LightConversion, BordersAreStandardColoursInTheOutputsLight) {
  for (const auto& [from, to] : {std::pair<Light, Light>{{"hlg", "bt2020"}, {}},
                                 {{}, {"pq", "bt2020"}},
                                 {{"pq", "bt2020"}, {"pq", "bt2020"}}}) {
    const Image in = mild_noise({"P010_10LE", 32, 16});
    const ConvertOptions options{
        .in = kBt2020, .picture = {{3, 5, 16, 8}}, .border_color = 0xffff8020};
    const Image out = convert(in, {"RGB", 24, 20}, options, from, to);
    const Image alone = convert(in, {"RGB", 16, 8}, {kBt2020}, from, to);
    const reference::Triple border = reference::relight({1, 128.0 / 255, 32.0 / 255}, {}, to);
    for (int at = 0; at < 3 * 24 * 20; ++at) {
      const int index = at % 3;
      const int x = at / 3 % 24;
      const int y = at / (3 * 24);
      const bool inside = x >= 3 && x < 19 && y >= 5 && y < 13;
      ASSERT_NEAR(out.value(index, x, y),
                  inside ? alone.value(index, x - 3, y - 5) : 255 * border.at(index), 1)
          << x << ' ' << y;
    }
  }
}

TEST_P(LightConversion, AFieldNeverTakesTheOthersColour) {
  Image in({"P010_10LE", 16, 16});
  const std::array<std::array<int, 3>, 2> fields{{{392, 438, 608}, {471, 596, 496}}};
  for (int at = 0; at < 3 * 16 * 16; ++at) {
    const Component& own = in.components[at / 256];
    const int y = at / 16 % own.height;
    in.set_value(at / 256, at % own.width, y, fields.at(y % 2).at(at / 256));
  }
  const Image out =
      convert(in, {"NV12", 16, 16}, {.in = kBt2020, .out = kBt709, .interlaced = true},
              {"pq", "bt2020"}, {});
  const std::array<std::array<int, 3>, 2> expected{{{55, 106, 222}, {111, 190, 105}}};
  for (int at = 0; at < 3 * 8; ++at) {
    EXPECT_NEAR(out.value(at / 8, 3, at % 8), expected.at(at % 2).at(at / 8), 1) << at;
  }
}

/// The picture over a colour, in 16-bit components that are not subsampled.
Image flattened(const Image& in, const ConvertOptions& options) {
  const Spec deep{in.spec.is_rgb() ? "ARGB64" : "Y444_16LE", in.spec.width, in.spec.height,
                  in.spec.is_limited() ? Levels::limited : Levels::full};
  ExactImage flat = reference::convert(in, deep, {options.in, options.in});
  for (int at = 0; at < 3 * deep.width * deep.height; ++at) {
    const int x = at / 3 % deep.width;
    const int y = at / 3 / deep.width;
    const double behind = reference::level_of(
        reference::argb_value(options.border_color, at % 3, deep, options.in), deep, at % 3);
    double& level = flat.components[at % 3].at(x, y);
    level = std::lerp(behind, level, 1.0 * in.value(3, x, y) / in.spec.max(3));
  }
  if (deep.is_rgb()) {
    std::ranges::fill(flat.components[3].levels, deep.max());
  }
  return reference::rounded(flat);
}

TEST_P(LightConversion, BlendingLaysThePictureOverTheBorderColourFirst) {
  constexpr std::array kWithAlpha{"RGBA",   "ABGR",       "AYUV",     "GBRA",
                                  "ARGB64", "BGR10A2_LE", "A444_10LE"};
  for (int round = 0; round < 120 && !HasFailure(); ++round) {
    Image in =
        mild_noise({pick_from(random_, kWithAlpha), pick(random_, 1, 70), pick(random_, 1, 24)});
    in.components[3] = Image::noise(in.spec, random_).components[3];
    Spec out{pick_from(random_, std::array{"RGB", "BGRx", "NV12", "GRAY8", "YUY2", "P010_10LE"})};
    ConvertOptions options = any_options(in.spec, out);
    options.border_color = static_cast<std::uint32_t>(random_());
    options.interlaced = !orientation_of(options.direction).transpose && one_in(4);
    EXPECT_EQ(difference(convert(in, out, options, {}, {}, cf::AlphaMode::blend),
                         reference::convert(flattened(in, options), out, options), 0.75),
              "")
        << in.spec << " to " << out << ' ' << options.direction;
  }
}

TEST_P(LightConversion, AClearPictureIsBlendedToTheBorderColourInAnyLight) {
  for (int round = 0; round < 40; ++round) {
    Image in = mild_noise({pick_from(random_, std::array{"RGBA", "A420", "A444_10LE"}), 10, 6});
    std::ranges::fill(in.components[3].words, 0);
    const Light from{pick_from(random_, kTransfers), pick_from(random_, kPrimaries)};
    const Light to{pick_from(random_, kTransfers), pick_from(random_, kPrimaries)};
    const Image out = convert(in, {"RGB", one_in(2) ? 10 : 7, 6}, {.border_color = 0x00f0c080},
                              from, to, cf::AlphaMode::blend);
    const reference::Triple border =
        reference::relight({240.0 / 255, 192.0 / 255, 128.0 / 255}, {}, to);
    for (int index = 0; index < 3; ++index) {
      EXPECT_NEAR(out.value(index, 3, 3), 255 * border.at(index), 1)
          << in.spec << ' ' << from.transfer << " to " << to.transfer;
    }
  }
}

/// What IEEE 754 says a half's bits stand for.
double value_of_half(int bits) {
  const int exponent = (bits >> 10) & 31;
  const double size =
      std::ldexp((bits & 1023) + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  return bits >= 0x8000 ? -size : size;
}

TEST_P(LightConversion, HalvesAreTheNearestToTheirUnclampedLevels) {
  alignment_ = 16;
  const Spec words{"GBR_12LE", 67, 9};
  const Image in = Image::noise({"RGB", 67, 9}, random_);
  cf::Picture halves = picture_of(in.spec);
  halves.format = cf::float_format(cf::Family::rgb, {}, false, cf::Storage::half);
  const std::array<float, 3> gains{200.5F, -1.0F / 255, 1e-6F};
  const cf::Rescale scale{{{{{{gains[0], 0, 0}}, {{0, gains[1], 0}}, {{0, 0, gains[2]}}}}}};
  const Image out =
      run(cf::map_pixels(picture_of(in.spec), halves.bounds(), halves, scale), &in, words);
  for (int at = 0; at < 3 * 67 * 9; ++at) {
    const int index = at % 3;
    const double exact =
        gains.at(index) * static_cast<float>(in.value(index, at / 3 % 67, at / 3 / 67));
    const int bits = out.components[(index + 1) % 3].at(at / 3 % 67, at / 3 / 67);  // By its plane.
    const auto error = [&](int of) { return std::abs(value_of_half(of) - exact); };
    ASSERT_LE(error(bits), std::min(error(bits + 1), error((bits & 0x7fff) > 0 ? bits - 1 : bits)))
        << exact;
  }
}

}  // namespace
}  // namespace test::light_test
