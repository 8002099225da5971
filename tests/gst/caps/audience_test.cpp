// What is left free goes by who gets the frames: an encoder, a stock converter or a mixer.
#include <gmock/gmock.h>

#include "tests/support/backends.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference.hpp"

namespace test::audience_test {
namespace {

using testing::AnyOf;
using testing::Each;

constexpr const char* kSink = " ! fakesink async=false";
constexpr const char* kVp9 = "vp9enc deadline=1 ! fakesink async=false";
constexpr const char* kJpeg = "jpegenc ! fakesink async=false";

class Audience : public BackendTest {
 protected:
  struct Seen {
    Image image;
    GstVideoColorimetry colorimetry{};
  };

  /// What the element named `seen` is given, when `in` goes down the line.
  static Seen seen_in(const std::string& line, const Image& in) {
    Pipeline pipeline(with_backend("appsrc format=time ! " + line));
    const ObjectPtr<GstPad> pad = pad_of(pipeline.element("seen"), "sink");
    std::optional<Seen> seen;
    on_each_buffer(pad.get(), [&](Buffer& buffer) {
      const Owned<GstCaps> caps(gst_pad_get_current_caps(pad.get()));
      GstVideoInfo info;
      gst_video_info_from_caps(&info, caps.get());
      seen = {read_buffer(buffer.get(), spec_of(caps.get())), info.colorimetry};
    });
    EXPECT_TRUE(pipeline.play());
    push(pipeline, in, 0);
    gst_app_src_end_of_stream(GST_APP_SRC(pipeline.element("appsrc")));
    EXPECT_TRUE(pipeline.wait_for_end());
    pipeline.stop();
    EXPECT_EQ(pipeline.error_text(), "") << line;
    return seen.value();
  }

  static Seen seen_between(const std::string& element, const std::string& rest, const Image& in) {
    return seen_in(element + " ! identity name=seen ! " + rest, in);
  }

  static void push(const Pipeline& pipeline, const Image& image, int second) {
    GstAppSrc* source = GST_APP_SRC(pipeline.element("appsrc"));
    Buffer buffer = make_buffer(image);
    GST_BUFFER_PTS(buffer.get()) = second * GST_SECOND;
    GST_BUFFER_DURATION(buffer.get()) = GST_SECOND;
    gst_app_src_set_caps(source, parse_caps(image.spec.caps()).get());
    gst_app_src_push_buffer(source, buffer.release());
  }

  static Image white(const Spec& spec) {
    Image image(spec);
    for (int index = 0; index < spec.components(); ++index) {
      const int luma = spec.is_limited() ? 235 * spec.step() : spec.max();
      const bool is_chroma = spec.is_yuv() && (index == 1 || index == 2);
      image.set_value(index, 0, 0,
                      index == 3 ? spec.max() : (is_chroma ? 128 * spec.step() : luma));
      auto& words = image.components[index].words;
      std::ranges::fill(words, words.front());
    }
    return image;
  }

