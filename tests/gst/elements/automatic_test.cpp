// cudabalance's auto-levels, and cudademosaic's auto-white-balance.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "tests/support/filter_test.hpp"
#include "tests/support/properties.hpp"
#include "tests/support/reference_balance.hpp"
#include "tests/support/reference_demosaic.hpp"

namespace test::automatic_test {
namespace {

using reference::Mosaic;
using Pair = std::array<double, 2>;

constexpr const char* kLevels = "cudabalance auto-levels=true";
constexpr const char* kWhite = "cudademosaic auto-white-balance=true";
constexpr int kFramesLate = 3;

Pair window_in(const Harness& harness) {
  Pair window{};
  g_object_get(harness.element("cudabalance"), "current-black-point", window.data(),
               "current-white-point", &window[1], nullptr);
  return window;
}

Pair gains_in(const Harness& harness) {
  Pair gains{};
  g_object_get(harness.element("cudademosaic"), "current-red-gain", gains.data(),
               "current-blue-gain", &gains[1], nullptr);
  return gains;
}

auto is_near(const Pair& pair, double error = 1e-9) {
  return testing::Pointwise(testing::DoubleNear(error), pair);
}

/// By sorting, from 0 for black to 1 for white.
Pair quantiles_of(const Image& image, double clip = 0.01) {
  const Spec& spec = image.spec;
  std::vector<double> lumas;
  for (int y = 0; y < spec.height; ++y) {
    for (int x = 0; x < spec.width; ++x) {
      const auto at = [&](int index) { return image.value(index, x, y); };
      lumas.push_back(spec.is_rgb() ? (0.299 * at(0)) + (0.587 * at(1)) + (0.114 * at(2)) : at(0));
    }
  }
  std::ranges::sort(lumas);
  const auto clipped = static_cast<std::size_t>(clip * spec.width * spec.height);
  const reference::Coding coding = reference::coding_of(spec, 0);
  return {(lumas[clipped] - coding.zero) / coding.unit,
          (lumas[lumas.size() - 1 - clipped] - coding.zero) / coding.unit};
}

Pair gray_world_of(const Mosaic& mosaic, int black = 0, double green_gain = 1) {
  reference::Triple sums{};
  for (int y = 0; y + 1 < mosaic.samples.height; y += 2) {
    for (int x = 0; x + 1 < mosaic.samples.width; x += 2) {
      reference::Triple cell{};
      bool is_clipped = false;
      for (int at = 0; at < 4; ++at) {
        const int sample = mosaic.samples.at(x + (at % 2), y + (at / 2));
        is_clipped = is_clipped || sample >= mosaic.max();
        cell[mosaic.colour_at(x + (at % 2), y + (at / 2))] += std::max(sample - black, 0);
      }
      for (int colour = 0; colour < 3 && !is_clipped; ++colour) {
        sums[colour] += cell[colour];
      }
    }
  }
  return {green_gain * sums[1] / 2 / sums[0], green_gain * sums[1] / 2 / sums[2]};
}

class Automatic : public FilterTest {
 protected:
  /// Noise from `low` to `high` in every colour.
  Image scene(const Spec& spec, int low, int high) {
    Image image = noise(spec);
    for (int index = 0; index < (spec.is_rgb() ? 3 : 1); ++index) {
      for (int at = 0; at < spec.width * spec.height; ++at) {
        image.set_value(index, at % spec.width, at / spec.width, pick(random_, low, high));
      }
    }
    return image;
  }

  /// Under a light that has so much of each colour, with some samples clipped.
  Mosaic lit(Mosaic mosaic, int width, int height, const reference::Triple& light) {
    mosaic.fill_with_noise(width, height, random_);
    for (int at = 0; at < width * height; ++at) {
      const double share = light[mosaic.colour_at(at % width, at / width)];
      mosaic.samples.words[at] = pick(random_, 0, 40) == 0
                                     ? mosaic.max()
                                     : pick(random_, 0, static_cast<int>(share * mosaic.max()));
    }
    return mosaic;
  }

  static Image develop(const Harness& harness, const Mosaic& mosaic, int stride = 0) {
    harness.set_input(mosaic.caps());
    return harness.read(
        harness.pass(make_buffer(mosaic.bytes(stride > 0 ? stride : mosaic.usual_stride()))));
  }

  static void pass_at(const Harness& harness, const Image& in, GstClockTime time) {
    Buffer buffer = make_buffer(in);
    GST_BUFFER_PTS(buffer.get()) = time;
    static_cast<void>(harness.pass(std::move(buffer)));
  }

