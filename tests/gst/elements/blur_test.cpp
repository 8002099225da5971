// cudablur: its four modes, its regions, and that it never fails open.
#include <gmock/gmock.h>

#include <set>

#include "tests/support/filter_test.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/properties.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/reference_blur.hpp"
#include "tests/support/regions.hpp"

namespace test::blur_test {
namespace {

using reference::BlurOptions;
using reference::Box;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kElement = "cudablur";
constexpr std::array kModes{"gaussian", "sharpen", "pixelate", "fill"};
constexpr std::array kRegions{"all", "inside", "outside"};
constexpr std::array kMalformedBoxes{"1,2,3",        "1,2,3,4,5",       "1,2,-3,4", "1,2,3,-4",
                                     "1,2,3,4;face", "1,2,3,4;5,6,7,x", "1,,3,4"};

/// Takes boxes as they come, and blurs as BlurOptions does by default.
std::string plain() {
  return "cudablur sigma=1.2 margin=0 ";
}

std::string boxes_text(const Boxes& boxes) {
  std::string text;
  for (const Box& box : boxes) {
    text += (text.empty() ? "" : ";") + std::to_string(box.x) + ',' + std::to_string(box.y) + ',' +
            std::to_string(box.width) + ',' + std::to_string(box.height);
  }
  return text;
}

std::string line_of(const BlurOptions& options) {
  return "cudablur mode=" + options.mode + " sigma=" + text_of(options.sigma) +
         " amount=" + text_of(options.amount) +
         " block-size=" + std::to_string(options.block_size) +
         " color=" + std::to_string(options.color) + " margin=0 region=" + options.region +
         (options.boxes.empty() ? "" : " boxes=\"" + boxes_text(options.boxes) + '"');
}

Image pass_with_regions(const Harness& harness, const Image& in, const Boxes& boxes) {
  harness.set_input(in.spec);
  Buffer buffer = make_buffer(in);
  add_regions(buffer.get(), boxes);
  return harness.read(harness.pass(std::move(buffer)));
}

std::string mismatch(const Image& out, const Image& in, const BlurOptions& options) {
  // These pictures have their format's whole range.
  return difference(out, blur(in, options), options.sigma > 8 ? in.spec.max() / 255.0 : 1);
}

class Blur : public FilterTest {
 protected:
  /// Some overlap, some are empty, and some leave the picture. A meta's cannot start before it.
  Boxes any_boxes(const Spec& spec, int least_corner) {
    Boxes boxes(pick(random_, 0, 4));
    for (Box& box : boxes) {
      box = {pick(random_, least_corner, spec.width), pick(random_, least_corner, spec.height),
             pick(random_, 0, (spec.width / 2) + 6), pick(random_, 0, (spec.height / 2) + 6)};
    }
    return boxes;
  }

  BlurOptions any_options(const Spec& spec, const std::string& mode) {
    return {mode,
            any_number(0.1, pick(random_, 0, 3) == 0 ? 9 : 2.5),
            any_number(0.1, 3),
            2 * pick(random_, 1, pick(random_, 0, 3) == 0 ? 128 : 9),
            static_cast<std::uint32_t>(random_()),
            pick_from(random_, kRegions),
            any_boxes(spec, -5)};
  }

