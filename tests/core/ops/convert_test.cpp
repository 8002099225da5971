// Conversion on each backend and SIMD level, against a reference on real numbers.
#include <algorithm>
#include <cmath>

#include "core/ops/convert.hpp"
#include "core/steps/resample.hpp"
#include "tests/support/cutout.hpp"
#include "tests/support/operation_test.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/reference_convert.hpp"

namespace test::conversion_test {
namespace {

namespace cf = cudafilters;
using reference::ConvertOptions;

/// In the order of cf::Method.
constexpr std::array kMethods{"nearest", "area", "bilinear", "bicubic", "lanczos"};
/// Rounding takes half a level. Floats take a little more at 16 bits, and so do integer weights.
constexpr double kTolerance = 0.75;

cf::Picture picture_of(const Spec& spec, const reference::Colour& colour) {
  cf::Picture picture = test::picture_of(spec);
  picture.matrix = {colour.red_share, colour.blue_share};
  picture.siting = {colour.cosited_x, colour.cosited_y};
  return picture;
}

cf::Operation converting(const Spec& in, const Spec& out, const ConvertOptions& options = {}) {
  const auto [x, y, width, height] =
      options.picture.value_or(std::array{0, 0, out.width, out.height});
  const cf::Rect crop{options.left, options.top, in.width - options.left - options.right,
                      in.height - options.top - options.bottom};
  const auto method = std::ranges::find(kMethods, options.method) - kMethods.begin();
  return cf::convert_operation(picture_of(in, options.in), picture_of(out, options.out),
                               {{crop, orientation_of(options.direction), {x, y, width, height}},
                                static_cast<cf::Method>(method),
                                options.border_color,
                                options.interlaced});
}

std::string describe(const Spec& in, const Spec& out, const ConvertOptions& options) {
  testing::Message text;
  text << in << " to " << out << ", " << options.method << ' ' << options.direction << ", crop "
       << options.left << ' ' << options.right << ' ' << options.top << ' ' << options.bottom
       << ", sites " << options.in.cosited_x << ' ' << options.in.cosited_y << ' '
       << options.out.cosited_x << ' ' << options.out.cosited_y
       << (options.interlaced ? ", interlaced" : "") << ", at "
       << testing::PrintToString(options.picture);
  return text.GetString();
}

class Conversion : public OperationTest {
 protected:
  Image convert(const Image& in, const Spec& out, const ConvertOptions& options = {}) {
    return run(converting(in.spec, out, options), &in, out);
  }

  /// Says whether it held.
  bool expect_converted(const Image& in, const Spec& out, const ConvertOptions& options = {}) {
    SCOPED_TRACE(describe(in.spec, out, options));
    EXPECT_EQ(
        difference(convert(in, out, options), reference::convert(in, out, options), kTolerance),
        "");
    return !HasFailure();
  }

  bool one_in(int count) { return pick(random_, 1, count) == 1; }
  Image noise(const Spec& spec) { return Image::noise(spec, random_); }

  Spec any_spec(int width, int height) {
    // Often one of those that have wide loads, or subsampling of their own.
    constexpr std::array kSpecial{"NV12",      "I420", "YUY2", "RGBA", "RGB",
                                  "P010_10LE", "RGBP", "Y41B", "v210", "A420"};
    return {one_in(2) ? pick_from(random_, kSpecial) : pick_from(random_, formats_), width, height,
            one_in(2) ? Levels::full : Levels::limited};
  }

  std::string any_format_with_alpha() {
    return one_in(2) ? pick_from(random_, std::array{"RGBA", "A420"})
                     : pick_from(random_, alpha_formats_);
  }

  reference::Colour any_colour() {
    const bool standard = !one_in(4);
    return {standard ? 0.299 : 0.2126, standard ? 0.114 : 0.0722, one_in(2), one_in(4)};
  }

  ConvertOptions any_options(const Spec& in) {
    alignment_ = one_in(4) ? 1 : 16;
    ConvertOptions options{.in = any_colour(),
                           .out = any_colour(),
                           .method = pick_from(random_, kMethods),
                           .border_color = static_cast<std::uint32_t>(random_())};
    if (one_in(2)) {
      const int unit = one_in(2) ? 4 : 1;
      options.left = pick(random_, 0, (in.width - 1) / 2) / unit * unit;
      options.right = pick(random_, 0, (in.width - 1) / 2);
      options.top = pick(random_, 0, (in.height - 1) / 2) / unit * unit;
      options.bottom = pick(random_, 0, (in.height - 1) / 2);
    }
    return options;
  }

