// Each backend and each SIMD level against the reference, on noise, between guard bytes.
#include "core/ops/flip.hpp"
#include "core/ops/gradient.hpp"
#include "core/ops/gray.hpp"
#include "core/ops/invert.hpp"

#include <functional>
#include <map>

#include "tests/support/operation_test.hpp"
#include "tests/support/reference.hpp"

namespace test::operations_test {
namespace {

namespace cf = cudafilters;

/// On both sides of every vector, run, tile and block size.
constexpr std::array kWidths{1,  2,  3,  4,  5,  6,  7,   8,   9,   15,  16,  17,  31,
                             32, 33, 48, 63, 64, 65, 127, 128, 129, 260, 511, 512, 513};

class Operations : public OperationTest {
 protected:
  /// Calls `check` for each format at each width: with rows that allow the widest accesses, and at
  /// some widths also with rows at odd addresses.
  void sweep(const std::function<void(const Spec&)>& check) {
    for (const std::string& format : known_formats(cf::common_formats())) {
      for (const int width : kWidths) {
        alignment_ = pick(random_, 0, 3) == 0 ? 1 : 16;
        const int height = pick_from(random_, std::array{1, 2, 3, 4, 5, 17});
        check(
            {format, width, height, pick_from(random_, std::array{Levels::full, Levels::limited})});
        if (HasFailure()) {
          return;
        }
      }
    }
  }

  void expect_result(const cf::Operation& operation, const Image* in, const Image& expected,
                     int tolerance = 0) {
    EXPECT_EQ(difference(run(operation, in, expected.spec), expected, tolerance), "");
  }

  void expect_gray(const Image& in, const Spec& out, const std::string& matrix = "bt601") {
    const std::map<std::string, cf::GrayWeights> weights{
        {"bt601", cf::kBt601Weights}, {"bt709", cf::kBt709Weights}, {"bt2020", cf::kBt2020Weights}};
    SCOPED_TRACE(testing::Message() << in.spec << " " << matrix);
    expect_result(cf::gray_operation(picture_of(in.spec), picture_of(out), weights.at(matrix)), &in,
                  reference::gray(in, out, matrix));
  }

  void expect_flips(const Spec& spec) {
    const Image in = Image::noise(spec, random_);
    for (const char* direction : reference::kDirections) {
      SCOPED_TRACE(direction);
      expect_result(cf::flip_operation(picture_of(spec), orientation_of(direction)), &in,
                    reference::flip(in, direction));
    }
  }

  void expect_invert(const Image& in) {
    expect_result(cf::invert_operation(picture_of(in.spec)), &in, reference::invert(in));
  }
};

FOR_EACH_PIXEL_BACKEND(Operations);

TEST_P(Operations, GrayInEveryFormatAndWidth) {
  sweep([&](const Spec& spec) {
    const Image in = Image::noise(spec, random_);
    const char* matrix = pick_from(random_, std::array{"bt601", "bt709", "bt2020"});
    expect_gray(in, spec, matrix);
    for (const char* format : {"GRAY8", "GRAY16_LE", "GRAY16_BE", "NV12", "I420"}) {
      expect_gray(in, reference::gray_output(spec, format), matrix);
    }
  });
}

TEST_P(Operations, GrayOfAllColours) {
  // A sixteenth at a time, to keep the reference's memory small.
  for (int part = 0; part < 16; ++part) {
    Image in({"RGB", 1024, 1024});
    for (int index = 0; index < 1 << 20; ++index) {
      const int colour = (part << 20) | index;
      for (int component = 0; component < 3; ++component) {
        in.components[component].words[index] = (colour >> (8 * component)) & 0xff;
      }
    }
    expect_gray(in, {"GRAY8", 1024, 1024});
  }
}

TEST_P(Operations, EveryLevelRoundsExactlyAtEveryDepthAndRange) {
  for (const char* format :
       {"Y444", "Y444_10LE", "Y444_12BE", "P010_10LE", "P012_LE", "Y444_16LE"}) {
    for (const Levels in_levels : {Levels::full, Levels::limited}) {
      Image in({format, 256, 256, in_levels});
      const int words = in.spec.depth() > 8 ? 65536 : 256;
      for (Component& component : in.components) {
        std::ranges::generate(component.words, [&, next = 0]() mutable { return next++ % words; });
      }
      expect_invert(in);
      for (const Levels out_levels : {Levels::full, Levels::limited}) {
        expect_gray(in, {"GRAY8", 256, 256, out_levels});
        expect_gray(in, {"GRAY16_LE", 256, 256, out_levels});
      }
    }
  }
}

TEST_P(Operations, FlipsInEveryFormatAndWidth) {
  sweep([&](const Spec& spec) { expect_flips(spec); });
}

TEST_P(Operations, FlipsAcrossTilesAndBands) {
  for (const char* format : {"NV12", "RGB", "RGBA", "ARGB64", "YUY2", "NV16", "I422_10BE"}) {
    for (const int alignment : {1, 4, 16}) {
      alignment_ = alignment;
      expect_flips({format, 272, 256});
      expect_flips({format, pick(random_, 129, 200), pick(random_, 257, 400)});
    }
  }
  expect_flips({"RGBA", 1100, 777});  // Large enough for several threads.
}

TEST_P(Operations, InvertInEveryFormatAndWidth) {
  sweep([&](const Spec& spec) { expect_invert(Image::noise(spec, random_)); });
}

TEST_P(Operations, GradientInEveryFormatAndWidth) {
  const auto check = [&](const Spec& spec) {
    if (!cf::gradient_can_draw(*cf::find_format(spec.format))) {
      return;
    }
    const reference::GradientOptions options{
        .top_left = pick(random_, 0, 1) == 1,
        .blue = pick_from(random_, std::array{0.0F, 0.2F, 0.77F, 1.0F}),
        .scroll = pick(random_, -1000, 1000)};
    Spec drawn = spec;
    drawn.levels = spec.is_yuv() ? spec.levels : Levels::full;
    expect_result(cf::gradient_operation(picture_of(drawn),
                                         {!options.top_left, options.blue, options.scroll}),
                  nullptr, reference::gradient(drawn, options),
                  reference::gradient_tolerance(drawn));
  };
  sweep(check);
  check({"RGB", 4500, 300});
}

/// The reference itself, against values worked out from the formulas.
TEST(Reference, GivesTheDocumentedValues) {
  Image colours({"RGB", 4, 1});
  colours.components[0].words = {255, 0, 0, 255};
  colours.components[1].words = {0, 255, 0, 255};
  colours.components[2].words = {0, 0, 255, 255};
  EXPECT_EQ(reference::gray(colours, {"GRAY8", 4, 1}).components[0].words,
            (std::vector{76, 150, 29, 255}));

  Image luma({"Y444", 3, 1});
  luma.components[0].words = {16, 126, 235};
  EXPECT_EQ(reference::gray(luma, {"GRAY8", 3, 1}).components[0].words, (std::vector{0, 128, 255}));
  EXPECT_EQ(reference::invert(luma).components[0].words, (std::vector{235, 125, 16}));

  Image counting({"GRAY8", 3, 2});
  counting.components[0].words = {1, 2, 3, 4, 5, 6};
  EXPECT_EQ(reference::flip(counting, "90r").components[0].words, (std::vector{4, 1, 5, 2, 6, 3}));
  EXPECT_EQ(reference::flip(counting, "vert").components[0].words, (std::vector{4, 5, 6, 1, 2, 3}));
}

}  // namespace
}  // namespace test::operations_test
