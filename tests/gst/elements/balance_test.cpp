// cudabalance, through its properties and its colour balance interface.
#include <gmock/gmock.h>
#include <gst/video/colorbalance.h>

#include <map>

#include "tests/support/filter_test.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/properties.hpp"
#include "tests/support/reference_balance.hpp"

namespace test::balance_test {
namespace {

using reference::balance_difference;
using reference::BalanceOptions;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kElement = "cudabalance";
constexpr std::array<std::pair<const char*, double BalanceOptions::*>, 7> kProperties{{
    {"black-point", &BalanceOptions::black_point},
    {"white-point", &BalanceOptions::white_point},
    {"gamma", &BalanceOptions::gamma},
    {"contrast", &BalanceOptions::contrast},
    {"brightness", &BalanceOptions::brightness},
    {"hue", &BalanceOptions::hue},
    {"saturation", &BalanceOptions::saturation},
}};
/// Every step does something, and few results are clamped.
constexpr BalanceOptions kMild{0.031, 0.953, 1.27, 0.83, 0.041, 0.137, 0.79};

std::string line_of(const BalanceOptions& options) {
  std::string line = kElement;
  for (const auto& [name, member] : kProperties) {
    line += std::string(" ") + name + '=' + text_of(options.*member);
  }
  return line;
}

class Balance : public FilterTest {
 protected:
  /// Each setting is neutral half the time, since a step that is left out may take another way.
  BalanceOptions any_options() {
    const BalanceOptions wild{any_number(0, 0.4), any_number(0.5, 1),    any_number(0.2, 4),
                              any_number(0, 2),   any_number(-0.5, 0.5), any_number(-1, 1),
                              any_number(0, 2)};
    BalanceOptions options;
    for (const auto& [name, member] : kProperties) {
      if (pick(random_, 0, 1) == 0) {
        options.*member = wild.*member;
      }
    }
    return options;
  }

