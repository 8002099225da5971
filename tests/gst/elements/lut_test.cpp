// cudalut, with plain files.
#include <gmock/gmock.h>

#include "tests/support/filter_test.hpp"
#include "tests/support/properties.hpp"
#include "tests/support/reference_lut.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::lut_test {
namespace {

using reference::LutOptions;
using reference::Table;
using reference::Triple;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Tables = reference::Lut;

constexpr const char* kElement = "cudalut";
constexpr std::array kInterpolations{"tetrahedral", "trilinear"};
constexpr const char* kBadOnLineFour = "LUT_1D_SIZE 3\n0 0 0\n0.5 0.5 0.5\n1 one 1\n";

Triple unchanged(const Triple& rgb) {
  return rgb;
}

class Lut : public FilterTest {
 protected:
  /// Unrelated entries, so that a wrong one always shows. Some are out of range.
  Triple any_entry() {
    return {any_number(-0.1, 1.1), any_number(-0.1, 1.1), any_number(-0.1, 1.1)};
  }
  Table any_curves(int size) {
    return reference::tabulate_curves(size, [&](const Triple&) { return any_entry(); });
  }
  Table any_cube(int size) {
    return reference::tabulate_cube(size, [&](const Triple&) { return any_entry(); });
  }

  /// Curves, a cube or both, and often with domains of their own.
  Tables any_tables() {
    const int kind = pick(random_, 0, 3);
    Tables tables;
    if (kind <= 1) {
      tables.curves = any_curves(pick(random_, 2, kind == 0 ? 40 : 5));
    }
    if (kind >= 1) {
      tables.cube = any_cube(pick(random_, 2, kind == 1 ? 4 : 9));
    }
    for (Table* table : {&tables.curves, &tables.cube}) {
      if (pick(random_, 0, 1) == 0) {
        continue;
      }
      for (int axis = 0; axis < 3; ++axis) {
        const bool shared = kind == 1 && axis > 0;
        table->low[axis] = shared ? table->low[0] : any_number(-0.3, 0.2);
        table->high[axis] = shared ? table->high[0] : any_number(0.8, 1.5);
      }
    }
    return tables;
  }

  std::string file_of(const Tables& tables) {
    return files_.write(std::to_string(files_written_++) + ".cube", cube_file(tables));
  }
  std::string line_of(const Tables& tables, const LutOptions& options = {}) {
    return "cudalut location=" + file_of(tables) + " interpolation=" + options.interpolation +
           " strength=" + text_of(options.strength);
  }

  void check(const Stream& stream, const Tables& tables, LutOptions options = {}) {
    options.colour = stream.colour();
    const Image in = noise(stream.spec);
    const std::string line = line_of(tables, options);
    EXPECT_EQ(lut_difference(filter(line, stream, in), in, tables, options), "")
        << stream.caps() << " ! " << line << " with sizes " << tables.curves.size << " and "
        << tables.cube.size;
  }

