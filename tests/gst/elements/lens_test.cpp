// cudalens, with numbers in its properties and with plain files.
#include <gmock/gmock.h>
#include <gst/video/navigation.h>

#include <cmath>
#include <optional>
#include <utility>

#include "core/ops/lens.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/filter_test.hpp"
#include "tests/support/properties.hpp"
#include "tests/support/reference_lens.hpp"
#include "tests/support/saved_text.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::lens_test {
namespace {

using reference::Camera;
using reference::LensOptions;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;

constexpr const char* kElement = "cudalens";
constexpr Camera kCamera{52, 50, 30.7, 24.2};  ///< For 64x48.

LensOptions barrel() {
  return {kCamera, {-0.28, 0.07, 0.002, -0.001}};
}

std::string intrinsics_of(const Camera& camera) {
  return text_of({camera.fx, camera.fy, camera.cx, camera.cy}, ",");
}

std::string line_of(const LensOptions& options) {
  const std::string distortion = " distortion=\"" + text_of(options.distortion, ",") + '"';
  return "cudalens intrinsics=\"" + intrinsics_of(options.camera) + '"' +
         (options.distortion.empty() ? "" : distortion) +
         (options.fisheye ? " model=fisheye" : "") + " zoom=" + text_of(options.zoom) +
         " border-color=" + std::to_string(options.border_color);
}

std::string ros_matrix(const std::string& name, int rows, const std::vector<double>& data) {
  return name + ":\n  rows: " + std::to_string(rows) +
         "\n  cols: " + std::to_string(data.size() / rows) + "\n  data: [" + text_of(data, ", ") +
         "]\n";
}

std::string ros_file(const LensOptions& options, int width = 64, int height = 48) {
  const Camera& old = options.camera;
  const Camera view = options.projection.value_or(old);
  return "image_width: " + std::to_string(width) + "\nimage_height: " + std::to_string(height) +
         "\ncamera_name: test\n" +
         ros_matrix("camera_matrix", 3, {old.fx, 0, old.cx, 0, old.fy, old.cy, 0, 0, 1}) +
         "distortion_model: " + (options.fisheye ? "equidistant\n" : "plumb_bob\n") +
         ros_matrix("distortion_coefficients", 1, options.distortion) +
         ros_matrix("rectification_matrix", 3,
                    {options.rectification.begin(), options.rectification.end()}) +
         ros_matrix("projection_matrix", 3,
                    {view.fx, 0, view.cx, -3.5, 0, view.fy, view.cy, 0, 0, 0, 1, 0});
}

std::string kalibr_camera(int index, const LensOptions& options) {
  return "cam" + std::to_string(index) + ":\n  camera_model: pinhole\n  distortion_coeffs: [" +
         text_of(options.distortion, ", ") +
         "]\n  distortion_model: " + (options.fisheye ? "equidistant" : "radtan") +
         "\n  intrinsics: [" + intrinsics_of(options.camera) + "]\n  resolution: [64, 48]\n";
}

std::string mismatch(const Image& out, const Image& in, const LensOptions& options) {
  return difference(out, undistortion_bounds(in, options));
}

class Lens : public FilterTest {
 protected:
  /// Off centre, with pixels that are not square, and any number of coefficients.
  LensOptions any_options(const Spec& spec) {
    const double longer = std::max({spec.width, spec.height, 4});
    LensOptions options{{any_number(0.6 * longer, longer), any_number(0.6 * longer, longer),
                         any_number(0.3 * spec.width, 0.7 * spec.width),
                         any_number(0.3 * spec.height, 0.7 * spec.height)}};
    options.fisheye = pick(random_, 0, 2) == 0;
    options.distortion = {any_number(-0.3, 0.3)};
    const int count = options.fisheye ? 4 : pick_from(random_, std::array{4, 5, 8, 12});
    for (int index = 1; index < count; ++index) {
      // A denominator that never reaches 0.
      const bool divides = index >= 5 && index < 8;
      options.distortion.push_back(any_number(divides ? 0 : -0.04, 0.04));
    }
    options.zoom = pick(random_, 0, 1) == 0 ? 1 : any_number(0.5, 2);
    options.border_color = static_cast<std::uint32_t>(random_());
    return options;
  }

