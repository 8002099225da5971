// cudademosaic, from every kind of Bayer frame to every RGB format.
#include <gmock/gmock.h>

#include "tests/support/filter_test.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/properties.hpp"
#include "tests/support/reference_demosaic.hpp"

namespace test::demosaic_test {
namespace {

using reference::DemosaicOptions;
using reference::Mosaic;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kElement = "cudademosaic";
constexpr std::array kPatterns{"bggr", "gbrg", "grbg", "rggb"};
constexpr std::array kDepths{8, 10, 12, 14, 16};
constexpr std::array kMethods{"malvar", "bilinear"};

std::vector<std::pair<const char*, std::string>> properties_of(const DemosaicOptions& options) {
  return {{"black-level", std::to_string(options.black_level)},
          {"red-gain", text_of(options.gains[0])},
          {"green-gain", text_of(options.gains[1])},
          {"blue-gain", text_of(options.gains[2])},
          {"method", options.method},
          {"transfer", options.transfer}};
}

std::string line_of(const DemosaicOptions& options) {
  std::string line = kElement;
  for (const auto& [name, value] : properties_of(options)) {
    line += std::string(" ") + name + '=' + value;
  }
  return line;
}

std::vector<std::string> rgb_formats() {
  std::vector<std::string> formats = filter_formats();
  std::erase_if(formats, [](const std::string& format) { return !Spec{format}.is_rgb(); });
  return formats;
}

Buffer buffer_of(const Mosaic& mosaic) {
  return make_buffer(mosaic.bytes(mosaic.usual_stride()));
}

Image develop(const Harness& harness, const Mosaic& mosaic) {
  harness.set_input(mosaic.caps());
  return harness.read(harness.pass(buffer_of(mosaic)));
}

std::string mismatch(const Image& out, const Mosaic& in, const DemosaicOptions& options = {}) {
  return difference(out, demosaic(in, out.spec.format, options), 1);
}

class Demosaic : public FilterTest {
 protected:
  Mosaic noisy(Mosaic mosaic, int width, int height) {
    mosaic.fill_with_noise(width, height, random_);
    return mosaic;
  }

  Mosaic any_mosaic(int width, int height) {
    return noisy(
        {pick_from(random_, kPatterns), pick_from(random_, kDepths), pick(random_, 0, 1) == 1},
        width, height);
  }

  /// Often with no black level or gains, which may take another way.
  DemosaicOptions any_options(const Mosaic& mosaic) {
    DemosaicOptions options{.method = pick_from(random_, kMethods),
                            .transfer = pick_from(random_, std::array{"none", "srgb"})};
    if (pick(random_, 0, 2) != 0) {
      options.black_level = pick(random_, 0, mosaic.max() / 4);
      options.gains = {any_number(0.3, 3), any_number(0.3, 1.5), any_number(0.3, 3)};
    }
    return options;
  }

