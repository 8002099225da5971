// cudawarp. It samples as cudalens does, whose tests have the rest.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/support/edges.hpp"
#include "tests/support/filter_test.hpp"
#include "tests/support/properties.hpp"
#include "tests/support/reference_warp.hpp"
#include "tests/support/regions.hpp"

namespace test::warp_test {
namespace {

using reference::Point;
using reference::WarpOptions;
using testing::AllOf;
using testing::Each;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;

std::string corners_text(const std::array<Point, 4>& corners) {
  std::string text;
  for (const auto& [x, y] : corners) {
    text += text_of({x, y}, ",") + ';';
  }
  return text;
}

std::string line_of(const WarpOptions& options) {
  return "cudawarp angle=" + text_of(options.angle) + " zoom=" + text_of(options.zoom) +
         " border-color=" + std::to_string(options.border_color) +
         (options.corners ? " corners=\"" + corners_text(*options.corners) + '"' : "");
}

std::string mismatch(const Image& out, const Image& in, const WarpOptions& options) {
  return difference(out, warp_bounds(in, options));
}

/// How far each side lies outside the inner one.
Edges slack(const std::optional<Edges>& outer, const std::optional<Edges>& inner) {
  if (!outer || !inner) {
    return {-1, -1, -1, -1};
  }
  return {(*inner)[0] - (*outer)[0], (*inner)[1] - (*outer)[1], (*outer)[2] - (*inner)[2],
          (*outer)[3] - (*inner)[3]};
}

class Warp : public FilterTest {
 protected:
  /// Points on an ellipse are convex, whichever way they go round.
  std::array<Point, 4> any_corners(const Spec& spec) {
    const double way = pick(random_, 0, 3) == 0 ? -1 : 1;
    const double radius = any_number(0.3, 0.8);
    std::array<Point, 4> corners{};
    for (int index = 0; index < 4; ++index) {
      const double bearing = way * (index + any_number(-0.35, 0.35) - 1.5) * std::numbers::pi / 2;
      corners[index] = {spec.width * (0.5 + (radius * std::cos(bearing))),
                        spec.height * (0.5 + (radius * std::sin(bearing)))};
    }
    return corners;
  }

  WarpOptions any_options(const Stream& stream) {
    WarpOptions options{.angle = pick(random_, 0, 3) == 0 ? 0 : any_number(-360, 360),
                        .zoom = std::pow(3, any_number(-1, 1)),
                        .border_color = static_cast<std::uint32_t>(random_()),
                        .colour = stream.colour()};
    if (pick(random_, 0, 1) == 0) {
      options.corners = any_corners(stream.spec);
    }
    return options;
  }

  void check(const Stream& stream, const WarpOptions& options) {
    const Image in = noise(stream.spec);
    EXPECT_EQ(mismatch(filter(line_of(options), stream, in), in, options), "")
        << stream.caps() << " ! " << line_of(options);
  }

  struct Warped {
    std::optional<Edges> region;
    std::optional<Edges> pixels;
  };

  /// What becomes of a region, and of its white pixels in a black picture of one plane.
  static Warped warp_box(const std::string& line, const Spec& spec, const reference::Box& box) {
    const Edges edges{static_cast<int>(box.x), static_cast<int>(box.y),
                      static_cast<int>(box.x + box.width), static_cast<int>(box.y + box.height)};
    const Harness harness(with_backend(line));
    harness.set_input(spec);
    Buffer frame = make_buffer(marked(spec, edges));
    add_regions(frame.get(), {box});
    frame = harness.pass(std::move(frame));
    const auto* region = gst_buffer_get_video_region_of_interest_meta(frame.get());
    return {region != nullptr ? std::optional(edges_of(*region)) : std::nullopt,
            changed_part(harness.read(frame), Image(spec))};
  }