  void check(const Stream& stream, LensOptions options, const std::string& line) {
    options.colour = stream.colour();
    const Image in = noise(stream.spec);
    EXPECT_EQ(mismatch(filter(line, stream, in), in, options), "")
        << stream.caps() << " ! " << line;
  }
  void check(const Stream& stream, const LensOptions& options) {
    check(stream, options, line_of(options));
  }

  std::string reading(const std::string& text) const {
    return "cudalens location=" + files_.write("camera.yaml", text);
  }

  Spec spec_{"RGB", 64, 48};
  ScratchDirectory files_;
};
FOR_EACH_BACKEND(Lens);

TEST(LensProperties, HaveTheirRangesAndDefaults) {
  EXPECT_EQ(describe_number(kElement, "zoom"), "gdouble from 0.1 to 10, default 1, controllable");
  EXPECT_THAT(describe_number(kElement, "camera"),
              AllOf(HasSubstr("gint from 0 to "), HasSubstr("default 0")));
}

TEST_P(Lens, EveryFormat) {
  for (const std::string& format : filter_formats()) {
    const Stream stream = any_stream(format, 27, 19);
    LensOptions options = any_options(stream.spec);
    options.zoom = 0.7;  // So that there is a border.
    check(stream, options);
  }
}

TEST_P(Lens, RandomSizesAndCalibrations) {
  check({{"I420", 1, 1}}, {{4, 4, 0.2, -0.3}, {0.1, 0, 0, 0}, false, 0.5});
  for (int round = 0; round < 40; ++round) {
    const Stream stream = any_stream();
    check(stream, any_options(stream.spec));
  }
}

TEST_P(Lens, ChromaIsMappedFromItsSite) {
  LensOptions options = barrel();
  options.zoom = 1.9;
  for (const char* format : {"NV12", "YUY2"}) {
    for (const char* site : {"jpeg", "mpeg2", "dv"}) {
      check({.spec = {format, 64, 48}, .site = site}, options);
    }
  }
  for (const int height : {576, 577}) {
    check({{"I420", 8, height}}, {{400, 400, 3, 300}, {-0.2, 0, 0, 0}, false, 1.9});
  }
}

TEST_P(Lens, ALargeFrameAcrossBands) {
  check({{"NV12", 1280, 720}}, {{800, 790, 652.3, 349.1}, {-0.31, 0.1, 0.001, -0.002}, false, 0.8});
}

TEST_P(Lens, TheEndsOfTheZoomsRange) {
  for (const double zoom : {0.1, 10.0}) {
    for (const bool fisheye : {false, true}) {
      check({spec_}, {kCamera, barrel().distortion, fisheye, zoom});
    }
  }
}

TEST_P(Lens, AMapThatLeavesTheRangeOfAnIntGivesTheBorder) {
  const LensOptions wild{{2, 2, 32, 24}, {900, 900, 0, 0, 900}, false, 0.1, 0xff204060};
  check({spec_}, wild);
}

TEST_P(Lens, PastTheFoldThereIsOnlyBorder) {
  struct Case {
    std::vector<double> distortion;
    bool fisheye;
    double radius;  ///< Where the bent radius stops growing, worked out by hand.
  };
  const Image in = noise(spec_);
  for (const auto& [distortion, fisheye, radius] :
       {Case{{-1.0 / 3}, false, 1},
        {{-5.0 / 12, 0.05}, false, 1},  // It grows again from 2 on.
        {{0, 0, 0, 0, 0, 1}, false, 1},
        {{-0.4, 0, 0, 0, 0, -1}, false, 1},  // A pole, after which it comes back from below.
        {{0, 0, 0, 0.125}, false, 4.0 / 3},
        {{-1.0 / 3}, true, std::tan(1.0)}}) {
    const LensOptions options{{30, 30, 31.5, 23.5}, distortion, fisheye, 0.4, 0xff204060};
    check({spec_}, options);
    check({{"NV12", 64, 48}}, options);
    const Image out = filter(line_of(options), in);
    for (int index = 0; index < 64 * 48; ++index) {
      const int row = index / 64;
      if (std::hypot((index % 64) - 31.5, row - 23.5) > 12 * radius) {
        ASSERT_EQ(out.components[1].words[index], 0x40) << line_of(options) << " at " << index;
      }
    }
  }
}

TEST_P(Lens, APoleThatAZeroCancelsIsNoFold) {
  // 1 - 0.1 s, with a zero at s = 0.25 and a pole just before or after it.
  for (const double pole : {0.249998, 0.25, 0.250002}) {
    const LensOptions fitted{kCamera, {-4.1, 0.4, 0, 0, 0, -1 / pole}};
    check({spec_}, {kCamera, {-0.1}}, line_of(fitted));
  }
}

TEST_P(Lens, RoundingHasNoBias) {
  const Image in = noise(spec_);
  EXPECT_NEAR(mean_error(filter(line_of(barrel()), in), undistort(in, barrel())), 0, 0.1);
}

TEST_P(Lens, AFlatPictureStaysFlatWhereNoTapIsOutside) {
  LensOptions options = barrel();
  options.zoom = 1.3;
  const Harness harness(with_backend(line_of(options)));
  for (const std::string& format : filter_formats()) {
    const Image in = flat({format, 64, 48});
    EXPECT_EQ(difference(harness.pass(in), in), "");
  }
}

TEST_P(Lens, APerfectLensKeepsEverySample) {
  for (const char* format : {"RGBA", "NV12", "UYVY"}) {
    const Image in = noise({format, 64, 48});
    EXPECT_EQ(difference(filter(line_of({kCamera, {0, 0, 0, 0}}), in), in), "");
  }
}

TEST_P(Lens, TheBorderIsOpaqueBlackOrTheGivenArgb) {
  const auto corner = [&](const char* format, const std::string& colour) {
    const Image out =
        filter("cudalens intrinsics=\"9,9,8,8\" zoom=0.25" + colour, noise({format, 16, 16}));
    std::vector<int> words;
    words.reserve(out.components.size());
    for (const Component& component : out.components) {
      words.push_back(component.at(0, 0));
    }
    return words;
  };
  EXPECT_THAT(corner("BGRA", ""), ElementsAre(0, 0, 0, 255));
  EXPECT_THAT(corner("NV12", ""), ElementsAre(16, 128, 128));
  EXPECT_THAT(corner("BGRA", " border-color=0x40ff0000"), ElementsAre(255, 0, 0, 64));
  EXPECT_THAT(corner("GRAY8", " border-color=0x40ff0000"), ElementsAre(76));
}

TEST_P(Lens, ARosFilesRectificationAndProjectionAreUsed) {
  for (const bool fisheye : {false, true}) {
    LensOptions options{kCamera, barrel().distortion, fisheye};
    // A turn about x and then one about z, each with the cosine 0.96.
    options.rectification = {0.96, -0.2688, 0.0784, 0.28, 0.9216, -0.2688, 0, 0.28, 0.96};
    options.projection = Camera{45, 44, 33, 21};
    check({spec_}, options, reading(ros_file(options)));
    options.zoom = 1.4;
    check({spec_}, options, reading(ros_file(options)) + " zoom=1.4");
  }
}

TEST_P(Lens, AnOpenCvFileWithNoSizeFitsAnyFrame) {
  const std::string text =
      "%YAML:1.0\n---\n"
      "camera_matrix: !!opencv-matrix\n   rows: 3\n   cols: 3\n   dt: d\n"
      "   data: [ 52., 0., 30.7, 0., 50., 24.2, 0., 0., 1. ]\n"
      "distortion_coefficients: !!opencv-matrix\n   rows: 4\n   cols: 1\n   dt: d\n"
      "   data: [ -0.28, 0.07, 0.002, -0.001 ]\n";
  check({spec_}, barrel(), reading(text));
  check({{"RGB", 40, 70}}, barrel(), reading(text));
}

TEST_P(Lens, ModelIsForAFileThatNamesNoneWhilePlayingToo) {
  LensOptions fisheye = barrel();
  fisheye.fisheye = true;
  check({spec_}, barrel(), reading(ros_file(barrel())) + " model=fisheye");
  check({spec_}, fisheye, reading(ros_file(fisheye)) + " model=brown");
  const auto unnamed = [&](const LensOptions& options) {
    return reading(replaced(ros_file(options), "distortion_model: plumb_bob\n", ""));
  };
  check({spec_}, fisheye, unnamed(barrel()) + " model=fisheye");

  const Image in = noise(spec_);
  const Harness harness(with_backend(unnamed(barrel())));
  EXPECT_EQ(mismatch(harness.pass(in), in, barrel()), "");
  harness.set(kElement, "model", "fisheye");
  EXPECT_EQ(mismatch(harness.pass(in), in, fisheye), "");
  harness.set(kElement, "model", "brown");
  EXPECT_EQ(mismatch(harness.pass(in), in, barrel()), "");

  const std::string five = unnamed({kCamera, {0.1, 0, 0, 0, 0.1}});
  EXPECT_THAT(start_error(five + " model=fisheye"),
              AllOf(HasSubstr("camera.yaml"), HasSubstr("a fisheye has 4")));
  const Harness other(with_backend(five));
  const Image before = other.pass(in);
  other.set(kElement, "model", "fisheye");
  EXPECT_THAT(pass_until_warning(other, in, before), HasSubstr("a fisheye has 4"));
}

TEST_P(Lens, CameraPicksOneOfACamchainWhilePlayingToo) {
  const LensOptions second{{40, 41, 33, 22}, {0.03, -0.01, 0.004, 0.001}, true};
  const std::string line = reading(kalibr_camera(0, barrel()) + kalibr_camera(1, second));
  check({spec_}, second, line + " camera=1");
  EXPECT_THAT(start_error(line + " camera=2"), HasSubstr("camera.yaml"));

  const Image in = noise(spec_);
  const Harness harness(with_backend(line));
  const Image before = harness.pass(in);
  EXPECT_EQ(mismatch(before, in, barrel()), "");
  harness.set(kElement, "camera", "1");
  EXPECT_EQ(mismatch(pass_until_change(harness, in, before), in, second), "");
}

TEST_P(Lens, ACalibrationOfTheSameShapeIsScaledAboutPixelCorners) {
  const Harness harness(with_backend(reading(ros_file(barrel()))));
  for (const Spec& spec : {spec_, Spec{"RGB", 16, 12}, Spec{"RGB", 161, 120}}) {
    const double across = spec.width / 64.0;
    const double down = spec.height / 48.0;
    LensOptions scaled = barrel();
    scaled.camera = {kCamera.fx * across, kCamera.fy * down, ((kCamera.cx + 0.5) * across) - 0.5,
                     ((kCamera.cy + 0.5) * down) - 0.5};
    const Image in = noise(spec);
    EXPECT_EQ(mismatch(harness.pass(in), in, scaled), "");
  }
}

TEST_P(Lens, ACalibrationOfAnotherShapeIsAnErrorWithBothSizes) {
  EXPECT_THAT(start_error(reading(ros_file(barrel())), {{"RGB", 163, 120}}),
              AllOf(HasSubstr("64x48"), HasSubstr("163x120")));
}

TEST_P(Lens, AnInterlacedFrameIsRefused) {
  EXPECT_THAT(start_error(line_of(barrel()), {.spec = spec_, .interlaced = true}),
              testing::ContainsRegex("[Dd]einterlace"));
}

TEST_P(Lens, WithNoCalibrationItIsPassthroughAndTheLastOneSetWins) {
  const Image in = noise(spec_);
  const Harness harness(with_backend("cudalens distortion=\"0.2,0,0,0\""));
  EXPECT_TRUE(passes_through(harness, spec_));
  EXPECT_EQ(harness.stats(kElement).uploaded, 0U);

  const LensOptions direct{kCamera, {0.2}};
  harness.set(kElement, "intrinsics", intrinsics_of(kCamera));
  const Image first = harness.pass(in);
  EXPECT_EQ(mismatch(first, in, direct), "");

  harness.set(kElement, "location", files_.write("camera.yaml", ros_file(barrel())));
  const Image second = pass_until_change(harness, in, first);
  EXPECT_EQ(mismatch(second, in, barrel()), "");

  harness.set(kElement, "intrinsics", intrinsics_of(kCamera));
  EXPECT_EQ(difference(pass_until_change(harness, in, second), first), "");

  g_object_set(harness.element(kElement), "intrinsics", nullptr, "location", nullptr, nullptr);
  EXPECT_EQ(difference(pass_until_change(harness, in, first), in), "");
  EXPECT_TRUE(passes_through(harness, spec_));
}

TEST_P(Lens, ADistortionWithNoCalibrationIsAWarningAtStart) {
  const std::string distortion = " distortion=\"0.2,0,0,0\"";
  const Harness alone(with_backend(kElement + distortion));
  EXPECT_THAT(alone.warnings(),
              ElementsAre(testing::Field(&Message::text, HasSubstr("until intrinsics is set"))));
  for (const std::string& line :
       {std::string(kElement), line_of(barrel()), reading(ros_file(barrel())) + distortion}) {
    EXPECT_EQ(Harness(with_backend(line)).warnings().size(), 0U) << line;
  }
}

TEST_P(Lens, EachPropertyTakesEffectOnTheNextFrame) {
  const Image in = noise(spec_);
  LensOptions options = barrel();
  const Harness harness(with_backend(line_of(options)));
  EXPECT_EQ(mismatch(harness.pass(in), in, options), "");
  const auto after_setting = [&](const char* name, const char* value) {
    harness.set(kElement, name, value);
    return mismatch(harness.pass(in), in, options);
  };
  options.zoom = 0.5;
  EXPECT_EQ(after_setting("zoom", "0.5"), "");
  options.border_color = 0xff3060c0;
  EXPECT_EQ(after_setting("border-color", "0xff3060c0"), "");
  options.distortion = {0.1, 0.02, 0, 0.01};
  EXPECT_EQ(after_setting("distortion", "0.1,0.02,0,0.01"), "");
  options.fisheye = true;
  EXPECT_EQ(after_setting("model", "fisheye"), "");
  options.camera = {40, 41, 33, 22};
  EXPECT_EQ(after_setting("intrinsics", "40,41,33,22"), "");
}

TEST_P(Lens, APointerEventGoesUpstreamWithItsPixelsPlace) {
  const Harness harness(with_backend(line_of(barrel())));
  const auto upstream = [&] {
    static_cast<void>(harness.pass(Image(spec_)));
    gst_harness_push_upstream_event(
        harness.get(), gst_navigation_event_new_mouse_move(5.5, 7.5, GST_NAVIGATION_MODIFIER_NONE));
    std::array<double, 2> at{};
    while (const Owned<GstEvent> event{gst_harness_try_pull_upstream_event(harness.get())}) {
      if (GST_EVENT_TYPE(event.get()) == GST_EVENT_NAVIGATION) {
        gst_navigation_event_get_coordinates(event.get(), &at.front(), &at.back());
      }
    }
    return at;
  };
  const reference::Point pixel = reference::source_of({5, 7}, barrel());
  EXPECT_THAT(upstream(), ElementsAre(testing::DoubleNear(pixel.x + 0.5, 1e-3),
                                      testing::DoubleNear(pixel.y + 0.5, 1e-3)));
  g_object_set(harness.element(kElement), "intrinsics", nullptr, nullptr);
  EXPECT_THAT(upstream(), ElementsAre(5.5, 7.5));
}

TEST_P(Lens, AControllerMovesTheZoom) {
  const Image in = noise(spec_);
  const std::vector zooms{1.0, 2.0, 0.5, 0.5};
  LensOptions options = barrel();
  const Harness harness(with_backend(line_of(options)));
  control(harness.element(kElement), "zoom", zooms);
  harness.set_input(spec_);
  for (int second = 0; const double zoom : zooms) {
    options.zoom = zoom;
    EXPECT_EQ(mismatch(pass_at_second(harness, in, second++), in, options), "") << zoom;
  }
}

TEST_P(Lens, ABadFileOrBadNumbersAtStartAreAnErrorThatNamesThem) {
  const std::string missing = files_.path("missing.yaml");
  EXPECT_THAT(start_error("cudalens location=" + missing),
              AllOf(HasSubstr(missing), HasSubstr("No such file")));
  EXPECT_THAT(start_error(reading("image_width: 64\n")), HasSubstr("camera.yaml"));
  for (const std::string numbers :
       {"50,50,32", "50,50,32,24,1", "50,fifty,32,24", "0,50,32,24", "nan,50,32,24"}) {
    EXPECT_THAT(start_error("cudalens intrinsics=\"" + numbers + '"'), HasSubstr("intrinsics"))
        << numbers;
  }
  EXPECT_THAT(start_error("cudalens intrinsics=\"50,50,32,24\" distortion=\"0.1,k2,0,0\""),
              HasSubstr("distortion"));
}

TEST_P(Lens, ABadChangeWhilePlayingIsAWarningAndTheOldCalibrationGoesOn) {
  const Image in = noise(spec_);
  const std::string missing = files_.path("missing.yaml");
  const std::string bad = files_.write("bad.yaml", "image_width: 64\n");
  const std::string square = files_.write("square.yaml", ros_file(barrel(), 50, 50));
  for (const auto& [name, value, named] :
       std::vector<std::array<std::string, 3>>{{"location", missing, missing},
                                               {"location", bad, bad},
                                               {"location", square, "50x50"},
                                               {"intrinsics", "50,50", "intrinsics"},
                                               {"distortion", "much", "distortion"}}) {
    SCOPED_TRACE(value);
    const Harness harness(with_backend(line_of(barrel())));
    const Image before = harness.pass(in);
    harness.set(kElement, name.c_str(), value);
    EXPECT_THAT(pass_until_warning(harness, in, before), HasSubstr(named));
    const Image other_caps = noise({"NV12", 64, 48});
    EXPECT_EQ(mismatch(harness.pass(other_caps), other_caps, barrel()), "");
  }
}

TEST_P(Lens, AGoodChangeCountsThoughABadOneFollowsAtOnce) {
  using Setting = std::pair<const char*, std::string>;
  const Image in = noise(spec_);
  const LensOptions next{{40, 41, 33, 22}, barrel().distortion};
  for (const Setting& good : {Setting{"location", files_.write("next.yaml", ros_file(next))},
                              {"intrinsics", intrinsics_of(next.camera)}}) {
    for (const Setting& bad : {Setting{"location", files_.path("missing.yaml")},
                               {"location", files_.write("square.yaml", ros_file(next, 50, 50))},
                               {"intrinsics", "50,50"}}) {
      SCOPED_TRACE(good.second + " and then " + bad.second);
      const Harness harness(with_backend(line_of(barrel())));
      const Image before = harness.pass(in);
      g_object_set(harness.element(kElement), good.first, good.second.c_str(), bad.first,
                   bad.second.c_str(), nullptr);
      Image out = before;
      for (int frame = 0;
           frame < 5000 && (out.components == before.components || harness.warnings().empty());
           ++frame) {
        g_usleep(1000);
        out = harness.pass(in);
      }
      EXPECT_EQ(mismatch(out, in, next), "");
      EXPECT_EQ(harness.warnings().size(), 1U);
    }
  }
}

TEST_P(Lens, AFileThatDoesNotFitWaitsForItsCaps) {
  const LensOptions square{{40, 41, 25, 24}, {0.1}};
  const Image in = noise(spec_);
  const Harness harness(with_backend(line_of(barrel())));
  const Image before = harness.pass(in);
  harness.set(kElement, "location", files_.write("square.yaml", ros_file(square, 50, 50)));
  EXPECT_THAT(pass_until_warning(harness, in, before), HasSubstr("50x50"));
  const Image fitting = noise({"RGB", 50, 50});
  EXPECT_EQ(mismatch(harness.pass(fitting), fitting, square), "");
}

class LensRegions : public Lens {
 protected:
  /// The picture, and where the box that it came with is.
  static std::pair<Image, std::optional<Edges>> pass(const Harness& harness, const Image& picture,
                                                     const Edges& box) {
    Buffer in = make_buffer(picture);
    gst_buffer_add_video_region_of_interest_meta(in.get(), "face", box[0], box[1], box[2] - box[0],
                                                 box[3] - box[1])
        ->id = 7;
    const Buffer out = harness.pass(std::move(in));
    const GstVideoRegionOfInterestMeta* region =
        gst_buffer_get_video_region_of_interest_meta_id(out.get(), 7);
    if (region == nullptr) {
      return {harness.read(out), std::nullopt};
    }
    EXPECT_STREQ(g_quark_to_string(region->roi_type), "face");
    return {harness.read(out), edges_of(*region)};
  }