  void add_turn_or_fields(ConvertOptions& options) {
    options.direction = one_in(2) ? "identity" : pick_from(random_, reference::kDirections);
    options.interlaced = !orientation_of(options.direction).transpose && one_in(3);
  }

  /// With `cutouts`, both sides have alpha and the input's has shapes.
  void sweep_scaling(int rounds, int longest, bool cutouts = false) {
    const auto side = [&] { return pick(random_, 1, one_in(4) ? 6 : longest); };
    for (int round = 0; round < rounds; ++round) {
      Spec in = any_spec(side(), side());
      in.format = cutouts ? any_format_with_alpha() : in.format;
      ConvertOptions options = any_options(in);
      add_turn_or_fields(options);
      const Spec turned = reference::cropped_and_turned(in, options);
      Spec out = any_spec(one_in(4) ? turned.width : side(), one_in(4) ? turned.height : side());
      if (one_in(3)) {
        options.picture = {pick(random_, 0, 9), pick(random_, 0, 40), out.width, out.height};
        out.width += (*options.picture)[0] + pick(random_, 0, 40);
        out.height += (*options.picture)[1] + pick(random_, 0, 9);
      }
      out.format = cutouts ? any_format_with_alpha() : out.format;
      ASSERT_TRUE(expect_converted(cutouts ? cutout(in, random_) : noise(in), out, options));
    }
  }