  Spec spec_{"RGB", 64, 48};
};
FOR_EACH_BACKEND(Warp);

TEST(WarpProperties, HaveTheirRangesAndDefaults) {
  EXPECT_EQ(describe_number("cudawarp", "angle"),
            "gdouble from -360 to 360, default 0, controllable");
  EXPECT_EQ(describe_number("cudawarp", "zoom"), "gdouble from 0.1 to 10, default 1, controllable");
}

TEST_P(Warp, EveryFormat) {
  for (const std::string& format : filter_formats()) {
    const Stream stream = any_stream(format, 27, 19);
    check(stream, any_options(stream));
  }
}

// The CPU has its own way for a row that stays inside, which these just do or just do not.
TEST_P(Warp, EveryFormatNearEachEdge) {
  constexpr double kWidth = 64;
  constexpr double kHeight = 6;
  for (const std::string& format : filter_formats()) {
    for (const auto& [left, right] : {std::pair{9.3, 9.6}, {-0.4, 9.6}, {9.3, -0.4}}) {
      const Stream stream = any_stream(format, kWidth, kHeight);
      const std::array<Point, 4> corners{{{left, -0.4},
                                          {kWidth - right, -0.4},
                                          {kWidth - right, kHeight + 0.4},
                                          {left, kHeight + 0.4}}};
      check(stream, {.corners = corners, .border_color = 0xff20c060, .colour = stream.colour()});
    }
  }
}

TEST_P(Warp, RandomPicturesAndSettings) {
  for (int round = 0; round < 40; ++round) {
    const Stream stream = any_stream();
    check(stream, any_options(stream));
  }
}

TEST_P(Warp, QuarterTurnsGoClockwiseAndMoveWholeSamples) {
  const Image in = noise({"GRAY16_LE", 50, 50});
  for (const auto& [angle, direction] : {std::pair{"90", "90r"}, {"180", "180"}, {"-90", "90l"}}) {
    const Image turned =
        reference::rounded(reference::convert(in, in.spec, {.direction = direction}));
    EXPECT_EQ(
        difference(filter(std::string("cudawarp crop-to-fill=true angle=") + angle, in), turned),
        "")
        << angle;
  }
}

TEST_P(Warp, ATurnIsAsDisplayed) {
  const Harness harness(with_backend("cudawarp angle=30"));
  harness.set_input(spec_.caps() + ",pixel-aspect-ratio=3/2");
  const Image in = noise(spec_);
  EXPECT_EQ(
      mismatch(harness.read(harness.pass(make_buffer(in))), in, {.angle = 30, .pixel_shape = 1.5}),
      "");
}

TEST_P(Warp, ThePicturesOwnCornersKeepItAndAnticlockwiseOnesMirrorIt) {
  const Image in = noise(spec_);
  EXPECT_EQ(difference(filter("cudawarp corners=\" 0, 0; 64.0,0 ;64,48;0,48\"", in), in), "");
  EXPECT_EQ(difference(filter("cudawarp corners=\"64,0;0,0;0,48;64,48\"", in),
                       reference::rounded(reference::convert(in, spec_, {.direction = "horiz"}))),
            "");
}

TEST_P(Warp, BeyondTheHorizonIsBorder) {
  // The sides meet just below the picture's middle, and what is behind the camera would show too.
  const WarpOptions options{.zoom = 0.1,
                            .corners = {{{{10, 10}, {54, 10}, {36, 24}, {28, 24}}}},
                            .border_color = 0xff2040c0};
  const Image in = noise(spec_);
  const Image out = filter(line_of(options), in);
  EXPECT_EQ(mismatch(out, in, options), "");
  EXPECT_TRUE(std::isnan(source_of({32, 0.5}, spec_, options).x));
  EXPECT_EQ(out.value(2, 32, 0), 0xc0);
}

TEST_P(Warp, CropToFillLeavesNoTraceOfTheBorder) {
  for (int round = 0; round < 30; ++round) {
    const Stream stream =
        any_stream(pick_from(random_, std::array{"GRAY16_LE", "P016_LE", "I422_12LE"}),
                   pick(random_, 8, 90), pick(random_, 8, 60));
    WarpOptions options = any_options(stream);
    options.zoom = std::min(options.zoom, 1.0);
    const Image in = noise(stream.spec);
    const auto with_border = [&](std::uint32_t argb) {
      options.border_color = argb;
      return filter(line_of(options) + " crop-to-fill=true", stream, in);
    };
    EXPECT_EQ(difference(with_border(0xff000000), with_border(0xffffff00)), "")
        << stream.caps() << " ! " << line_of(options);
  }
}

TEST_P(Warp, CropToFillZoomsNoFurtherThanItMust) {
  const Image in = noise(spec_);
  const double radians = 10 * std::numbers::pi / 180;
  const double least = std::cos(radians) + (std::sin(radians) * 63 / 47);
  EXPECT_EQ(mismatch(filter("cudawarp angle=10 crop-to-fill=true", in), in, {10, least}), "");
  EXPECT_EQ(mismatch(filter("cudawarp angle=10 zoom=2 crop-to-fill=true", in), in, {10, 2}), "");
}

TEST_P(Warp, PassesThroughWhileNothingMoves) {
  for (const char* line : {"cudawarp", "cudawarp angle=360", "cudawarp corners=\"\"",
                           "cudawarp zoom=0.5 crop-to-fill=true"}) {
    EXPECT_TRUE(passes_through(Harness(with_backend(line)), spec_)) << line;
  }
}

TEST_P(Warp, SettingsChangeBetweenFrames) {
  const Harness harness(with_backend("cudawarp"));
  harness.set_input(spec_);
  control(harness.element("cudawarp"), "angle", {5, 0, -20});
  const Image in = noise(spec_);
  for (int second = 0; const double angle : {5, 0, -20}) {
    EXPECT_EQ(mismatch(pass_at_second(harness, in, second++), in, {angle}), "") << angle;
  }
}

TEST_P(Warp, BadCornersAreAnErrorAtTheStart) {
  for (const auto& [corners, cause] : {std::pair{"0,0;9,0;9,9", "needs 4 points"},
                                       {"0,0;9,0;9,9;0,9;4,4", "and has 5"},
                                       {"0,0;9,5,0;9,9;0,9", "Decimals have a point"},
                                       {"0,0;9,0;9,nan;0,9", "not a finite number"},
                                       {"0,0;9e9,0;9,9;0,9", "a million pixels"},
                                       {"0,0;9,0;0,9;9,9", "convex"},
                                       {"0,0;9,0;2,2;0,9", "convex"},
                                       {"0,0;0.1,0.3;0.2,0.6;-5,9", "convex"},
                                       {"1,1;1,1;1,1;1,1", "convex"}}) {
    EXPECT_THAT(start_error(std::string("cudawarp corners=\"") + corners + '"'),
                AllOf(HasSubstr("corners"), HasSubstr(cause)));
  }
}

TEST_P(Warp, BadCornersLaterAreAWarningAndTheLastGoodOnesGoOn) {
  const Harness harness(with_backend("cudawarp"));
  const Image in = noise(spec_);
  EXPECT_EQ(difference(harness.pass(in), in), "");
  const std::array corners = any_corners(spec_);
  harness.set("cudawarp", "corners", corners_text(corners));
  harness.set("cudawarp", "corners", "1,2;3,4");
  EXPECT_EQ(mismatch(harness.pass(in), in, {.corners = corners}), "");
  ASSERT_EQ(harness.warnings().size(), 1U);
  EXPECT_THAT(harness.warnings()[0].text, HasSubstr("needs 4 points"));
}

TEST_P(Warp, InterlacedFramesAreAnError) {
  EXPECT_THAT(start_error("cudawarp angle=1", {.spec = spec_, .interlaced = true}),
              HasSubstr("put cudavideodeinterlace first"));
}

TEST_P(Warp, ABoxIsTheBoundsOfThePixelsThatShowIt) {
  const Spec spec{"GRAY16_LE", 80, 60};
  int shown = 0;
  int bounded = 0;
  for (int round = 0; round < 60; ++round) {
    WarpOptions options = any_options({spec});
    options.border_color = 0xff000000;
    const reference::Box box{pick(random_, 0, 60), pick(random_, 0, 40), pick(random_, 6, 20),
                             pick(random_, 6, 20)};
    const auto [region, pixels] = warp_box(line_of(options), spec, box);
    if (region && !options.corners) {
      ++bounded;
      const auto [left, top, right, bottom] = *region;
      EXPECT_LT(std::max(right - left, bottom - top),
                (std::hypot(box.width + 2, box.height + 2) * options.zoom) + 2);
    }
    if (pixels) {
      ++shown;
      EXPECT_THAT(slack(region, pixels), Each(Ge(0))) << line_of(options);
    }
    // The tip of a sharper corner can pass between many pixels.
    if (pixels && !options.corners) {
      EXPECT_THAT(slack(region, pixels), Each(Le(2))) << line_of(options);
    }
  }
  EXPECT_GT(shown, 30);
  EXPECT_GT(bounded, 15);
}

TEST_P(Warp, OnlyThePartOfABoxThatIsInThePictureCounts) {
  const Spec spec{"GRAY16_LE", 320, 180};
  EXPECT_EQ(warp_box("cudawarp angle=20 crop-to-fill=true", spec, {0, 0, 36, 100}).region,
            std::nullopt);
  for (const auto& [line, box] :
       {std::pair{"cudawarp angle=8 crop-to-fill=true", reference::Box{0, 0, 320, 5}},
        {"cudawarp angle=45", {0, 0, 64, 64}},
        // This one reaches past the horizon.
        {"cudawarp corners=\"0,75;320,75;175,100;145,100\" zoom=0.2", {125, 88, 50, 75}}}) {
    const auto [region, pixels] = warp_box(line, spec, box);
    EXPECT_THAT(slack(region, pixels), Each(AllOf(Ge(0), Le(2)))) << line;
  }
}

}  // namespace
}  // namespace test::warp_test