  /// Checks one frame against the reference, and its bytes against those of one CPU thread.
  static Image check(const Mosaic& in, const std::string& format, const DemosaicOptions& options) {
    const std::string wanted = "video/x-raw,format=" + format;
    SCOPED_TRACE(in.caps() + " ! " + line_of(options) + " ! " + wanted);
    const Harness ours(with_backend(line_of(options) + " n-threads=4"), wanted);
    const Harness plain(on_backend(line_of(options) + " n-threads=1", "cpu"), wanted);
    ours.set_input(in.caps());
    const Buffer buffer = ours.pass(buffer_of(in));
    Image out = ours.read(buffer);
    EXPECT_EQ(mismatch(out, in, options), "");
    EXPECT_EQ(difference(out, develop(plain, in)), "");
    const Mapped mapped(buffer.get(), GST_MAP_READ);
    EXPECT_EQ(damage_outside(out.spec, mapped.bytes(), Layout::usual(out.spec), 0), "");
    return out;
  }
};
FOR_EACH_BACKEND(Demosaic);

TEST(DemosaicProperties, HaveTheirRangesAndDefaults) {
  for (const char* gain : {"red-gain", "green-gain", "blue-gain"}) {
    EXPECT_EQ(describe_number(kElement, gain), "gdouble from 0 to 16, default 1, controllable");
  }
  EXPECT_THAT(describe_number(kElement, "black-level"),
              AllOf(HasSubstr("gint from 0 to "), HasSubstr("default 0, controllable")));
}

TEST_P(Demosaic, EveryPatternDepthAndByteOrder) {
  const Harness harness(with_backend(kElement));
  for (const char* pattern : kPatterns) {
    for (const int depth : kDepths) {
      for (const bool big_endian : {false, true}) {
        const Mosaic in = noisy({pattern, depth, big_endian}, 21, 7);
        EXPECT_EQ(mismatch(develop(harness, in), in), "") << in.caps();
      }
    }
  }
}

TEST_P(Demosaic, EveryRgbFormat) {
  for (const std::string& format : rgb_formats()) {
    check(noisy({"grbg"}, 35, 9), format, {});
    const Mosaic in = any_mosaic(35, 9);
    check(in, format, any_options(in));
  }
}

TEST_P(Demosaic, TheFirstChoiceIsRgbxForEightBitsAndArgb64ForMore) {
  for (const int depth : kDepths) {
    const Harness harness(with_backend(kElement));
    EXPECT_EQ(develop(harness, noisy({"rggb", depth}, 8, 6)).spec.format,
              depth == 8 ? "RGBx" : "ARGB64");
    EXPECT_EQ(harness.output_field("framerate"), "30/1");
  }
}

TEST_P(Demosaic, TheSmallestSizesWhereMirroredEdgesMeet) {
  for (const char* method : kMethods) {
    const Harness harness(with_backend(line_of({.method = method})));
    for (int height = 4; height <= 7; ++height) {
      for (int width = 4; width <= 9; ++width) {
        const Mosaic in = any_mosaic(width, height);
        EXPECT_EQ(mismatch(develop(harness, in), in, {.method = method}), "") << in.caps();
      }
    }
  }
}

TEST_P(Demosaic, RandomSizesAndSettings) {
  const std::vector<std::string> formats = rgb_formats();
  for (int round = 0; round < 12; ++round) {
    for (const auto& [widest, tallest] : {std::pair{80, 70}, {700, 10}, {10, 300}}) {
      const int width = pick(random_, 4, widest);
      const Mosaic in = any_mosaic(width, pick(random_, 4, tallest));
      const DemosaicOptions options = any_options(in);
      check(in, pick_from(random_, formats), options);
    }
  }
}

TEST_P(Demosaic, ALargeFrameAcrossBands) {
  check(noisy({"gbrg", 12}, 1281, 723), "RGBx", {.black_level = 200, .gains = {1.7, 1, 1.3}});
}

TEST_P(Demosaic, RoundingHasNoBias) {
  const Mosaic in = noisy({"rggb", 14}, 120, 90);
  for (const char* transfer : {"none", "srgb"}) {
    const DemosaicOptions options{.transfer = transfer};
    EXPECT_NEAR(mean_error(check(in, "RGB", options), demosaic(in, "RGB", options)), 0, 0.05);
  }
}

TEST_P(Demosaic, TheEndsOfEachRange) {
  const Mosaic in = noisy({"bggr", 16}, 35, 9);
  check(in, "ARGB64", {.gains = {0, 16, 0.001}, .transfer = "srgb"});
  check(in, "ARGB64", {.black_level = 60000, .gains = {16, 1, 0}});
  check(noisy({"bggr"}, 35, 9), "ARGB64", {.black_level = 254});
}

TEST_P(Demosaic, OneBrightSampleSpreadsByMalvarsWeights) {
  Mosaic in{.pattern = "rggb", .samples = {9, 9, std::vector(81, 100)}};
  in.samples.at(4, 4) = 180;
  const Image out = develop(Harness(with_backend(kElement)), in);
  const auto row = [&](int colour) {
    return std::vector(&out.components[colour].words[38], &out.components[colour].words[43]);
  };
  EXPECT_THAT(row(0), ElementsAre(100, 140, 180, 140, 100));
  EXPECT_THAT(row(1), ElementsAre(90, 100, 140, 100, 90));
  EXPECT_THAT(row(2), ElementsAre(85, 100, 160, 100, 85));
}

TEST_P(Demosaic, AFlatColourStaysFlatUpToTheEdges) {
  const std::array colour{201, 97, 13};
  for (const char* method : kMethods) {
    const Harness harness(with_backend(line_of({.method = method})));
    for (const char* pattern : kPatterns) {
      Mosaic in = noisy({pattern}, 67, 9);
      for (int y = 0; y < in.samples.height; ++y) {
        for (int x = 0; x < in.samples.width; ++x) {
          in.samples.at(x, y) = colour.at(in.colour_at(x, y));
        }
      }
      const Image out = develop(harness, in);
      for (int index = 0; index < 3; ++index) {
        EXPECT_THAT(out.components[index].words, Each(colour.at(index)))
            << method << ' ' << pattern;
      }
    }
  }
}

TEST_P(Demosaic, AStockSourceDrawsIntoOurPool) {
  for (const std::string pattern : kPatterns) {
    Pipeline pipeline(
        with_backend("videotestsrc num-buffers=3 pattern=solid-color foreground-color=0xffc9610d ! "
                     "video/x-bayer,width=66,height=10,format=" +
                     pattern + " ! cudademosaic ! appsink name=appsink"));
    const std::vector<Sample> samples = pipeline.collect();
    ASSERT_EQ(samples.size(), 3U) << pipeline.error_text();
    const Image out = read_buffer(gst_sample_get_buffer(samples[2].get()), {"RGBx", 66, 10});
    EXPECT_THAT(out.components[0].words, Each(0xc9)) << pattern;
    EXPECT_THAT(out.components[1].words, Each(0x61)) << pattern;
    EXPECT_THAT(out.components[2].words, Each(0x0d)) << pattern;
    EXPECT_EQ(pipeline.total_stats().staged, 0U);
  }
}

TEST_P(Demosaic, ClippedHighlightsStayWhiteUnderUnequalGains) {
  const Mosaic in{.depth = 10, .samples = {12, 8, std::vector(96, 1023)}};
  const Image out = check(in, "RGBA", {64, {2.1, 1, 1.6}, "malvar", "srgb"});
  for (const Component& component : out.components) {
    EXPECT_THAT(component.words, Each(255));
  }
}

TEST_P(Demosaic, ASampleAboveTheMaximumCountsAsTheMaximum) {
  Mosaic in = noisy({"rggb", 11}, 35, 9);
  in.depth = 10;
  check(in, "ARGB64", {.gains = {0.5, 0.4, 0.3}});
}

TEST_P(Demosaic, AVideoMetaGivesTheStrideAndTheOffset) {
  const Harness harness(with_backend(kElement));
  for (const int depth : {8, 12}) {
    const Mosaic in = noisy({"grbg", depth}, 33, 9);
    const int tight = depth == 8 ? 33 : 66;
    harness.set_input(in.caps());
    for (const auto& [stride, offset] : {std::pair{tight, 0}, {tight + 7, 3}, {256, 512}}) {
      Buffer buffer = make_buffer(in.bytes(stride, offset));
      std::array<gsize, 4> offsets{static_cast<gsize>(offset)};
      std::array<gint, 4> strides{stride};
      // Bayer has no video format, and this is what v4l2src says.
      gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE,
                                     GST_VIDEO_FORMAT_ENCODED, 33, 9, 1, offsets.data(),
                                     strides.data());
      EXPECT_EQ(mismatch(harness.read(harness.pass(std::move(buffer))), in), "")
          << depth << " bits, stride " << stride;
    }
  }
}

TEST_P(Demosaic, RowsPaddedToAPowerOfTwoAreFoundByTheBuffersSize) {
  for (const int depth : {8, 12}) {
    const Harness harness(with_backend(kElement));
    const Mosaic in = noisy({"rggb", depth}, 266, 10);
    harness.set_input(in.caps());
    for (int alignment = 16; alignment <= 512; alignment *= 2) {
      const int stride = ((266 * (depth > 8 ? 2 : 1)) + alignment - 1) / alignment * alignment;
      EXPECT_EQ(mismatch(harness.read(harness.pass(make_buffer(in.bytes(stride)))), in), "")
          << stride;
    }
    EXPECT_THAT(harness.warnings(), testing::IsEmpty());
  }
}

TEST_P(Demosaic, TheStridePropertyGivesAnyOtherStride) {
  const Mosaic in = noisy({"rggb", 8}, 30, 8);
  for (const int stride : {30, 37, 100}) {
    const Harness harness(with_backend(kElement + (" stride=" + std::to_string(stride))));
    harness.set_input(in.caps());
    Bytes bytes = in.bytes(stride);
    bytes.resize(std::max<std::size_t>(bytes.size(), 64 * 8));  // A size that suggests another.
    EXPECT_EQ(mismatch(harness.read(harness.pass(make_buffer(bytes))), in), "") << stride;
    EXPECT_THAT(harness.warnings(), testing::IsEmpty());
  }
  EXPECT_THAT(start_error("cudademosaic stride=29", in.caps(), buffer_of(in)),
              HasSubstr("stride is 29"));
  EXPECT_THAT(start_error("cudademosaic stride=2000000000", in.caps(), buffer_of(in)),
              HasSubstr("too short"));
}

TEST_P(Demosaic, ABufferThatIsARowTooLongGetsOneWarningThatNamesTheStride) {
  const Harness harness(with_backend(kElement));
  const Mosaic in = noisy({"rggb", 8}, 40, 8);
  harness.set_input(in.caps());
  for (const auto& [spare, warnings] : {std::pair{39, 0U}, {40, 1U}, {41, 1U}}) {
    Bytes bytes = in.bytes(in.usual_stride());
    bytes.resize(bytes.size() + spare);
    EXPECT_EQ(mismatch(harness.read(harness.pass(make_buffer(bytes))), in), "");
    ASSERT_EQ(harness.warnings().size(), warnings);
  }
  EXPECT_THAT(harness.warnings()[0].text, HasSubstr("stride"));
}

TEST_P(Demosaic, ADepthWithNoByteOrderIsLittleEndian) {
  for (const int depth : {10, 16}) {
    const Harness harness(with_backend(kElement));
    const Mosaic in = noisy({"grbg", depth}, 12, 6);
    std::string caps = in.caps();
    harness.set_input(caps.erase(caps.find("le,"), 2));
    EXPECT_EQ(mismatch(harness.read(harness.pass(buffer_of(in))), in), "") << caps;
  }
}

TEST_P(Demosaic, GivesEachOrderOfSixtyFourBitRgb) {
  EXPECT_THAT(template_formats(kElement),
              testing::IsSupersetOf({"RGBA64_LE", "ARGB64_LE", "BGRA64_LE", "ABGR64_LE",
                                     "RGBA64_BE", "ARGB64_BE", "BGRA64_BE", "ABGR64_BE"}));
}

TEST_P(Demosaic, LimitedRangeIsWrittenAsLabelled) {
  const Harness harness(with_backend(kElement), Spec{"RGBx", 8, 8, Levels::limited}.caps());
  Mosaic in = noisy({"rggb", 8}, 8, 8);
  for (const auto& [sample, level] : {std::pair{0, 16}, {100, 102}, {255, 235}}) {
    std::ranges::fill(in.samples.words, sample);
    EXPECT_THAT(develop(harness, in).components[1].words, Each(level));
  }
}

TEST_P(Demosaic, EachPropertyTakesEffectOnTheNextFrame) {
  const Mosaic in = noisy({"rggb", 10}, 35, 9);
  const Harness harness(with_backend(kElement));
  EXPECT_EQ(mismatch(develop(harness, in), in), "");
  const std::array<DemosaicOptions, 6> steps{{{64},
                                              {64, {2, 1, 1}},
                                              {64, {2, 0.8, 1}},
                                              {64, {2, 0.8, 1.5}},
                                              {64, {2, 0.8, 1.5}, "bilinear"},
                                              {64, {2, 0.8, 1.5}, "bilinear", "srgb"}}};
  for (int step = 0; const DemosaicOptions& options : steps) {
    const auto [name, value] = properties_of(options).at(step++);
    harness.set(kElement, name, value);
    EXPECT_EQ(mismatch(harness.read(harness.pass(buffer_of(in))), in, options), "") << name;
  }
}

TEST_P(Demosaic, AControllerMovesAGain) {
  const Mosaic in = noisy({}, 16, 8);
  const std::vector gains{1.0, 2.5, 0.25};
  const Harness harness(with_backend(kElement));
  control(harness.element(kElement), "blue-gain", gains);
  harness.set_input(in.caps());
  for (int second = 0; const double gain : gains) {
    Buffer buffer = buffer_of(in);
    GST_BUFFER_PTS(buffer.get()) = second++ * GST_SECOND;
    EXPECT_EQ(mismatch(harness.read(harness.pass(std::move(buffer))), in, {.gains = {1, 1, gain}}),
              "");
  }
}

TEST_P(Demosaic, ABlackLevelOfTheMaximumOrMoreIsAnError) {
  for (const auto& [depth, level] : {std::pair{8, 255}, {8, 4000}, {10, 1023}, {16, 65535}}) {
    const Mosaic in = noisy({"bggr", depth}, 8, 8);
    EXPECT_THAT(start_error(line_of({level}), in.caps(), buffer_of(in)), HasSubstr("black-level"));
  }
}

TEST_P(Demosaic, AShortBufferIsAnError) {
  for (const int depth : {8, 16}) {
    const Mosaic in = noisy({"bggr", depth}, 16, 8);
    Bytes bytes = in.bytes(in.usual_stride());
    bytes.pop_back();
    EXPECT_THAT(start_error(kElement, in.caps(), make_buffer(bytes)),
                testing::AllOf(HasSubstr("too short"),
                               HasSubstr("16x8 " + std::to_string(depth) + "-bit Bayer")));
  }
}

TEST_P(Demosaic, AFrameUnderFourByFourIsRefused) {
  for (const auto& [width, height] : {std::pair{3, 8}, {8, 3}, {1, 1}}) {
    const Mosaic in = noisy({}, width, height);
    const Harness harness(with_backend(kElement));
    harness.set_input(in.caps());
    EXPECT_NE(harness.push(buffer_of(in)), GST_FLOW_OK) << in.caps();
  }
}

TEST_P(Demosaic, AFramePastTheLimitIsRefusedByName) {
  const Mosaic in = noisy({}, 32772, 4);
  EXPECT_THAT(start_error(kElement, in.caps(), buffer_of(in)),
              AllOf(HasSubstr("32768"), HasSubstr("8-bit Bayer")));
}

}  // namespace
}  // namespace test::demosaic_test