  Random random_{227};
};
FOR_EACH_BACKEND(Audience);

TEST_P(Audience, AVideoEncoderGetsLimitedRange420) {
  const std::string vp9 = kVp9;
  for (const char* element : {"cudavideoconvert", "cudagray"}) {
    for (const std::string& rest :
         {vp9, "queue ! cudavflip ! " + vp9, "videoconvert ! " + vp9,
          "tee name=t ! queue ! fakesink async=false t. ! queue ! " + vp9,
          "tee name=t ! queue ! " + std::string(kJpeg) + " t. ! queue ! " + vp9}) {
      for (const Spec& spec : {Spec{"YUY2", 32, 16}, Spec{"RGBA", 32, 16}, Spec{"GRAY8", 32, 16},
                               Spec{"I420", 32, 16, Levels::full}, Spec{"Y444", 32, 16}}) {
        SCOPED_TRACE(element + (" ! " + rest) + " from " + spec.caps());
        const Image out = seen_between(element, rest, white(spec)).image;
        EXPECT_THAT(out.spec.format, AnyOf("I420", "YV12", "NV12"));
        EXPECT_TRUE(out.spec.is_limited());
        EXPECT_THAT(out.components[0].words, Each(235));
      }
    }
  }
}

TEST_P(Audience, OnlyH264LosesADeepPicturesBits) {
  if (!has_element("x264enc")) {
    GTEST_SKIP() << "needs x264enc";
  }
  const Image deep = white({"Y444_10LE", 32, 16});
  const std::string x264 = std::string("x264enc speed-preset=ultrafast") + kSink;
  EXPECT_THAT(seen_between("cudavideoconvert", x264, deep).image.spec.format,
              AnyOf("I420", "NV12"));
  EXPECT_THAT(seen_between("cudagray", x264, deep).image.spec.format, AnyOf("I420", "NV12"));
  const std::string vp9 = std::string("videoconvert ! ") + kVp9;
  EXPECT_EQ(seen_between("cudavideoconvert", vp9, deep).image.spec.depth(), 10);
}

TEST_P(Audience, WhatDownstreamNamesIsNotFree) {
  const Image in = white({"RGB", 33, 17});
  const Image out = seen_between(
                        "cudavideoconvert ! video/x-raw,format=Y444,height=17,width=33,"
                        "colorimetry=(string)1:4:0:0",
                        kVp9, in)
                        .image;
  EXPECT_EQ(difference(out, white({"Y444", 33, 17, Levels::full})), "");
}

TEST_P(Audience, NothingIsGivenUpForAWishThatAStockElementWouldUndo) {
  const Image in = Image::noise({"Y444", 33, 17, Levels::full}, random_);
  const std::string rest =
      "videoconvert ! video/x-raw,format=Y444,colorimetry=(string)1:4:0:0 ! "
      "videocrop left=1 top=1 ! ";
  EXPECT_EQ(difference(seen_between("cudavideoconvert", rest + kVp9, in).image, in), "");
}

TEST_P(Audience, AFreeOddSizeLosesItsLastColumnAndRow) {
  const Image in = Image::noise({"I420", 35, 19}, random_);
  for (const auto& [element, direction] : {std::pair{"cudavideoconvert", "identity"},
                                           {"cudagray", "identity"},
                                           {"cudavideoconvert video-direction=180", "180"},
                                           {"cudavideoconvert video-direction=90r", "90r"}}) {
    const Component whole = reference::flip(in, direction).components[0];
    const Component luma = seen_between(element, kVp9, in).image.components[0];
    ASSERT_EQ(std::pair(luma.width, luma.height), std::pair(whole.width - 1, whole.height - 1));
    for (int at = 0; at < luma.width * luma.height; ++at) {
      ASSERT_EQ(luma.words[at], whole.at(at % luma.width, at / luma.width)) << element << ' ' << at;
    }
  }
}

TEST_P(Audience, ASideThatFollowsAnotherIsEvenAndHasNoBorder) {
  // 36 / 64 of 62 is 34.9.
  const Image out =
      seen_between("cudavideoconvert ! video/x-raw,height=62", kVp9, white({"I420", 36, 64})).image;
  EXPECT_EQ(difference(out, white({"I420", 34, 62})), "");
}

TEST_P(Audience, AJpegEncoderGetsFullRangeBt601) {
  for (const char* element : {"cudavideoconvert", "cudagray"}) {
    for (const Spec& spec : {Spec{"RGB", 16, 720}, Spec{"I420", 16, 720}, Spec{"YUY2", 16, 16}}) {
      const auto [out, colorimetry] =
          seen_between(element + std::string(" ! video/x-raw,format=I420"), kJpeg, white(spec));
      EXPECT_THAT(out.components[0].words, Each(255)) << element << ' ' << spec;
      EXPECT_EQ(colorimetry.range, GST_VIDEO_COLOR_RANGE_0_255);
      EXPECT_EQ(colorimetry.matrix, GST_VIDEO_COLOR_MATRIX_BT601);
    }
  }
}

TEST_P(Audience, APngGetsFullRangeAndKeepsItsAlpha) {
  const std::string png = std::string("pngenc") + kSink;
  for (const char* format : {"RGB", "GRAY8"}) {
    EXPECT_THAT(seen_between("cudavideoconvert", png, white({format, 8, 8, Levels::limited}))
                    .image.components[0]
                    .words,
                Each(255));
  }
  const Image in = Image::noise({"RGBA", 8, 8}, random_);
  for (const std::string& rest : {png, "cudavideoconvert ! " + png}) {
    EXPECT_EQ(difference(seen_between("cudagray", rest, in).image, reference::gray(in, in.spec)),
              "");
  }
}

TEST_P(Audience, AMixersLayerKeepsItsAlphaOnTheWayToAnEncoder) {
  const Image in = Image::noise({"RGBA", 16, 16}, random_);
  for (const char* element : {"cudavideoconvert", "cudagray"}) {
    const Image out =
        seen_between(element, std::string("compositor ! videoconvert ! ") + kVp9, in).image;
    ASSERT_EQ(out.components.size(), 4U) << element;
    EXPECT_EQ(out.components[3], in.components[3]);
  }
}

TEST_P(Audience, OnlyTheLastElementThatCanChooseDoesSo) {
  const Image in = Image::noise({"Y444_10LE", 17, 17}, random_);
  for (const char* next : {"cudavideoconvert ! ", "cudainvert ! cudagray ! "}) {
    const Image out = seen_between("cudavideoconvert", next + std::string(kVp9), in).image;
    EXPECT_EQ(difference(out, in), "") << next;
  }
}

TEST_P(Audience, TheSourceGoesByItToo) {
  const auto spec_before = [](const std::string& rest) {
    Pipeline pipeline(
        with_backend("cudagradientsrc ! video/x-raw,width=32,height=16 ! tee name=t ! "
                     "queue ! appsink max-buffers=1 t. ! queue ! " +
                     rest));
    EXPECT_TRUE(pipeline.play());
    return read_sample(pipeline.pull().get()).spec;
  };
  EXPECT_THAT(spec_before(std::string("videoconvert ! ") + kVp9).format, AnyOf("I420", "NV12"));
  EXPECT_FALSE(spec_before(std::string("video/x-raw,format=I420 ! ") + kJpeg).is_limited());
}

TEST_P(Audience, GrayKeepsItsWhiteThroughAStockConverter) {
  for (const char* element :
       {"cudagray", "cudagray ! video/x-raw,format=GRAY8", "cudagray ! cudavideoconvert",
        "cudavideoconvert ! video/x-raw,format=GRAY8"}) {
    for (const char* way : {"", "queue ! cudavflip ! "}) {
      for (const char* wanted : {"I420", "I420,colorimetry=bt601", "I420,colorimetry=bt709", "YUY2",
                                 "Y444,colorimetry=(string)1:4:0:0", "RGB"}) {
        for (const Spec& spec : {Spec{"RGB", 16, 16}, Spec{"NV12", 16, 720, Levels::full}}) {
          const std::string line = element + (" ! " + std::string(way)) +
                                   "videoconvert dither=none ! video/x-raw,format=" + wanted +
                                   " ! fakesink name=seen";
          const Image out = seen_in(line, white(spec)).image;
          EXPECT_EQ(difference(out, white(out.spec), 3), "") << line << " from " << spec;
        }
      }
    }
  }
}

TEST_P(Audience, AFileBesideAStockConverterGetsATrueLabel) {
  const std::string line =
      "cudagray ! tee name=t ! queue ! videoconvert ! video/x-raw,format=I420 ! identity name=%s ! "
      "fakesink async=false t. ! queue ! identity name=%s ! matroskamux ! fakesink async=false";
  for (const auto& [one, other] : {std::pair{"seen", "other"}, {"other", "seen"}}) {
    const Owned<gchar> named(g_strdup_printf(line.c_str(), one, other));
    const auto [out, colorimetry] = seen_in(named.get(), white({"RGB", 16, 16}));
    EXPECT_EQ(difference(out, white({"I420", 16, 16})), "");
    EXPECT_EQ(colorimetry.matrix, GST_VIDEO_COLOR_MATRIX_BT601);
  }
}

TEST_P(Audience, APngBesideAStockConverterGetsGrayAsRgbSoThatBothAreRight) {
  const std::string tee = "cudagray ! tee name=t ! queue ! ";
  const std::string converter = "videoconvert ! video/x-raw,format=I420 ! ";
  for (const Spec& spec : {Spec{"I420", 35, 9}, Spec{"YUY2", 35, 9, Levels::full},
                           Spec{"P010_10LE", 35, 9}, Spec{"GRAY8", 35, 9}}) {
    const Image yuv =
        seen_in(tee + "pngenc" + kSink + " t. ! queue ! " + converter + "fakesink name=seen",
                white(spec))
            .image;
    EXPECT_EQ(difference(yuv, white({"I420", 35, 9}), 1), "") << spec;

    const Image in = Image::noise(spec, random_);
    const Image rgb =
        seen_in(tee + "pngenc name=seen" + kSink + " t. ! queue ! " + converter + "fakesink", in)
            .image;
    Image expected({"RGB", 35, 9});
    std::ranges::fill(expected.components, reference::gray(in, {"GRAY8", 35, 9}).components[0]);
    EXPECT_EQ(difference(rgb, expected, 1), "") << spec;
  }
}

TEST_P(Audience, ANewBranchDoesNotEndARecordingOnAnother) {
  for (const bool records : {true, false}) {
    Pipeline pipeline(with_backend(
        std::string("appsrc format=time ! cudavideoconvert ! tee name=t ! ") +
        (records ? "mux.video_0 matroskamux name=mux" : "identity") +
        " ! fakesink async=false sync=false t. ! appsink async=false sync=false videoconvert ! " +
        kVp9));
    ASSERT_TRUE(pipeline.play());
    const Image in = white({"YUY2", 32, 16});
    push(pipeline, in, 0);
    ASSERT_NE(pipeline.pull(), nullptr);
    ASSERT_TRUE(gst_element_link(pipeline.element("t"), pipeline.element("videoconvert")));
    push(pipeline, in, 1);
    const Sample after = pipeline.pull();
    ASSERT_NE(after, nullptr) << pipeline.error_text();
    EXPECT_EQ(read_sample(after.get()).spec.format, records ? "YUY2" : "I420");
  }
}

}  // namespace
}  // namespace test::audience_test