  const std::vector<std::string> formats_ = known_formats(cf::all_formats());
  const std::vector<std::string> alpha_formats_ = with_alpha(formats_);
};

FOR_EACH_PIXEL_BACKEND(Conversion);

TEST_P(Conversion, EveryPairOfFormats) {
  for (const std::string& from : formats_) {
    const Image in = noise({from, 37, 5});
    for (const std::string& to : formats_) {
      ConvertOptions options;
      options.in.cosited_x = options.out.cosited_x = one_in(2);
      ASSERT_TRUE(expect_converted(in, {to, 37, 5}, options));
    }
  }
}

TEST_P(Conversion, EveryFormatScaledToAndFromAnother) {
  for (const std::string& format : formats_) {
    for (const char* direction : {"identity", "90r"}) {
      ASSERT_TRUE(
          expect_converted(noise({format, 53, 11}), any_spec(35, 7), {.direction = direction}));
      ASSERT_TRUE(
          expect_converted(noise(any_spec(21, 9)), {format, 37, 35}, {.direction = direction}));
    }
  }
}

TEST_P(Conversion, CropsSitesAndWidthsWithNoScaling) {
  // On both sides of a patch, a vector, a warp, a strip and a block.
  constexpr std::array kWidths{1,   2,   3,   4,   5,   6,   7,   9,   15,  17, 33,
                               119, 120, 121, 129, 383, 385, 388, 481, 515, 800};
  for (int round = 0; round < 1500; ++round) {
    const Spec in = any_spec(pick_from(random_, kWidths), pick(random_, 1, 9));
    ConvertOptions options = any_options(in);
    options.interlaced = one_in(6);
    const Spec size = reference::cropped_and_turned(in, options);
    ASSERT_TRUE(expect_converted(noise(in), any_spec(size.width, size.height), options));
  }
}

TEST_P(Conversion, BytesAcrossVectorsAndStrips) {
  constexpr std::array kWidths{63, 64, 65, 127, 130, 2047, 2048, 2049, 2050, 2111, 4101};
  std::vector<std::string> formats = formats_;
  std::erase_if(formats, [](const std::string& format) { return Spec{format}.depth() != 8; });
  for (int round = 0; round < 400; ++round) {
    const int width = pick_from(random_, kWidths);
    const Spec in{pick_from(random_, formats), width + 4, pick(random_, 1, 5)};
    const Spec out{pick_from(random_, formats), width, in.height,
                   one_in(3) ? Levels::full : Levels::usual};
    ConvertOptions options{.in = any_colour(), .left = pick_from(random_, std::array{0, 1, 2, 4})};
    options.right = 4 - options.left;
    options.out = one_in(4) ? any_colour() : options.in;
    ASSERT_TRUE(expect_converted(noise(in), out, options));
  }
}

TEST_P(Conversion, AMeanOfTwoRowsRoundsHalvesToEven) {
  const Image in = noise({"YUY2", 300, 2});
  const Image out = convert(in, {"NV12", 300, 2});
  for (int x = 0; x < 150; ++x) {
    const double mean = (in.value(1, x, 0) + in.value(1, x, 1)) / 2.0;
    ASSERT_EQ(out.value(1, x, 0), std::nearbyint(mean)) << x;
  }
}

TEST_P(Conversion, ShapesThatHaveKernelsOfTheirOwn) {
  ConvertOptions options;
  options.in.cosited_x = true;
  alignment_ = 16;
  for (const int width : {4, 120, 124, 488}) {
    for (const char* from : {"NV12", "NV21"}) {
      const Image in = noise({from, width, 6});
      for (const char* to : {"RGBA", "xBGR", "RGB", "BGR", "RGBP"}) {
        ASSERT_TRUE(expect_converted(in, {to, width, 6}, options));
      }
      ASSERT_TRUE(expect_converted(in, {from, 131, 37}, options));
    }
    for (const char* from : {"RGBA", "xBGR", "AYUV", "YUY2", "UYVY", "P010_10LE", "P016_LE"}) {
      for (const bool cosited : {false, true}) {
        ConvertOptions sited;
        sited.in.cosited_x = sited.out.cosited_x = cosited;
        ASSERT_TRUE(expect_converted(noise({from, width, 6}), {cosited ? "NV12" : "NV21", width, 6},
                                     sited));
      }
    }
  }
}

// A GPU has a kernel for that, whose warps are 480 bytes wide.
TEST_P(Conversion, ToNv12OfHalfTheWidth) {
  for (const char* from : {"NV12", "NV21", "NV16", "P010_10LE", "P016_LE"}) {
    for (const char* method : kMethods) {
      const Spec in{from, 16 * pick(random_, 1, 70), 4 * pick(random_, 1, 20), Levels::limited};
      const Spec out{one_in(2) ? "NV12" : "NV21", in.width / 2,
                     one_in(2) ? in.height / 2 : pick(random_, 1, 70),
                     one_in(4) ? Levels::full : Levels::limited};
      ConvertOptions options{.method = method, .interlaced = one_in(4)};
      options.in.cosited_x = options.out.cosited_x = one_in(2);
      alignment_ = 16;
      ASSERT_TRUE(expect_converted(noise(in), out, options));
    }
  }
}

TEST_P(Conversion, HighBitsOfWordsAreScaledInIntegers) {
  for (const char* from : {"P010_10LE", "P012_LE", "P016_LE", "GRAY16_LE"}) {
    for (const char* to : {"NV12", "RGB"}) {
      const Image in = noise({from, pick(random_, 200, 500), pick(random_, 20, 60)});
      const Spec out{to, in.spec.width / 2, in.spec.height / 2};
      EXPECT_TRUE(converting(in.spec, out).passes.at(0).step.as<cf::Resample>()->is_in_integers());
      ASSERT_TRUE(expect_converted(in, out));
      ASSERT_TRUE(expect_converted(in, {to, 333, 41}, any_options(in.spec)));
    }
  }
}

TEST_P(Conversion, IntegerWeightsStayAccurateWhereTheirErrorsAddUp) {
  // Only black and white, so that some sums meet their weights' rounding with the worst signs.
  for (const int side : {23, 41, 67, 190}) {
    Image in = noise({"Y444", 300, 150, Levels::limited});
    for (Component& component : in.components) {
      std::ranges::transform(component.words, component.words.begin(),
                             [](auto word) { return word % 2 * 255; });
    }
    for (const char* to : {"RGB", "Y444_10LE"}) {
      ASSERT_TRUE(expect_converted(in, {to, side, side}, {.method = "lanczos"}));
    }
  }
}

TEST_P(Conversion, SizesCropsTurnsMethodsAndBorders) {
  sweep_scaling(1200, 70);
}

TEST_P(Conversion, AcrossTilesAndBands) {
  sweep_scaling(40, 700);
}

TEST_P(Conversion, WiderThanATile) {
  for (int round = 0; round < 40; ++round) {
    const Spec in = any_spec(pick(random_, 700, 3000), pick(random_, 1, 12));
    ConvertOptions options = any_options(in);
    options.direction = pick_from(random_, std::array{"identity", "180"});
    const Spec out = any_spec(pick(random_, 955, 2000), pick(random_, 1, 12));
    ASSERT_TRUE(expect_converted(noise(in), out, options));
  }
}

TEST_P(Conversion, WeighsByAlpha) {
  sweep_scaling(700, 60, true);
}

TEST_P(Conversion, WeighsByAlphaAcrossTilesAndBands) {
  sweep_scaling(25, 600, true);
}

TEST_P(Conversion, WeighsByAlphaInExtremeShapes) {
  expect_converted(cutout({"A420", 1501, 8}, random_), {"RGBA", 6, 900}, {.interlaced = true});
  expect_converted(cutout({"RGBA", 1501, 3}, random_), {"A420", 900, 5}, {.direction = "90l"});
  for (const Spec& spec : {Spec{"ARGB64", 32768, 1}, Spec{"ARGB64", 1, 32768}}) {
    expect_converted(noise(spec), {"ARGB64", 1, 1}, {.method = "area"});
  }
}

TEST_P(Conversion, WeighsByAlphaToAndFromFloats) {
  const auto step = [](const cf::Picture& from, const cf::Picture& to) {
    return cf::convert_operation(from, to, {{from.bounds(), {}, to.bounds()}});
  };
  for (int round = 0; round < 20; ++round) {
    const Image in = cutout({"RGBA", 4 * pick(random_, 1, 90), pick(random_, 1, 60)}, random_);
    const bool scales_floats = one_in(2);
    const Spec out{scales_floats ? "A420" : "RGBA", pick(random_, 1, 200), pick(random_, 1, 60)};
    const Spec& size = scales_floats ? in.spec : out;
    const cf::Picture floats{cf::float_format(cf::Family::rgb, {}, true), size.width, size.height};
    const cf::Operation operation =
        step(test::picture_of(in.spec), floats).then(step(floats, test::picture_of(out)));
    ASSERT_EQ(difference(run(operation, &in, out), reference::convert(in, out), kTolerance), "")
        << in.spec;
  }
}

TEST_P(Conversion, HiddenColourDoesNotBleed) {
  Image in({"RGBA", 16, 16});
  for (int at = 0; at < 4 * 8 * 8; ++at) {
    in.set_value(at / 64, 4 + (at % 8), 4 + (at / 8 % 8), 255);
  }
  for (const char* method : kMethods) {
    const Image out = convert(in, {"RGBA", 25, 25}, {.method = method});
    for (int at = 0; at < 25 * 25; ++at) {
      ASSERT_TRUE(out.components[3].words[at] < 2 || out.components[0].words[at] == 255) << method;
    }
  }
}

TEST_P(Conversion, AnOpaquePictureHasPlainWeights) {
  for (int round = 0; round < 100; ++round) {
    const auto any = [&] {
      return Spec{any_format_with_alpha(), pick(random_, 1, 50), pick(random_, 1, 30)};
    };
    const Image in = opaque_noise(any(), random_);
    ConvertOptions options = any_options(in.spec);
    add_turn_or_fields(options);
    const Spec out = any();
    cf::Operation plain = converting(in.spec, out, options);
    plain.passes.erase(plain.passes.begin() + 1, plain.passes.end());
    ASSERT_EQ(difference(convert(in, out, options), run(plain, &in, out)), "")
        << describe(in.spec, out, options);
  }
}

TEST_P(Conversion, ExtremeShapes) {
  const auto check = [&](const Spec& in, const Spec& out) {
    for (const char* method : {"area", "lanczos"}) {
      const ConvertOptions options{.method = method};
      // The reference goes in one order, and would take the square of the time in the other.
      const Image picture = noise(in);
      const reference::ExactImage mean = reference::convert(picture, {out.format, 1, 1}, options);
      const Image result = convert(picture, out, options);
      const auto [least, most] = std::ranges::minmax(result.components[0].words);
      EXPECT_EQ(least, most) << in << " to " << out;
      EXPECT_NEAR(least, mean.components[0].at(0, 0), kTolerance) << in << " to " << out;
    }
  };
  check({"RGB", 32768, 1}, {"RGBA", 1, 32768});
  check({"NV12", 1, 32768}, {"Y444", 32768, 1});
  check({"YUY2", 1500, 900}, {"ARGB64", 1, 1});
  expect_converted(noise({"I420", 1501, 3}), {"UYVY", 5, 900});
  expect_converted(noise({"v210", 1501, 4}), {"NV12", 900, 5}, {.direction = "90l"});
  expect_converted(noise({"NV12", 1501, 8}), {"NV12", 6, 900}, {.interlaced = true});
  expect_converted(noise({"RGBA", 1, 1}), {"A420", 701, 333});
}

TEST_P(Conversion, LongSumsStayAccurateAtSixteenBits) {
  for (const Spec& spec : {Spec{"GRAY16_LE", 32768, 1}, Spec{"GRAY16_LE", 1, 32768}}) {
    for (const int level : {65535, 43691, 50001}) {
      Image in(spec);
      std::ranges::fill(in.components[0].words, level);
      in.components[0].words[0] = 0;
      expect_converted(in, {"GRAY16_LE", 1, 1}, {.method = "area"});
    }
  }
}

TEST_P(Conversion, FlatPicturesStayFlat) {
  for (int round = 0; round < 300; ++round) {
    Image in = noise(any_spec(pick(random_, 1, 60), pick(random_, 1, 30)));
    for (Component& component : in.components) {
      std::ranges::fill(component.words, component.words[0]);
    }
    ConvertOptions options = any_options(in.spec);
    add_turn_or_fields(options);
    Spec out = one_in(3) ? reference::cropped_and_turned(in.spec, options)
                         : Spec{"", pick(random_, 1, 60), pick(random_, 1, 30)};
    out.format = pick_from(random_, std::array{"ARGB64", "P016_LE", "GRAY16_BE", "YUY2"});
    for (const Component& component : convert(in, out, options).components) {
      const auto [least, most] = std::ranges::minmax(component.words);
      ASSERT_EQ(least, most) << describe(in.spec, out, options);
    }
  }
}

TEST_P(Conversion, APictureOfOneAlphaHasPlainWeights) {
  Image in = noise({"ARGB64", 40, 24});
  std::ranges::fill(in.components[3].words, 65535);
  const Image opaque = convert(in, {"ARGB64", 23, 31});
  std::ranges::fill(in.components[3].words, 12345);
  const Image translucent = convert(in, opaque.spec);
  for (int index = 0; index < 3; ++index) {
    EXPECT_TRUE(translucent.components[index] == opaque.components[index]) << index;
  }
}

TEST_P(Conversion, RoundsWithNoBias) {
  for (const Spec& out : {Spec{"RGB", 256, 128}, Spec{"NV12", 256, 128}, Spec{"NV12", 128, 64}}) {
    const Image in = noise({"YUY2", 256, 128});
    const ConvertOptions options{.method = "area"};
    EXPECT_NEAR(mean_error(convert(in, out, options), reference::convert(in, out, options)), 0,
                0.01)
        << out;
  }
}

TEST(ConversionPlan, TakesMemoryInProportionToThePixels) {
  for (const auto& [in, out] : std::to_array<std::pair<Spec, Spec>>({
           {{"RGBA", 32768, 1}, {"RGBA", 1, 32768}},
           {{"RGBA", 1, 32768}, {"RGBA", 32768, 1}},
           {{"RGBA", 32768, 8}, {"NV12", 1, 1}},
           {{"NV12", 1, 1}, {"RGBA", 32768, 8}},
       })) {
    const cf::Operation operation = converting(in, out, {.method = "lanczos"});
    const std::size_t pixels = (in.width * in.height) + (out.width * out.height);
    const cf::Pass& pass = operation.passes[0];
    const auto& step = *pass.step.as<cf::Resample>();
    const std::size_t lines_between = static_cast<std::size_t>(step.scratch_pitch) * step.lines();
    EXPECT_LT((pass.tables->size() / sizeof(float)) + lines_between, 32 * pixels)
        << in << " to " << out;
  }
}

}  // namespace
}  // namespace test::conversion_test