  ScratchDirectory files_;
  int files_written_ = 0;
};
FOR_EACH_BACKEND(Lut);

TEST(LutProperties, StrengthHasItsRangeAndDefault) {
  EXPECT_EQ(describe_number(kElement, "strength"), "gdouble from 0 to 1, default 1, controllable");
}

TEST_P(Lut, EveryFormat) {
  const Tables cube{.cube = any_cube(5)};
  const Tables curves{.curves = any_curves(7)};
  for (const std::string& format : filter_formats()) {
    check(any_stream(format, 35, 9), cube);
    check(any_stream(format, 13, 5), curves);
  }
}

TEST_P(Lut, RandomSizesTablesAndSettings) {
  check({{"NV12", 1, 1}}, {.cube = any_cube(2)});
  for (int round = 0; round < 40; ++round) {
    const Stream stream = any_stream();
    const Tables tables = any_tables();
    check(stream, tables,
          {pick_from(random_, kInterpolations), round % 2 == 0 ? 1 : any_number(0, 1)});
  }
}

TEST_P(Lut, LargeTables) {
  const Tables cube{.cube = any_cube(33)};
  for (const char* interpolation : kInterpolations) {
    check({{"RGBA64_LE", 67, 35}}, cube, {interpolation});
  }
  const auto bend = [](const Triple& rgb) {
    return Triple{rgb[0] * rgb[0], 1 - rgb[1], rgb[2] * (2 - rgb[2])};
  };
  check({{"RGBA64_LE", 67, 35}}, {.curves = reference::tabulate_curves(65536, bend)});
}

TEST_P(Lut, ALargeFrameAcrossBandsHasNoBias) {
  const Stream stream{{"NV12", 1280, 720}};
  const Tables tables{.cube = any_cube(9)};
  const Image in = noise(stream.spec);
  const Image out = filter(line_of(tables), in);
  const reference::ExactImage exact = look_up(in, tables, {.colour = stream.colour()});
  EXPECT_EQ(difference(out, exact, 1), "");
  EXPECT_NEAR(mean_error(out, exact), 0, 0.05);
}

TEST_P(Lut, RedRunsFastestAndTheDefaultIsTetrahedral) {
  // Black, but for the red corner and the white one.
  const std::string line =
      "cudalut location=" +
      files_.write("corners.cube",
                   "LUT_3D_SIZE 2\n0 0 0\n0 0 1\n0 0 0\n0 0 0\n0 0 0\n0 0 0\n0 0 0\n1 0 0\n");
  Image in({"RGB", 3, 1});
  in.components[0].words = {255, 0, 102};
  in.components[1].words = {0, 0, 102};
  in.components[2].words = {0, 255, 102};
  const Image out = filter(line, in);
  EXPECT_THAT(out.components[2].words, ElementsAre(255, 0, 0));
  EXPECT_THAT(out.components[0].words, ElementsAre(0, 0, 102));
  EXPECT_THAT(filter(line + " interpolation=trilinear", in).components[0].words,
              ElementsAre(0, 0, 16));
}

TEST_P(Lut, AnIdentityTableKeepsEverySample) {
  // Wide enough for the YUV that is no RGB colour.
  const auto widened = [](const Triple& rgb) {
    return Triple{(5 * rgb[0]) - 2, (5 * rgb[1]) - 2, (5 * rgb[2]) - 2};
  };
  Table wide = reference::tabulate_cube(3, widened);
  wide.low = {-2, -2, -2};
  wide.high = {3, 3, 3};
  const Harness for_yuv(with_backend(line_of({.cube = wide})));
  const Harness for_others(with_backend(line_of({.cube = reference::tabulate_cube(9, unchanged)})));
  for (const std::string& format : filter_formats()) {
    const Image in = noise({format, 35, 9});
    EXPECT_EQ(difference((in.spec.is_yuv() ? for_yuv : for_others).pass(in), in), "");
  }
}

TEST_P(Lut, ResolvesVideoRangeFlagsScaleWhatGoesInAndComesOut) {
  for (int round = 0; round < 18; ++round) {
    Tables tables = any_tables();
    tables.takes_video_range = round % 3 != 0;
    tables.gives_video_range = round % 3 != 1;
    check(any_stream(), tables, {.strength = round % 2 == 0 ? 1 : any_number(0, 1)});
  }
}

TEST_P(Lut, AFlatPictureStaysFlat) {
  const Harness harness(with_backend(line_of({any_curves(4), any_cube(3)})));
  for (const std::string& format : filter_formats()) {
    EXPECT_TRUE(std::ranges::all_of(harness.pass(flat({format, 67, 5})).components, is_flat))
        << format;
  }
}

TEST_P(Lut, StrayBitsInAWordAreNotPartOfItsSample) {
  const Tables tables{.cube = any_cube(3)};
  for (const char* format : {"P010_10LE", "I420_10BE", "GBR_12LE"}) {
    const Image in = Image::noise({format, 35, 9}, random_);
    EXPECT_EQ(lut_difference(filter(line_of(tables), in), in, tables), "");
  }
}

TEST_P(Lut, AnInterlacedFrameWithChromaOnEveryRowIsTreatedAsAnyOther) {
  check({.spec = {"UYVY", 34, 21}, .interlaced = true}, {.cube = any_cube(4)});
}

TEST_P(Lut, WithNoFileOrNoStrengthItIsPassthrough) {
  const Image in = noise({"NV12", 35, 9});
  const Tables tables{.cube = any_cube(3)};
  const Harness harness(with_backend(kElement));
  EXPECT_TRUE(passes_through(harness, in.spec));
  EXPECT_EQ(harness.stats(kElement).uploaded, 0U);

  harness.set(kElement, "location", file_of(tables));
  const Image graded = pass_until_change(harness, in, in);
  EXPECT_EQ(lut_difference(graded, in, tables), "");
  harness.set(kElement, "strength", "0");
  EXPECT_TRUE(passes_through(harness, in.spec));
  harness.set(kElement, "strength", "1");
  EXPECT_EQ(difference(harness.pass(in), graded), "");

  g_object_set(harness.element(kElement), "location", nullptr, nullptr);
  EXPECT_EQ(difference(pass_until_change(harness, in, graded), in), "");
  EXPECT_TRUE(passes_through(harness, in.spec));
}

TEST_P(Lut, EachPropertyTakesEffectOnTheNextFrame) {
  const Image in = noise({"BGRA", 35, 9});
  const Tables tables{.cube = any_cube(3)};
  const Harness harness(with_backend(line_of(tables)));
  EXPECT_EQ(lut_difference(harness.pass(in), in, tables), "");
  harness.set(kElement, "interpolation", "trilinear");
  EXPECT_EQ(lut_difference(harness.pass(in), in, tables, {"trilinear"}), "");
  harness.set(kElement, "strength", "0.3");
  EXPECT_EQ(lut_difference(harness.pass(in), in, tables, {"trilinear", 0.3}), "");
}

TEST_P(Lut, AControllerFadesItIn) {
  const Image in = noise({"I420", 16, 8});
  const Tables tables{.cube = any_cube(3)};
  const std::vector strengths{0.0, 0.25, 1.0, 0.0, 0.5};
  const Harness harness(with_backend(line_of(tables)));
  control(harness.element(kElement), "strength", strengths);
  harness.set_input(in.spec);
  for (int second = 0; const double strength : strengths) {
    EXPECT_EQ(
        lut_difference(pass_at_second(harness, in, second++), in, tables, {.strength = strength}),
        "")
        << strength;
  }
}

TEST_P(Lut, ANewFileComesBetweenTwoFrames) {
  const Image in = noise({"RGB", 35, 9});
  const Harness harness(with_backend(kElement));
  Image shown = harness.pass(in);
  for (int swap = 0; swap < 12; ++swap) {
    const Tables tables = any_tables();
    harness.set(kElement, "location", file_of(tables));
    shown = pass_until_change(harness, in, shown);
    ASSERT_EQ(lut_difference(shown, in, tables), "") << swap;
  }
}

TEST_P(Lut, ABadFileAtStartIsAnErrorThatNamesIt) {
  const std::string missing = files_.path("missing.cube");
  EXPECT_THAT(start_error("cudalut location=" + missing),
              AllOf(HasSubstr(missing), HasSubstr("No such file")));
  const std::string bad = files_.write("bad.cube", kBadOnLineFour);
  EXPECT_THAT(start_error("cudalut location=" + bad),
              AllOf(HasSubstr(bad), testing::ContainsRegex("(line |:)4")));
}

TEST_P(Lut, ABadFileWhilePlayingIsAWarningAndTheOldTableGoesOn) {
  const Image in = noise({"RGB", 35, 9});
  const Tables tables{.cube = any_cube(3)};
  for (const std::string& path :
       {files_.write("bad.cube", kBadOnLineFour), files_.path("missing.cube")}) {
    const Harness harness(with_backend(line_of(tables)));
    const Image before = harness.pass(in);
    harness.set(kElement, "location", path);
    EXPECT_THAT(pass_until_warning(harness, in, before), HasSubstr(path));

    const Image other_caps = noise({"NV12", 20, 10});
    EXPECT_EQ(lut_difference(harness.pass(other_caps), other_caps, tables), "");
    EXPECT_EQ(harness.warnings().size(), 1U);

    const Tables next{.curves = any_curves(5)};
    harness.set(kElement, "location", file_of(next));
    EXPECT_EQ(lut_difference(pass_until_change(harness, in, before), in, next), "");
  }
}

TEST_P(Lut, AGoodFileCountsThoughBadOnesFollowAtOnce) {
  const Image in = noise({"RGB", 35, 9});
  const Harness harness(with_backend(kElement));
  EXPECT_EQ(difference(harness.pass(in), in), "");
  // The first keeps the thread busy while the others are set.
  const std::string slow = file_of({.curves = any_curves(30000)});
  const Tables tables{.cube = any_cube(3)};
  for (const std::string& path : {slow, file_of(tables), files_.write("bad.cube", kBadOnLineFour),
                                  files_.path("missing.cube")}) {
    harness.set(kElement, "location", path);
  }
  std::string wrong = "no frame";
  for (int frame = 0; frame < 10000 && (!wrong.empty() || harness.warnings().size() < 2); ++frame) {
    g_usleep(1000);
    wrong = lut_difference(harness.pass(in), in, tables);
  }
  EXPECT_EQ(wrong, "");
  EXPECT_EQ(harness.warnings().size(), 2U);
}

TEST_P(Lut, ABadLastFileBeforeTheFirstFrameIsAnError) {
  EXPECT_THAT(
      start_error(line_of({.cube = any_cube(2)}) + " location=" + files_.path("missing.cube")),
      HasSubstr("missing.cube"));
}

}  // namespace
}  // namespace test::lut_test
