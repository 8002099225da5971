// cudajpegdec's pictures, whole and damaged.
#include "tests/support/jpeg_test.hpp"

#include <gmock/gmock.h>

#include "tests/support/gpu_calls.hpp"

namespace test::jpeg_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Coding = JpegStyle::Coding;

struct Sampling {
  const char* format;
  std::vector<JpegStyle::Factors> factors;
};

const std::vector<Sampling> samplings{{"Y42B", {{2, 1}, {}, {}}},
                                      {"I420", {{2, 2}, {}, {}}},
                                      {"Y444", {{}, {}, {}}},
                                      {"GRAY8", {{}}}};

Bytes picture(int seed, const JpegStyle& style = {}) {
  return make_jpeg(150, 91, style, seed);
}

class JpegPictures : public JpegTest {
 protected:
  static void expect_one_error(const Bytes& jpeg, const testing::Matcher<std::string>& text,
                               const std::string& caps = "image/jpeg") {
    const Harness harness("cudajpegdec");
    harness.set_input(caps);
    EXPECT_EQ(harness.push(make_buffer(jpeg)), GST_FLOW_ERROR);
    EXPECT_EQ(gpu_calls::count("cudaMallocPitch"), 0);
    harness.stop();
    ASSERT_EQ(harness.errors().size(), 1U);
    EXPECT_THAT(harness.errors()[0].text, text);
  }
};
FOR_EACH_DEVICE(JpegPictures);

TEST_P(JpegPictures, SizeAndSamplingMayChangeWithEachFrame) {
  const JpegHarness harness;
  int seed = 0;
  // The last two are more than a hardware engine takes.
  for (const auto& [width, height] :
       {std::pair{320, 240}, {321, 243}, {1, 1}, {7, 5}, {17, 33}, {32768, 9}, {9, 17000}}) {
    for (const auto& [format, factors] : samplings) {
      EXPECT_EQ(mistakes(harness, make_jpeg(width, height, {factors}, ++seed), format), "")
          << width << 'x' << height << ' ' << format;
    }
  }
  EXPECT_EQ(mistakes(harness, make_jpeg(1920, 1080)), "");
}

TEST_P(JpegPictures, EachCodingWithAndWithoutRestarts) {
  const JpegHarness harness;
  int seed = 0;
  for (const auto& [format, factors] : samplings) {
    for (const int interval : {0, 1, 7}) {
      for (const Coding coding : {Coding::baseline, Coding::progressive, Coding::own_tables,
                                  Coding::scan_each_component}) {
        const int quality = std::array{5, 85, 100}[++seed % 3];
        EXPECT_EQ(mistakes(harness, picture(seed, {factors, coding, interval, quality}), format),
                  "")
            << format << ", coding " << static_cast<int>(coding) << ", interval " << interval;
      }
    }
  }
}

TEST_P(JpegPictures, OnlyTheRatiosOfTheFactorsCount) {
  const JpegHarness harness;
  int seed = 0;
  for (const auto& [format, factors] : std::vector<Sampling>{{"Y42B", {{2, 2}, {1, 2}, {1, 2}}},
                                                             {"Y42B", {{4, 1}, {2, 1}, {2, 1}}},
                                                             {"Y444", {{1, 2}, {1, 2}, {1, 2}}},
                                                             {"Y444", {{2, 1}, {2, 1}, {2, 1}}},
                                                             {"GRAY8", {{2, 2}}}}) {
    for (const Coding coding : {Coding::baseline, Coding::progressive}) {
      EXPECT_EQ(mistakes(harness, picture(++seed, {factors, coding, 3}), format), "") << seed;
    }
  }
}

TEST_P(JpegPictures, ACameraMayLeaveOutTablesAndAddBytes) {
  const JpegHarness harness;
  int seed = 0;
  for (const Bytes& tail : {Bytes(), Bytes(999), Bytes(3, 0xff), picture(99)}) {
    // So that the tables of the frame before would be wrong.
    ASSERT_EQ(mistakes(harness, picture(++seed, {.coding = Coding::own_tables})), "");
    Bytes jpeg = without_huffman_tables(picture(++seed, {.restart_interval = 10}));
    jpeg.insert(jpeg.end(), tail.begin(), tail.end());
    EXPECT_EQ(mistakes(harness, jpeg), "") << tail.size();
  }
}

TEST_P(JpegPictures, TheInputMayBeReusedAsSoonAsThePushReturns) {
  const JpegHarness harness;
  std::vector<Bytes> jpegs;
  std::vector<Buffer> inputs;
  for (int seed = 0; seed < 12; ++seed) {
    const Coding coding = seed % 6 < 4 ? Coding::baseline : Coding::progressive;
    inputs.push_back(
        make_buffer(jpegs.emplace_back(make_jpeg(640, 480, {.coding = coding}, seed))));
  }
  for (const Buffer& input : inputs) {
    ASSERT_EQ(harness.push(Buffer(gst_buffer_ref(input.get()))), GST_FLOW_OK);
    std::ranges::fill(Mapped(input.get(), GST_MAP_WRITE).bytes(), 0x55);
  }
  for (const Bytes& jpeg : jpegs) {
    EXPECT_EQ(difference(harness.read(harness.pull()), expected(jpeg), kTolerance), "");
  }
}