  void check_levels(const Stream& stream, double clip) {
    SCOPED_TRACE(stream.caps());
    const int max = stream.spec.max();
    const Image in = scene(stream.spec, pick(random_, 0, max / 3), pick(random_, 2 * max / 3, max));
    const std::string line = kLevels + (" auto-clip=" + text_of(clip));
    const Harness harness(with_backend(line + " auto-time=0 n-threads=4"));
    harness.set_input(stream.caps());
    const Pair quantiles = quantiles_of(in, clip);
    // The last of these goes by what was counted beside the first.
    for (int frame = 0; frame <= kFramesLate; ++frame) {
      static_cast<void>(harness.pass(make_buffer(in)));
      // Rounding luma costs half a level, and the weights' 15 bits a little.
      const double error = stream.spec.is_rgb() ? 0.5 + (max / 65535.0) : 1e-6;
      ASSERT_THAT(window_in(harness),
                  is_near(quantiles, error / reference::coding_of(in.spec, 0).unit));
    }
    const auto [black, white] = window_in(harness);
    const double least = 16 / reference::coding_of(in.spec, 0).unit;
    const double width = white - black;
    const double colour_gain =
        width >= 0.25 ? 1 / width : 1 + (3 * (width - least) / (0.25 - least));
    EXPECT_EQ(reference::balance_difference(
                  filter(line, stream, in), in,
                  {.black_point = black, .white_point = white, .saturation = colour_gain * width}),
              "");
  }