  /// The boxes of the options are fixed ones, and `metas` come with the buffer.
  void check(const Stream& stream, BlurOptions options, const Boxes& metas = {}) {
    const std::string line = line_of(options);
    const Image in = noise(stream.spec);
    const Image out =
        filter(line, stream, in, [&](GstBuffer* buffer) { add_regions(buffer, metas); });
    options.boxes.insert(options.boxes.end(), metas.begin(), metas.end());
    options.colour = stream.colour();
    options.interlaced = stream.interlaced;
    EXPECT_EQ(mismatch(out, in, options), "")
        << stream.caps() << " ! " << line << " with metas " << boxes_text(metas).substr(0, 200);
  }
};
FOR_EACH_BACKEND(Blur);

TEST(BlurProperties, HaveTheirRangesAndDefaults) {
  using testing::MatchesRegex;
  EXPECT_THAT(describe_number(kElement, "sigma"),
              MatchesRegex("gdouble from -1 to .*, default -1, controllable"));
  EXPECT_EQ(describe_number(kElement, "amount"), "gdouble from 0 to 10, default 1, controllable");
  EXPECT_EQ(describe_number(kElement, "block-size"),
            "gint from 0 to 2147483647, default 0, controllable");
  EXPECT_THAT(describe_number(kElement, "hold"),
              MatchesRegex("gdouble from 0 to .*, default 0.5, controllable"));
  EXPECT_THAT(describe_number(kElement, "margin"),
              MatchesRegex("gdouble from 0 to .*, default 0.15, controllable"));
}

TEST_P(Blur, EveryFormatInEveryMode) {
  for (const std::string& format : filter_formats()) {
    for (const char* mode : kModes) {
      check(any_stream(format, 19, 9), {mode, 1.2, 0.8, 6, 0x40c08020});
    }
  }
}

TEST_P(Blur, RandomSizesSettingsAndBoxes) {
  for (const char* mode : kModes) {
    check({{"I420", 1, 1}}, {mode});
    for (int round = 0; round < 14; ++round) {
      const Stream stream = any_stream();
      const BlurOptions options = any_options(stream.spec, mode);
      check(stream, options, any_boxes(stream.spec, 0));
    }
  }
}

TEST_P(Blur, RandomRowsOfSeveralTilesWithEachSizeOfTexel) {
  for (const char* format : {"I420", "NV12", "RGB", "BGRA", "AYUV"}) {
    // A GPU has one loop for a sigma of up to 2, and another for the rest.
    for (const double sigma : {0.5, 2.0, 2.1, 4.5}) {
      Stream stream = any_stream(format, pick(random_, 1000, 1040), 4 * pick(random_, 12, 14));
      stream.interlaced = pick(random_, 0, 2) == 0;
      BlurOptions options = any_options(stream.spec, kModes[pick(random_, 0, 1)]);
      options.sigma = sigma;
      options.region = pick(random_, 0, 1) == 0 ? "all" : "outside";
      check(stream, options);
    }
  }
}

TEST_P(Blur, TheEndsOfEachRange) {
  for (const BlurOptions& options : {BlurOptions{"gaussian", 0.001},
                                     {"gaussian", 64},
                                     {"sharpen", 64, 10},
                                     {"sharpen", 0.5, 10},
                                     {.mode = "pixelate", .block_size = 2},
                                     {.mode = "pixelate", .block_size = 256}}) {
    check({{"P016_LE", 270, 5}}, options);
    check({{"NV12", 3, 270}}, options);
    check({{"RGB", 270, 5}}, options);
  }
}

TEST_P(Blur, TheLargestBlocksSumDoesNotOverflow) {
  Image white({"GRAY16_LE", 256, 256});
  std::ranges::fill(white.components[0].words, 65535);
  EXPECT_EQ(difference(filter("cudablur mode=pixelate block-size=256", white), white), "");
}

TEST_P(Blur, LargeFramesAcrossBands) {
  check({{"NV12", 1280, 720}}, {.sigma = 1, .region = "outside", .boxes = {{101, 33, 301, 600}}});
  check({{"GRAY8", 1281, 1023}},
        {.mode = "pixelate", .block_size = 14, .region = "inside", .boxes = {{5, 7, 1100, 990}}});
}

TEST_P(Blur, TheDefaultIsAGaussianOverEverythingWithNoBias) {
  const Image in = noise({"RGB", 120, 90});
  const Image out = filter(kElement, in);
  EXPECT_EQ(mismatch(out, in, {}), "");
  EXPECT_NEAR(mean_error(out, reference::blur(in, {})), 0, 0.05);
}

TEST_P(Blur, OneBrightSampleSpreadsAsFarAsThreeSigmaRoundedUp) {
  Image in({"GRAY16_LE", 21, 1});
  in.components[0].at(10, 0) = 65535;
  const std::vector<int> row = filter("cudablur sigma=1.1", in).components[0].words;
  EXPECT_NEAR(row[10], 23768.6, 1);
  EXPECT_NEAR(row[14], 32, 1);
  EXPECT_EQ(row[15], 0);
}

TEST_P(Blur, AFlatPictureStaysFlatUpToTheEdges) {
  for (const char* mode : {"gaussian", "sharpen", "pixelate"}) {
    const Harness harness(with_backend(line_of({mode, 3.3, 10, 6})));
    for (const std::string& format : filter_formats()) {
      const Image in = flat({format, 27, 7});
      EXPECT_EQ(difference(harness.pass(in), in), "") << mode;
    }
  }
}

TEST_P(Blur, TheRegionHasTheBytesOfAllAndTheRestThoseOfTheInput) {
  for (const char* format : {"BGRx", "RGB10A2_LE", "UYVY", "A420", "P010_10LE", "I420_10BE"}) {
    for (const char* mode : kModes) {
      // With stray bits, which must stay outside the region.
      const Image in = Image::noise({format, 37, 21}, random_);
      BlurOptions options{mode, 2, 1, 6};
      const Image all = filter(line_of(options), in);
      EXPECT_EQ(mismatch(all, in, options), "") << mode;
      options.boxes = {{3, 5, 10, 8}, {9, 9, 13, 30}, {-4, -4, 5, 5}};
      for (const char* region : {"inside", "outside"}) {
        options.region = region;
        Image expected = in;
        for (int index = 0; index < 3; ++index) {
          const std::vector<int> mask = region_of(in.spec, index, options).words;
          for (std::size_t at = 0; at < mask.size(); ++at) {
            if (mask[at] != 0) {
              expected.components[index].words[at] = all.components[index].words[at];
            }
          }
        }
        EXPECT_EQ(difference(filter(line_of(options), in), expected), "") << line_of(options);
      }
    }
  }
}

TEST_P(Blur, TheSpareLumaOfAnOddRowRepeatsTheLastOutsideTheRegionToo) {
  const Bytes row{1, 2, 3, 4, 5, 6, 7, 8};
  for (const auto& [format, expected] : {std::pair{"YUY2", Bytes{1, 2, 3, 4, 5, 6, 5, 8}},
                                         std::pair{"UYVY", Bytes{1, 2, 3, 4, 5, 6, 7, 6}}}) {
    const Harness harness(with_backend("cudablur region=outside boxes=0,0,3,1"));
    harness.set_input(Spec{format, 3, 1});
    const Buffer out = harness.pass(Buffer(gst_buffer_new_memdup(row.data(), row.size())));
    const Mapped mapped(out.get(), GST_MAP_READ);
    EXPECT_EQ(Bytes(mapped.bytes().begin(), mapped.bytes().end()), expected) << format;
  }
}

TEST_P(Blur, AChromaSampleIsInTheRegionIfAnyOfItsPixelsIs) {
  const Image in({"I420", 8, 2});
  const std::string line = "cudablur mode=fill boxes=\"1,0,3,2;7,1,1,1\" region=";
  EXPECT_THAT(filter(line + "inside", in).components[1].words, ElementsAre(128, 128, 0, 128));
  EXPECT_THAT(filter(line + "outside", in).components[1].words, ElementsAre(128, 0, 128, 128));
}

TEST_P(Blur, WithNoBoxesInsideIsNothingAndOutsideIsEverything) {
  const Image in = noise({"NV12", 35, 9});
  EXPECT_EQ(difference(filter("cudablur region=inside", in), in), "");
  EXPECT_EQ(difference(filter(plain() + "region=outside", in), filter(kElement, in)), "");
}

TEST_P(Blur, AnInterlacedFrameIsTreatedFieldByField) {
  for (const char* mode : kModes) {
    for (const Spec& spec : {Spec{"NV12", 34, 28}, Spec{"I420_10LE", 9, 4}, Spec{"UYVY", 34, 21},
                             Spec{"RGBA", 5, 1}}) {
      const Stream stream{.spec = spec, .interlaced = true};
      check(stream, {mode, 2.6, 1, 6});
      check(stream, {mode, 1.2, 1, 4, 0xff8040c0, "inside", {{3, 1, 9, 1}, {2, 6, 20, 5}}});
      check(stream, any_options(spec, mode));
    }
  }
}

TEST_P(Blur, NeitherFieldLeaksIntoTheOther) {
  Image in = flat({"I420", 20, 24});
  for (Component& component : in.components) {
    for (int y = 1; y < component.height; y += 2) {
      std::fill_n(&component.at(0, y), component.width, component.at(0, 0) ^ 0x80);
    }
  }
  for (const char* mode : {"gaussian", "sharpen", "pixelate"}) {
    EXPECT_EQ(difference(filter(line_of({mode, 4}), {.spec = in.spec, .interlaced = true}, in), in),
              "")
        << mode;
  }
}

TEST_P(Blur, NeutralSettingsArePassthroughUntilTheyChange) {
  const Image in = noise({"NV12", 35, 9});
  const Harness harness(with_backend("cudablur sigma=0"));
  EXPECT_TRUE(passes_through(harness, in.spec));
  harness.set(kElement, "mode", "sharpen");
  EXPECT_TRUE(passes_through(harness, in.spec));
  EXPECT_EQ(harness.stats(kElement).uploaded, 0U);
  harness.set(kElement, "sigma", "2");
  EXPECT_EQ(mismatch(harness.pass(in), in, {"sharpen", 2}), "");
  harness.set(kElement, "amount", "0");
  EXPECT_TRUE(passes_through(harness, in.spec));

  // Each mode goes by its own settings alone.
  harness.set(kElement, "mode", "gaussian");
  EXPECT_EQ(mismatch(harness.pass(in), in, {"gaussian", 2}), "");
  harness.set(kElement, "sigma", "0");
  for (const char* mode : {"pixelate", "fill"}) {
    harness.set(kElement, "mode", mode);
    EXPECT_EQ(mismatch(harness.pass(in), in, {mode}), "") << mode;
  }
}

TEST_P(Blur, EachPropertyTakesEffectOnTheNextFrame) {
  const Image in = noise({"I420", 35, 21});
  const Harness harness(with_backend("cudablur mode=pixelate"));
  BlurOptions options{"pixelate"};
  EXPECT_EQ(mismatch(harness.pass(in), in, options), "");
  const auto after_setting = [&](const char* name, const char* value) {
    harness.set(kElement, name, value);
    return mismatch(harness.pass(in), in, options);
  };
  options.block_size = 6;
  EXPECT_EQ(after_setting("block-size", "6"), "");
  options.region = "inside";
  EXPECT_EQ(after_setting("region", "inside"), "");
  options.boxes = {{3, 4, 20, 9}};
  EXPECT_EQ(after_setting("boxes", "3,4,20,9"), "");
  options.mode = "fill";
  EXPECT_EQ(after_setting("mode", "fill"), "");
  options.color = 0x00c08040;
  EXPECT_EQ(after_setting("color", "0x00c08040"), "");
  options.boxes = {};
  EXPECT_EQ(after_setting("boxes", ""), "");
}

TEST_P(Blur, AControllerTakesItInAndOutOfPassthrough) {
  const Image in = noise({"I420", 16, 8});
  const std::vector sigmas{0.0, 2.0, 0.5, 0.0, 3.0};
  const Harness harness(with_backend("cudablur sigma=0"));
  control(harness.element(kElement), "sigma", sigmas);
  harness.set_input(in.spec);
  for (int second = 0; const double sigma : sigmas) {
    EXPECT_EQ(mismatch(pass_at_second(harness, in, second++), in, {.sigma = sigma}), "") << sigma;
  }
}

/// These work on a coarse grid.
class LargeBlur : public Blur {
 protected:
  /// Black and white in patches with hard edges, and stripes, which a grid could alias.
  Image patches(const Spec& spec) {
    Image image = noise(spec);
    for (int index = 0; index < std::min(spec.components(), 3); ++index) {
      const Component& component = image.components[index];
      const int period = pick(random_, 1, 9);
      const int edge_x = pick(random_, 0, component.width);
      const int edge_y = pick(random_, 0, component.height);
      for (int y = 0; y < component.height; ++y) {
        for (int x = 0; x < component.width; ++x) {
          const bool white = x < edge_x ? y < edge_y : ((y < edge_y ? x : y) / period) % 2 == 0;
          image.set_value(index, x, y, white ? spec.max(index) : 0);
        }
      }
    }
    return image;
  }