TEST_P(JpegPictures, DamagedFramesAreDroppedAndTheNextIsRight) {
  const Bytes whole = picture(0, {.restart_interval = 4});
  const auto changed = [&](std::uint8_t marker, std::size_t offset, std::uint8_t value) {
    Bytes jpeg = whole;
    jpeg[find_marker(jpeg, marker) + offset] = value;
    return make_buffer(jpeg);
  };
  Bytes with_hole = whole;
  with_hole.erase(with_hole.begin() + 1000, with_hole.begin() + 2000);
  std::vector<Buffer> damaged;
  damaged.emplace_back(gst_buffer_new());
  damaged.push_back(make_buffer(Bytes(whole.begin() + 100, whole.end())));
  damaged.push_back(make_buffer(Bytes(whole.begin(), whole.begin() + 100)));
  damaged.push_back(make_buffer(Bytes(whole.begin(), whole.end() - 1000)));
  damaged.push_back(make_buffer(with_hole));
  // Only the decoder sees these: too many codes, and a quantization table that is not there.
  damaged.push_back(changed(0xc4, 5, 200));
  damaged.push_back(changed(0xc0, 12, 3));
  GST_BUFFER_FLAG_SET(damaged.emplace_back(make_buffer(whole)).get(), GST_BUFFER_FLAG_CORRUPTED);

  const JpegHarness harness;
  for (guint done = 0; done < damaged.size(); ++done) {
    EXPECT_EQ(harness.push(std::move(damaged[done])), GST_FLOW_OK);
    ASSERT_EQ(harness.frames_out(), done);
    const Bytes jpeg = picture(static_cast<int>(done) + 1);
    const Buffer next = harness.pass(make_buffer(jpeg));
    EXPECT_TRUE(GST_BUFFER_IS_DISCONT(next.get()));
    EXPECT_EQ(difference(harness.read(next), expected(jpeg), kTolerance), "") << done;
  }
  EXPECT_EQ(harness.stats("cudajpegdec").frames, damaged.size());
  harness.stop();
  EXPECT_EQ(harness.error_text(), "");
}

TEST_P(JpegPictures, DamagedFramesCountTowardsMaxErrors) {
  const JpegHarness harness("cudajpegdec max-errors=2");
  Bytes cut = picture(0);
  cut.resize(cut.size() / 2);
  EXPECT_EQ(harness.push(make_buffer(cut)), GST_FLOW_OK);
  EXPECT_EQ(harness.push(make_buffer(cut)), GST_FLOW_OK);
  EXPECT_EQ(harness.push(make_buffer(cut)), GST_FLOW_ERROR);
  EXPECT_EQ(harness.error_text(), "cudajpegdec: The JPEG is cut\n");
}

TEST_P(JpegPictures, NoiseInTablesOrDataNeverEndsTheStream) {
  expect_noise_to_pass();
}

TEST_P(JpegPictures, OtherKindsAreAnErrorThatNamesJpegdec) {
  expect_one_error(picture(0, {{{4, 1}, {}, {}}}), AllOf(HasSubstr("4x1"), HasSubstr("jpegdec")));
  expect_one_error(picture(0, {{{}, {}, {}, {}}}), AllOf(HasSubstr("CMYK"), HasSubstr("jpegdec")));
  Bytes fields = picture(0);
  const Bytes second = picture(1);
  fields.insert(fields.end(), {0, 0});
  fields.insert(fields.end(), second.begin(), second.end());
  expect_one_error(fields, AllOf(HasSubstr("two fields"), HasSubstr("jpegdec")),
                   "image/jpeg,width=150,height=182");
}

TEST_P(JpegPictures, ASizePastTheLimitsIsAnErrorBeforeAnyAllocation) {
  const auto claiming = [](int width, int height) {
    Bytes jpeg = picture(0);
    for (std::size_t at = find_marker(jpeg, 0xc0) + 5;
         const int byte : {height >> 8, height & 255, width >> 8, width & 255}) {
      jpeg[at++] = byte;
    }
    return jpeg;
  };
  expect_one_error(claiming(32769, 8), "A 32769x8 Y42B frame is over the limit of 32768 a side");
  expect_one_error(claiming(65535, 65535), HasSubstr("over the limit of 32768 a side"));
  expect_one_error(claiming(30000, 20000), "A 30000x20000 Y42B frame is over the limit of 1 GiB");
}

}  // namespace
}  // namespace test::jpeg_test