  void check(const Stream& stream, const BalanceOptions& options) {
    const Image in = noise(stream.spec);
    EXPECT_EQ(balance_difference(filter(line_of(options), stream, in), in, options), "")
        << line_of(options);
  }
};
FOR_EACH_BACKEND(Balance);

TEST(BalanceProperties, HaveTheirRangesAndDefaults) {
  for (const auto& [name, range] : {std::pair{"black-point", "0 to 1, default 0"},
                                    {"white-point", "0 to 1, default 1"},
                                    {"gamma", "0.01 to 10, default 1"},
                                    {"contrast", "0 to 2, default 1"},
                                    {"brightness", "-1 to 1, default 0"},
                                    {"hue", "-1 to 1, default 0"},
                                    {"saturation", "0 to 2, default 1"}}) {
    EXPECT_EQ(describe_number(kElement, name),
              std::string("gdouble from ") + range + ", controllable");
  }
}

TEST_P(Balance, EveryFormat) {
  for (const std::string& format : filter_formats()) {
    check(any_stream(format, 35, 9), kMild);
  }
}

TEST_P(Balance, RandomSizesAndSettings) {
  check({{"I420", 1, 1}}, kMild);
  for (int round = 0; round < 40; ++round) {
    const Stream stream = any_stream();
    check(stream, any_options());
  }
}

TEST_P(Balance, TheEndsOfEachRange) {
  for (const BalanceOptions& options :
       {BalanceOptions{.gamma = 0.01},
        {.gamma = 10},
        {.black_point = 0.5, .white_point = 0.501},
        {.black_point = 0.3, .white_point = 0.31, .gamma = 10},
        // Luma overflows a float here, and no contrast must still make it 0.
        {.white_point = 0.1, .gamma = 0.01, .contrast = 0, .brightness = 0.5},
        {.white_point = 0.1, .gamma = 0.01},
        {.contrast = 2, .brightness = -1, .hue = -1, .saturation = 2},
        {.brightness = 1, .hue = 1, .saturation = 0}}) {
    for (const char* format : {"RGB", "NV12", "GRAY16_LE", "ARGB64"}) {
      check({{format, 33, 17}}, options);
    }
  }
}

TEST_P(Balance, EverySixteenBitLevelFollowsASteepCurve) {
  Image ramp({"GRAY16_LE", 256, 256});
  std::ranges::generate(ramp.components[0].words, [level = 0]() mutable { return level++; });
  for (const BalanceOptions& options :
       {BalanceOptions{.gamma = 10}, {.black_point = 0.45, .white_point = 0.47, .gamma = 2.2}}) {
    EXPECT_EQ(balance_difference(filter(line_of(options), ramp), ramp, options), "");
  }
}

TEST_P(Balance, ALargeFrameAcrossBandsHasNoBias) {
  const Image in = noise({"NV12", 1280, 720});
  const Image out = filter(line_of(kMild), in);
  const reference::ExactImage exact = reference::balance(in, kMild);
  EXPECT_EQ(difference(out, exact, 1), "");
  EXPECT_NEAR(mean_error(out, exact), 0, 0.1);
}

TEST_P(Balance, TheWindowMakesAThermalPictureVisible) {
  Image in({"GRAY16_LE", 5, 1});
  in.components[0].words = {0, 13107, 14418, 19661, 65535};
  Image stretched(in.spec);
  stretched.components[0].words = {0, 0, 13110, 65535, 65535};
  EXPECT_EQ(difference(filter("cudabalance black-point=0.2 white-point=0.3", in), stretched, 1),
            "");
}

TEST_P(Balance, StrayBitsInAWordAreNotPartOfItsSample) {
  for (const char* format : {"P010_10LE", "I420_10BE", "GBR_12LE"}) {
    const Image in = Image::noise({format, 35, 9}, random_);
    EXPECT_EQ(balance_difference(filter(line_of(kMild), in), in, kMild), "");
  }
}

TEST_P(Balance, AFlatPictureStaysFlat) {
  const Harness harness(with_backend(line_of(kMild)));
  for (const std::string& format : filter_formats()) {
    EXPECT_TRUE(std::ranges::all_of(harness.pass(flat({format, 67, 5})).components, is_flat))
        << format;
  }
}

TEST_P(Balance, SamplesThatTheSettingsLeaveAloneStayExact) {
  const Harness luma_only(with_backend("cudabalance gamma=2.2 contrast=0.7 brightness=0.1"));
  const Harness chroma_only(with_backend("cudabalance hue=0.3 saturation=1.4"));
  for (const std::string& format : filter_formats()) {
    const Image in = noise({format, 35, 9});
    const Image lit = luma_only.pass(in);
    for (int index = in.spec.is_rgb() ? 3 : 1; index < in.spec.components(); ++index) {
      EXPECT_TRUE(lit.components[index] == in.components[index]) << format << ' ' << index;
    }
    if (!in.spec.is_rgb()) {
      EXPECT_TRUE(chroma_only.pass(in).components[0] == in.components[0]) << format;
    }
  }
}

TEST_P(Balance, AnInterlacedFrameIsTreatedAsAnyOther) {
  check({.spec = {"I420", 34, 20}, .interlaced = true}, kMild);
  check({.spec = {"UYVY", 34, 21}, .interlaced = true}, kMild);
}

TEST_P(Balance, EachPropertyLeavesPassthroughOnTheNextFrameAndReturnsToIt) {
  const Image in = noise({"NV12", 35, 9});
  const Harness harness(with_backend(kElement));
  EXPECT_TRUE(passes_through(harness, in.spec));
  EXPECT_EQ(harness.stats(kElement).uploaded, 0U);
  for (const auto& [name, member] : kProperties) {
    BalanceOptions options;
    options.*member = kMild.*member;
    harness.set(kElement, name, text_of(options.*member));
    EXPECT_EQ(balance_difference(harness.pass(in), in, options), "") << name;
    harness.set(kElement, name, text_of(BalanceOptions().*member));
    EXPECT_TRUE(passes_through(harness, in.spec)) << name;
  }
}

TEST_P(Balance, ChangesAddUpWhilePlayingAndOutlastNewCaps) {
  const Harness harness(with_backend(kElement));
  BalanceOptions options;
  for (const char* format : {"BGRx", "P010_10LE", "GRAY8"}) {
    for (const auto& [name, member] : kProperties) {
      options.*member = any_options().*member;
      harness.set(kElement, name, text_of(options.*member));
      const Image in = noise({format, 21, 7});
      ASSERT_EQ(balance_difference(harness.pass(in), in, options), "") << line_of(options);
    }
  }
}

TEST_P(Balance, AControllerTakesItInAndOutOfPassthrough) {
  const Image in = noise({"I420", 16, 8});
  const std::vector gammas{1.0, 2.0, 0.5, 1.0, 3.0};
  const Harness harness(with_backend(kElement));
  control(harness.element(kElement), "gamma", gammas);
  harness.set_input(in.spec);
  for (int second = 0; const double gamma : gammas) {
    EXPECT_EQ(balance_difference(pass_at_second(harness, in, second++), in, {.gamma = gamma}), "")
        << gamma;
  }
}

TEST_P(Balance, AnEmptyWindowAtStartIsAnError) {
  EXPECT_THAT(start_error("cudabalance black-point=0.5 white-point=0.5"), HasSubstr("white-point"));
  EXPECT_THAT(start_error("cudabalance black-point=0.7 white-point=0.2"), HasSubstr("white-point"));
}

TEST_P(Balance, AnEmptyWindowWhilePlayingIsAWarningAndTheLastGoodOneGoesOn) {
  const Image in = noise({"Y444", 35, 9});
  const Harness harness(with_backend("cudabalance black-point=0.2 white-point=0.6"));
  const Image before = harness.pass(in);
  harness.set(kElement, "black-point", "0.7");
  EXPECT_THAT(pass_until_warning(harness, in, before), HasSubstr("white-point"));
  EXPECT_EQ(harness.warnings().size(), 1U);

  harness.set(kElement, "gamma", "2");
  EXPECT_EQ(balance_difference(harness.pass(in), in, {0.2, 0.6, 2}), "");
  harness.set(kElement, "white-point", "0.9");
  EXPECT_EQ(balance_difference(harness.pass(in), in, {0.7, 0.9, 2}), "");
}

TEST_P(Balance, IsWithinALevelOfVideobalanceOnLimitedRangeYuv) {
  if (!has_element("videobalance")) {
    GTEST_SKIP() << "needs videobalance";
  }
  for (const char* format : {"I420", "NV12", "YUY2", "Y444", "AYUV"}) {
    for (const std::string settings : {" contrast=1.3 brightness=-0.1 hue=0.2 saturation=0.7",
                                       " contrast=0.4 brightness=0.3 hue=-0.8 saturation=1.9"}) {
      const Image in = noise({format, 64, 16});
      EXPECT_EQ(difference(filter(kElement + settings, in),
                           Harness("videobalance" + settings).pass(in), 1),
                "")
          << settings;
    }
  }
}

std::map<std::string, GstColorBalanceChannel*> channels_of(GstColorBalance* balance) {
  std::map<std::string, GstColorBalanceChannel*> channels;
  for (const GList* item = gst_color_balance_list_channels(balance); item != nullptr;
       item = item->next) {
    auto* channel = static_cast<GstColorBalanceChannel*>(item->data);
    channels[channel->label] = channel;
  }
  return channels;
}

TEST_P(Balance, HasVideobalancesColourBalanceChannels) {
  const Harness harness(with_backend(kElement));
  ASSERT_TRUE(GST_IS_COLOR_BALANCE(harness.element(kElement)));
  GstColorBalance* balance = GST_COLOR_BALANCE(harness.element(kElement));
  const auto channels = channels_of(balance);
  using testing::Key;
  ASSERT_THAT(channels,
              ElementsAre(Key("BRIGHTNESS"), Key("CONTRAST"), Key("HUE"), Key("SATURATION")));
  for (const auto& [label, channel] : channels) {
    EXPECT_THAT((std::array{channel->min_value, gst_color_balance_get_value(balance, channel),
                            channel->max_value}),
                ElementsAre(-1000, 0, 1000))
        << label;
  }
}

TEST_P(Balance, TheChannelsAndThePropertiesAreTheSameSettings) {
  const Image in = noise({"I420", 35, 9});
  const Harness harness(with_backend(kElement));
  GstColorBalance* balance = GST_COLOR_BALANCE(harness.element(kElement));
  const auto channels = channels_of(balance);
  std::vector<int> announced;
  const auto note = +[](GstColorBalance*, GstColorBalanceChannel*, gint value, gpointer list) {
    static_cast<std::vector<int>*>(list)->push_back(value);
  };
  const gulong handler = g_signal_connect(balance, "value-changed", G_CALLBACK(note), &announced);
  EXPECT_TRUE(passes_through(harness, in.spec));

  for (const auto& [label, value] :
       {std::pair{"CONTRAST", -250}, {"BRIGHTNESS", 125}, {"HUE", -500}, {"SATURATION", 750}}) {
    gst_color_balance_set_value(balance, channels.at(label), value);
    EXPECT_EQ(gst_color_balance_get_value(balance, channels.at(label)), value) << label;
  }
  g_signal_handler_disconnect(balance, handler);
  EXPECT_THAT(announced, ElementsAre(-250, 125, -500, 750));
  EXPECT_EQ(
      balance_difference(harness.pass(in), in,
                         {.contrast = 0.75, .brightness = 0.125, .hue = -0.5, .saturation = 1.75}),
      "");

  double hue = 0;
  g_object_get(balance, "hue", &hue, nullptr);
  EXPECT_DOUBLE_EQ(hue, -0.5);
  harness.set(kElement, "contrast", "1.5");
  EXPECT_EQ(gst_color_balance_get_value(balance, channels.at("CONTRAST")), 500);
}

}  // namespace
}  // namespace test::balance_test
