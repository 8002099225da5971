#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/reference.hpp"

namespace test::gray_test {
namespace {

class Gray : public BackendTest {
 protected:
  Random random_{3};
};
FOR_EACH_BACKEND(Gray);

TEST_P(Gray, EachMatrixWeighsThePrimaries) {
  Image colours({"RGB", 4, 1});
  colours.components[0].words = {255, 0, 0, 255};
  colours.components[1].words = {0, 255, 0, 255};
  colours.components[2].words = {0, 0, 255, 255};
  const Harness harness(with_backend("cudagray"));
  EXPECT_EQ(harness.pass(colours).components[0].words, (std::vector{76, 150, 29, 255}));
  harness.set("cudagray", "matrix", "bt709");
  EXPECT_EQ(harness.pass(colours).components[0].words, (std::vector{54, 182, 18, 255}));
  harness.set("cudagray", "matrix", "bt2020");
  EXPECT_EQ(harness.pass(colours).components[0].words, (std::vector{67, 173, 15, 255}));
}

TEST_P(Gray, LimitedRangeExpandsAtEveryHeightAndInEveryLayout) {
  const Harness harness(with_backend("cudagray"));
  for (const char* format : {"I420", "YUY2", "UYVY"}) {
    for (const int height : {480, 720}) {
      Image in = Image::noise({format, 4, height}, random_);
      std::ranges::copy(std::array{16, 126, 235, 0}, in.components[0].words.begin());
      const Image out = harness.pass(in);
      EXPECT_EQ(std::vector(out.components[0].words.begin(), out.components[0].words.begin() + 4),
                (std::vector{0, 128, 255, 0}));
      EXPECT_EQ(out.spec.levels, Levels::full);
      EXPECT_NE(harness.output_field("colorimetry"), "");
    }
  }
}

TEST_P(Gray, DownstreamChoosesTheFormat) {
  for (const std::string wanted : {"GRAY8", "GRAY16_LE", "GRAY16_BE", "NV12", "I420"}) {
    const Harness harness(with_backend("cudagray"), "video/x-raw,format=" + wanted);
    for (const char* format :
         {"BGRA", "NV12", "UYVY", "P010_10LE", "GBR_12LE", "GRAY8", "GRAY16_BE"}) {
      for (const Levels levels : {Levels::usual, Levels::full, Levels::limited}) {
        const Image in = Image::noise({format, 35, 9, levels}, random_);
        const Spec expected = reference::gray_output(in.spec, wanted);
        const Image out = harness.pass(in);
        EXPECT_EQ(out.spec.is_limited(), expected.is_limited()) << in.spec << " to " << wanted;
        EXPECT_EQ(difference(out, reference::gray(in, expected)), "") << in.spec;
      }
    }
  }
}

TEST_P(Gray, TheInputsOwnFormatKeepsAlphaAndColorimetry) {
  for (const std::string& format : template_formats("cudagray")) {
    const Harness harness(with_backend("cudagray"), "video/x-raw,format=" + format);
    const Image in = Image::noise({format, 35, 9}, random_);
    const Image out = harness.pass(in);
    EXPECT_EQ(out.spec.is_limited(), in.spec.is_limited());
    EXPECT_EQ(difference(out, reference::gray(in, in.spec)), "");
  }
}

TEST_P(Gray, TakesTheFirstOutputThatDownstreamAllows) {
  const auto chosen = [&](const char* input, const std::string& allowed) {
    const Harness harness(with_backend("cudagray"), "video/x-raw,format={" + allowed + "}");
    return harness.pass(Image({input, 8, 8})).spec.format;
  };
  EXPECT_EQ(chosen("RGBA", "I420,NV12,RGBA,GRAY16_BE,GRAY8"), "GRAY8");
  EXPECT_EQ(chosen("RGBA", "I420,NV12,RGBA,GRAY16_BE"), "GRAY16_BE");
  EXPECT_EQ(chosen("RGBA", "I420,NV12,RGBA"), "RGBA");
  EXPECT_EQ(chosen("RGBA", "I420,NV12,BGRA"), "NV12");
  EXPECT_EQ(chosen("I420", "NV12,I420"), "I420");
  EXPECT_EQ(chosen("P010_10LE", "GRAY8,GRAY16_BE,GRAY16_LE"), "GRAY16_LE");
}

TEST_P(Gray, TransferAndPrimariesCarryOver) {
  const Harness harness(with_backend("cudagray"));
  harness.set_input(
      "video/x-raw,format=P010_10LE,width=8,height=8,framerate=30/1,colorimetry=bt2100-pq");
  static_cast<void>(harness.pass(make_buffer(Image({"P010_10LE", 8, 8}))));
  GstVideoInfo info;
  ASSERT_TRUE(gst_video_info_from_caps(&info, harness.output_caps().get()));
  EXPECT_EQ(info.colorimetry.transfer, GST_VIDEO_TRANSFER_SMPTE2084);
  EXPECT_EQ(info.colorimetry.primaries, GST_VIDEO_COLOR_PRIMARIES_BT2020);
}

TEST_P(Gray, AColorimetryThatDownstreamInsistsOnIsMadeTrue) {
  const Harness harness(with_backend("cudagray"),
                        "video/x-raw,format=NV12,colorimetry=(string)1:3:5:1");
  const Image in = Image::noise({"RGB", 16, 4}, random_);
  EXPECT_EQ(difference(harness.pass(in), reference::gray(in, {"NV12", 16, 4, Levels::full})), "");
}

TEST_P(Gray, AFormatThatIsTrueToAColorimetryComesBeforeLimitedGray) {
  const Image in({"I420", 16, 4});
  EXPECT_EQ(Harness(with_backend("cudagray"), "video/x-raw,colorimetry=bt709").pass(in).spec.format,
            "I420");
  EXPECT_EQ(Harness(with_backend("cudagray"), "video/x-raw,colorimetry=(string)1:4:0:0")
                .pass(in)
                .spec.format,
            "GRAY8");
}

TEST_P(Gray, AsksUpstreamForColourBeforeGray) {
  Pipeline pipeline(
      with_backend("videotestsrc num-buffers=1 ! cudagray ! video/x-raw,format=GRAY8 ! fakesink"));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
  const Owned<GstCaps> input(
      gst_pad_get_current_caps(GST_BASE_SRC_PAD(pipeline.element("videotestsrc"))));
  EXPECT_EQ(field_of(input.get(), "format"), "RGB");
}

TEST_P(Gray, FullRangeGrayPassesThrough) {
  const Harness harness(with_backend("cudagray"));
  const Image in = Image::noise({"GRAY8", 16, 4}, random_);
  harness.set_input(in.spec);
  const Buffer buffer = make_buffer(in);
  EXPECT_EQ(harness.pass(Buffer(gst_buffer_ref(buffer.get()))).get(), buffer.get());
  EXPECT_EQ(harness.stats("cudagray").frames, 1U);
  EXPECT_EQ(harness.stats("cudagray").uploaded, 0U);
}

TEST_P(Gray, SixteenBitValuesSurviveAFlipAndInvert) {
  for (const char* format : {"GRAY16_LE", "GRAY16_BE"}) {
    Image in({format, 1, 4});
    in.components[0].words = {0, 1023, 4095, 65535};
    EXPECT_EQ(Harness(with_backend("cudavflip")).pass(in).components[0].words,
              (std::vector{65535, 4095, 1023, 0}));
    EXPECT_EQ(Harness(with_backend("cudainvert")).pass(in).components[0].words,
              (std::vector{65535, 64512, 61440, 0}));
  }
}

}  // namespace
}  // namespace test::gray_test