  Spec gray_{"GRAY8", 64, 48};
};
FOR_EACH_BACKEND(Automatic);

TEST_P(Automatic, TheWindowIsTheQuantilesInEveryFormat) {
  for (const std::string& format : filter_formats()) {
    check_levels(any_stream(format, 43, 21), pick_from(random_, std::array{0.0, 0.01, 0.1}));
  }
}

TEST_P(Automatic, TheWindowIsTheQuantilesOfLargeFrames) {
  for (const char* format : {"NV12", "UYVY", "P010_10LE", "GRAY16_LE", "xBGR", "RGB10A2_LE"}) {
    check_levels(any_stream(format, 531, 75), 0.02);
  }
}

TEST_P(Automatic, AThermalSceneOfAHundredCountsFillsTheRange) {
  Image in = scene({"GRAY16_LE", 160, 120}, 29000, 29100);
  in.set_value(0, 0, 0, 0);  // Dead pixels.
  in.set_value(0, 5, 70, 65535);
  const Harness harness(with_backend(kLevels));
  const std::vector<int> levels = harness.pass(in).components[0].words;
  EXPECT_THAT(window_in(harness), is_near(quantiles_of(in)));
  EXPECT_GT(std::ranges::count(levels, 0), 160);
  EXPECT_GT(std::ranges::count(levels, 65535), 160);
}

TEST_P(Automatic, AFlatPictureKeepsItsLevel) {
  for (const Spec& spec : {gray_, {"NV12", 8, 8}, {"GRAY16_LE", 8, 8}}) {
    for (const int level : {20, spec.max() / 3, spec.max() - 1, spec.max()}) {
      const Image in = scene(spec, level, level);
      const Harness harness(with_backend(kLevels));
      EXPECT_NEAR(harness.pass(in).value(0, 1, 1), level, spec.depth() > 8 ? 16 : 0) << spec;
      const auto [black, white] = window_in(harness);
      EXPECT_NEAR((white - black) * reference::coding_of(spec, 0).unit, 16, 1e-6);
    }
  }
}

TEST_P(Automatic, APlainSurfaceKeepsItsColour) {
  Image skin({"RGB", 8, 8});
  for (int index = 0; const int level : {200, 160, 140}) {
    std::ranges::fill(skin.components[index++].words, level);
  }
  EXPECT_EQ(difference(filter(kLevels, skin), skin, 8), "");
}

TEST_P(Automatic, BlackFramesNeitherStartNorMoveTheWindow) {
  const Harness harness(with_backend(kLevels));
  const Image black = scene(gray_, 0, 2);
  const Image room = scene(gray_, 40, 160);
  EXPECT_EQ(difference(harness.pass(black), black), "");
  for (int frame = 0; frame < 8; ++frame) {
    static_cast<void>(harness.pass(frame == 0 ? room : black));
    EXPECT_THAT(window_in(harness), is_near(quantiles_of(room))) << frame;
  }
}

TEST_P(Automatic, StarsAreShownAsTheyAreAfterABrightScene) {
  Image stars(gray_);
  for (int x = 0; const int level : {60, 90, 120}) {
    stars.set_value(0, x++, 5, level);
  }
  const Harness harness(with_backend(kLevels + std::string(" auto-time=0")));
  static_cast<void>(harness.pass(scene(gray_, 200, 250)));
  for (int frame = 0; frame < kFramesLate; ++frame) {
    static_cast<void>(harness.pass(stars));
  }
  EXPECT_EQ(difference(harness.pass(stars), stars), "");
}

TEST_P(Automatic, AWindowKeptFromDeeperVideoLeavesColourAsItIs) {
  const Harness harness(with_backend(kLevels));
  static_cast<void>(harness.pass(scene({"GRAY16_LE", 64, 48}, 29000, 29100)));
  Image black = scene({"Y444", 64, 48}, 16, 16);
  std::ranges::fill(black.components[1].words, 100);
  std::ranges::fill(black.components[2].words, 200);
  const Image out = harness.pass(black);
  EXPECT_EQ(out.value(1, 9, 9), 100);
  EXPECT_EQ(out.value(2, 9, 9), 200);
}

TEST_P(Automatic, PqIsStretchedToItsPeakAndNoFurther) {
  const Harness harness(with_backend(kLevels + std::string(" auto-clip=0")));
  const Image in = scene({"I420_10LE", 64, 48}, 200, 500);
  harness.set_input(in.spec.caps() + ",colorimetry=bt2100-pq");
  const Image out = harness.read(harness.pass(make_buffer(in)));
  EXPECT_EQ(std::ranges::min(out.components[0].words), 64);
  EXPECT_EQ(std::ranges::max(out.components[0].words), 723) << "1,000 nits";
}

TEST_P(Automatic, ANewSceneIsFollowedLateAndByTheTimeBetweenFrames) {
  const Image dim = scene(gray_, 10, 90);
  const Image bright = scene(gray_, 120, 250);
  // Times that stand still count as none.
  for (const GstClockTime start :
       {GstClockTime{GST_SECOND}, GstClockTime{0}, GST_CLOCK_TIME_NONE}) {
    const bool has_times = start == GST_SECOND;
    const Harness harness(with_backend(kLevels + std::string(" auto-time=0.25")));
    harness.set_input(gray_);
    const auto time_of = [&](int frame) {
      return has_times ? frame * frame / 100.0 : frame / 30.0;
    };
    for (int frame = 0; frame < 10; ++frame) {
      pass_at(harness, frame == 0 ? dim : bright,
              has_times ? start + (GST_MSECOND * 10 * frame * frame) : start);
      const double share = 1 - std::exp(-time_of(std::max(frame - kFramesLate, 0)) / 0.25);
      const auto end = [&](int index) {
        return std::lerp(quantiles_of(dim)[index], quantiles_of(bright)[index], share);
      };
      EXPECT_THAT(window_in(harness), is_near({end(0), end(1)})) << frame;
    }
  }
}

TEST_P(Automatic, AFrameGoesByItselfAfterAFlushNewCapsOrAPause) {
  const Harness harness(with_backend(kLevels));
  int low = 0;
  const auto goes_by_itself = [&](const Spec& spec) {
    const Image in = scene(spec, low += 20, 200);
    static_cast<void>(harness.pass(in));
    return window_in(harness) == quantiles_of(in);
  };
  EXPECT_TRUE(goes_by_itself(gray_));
  EXPECT_FALSE(goes_by_itself(gray_));
  gst_harness_push_upstream_event(harness.get(), gst_event_new_reconfigure());
  EXPECT_FALSE(goes_by_itself(gray_)) << "A change downstream is no new scene";

  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  for (GstEvent* event : {gst_event_new_flush_start(), gst_event_new_flush_stop(TRUE),
                          gst_event_new_segment(&segment)}) {
    gst_harness_push_event(harness.get(), event);
  }
  EXPECT_TRUE(goes_by_itself(gray_));
  EXPECT_TRUE(goes_by_itself({"GRAY16_LE", 64, 48}));

  harness.set("cudabalance", "auto-levels", "false");
  EXPECT_TRUE(passes_through(harness, {"GRAY16_LE", 64, 48}));
  EXPECT_THAT(window_in(harness), is_near({0, 1}));
  harness.set("cudabalance", "auto-levels", "true");
  EXPECT_TRUE(goes_by_itself({"GRAY16_LE", 64, 48}));
}

TEST_P(Automatic, TheOtherSettingsStillCountAndTheFixedWindowComesBack) {
  const Harness harness(with_backend(kLevels + std::string(" gamma=2 black-point=0.3")));
  const Image in = scene(gray_, 30, 130);
  const auto [black, white] = quantiles_of(in);
  EXPECT_EQ(reference::balance_difference(harness.pass(in), in, {black, white, 2}), "");
  harness.set("cudabalance", "auto-levels", "false");
  EXPECT_EQ(reference::balance_difference(harness.pass(in), in, {0.3, 1, 2}), "");
  EXPECT_THAT(window_in(harness), is_near({0.3, 1}));
}

TEST_P(Automatic, OnlyTheFirstFrameIsUploadedTwice) {
  const Harness harness(with_backend(kLevels));
  const Image in = noise({"NV12", 1280, 720});
  for (int frame = 0; frame < 6; ++frame) {
    static_cast<void>(harness.pass(in));
  }
  const gsize bytes = on_device() ? in.spec.info().size : 0;
  EXPECT_EQ(harness.total_stats().frames, 6U);
  EXPECT_EQ(harness.total_stats().uploaded, (6 * bytes) + (2 * bytes / 3));
  EXPECT_EQ(harness.total_stats().downloaded, 6 * bytes);
}

TEST_P(Automatic, TheGainsMakeTheColoursMeansEqual) {
  for (int round = 0; round < 24; ++round) {
    const bool is_large = round < 6;
    const Mosaic in =
        lit({pick_from(random_, std::array{"bggr", "gbrg", "grbg", "rggb"}),
             round % 2 == 0 ? 8 : pick_from(random_, std::array{10, 12, 16}), round % 3 == 0},
            is_large ? 1043 : pick(random_, 12, 70), is_large ? 141 : pick(random_, 12, 50),
            {any_number(0.3, 0.9), 0.7, any_number(0.3, 0.9)});
    const int black = pick(random_, 0, in.max() / 16);
    const double green = any_number(0.5, 1.5);
    const Harness harness(
        with_backend(kWhite + (" auto-time=0 black-level=" + std::to_string(black) +
                               " green-gain=" + text_of(green))));
    const Pair gains = gray_world_of(in, black, green);
    for (int frame = 0; frame <= kFramesLate; ++frame) {
      const Image out = develop(harness, in);
      ASSERT_THAT(gains_in(harness), is_near(gains)) << in.caps();
      if (frame == 0 && !is_large) {
        EXPECT_EQ(
            difference(out, demosaic(in, out.spec.format, {black, {gains[0], green, gains[1]}}), 1),
            "");
      }
    }
  }
}

TEST_P(Automatic, PaddedRowsAreNotCounted) {
  const Mosaic in = lit({"rggb"}, 20, 12, {0.4, 0.8, 0.6});
  const Harness harness(with_backend(kWhite));
  static_cast<void>(develop(harness, in, 64));
  EXPECT_THAT(gains_in(harness), is_near(gray_world_of(in)));
}

TEST_P(Automatic, TheGainsStayWhileAPictureCannotTell) {
  const Harness harness(with_backend(kWhite + std::string(" auto-time=0 red-gain=1.5")));
  const Mosaic room = lit({"rggb"}, 20, 12, {0.4, 0.8, 0.6});
  const auto gains_after = [&](Mosaic mosaic, std::optional<int> flat_level) {
    if (flat_level) {
      std::ranges::fill(mosaic.samples.words, *flat_level);
    }
    for (int frame = 0; frame <= kFramesLate; ++frame) {
      static_cast<void>(develop(harness, mosaic));
    }
    return gains_in(harness);
  };
  EXPECT_THAT(gains_after(room, 255), is_near({1.5, 1}));
  EXPECT_THAT(gains_after(room, std::nullopt), is_near(gray_world_of(room)));
  EXPECT_THAT(gains_after(room, 255), is_near(gray_world_of(room)));
  EXPECT_THAT(gains_after(room, 0), is_near(gray_world_of(room)));
  EXPECT_EQ(gains_after(lit({"rggb"}, 20, 12, {0.01, 0.9, 0.6}), std::nullopt)[0], 16);
}

}  // namespace
}  // namespace test::automatic_test