  [[nodiscard]] std::optional<Edges> moved_or_gone(const LensOptions& options,
                                                   const Edges& box) const {
    const Harness harness(with_backend(line_of(options)));
    harness.set_input(spec_);
    return pass(harness, Image(spec_), box).second;
  }

  [[nodiscard]] Edges moved(const LensOptions& options, const Edges& box) const {
    return moved_or_gone(options, box).value();
  }

  /// Of the output's pixels whose centres come from within the box.
  [[nodiscard]] Edges pixels_from(const LensOptions& options, const Edges& box) const {
    Edges edges{spec_.width, spec_.height, 0, 0};
    for (int y = 0; y < spec_.height; ++y) {
      for (int x = 0; x < spec_.width; ++x) {
        const reference::Point from = source_of({1.0 * x, 1.0 * y}, options);
        if (from.x + 0.5 > box[0] && from.y + 0.5 > box[1] && from.x + 0.5 < box[2] &&
            from.y + 0.5 < box[3]) {
          edges = {std::min(edges[0], x), std::min(edges[1], y), std::max(edges[2], x + 1),
                   std::max(edges[3], y + 1)};
        }
      }
    }
    return edges;
  }
};
FOR_EACH_BACKEND(LensRegions);

TEST_P(LensRegions, ABoxGrowsByItsTapsAndIsClipped) {
  const LensOptions zoomed{.camera = {50, 50, 31.5, 23.5}, .zoom = 1.5};
  EXPECT_THAT(moved(zoomed, {21, 11, 31, 19}), ElementsAre(15, 4, 31, 17));
  EXPECT_THAT(moved(zoomed, {41, 31, 64, 48}), ElementsAre(45, 34, 64, 48));
  EXPECT_THAT(moved(zoomed, {0, 0, 21, 11}), ElementsAre(0, 0, 16, 5));
}

TEST_P(LensRegions, APerfectLensKeepsABox) {
  EXPECT_THAT(moved({kCamera}, {21, 11, 31, 19}), ElementsAre(21, 11, 31, 19));
  spec_.format = "NV12";
  EXPECT_THAT(moved({kCamera}, {20, 10, 32, 18}), ElementsAre(20, 10, 32, 18));
}

TEST_P(LensRegions, ABoxThatTheModelCannotSeeIsDropped) {
  // It sees 20 pixels from the centre.
  EXPECT_EQ(moved_or_gone({{30, 30, 31.5, 23.5}, {-1.0 / 3}, false, 0.4}, {0, 0, 8, 6}),
            std::nullopt);
}

TEST(LensPointers, GoBackToWhereTheirPixelsCameFrom) {
  const cudafilters::Warping lens = cudafilters::undistortion(
      cudafilters::Calibration::from_lists(intrinsics_of(kCamera), "-0.3,0,0.002", {}),
      {cudafilters::find_format("RGB"), 64, 48}, 0.5);
  const reference::Point pixel =
      reference::source_of({19.5, 11.75}, {kCamera, {-0.3, 0, 0.002}, false, 0.5});
  EXPECT_NEAR(lens.source_of({20, 12.25}).x, pixel.x + 0.5, 1e-3);
  EXPECT_NEAR(lens.source_of({20, 12.25}).y, pixel.y + 0.5, 1e-3);
  EXPECT_LT(lens.source_of({63, 47}).x, 0) << "Past the fold";
}

TEST_P(LensRegions, ABoxCoversEveryPixelThatShowsAnyOfIt) {
  int shown = 0;
  for (int round = 0; round < 60; ++round) {
    const Stream stream =
        any_stream(pick_from(random_, std::array{"GRAY16_LE", "I420_12LE", "I422_10LE"}),
                   pick(random_, 40, 90), pick(random_, 30, 60));
    spec_ = stream.spec;
    LensOptions options = any_options(spec_);
    options.distortion[0] = any_number(-1.2, 0.6);
    if (options.distortion.size() > 5) {
      options.distortion[5] = any_number(-2, 2);
    }
    options.zoom = std::pow(10, any_number(-1, round % 3 == 0 ? 1 : 0));
    const double turn = round % 4 == 0 ? any_number(-1.2, 1.2) : 0;
    options.rectification = {std::cos(turn),  0, std::sin(turn), 0, 1, 0,
                             -std::sin(turn), 0, std::cos(turn)};
    const std::string file = ros_file(options, spec_.width, spec_.height);
    const Harness harness(with_backend(reading(file) + " zoom=" + text_of(options.zoom)));
    harness.set_input(stream.caps());
    const Image bare = pass(harness, Image(spec_), {}).first;
    for (int count = 0; count < 12; ++count) {
      const int most = count % 2 == 0 ? 4 : 60;
      Edges box{pick(random_, 0, spec_.width - 1), pick(random_, 0, spec_.height - 1)};
      box[2] = std::min(box[0] + pick(random_, 1, most), spec_.width);
      box[3] = std::min(box[1] + pick(random_, 1, most), spec_.height);
      const auto [out, region] = pass(harness, marked(spec_, box), box);
      if (const std::optional<Edges> least = changed_part(out, bare)) {
        ++shown;
        ASSERT_THAT(region, testing::Optional(ElementsAre(Le((*least)[0]), Le((*least)[1]),
                                                          Ge((*least)[2]), Ge((*least)[3]))))
            << stream.caps() << " at zoom " << options.zoom << " with "
            << testing::PrintToString(box) << " and\n"
            << file;
      }
    }
  }
  EXPECT_GT(shown, 250);
}

TEST_P(LensRegions, ABoxBoundsItsWholeOutlineAndLittleElse) {
  spec_ = {"GRAY8", 160, 120};
  const Camera camera{130, 125, 77, 61};
  // With the second, the middle of a side lies further out than its ends.
  for (const LensOptions& options : {LensOptions{camera, {-0.2, 0.05, 0.002, -0.001}},
                                     {camera, {0.6, 0, 0, 0}},
                                     {camera, {0.02, 0.01, 0, 0}, true, 0.8}}) {
    for (const Edges& box : {Edges{70, 50, 90, 70}, {12, 10, 148, 110}, {110, 5, 155, 40}}) {
      const Edges is = moved(options, box);
      const Edges least = pixels_from(options, box);
      EXPECT_THAT((Edges{least[0] - is[0], least[1] - is[1], is[2] - least[2], is[3] - least[3]}),
                  Each(AllOf(Ge(0), Le(2))))
          << line_of(options) << " with " << testing::PrintToString(box);
    }
  }
}

}  // namespace
}  // namespace test::lens_test