  void check_patches(const Stream& stream, BlurOptions options) {
    const Image in = patches(stream.spec);
    const Image out = filter(line_of(options), stream, in);
    options.interlaced = stream.interlaced;
    const double tolerance = options.mode == "pixelate" ? 0.501 : stream.spec.max() / 255.0;
    EXPECT_EQ(difference(out, blur(in, options), tolerance), "")
        << stream.caps() << " ! " << line_of(options);
  }
};
FOR_EACH_BACKEND(LargeBlur);

TEST_P(LargeBlur, EveryFormatInEveryMode) {
  for (const std::string& format : filter_formats()) {
    for (const char* mode : {"gaussian", "sharpen", "pixelate"}) {
      const bool is_wide = pick(random_, 0, 1) == 0;
      const int length = pick(random_, 259, 330);
      const int breadth = pick(random_, 1, 9);
      Stream stream{{format, is_wide ? length : breadth, is_wide ? breadth : length}};
      stream.interlaced = pick(random_, 0, 1) == 0;
      // GStreamer has no room for the chroma of a part of four interlaced rows.
      stream.spec.height =
          stream.interlaced ? (stream.spec.height + 3) / 4 * 4 : stream.spec.height;
      check_patches(stream, {mode, any_number(12, 120), any_number(0.5, 10), 258, 0,
                             pick_from(random_, kRegions), any_boxes(stream.spec, -5)});
    }
  }
}

TEST_P(LargeBlur, SigmasUpTo1024OnEdgesStripesAndBorders) {
  for (const double sigma : {12.1, 16.0, 64.0, 96.0}) {
    check_patches({{"GRAY16_LE", 170, 150}}, {.sigma = sigma});
  }
  check_patches({.spec = {"NV12", 150, 132}, .interlaced = true}, {.sigma = 70});
  check_patches({{"GRAY16_LE", 3300, 2}}, {.sigma = 1024});
  check_patches({.spec = {"P016_LE", 2, 1700}, .interlaced = true}, {"sharpen", 300, 10});
  check_patches({.spec = {"RGB", 1, 1}, .interlaced = true}, {.sigma = 1024});
  check_patches({.spec = {"GRAY8", 5, 333}, .interlaced = true}, {.sigma = 100});
}

TEST_P(LargeBlur, APictureOfSeveralPatchesHasNoSeams) {
  check_patches({{"NV12", 4300, 2}}, {.sigma = 13});
  check_patches({.spec = {"I420", 2, 4300}, .interlaced = true}, {.sigma = 13});
  check_patches({{"RGB", 4300, 3}}, {.mode = "pixelate", .block_size = 2});
  check_patches({{"YUY2", 1101, 3}}, {"sharpen", 65, 10, 2, 0, "inside", {{500, 1, 30, 1}}});
}

TEST_P(LargeBlur, ALargerSigmaCountsAs1024) {
  const Image in = patches({"GRAY16_LE", 900, 3});
  EXPECT_EQ(difference(filter("cudablur sigma=1e30", in), filter("cudablur sigma=1024", in)), "");
}

TEST_P(LargeBlur, AFlatPictureStaysFlat) {
  for (const int level : {0, 1, 40001, 65535}) {
    Image in({"GRAY16_LE", 700, 90});
    std::ranges::fill(in.components[0].words, level);
    for (const BlurOptions& options :
         {BlurOptions{"gaussian", 65}, {"gaussian", 1024}, {"sharpen", 80, 10}}) {
      EXPECT_EQ(difference(filter(line_of(options), in), in), "") << line_of(options);
    }
  }
}

TEST_P(LargeBlur, ABlockMayBeTheWholePicture) {
  // The sums need more than 32 bits.
  for (const Spec& spec : {Spec{"GRAY16_LE", 32768, 6}, Spec{"GRAY16_LE", 6, 32768}}) {
    Image in(spec);
    std::vector<int>& words = in.components[0].words;
    std::ranges::fill(words, 65535);
    std::fill_n(words.begin(), words.size() / 8, 65535 - 800);
    Image expected(spec);
    std::ranges::fill(expected.components[0].words, 65535 - 100);
    EXPECT_EQ(difference(filter("cudablur mode=pixelate block-size=2147483647", in), expected), "");
  }
}

TEST_P(LargeBlur, BandsAndRegionsChangeNoByte) {
  const Image in = noise({"NV12", 1000, 1100});
  for (BlurOptions options :
       {BlurOptions{"gaussian", 66}, {.mode = "pixelate", .block_size = 262}}) {
    const Image all = filter(line_of(options), in);
    options.region = "inside";
    options.boxes = {{301, 333, 401, 555}};
    Image expected = in;
    for (int index = 0; index < 3; ++index) {
      const std::vector<int> mask = region_of(in.spec, index, options).words;
      for (std::size_t at = 0; at < mask.size(); ++at) {
        expected.components[index].words[at] =
            (mask[at] != 0 ? all : in).components[index].words[at];
      }
    }
    EXPECT_EQ(difference(filter(line_of(options), in), expected), "") << options.mode;
  }
}

using BlurPrivacy = Blur;
FOR_EACH_BACKEND(BlurPrivacy);

TEST_P(BlurPrivacy, EachFrameGoesByItsOwnBoxes) {
  const Image in = noise({"NV12", 48, 32});
  const Harness harness(with_backend(plain() + "region=inside"));
  harness.set_input(in.spec);
  // All are pushed before any is read, so that one frame's boxes could overtake another's work.
  std::vector<std::pair<Boxes, Buffer>> frames;
  for (int frame = 0; frame < 16; ++frame) {
    const Boxes boxes = frame % 4 == 0 ? Boxes() : any_boxes(in.spec, 0);
    Buffer buffer = make_buffer(in);
    add_regions(buffer.get(), boxes);
    frames.emplace_back(boxes, harness.pass(std::move(buffer)));
  }
  for (const auto& [boxes, out] : frames) {
    EXPECT_EQ(mismatch(harness.read(out), in, {.region = "inside", .boxes = boxes}), "");
    EXPECT_EQ(gst_buffer_get_n_meta(out.get(), GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
              boxes.size());
  }
}

TEST_P(BlurPrivacy, HugeCoordinatesNeitherWrapNorOverflow) {
  const Stream stream{{"NV12", 48, 32}};
  for (const char* region : {"inside", "outside"}) {
    for (const Box& box : {Box{11, 13, G_MAXINT, G_MAXINT},
                           {-2000000000, -2000000000, 2000000011, 2000000013},
                           {G_MININT, 3, G_MAXINT, 5},
                           {G_MAXINT, G_MAXINT, G_MAXINT, G_MAXINT}}) {
      check(stream, {.mode = "fill", .region = region, .boxes = {box}});
    }
    for (const Box& box : {Box{11, 13, G_MAXUINT, G_MAXUINT},
                           {0, 0, 0x80000000, 7},
                           {47, 31, G_MAXINT, G_MAXINT},
                           {0x80000000, 0, 20, 20}}) {
      check(stream, {.mode = "fill", .region = region}, {box});
    }
  }
}

TEST_P(BlurPrivacy, AMetaMayStartLeftOfAndAboveThePicture) {
  check({{"NV12", 48, 32}}, {.mode = "fill", .region = "inside"}, {{-5, -3, 20, 11}});
}

TEST_P(BlurPrivacy, MetasAreOfTheWholeFrameThatACropMetaShowsPartOf) {
  const Image whole({"GRAY8", 48, 32});
  const Harness harness(with_backend(plain() + "mode=fill region=inside color=0xffffff"));
  harness.set_input(Spec{"GRAY8", 6, 1});
  Buffer buffer = make_buffer(whole, Layout::usual(whole.spec));
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(buffer.get());
  crop->x = 10;
  crop->y = 7;
  crop->width = 6;
  crop->height = 1;
  add_regions(buffer.get(), {{12, 7, 3, 1}});
  EXPECT_THAT(harness.read(harness.pass(std::move(buffer))).components[0].words,
              ElementsAre(0, 0, 255, 255, 255, 0));
}

TEST_P(Blur, AnOddBlockSizeIsRoundedUp) {
  const Image in = noise({"NV12", 24, 16});
  for (const int size : {1, 7}) {
    EXPECT_EQ(mismatch(filter(line_of({.mode = "pixelate", .block_size = size}), in), in,
                       {.mode = "pixelate", .block_size = size + 1}),
              "");
  }
}

TEST_P(BlurPrivacy, RoiTypePicksAmongMetasAndLeavesFixedBoxes) {
  const Image in = noise({"RGB", 48, 32});
  const Box fixed{1, 1, 5, 5};
  const Box face{10, 10, 8, 8};
  const Box car{30, 20, 9, 9};
  const Harness harness(with_backend(plain() + "region=inside boxes=\"1,1,5,5\" roi-type=face"));
  harness.set_input(in.spec);
  const auto unless_treated = [&](const Boxes& boxes) {
    Buffer buffer = make_buffer(in);
    add_regions(buffer.get(), {car}, "car");
    add_regions(buffer.get(), {face});
    return mismatch(harness.read(harness.pass(std::move(buffer))), in,
                    {.region = "inside", .boxes = boxes});
  };
  EXPECT_EQ(unless_treated({fixed, face}), "");
  harness.set(kElement, "roi-type", "car");
  EXPECT_EQ(unless_treated({fixed, car}), "");
  harness.set(kElement, "roi-type", "a type that nothing has");
  EXPECT_EQ(unless_treated({fixed}), "");
  harness.set(kElement, "roi-type", "");
  EXPECT_EQ(unless_treated({fixed, face, car}), "");
}

TEST_P(BlurPrivacy, ATypeThatFirstTurnsUpWhilePlayingIsHonoured) {
  // GLib knows a name only once it has been used, and never forgets it.
  const Owned<gchar> type(g_uuid_string_random());
  const Image in = noise({"RGB", 16, 16});
  const Harness harness(with_backend(plain() + "region=inside roi-type=" + type.get()));
  EXPECT_EQ(difference(harness.pass(in), in), "");
  Buffer buffer = make_buffer(in);
  add_regions(buffer.get(), {{2, 3, 8, 8}}, type.get());
  EXPECT_EQ(mismatch(harness.read(harness.pass(std::move(buffer))), in,
                     {.region = "inside", .boxes = {{2, 3, 8, 8}}}),
            "");
}

/// Single pixels of a frame 130 wide, no two of which touch.
Boxes dots(int count) {
  Boxes boxes;
  for (int index = 0; index < count; ++index) {
    boxes.push_back({2 * (index % 65), 2 * (index / 65), 1, 1});
  }
  return boxes;
}

TEST_P(BlurPrivacy, EachOf4096BoxesIsHonouredAndOneMoreTreatsTheWholeFrame) {
  const Image in = noise({"GRAY8", 130, 130});
  for (const std::string region : {"inside", "outside"}) {
    SCOPED_TRACE(region);
    const Harness harness(with_backend(plain() + "mode=fill region=" + region));
    const BlurOptions boxed{.mode = "fill", .region = region, .boxes = dots(4096)};
    EXPECT_EQ(mismatch(pass_with_regions(harness, in, dots(4096)), in, boxed), "");
    EXPECT_EQ(harness.warnings().size(), 0U);
    for (const int count : {4097, 4200}) {
      EXPECT_EQ(mismatch(pass_with_regions(harness, in, dots(count)), in, {"fill"}), "");
    }
    EXPECT_EQ(mismatch(pass_with_regions(harness, in, dots(4096)), in, boxed), "");
    ASSERT_EQ(harness.warnings().size(), 1U);
    EXPECT_THAT(harness.warnings()[0].text, testing::ContainsRegex("4,?096"));
  }
}

TEST_P(BlurPrivacy, FixedBoxesCountTowardsTheLimit) {
  const Image in = noise({"GRAY8", 130, 130});
  const Harness harness(with_backend(plain() + "mode=fill region=inside"));
  harness.set(kElement, "boxes", boxes_text(dots(4096)));
  EXPECT_EQ(
      mismatch(harness.pass(in), in, {.mode = "fill", .region = "inside", .boxes = dots(4096)}),
      "");
  EXPECT_EQ(mismatch(pass_with_regions(harness, in, {{1, 1, 1, 1}}), in, {"fill"}), "");
  harness.set(kElement, "boxes", boxes_text(dots(4097)));
  EXPECT_EQ(mismatch(harness.pass(in), in, {"fill"}), "");
}

TEST_P(BlurPrivacy, MalformedBoxesAtStartAreAnError) {
  for (const std::string boxes : kMalformedBoxes) {
    EXPECT_THAT(start_error("cudablur region=inside boxes=\"" + boxes + '"'), HasSubstr("boxes"))
        << boxes;
  }
}

TEST_P(BlurPrivacy, MalformedBoxesWhilePlayingAreAWarningAndTheOldOnesGoOn) {
  const Image in = noise({"RGB", 24, 16});
  const BlurOptions options{.region = "inside", .boxes = {{9, 7, 10, 8}}};
  for (const char* boxes : kMalformedBoxes) {
    SCOPED_TRACE(boxes);
    const Harness harness(with_backend(line_of(options)));
    const Image before = harness.pass(in);
    EXPECT_EQ(mismatch(before, in, options), "");
    harness.set(kElement, "boxes", boxes);
    EXPECT_THAT(pass_until_warning(harness, in, before), HasSubstr("boxes"));
  }
}

TEST_P(BlurPrivacy, MalformedBoxesDoNotUndoGoodOnesThatNoFrameHasSeen) {
  const Image in = noise({"RGB", 24, 16});
  const Harness harness(with_backend(plain() + "region=inside boxes=0,0,2,2"));
  std::ignore = harness.pass(in);
  harness.set(kElement, "boxes", "9,7,10,8");
  harness.set(kElement, "boxes", "9,7,10,8;1,2,3");
  EXPECT_EQ(mismatch(harness.pass(in), in, {.region = "inside", .boxes = {{9, 7, 10, 8}}}), "");
  EXPECT_EQ(harness.warnings().size(), 1U);
}

class BlurFaults : public Blur {
 protected:
  static constexpr std::size_t kFrames = 3;

  /// Whether there was an error. Each frame that can be read must be the expected one.
  static bool play(const std::string& line, const Image& expected) {
    Pipeline pipeline(
        with_backend("cudagradientsrc backend=cpu num-buffers=" + std::to_string(kFrames) + " ! " +
                     expected.spec.caps() + " ! " + line + " ! appsink sync=false"));
    const std::vector<Sample> samples = pipeline.collect();
    pipeline.stop();
    std::size_t readable = 0;
    for (const Sample& sample : samples) {
      GstBuffer* buffer = gst_sample_get_buffer(sample.get());
      if (GstMapInfo info; gst_buffer_map(buffer, &info, GST_MAP_READ) != FALSE) {
        gst_buffer_unmap(buffer, &info);
        EXPECT_EQ(difference(read_sample(sample.get()), expected), "");
        ++readable;
      }
    }
    EXPECT_TRUE(readable == kFrames || !pipeline.errors().empty());
    return !pipeline.errors().empty();
  }
};
FOR_EACH_DEVICE(BlurFaults);

TEST_P(BlurFaults, AfterAFailedGpuCallNoFrameLeavesUntreated) {
  const Image source = reference::gradient({"RGBA", 64, 48});
  for (const char* mode : {"gaussian", "pixelate"}) {
    const std::string line =
        line_of({.mode = mode, .sigma = 8, .region = "inside", .boxes = {{0, 0, 40, 30}}});
    const Image expected = Harness(on_backend(line, "cpu")).pass(source);
    ASSERT_NE(difference(expected, source), "");
    gpu_calls::reset();
    ASSERT_FALSE(play(line, expected));
    int failures = 0;
    for (const auto& [site, visits] : gpu_calls::sites()) {
      for (const int visit : std::set{0, visits / 2, visits - 1}) {
        SCOPED_TRACE(line + ": " + site + " visit " + std::to_string(visit));
        gpu_calls::reset();
        gpu_calls::fail(site, visit);
        const bool failed = play(line, expected);
        EXPECT_EQ(failed, gpu_calls::has_failed());
        EXPECT_EQ(gpu_calls::leaks(), "");
        failures += failed ? 1 : 0;
      }
    }
    EXPECT_GE(failures, 12);
  }
}

}  // namespace
}  // namespace test::blur_test
