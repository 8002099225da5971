#include <gmock/gmock.h>
#include <gst/controller/controller.h>

#include "tests/support/backends.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/reference.hpp"

namespace test::source_test {
namespace {

constexpr const char* kSmall = "video/x-raw,format=RGB,width=16,height=8";

class Source : public BackendTest {
 protected:
  static std::string line(const std::string& settings, const std::string& caps) {
    return with_backend("cudagradientsrc " + settings + " ! capsfilter caps=" + caps +
                        " ! appsink sync=false max-buffers=1");
  }

  using Stamps = std::vector<std::array<guint64, 5>>;

  static Stamps stamps_of(const std::vector<Sample>& samples) {
    Stamps stamps;
    for (const Sample& sample : samples) {
      const GstBuffer* buffer = gst_sample_get_buffer(sample.get());
      stamps.push_back(
          {buffer->pts, buffer->dts, buffer->duration, buffer->offset, buffer->offset_end});
    }
    return stamps;
  }
};
FOR_EACH_BACKEND(Source);

TEST_P(Source, DefaultsToTheDocumentedPicture) {
  Pipeline pipeline(with_backend("cudagradientsrc num-buffers=1 ! appsink"));
  const std::vector<Sample> samples = pipeline.collect();
  ASSERT_EQ(samples.size(), 1U);
  EXPECT_EQ(field_of(gst_sample_get_caps(samples[0].get()), "framerate"), "30/1");
  const Image image = read_sample(samples[0].get());
  EXPECT_EQ(difference(image, reference::gradient({"RGB", 1440, 720})), "");
  const auto pixel = [&](int x, int y) {
    return std::array{image.value(0, x, y), image.value(1, x, y), image.value(2, x, y)};
  };
  EXPECT_EQ(pixel(0, 0), (std::array{0, 255, 51}));
  EXPECT_EQ(pixel(1439, 719), (std::array{255, 0, 51}));
}

TEST_P(Source, DrawsEveryFormatInItsTemplate) {
  const std::vector<std::string> formats = template_formats("cudagradientsrc");
  EXPECT_THAT(formats,
              testing::IsSupersetOf({"xBGR", "GRAY8", "I420", "NV12", "Y444", "P010_10LE"}));
  for (const std::string& format : formats) {
    const Spec spec{format, 37, 21};
    Pipeline pipeline(line("num-buffers=1 origin=top-left blue=0.9", spec.caps()));
    ASSERT_TRUE(pipeline.play());
    EXPECT_EQ(difference(read_sample(pipeline.pull().get()),
                         reference::gradient(spec, {.top_left = true, .blue = 0.9F}),
                         reference::gradient_tolerance(spec)),
              "");
  }
}

TEST_P(Source, UsesTheMatrixAndRangeOfItsCaps) {
  const reference::GradientOptions bt709{.red_share = 0.2126, .blue_share = 0.0722};
  const auto expect = [&](const Spec& spec, const std::string& caps) {
    Pipeline pipeline(line("num-buffers=1", caps));
    ASSERT_TRUE(pipeline.play());
    EXPECT_EQ(difference(read_sample(pipeline.pull().get()), reference::gradient(spec, bt709), 1),
              "");
  };
  expect({"NV12", 64, 720}, "video/x-raw,format=NV12,width=64,height=720");
  expect({"Y444", 64, 48, Levels::full},
         "video/x-raw,format=Y444,width=64,height=48,colorimetry=1:3:5:1");
}

TEST_P(Source, ScrollsByItsSpeed) {
  for (const int speed : {5, -3, G_MAXINT}) {
    Pipeline pipeline(line("num-buffers=5 horizontal-speed=" + std::to_string(speed), kSmall));
    const std::vector<Sample> samples = pipeline.collect();
    ASSERT_EQ(samples.size(), 5U);
    for (std::int64_t frame = 0; frame < 5; ++frame) {
      EXPECT_EQ(difference(read_sample(samples[frame].get()),
                           reference::gradient({"RGB", 16, 8}, {.scroll = frame * speed})),
                "");
    }
  }
}

TEST_P(Source, BlueFollowsAController) {
  Pipeline pipeline(line("num-buffers=3", std::string(kSmall) + ",framerate=2/1"));
  GstObject* source = GST_OBJECT(pipeline.element("cudagradientsrc"));
  const ObjectPtr<GstControlSource> curve(gst_interpolation_control_source_new());
  g_object_set(curve.get(), "mode", GST_INTERPOLATION_MODE_LINEAR, nullptr);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(curve.get()), 0, 0);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(curve.get()), GST_SECOND, 1);
  gst_object_add_control_binding(source,
                                 gst_direct_control_binding_new(source, "blue", curve.get()));
  std::vector<int> blues;
  for (const Sample& sample : pipeline.collect()) {
    blues.push_back(read_sample(sample.get()).value(2, 0, 0));
  }
  EXPECT_EQ(blues, (std::vector{0, 127, 255}));
}

TEST_P(Source, StampsFramesAsVideotestsrcDoes) {
  for (const std::string rate : {"30000/1001", "0/1"}) {
    const std::string caps = std::string(kSmall) + ",framerate=" + rate;
    Pipeline ours(line("num-buffers=40 timestamp-offset=12345", caps));
    Pipeline theirs("videotestsrc num-buffers=40 timestamp-offset=12345 ! " + caps +
                    " ! appsink sync=false");
    const Stamps expected = stamps_of(theirs.collect());
    EXPECT_EQ(expected.size(), rate == "0/1" ? 1U : 40U);
    EXPECT_EQ(stamps_of(ours.collect()), expected);
  }
}

TEST_P(Source, AnswersDurationAndConvert) {
  Pipeline pipeline(line("num-buffers=60", kSmall));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
  gint64 value = 0;
  EXPECT_TRUE(gst_element_query_duration(pipeline.bin(), GST_FORMAT_TIME, &value));
  EXPECT_EQ(value, 2 * GST_SECOND);
  EXPECT_TRUE(gst_element_query_convert(pipeline.element("cudagradientsrc"), GST_FORMAT_TIME,
                                        GST_SECOND, GST_FORMAT_DEFAULT, &value));
  EXPECT_EQ(value, 30);
}

TEST_P(Source, SeeksToAFrameAndPlaysBackwards) {
  Pipeline pipeline(line("horizontal-speed=1", std::string(kSmall) + ",framerate=10/1"));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
  ASSERT_TRUE(gst_element_seek_simple(pipeline.bin(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                      750 * GST_MSECOND));
  const Sample sample = pipeline.pull();
  EXPECT_EQ(
      difference(read_sample(sample.get()), reference::gradient({"RGB", 16, 8}, {.scroll = 7})),
      "");
  EXPECT_EQ(gst_sample_get_buffer(sample.get())->pts, 700 * GST_MSECOND);

  ASSERT_TRUE(gst_element_seek(pipeline.bin(), -1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                               GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET, 350 * GST_MSECOND));
  std::vector<guint64> frames;
  for (const auto& stamp : stamps_of(pipeline.collect())) {
    frames.push_back(stamp[3]);
  }
  EXPECT_EQ(frames, (std::vector<guint64>{3, 2, 1, 0}));
}

TEST_P(Source, TimeGoesOnAcrossNewCaps) {
  Pipeline pipeline(line("", std::string(kSmall) + ",framerate=10/1"));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
  pipeline.set("capsfilter", "caps", "video/x-raw,format=GRAY8,width=9,height=5,framerate=25/1");
  GstClockTime next = 0;
  for (int changed = 0, frame = 0; changed < 3; ++frame) {
    ASSERT_LT(frame, 50);
    const Sample sample = pipeline.pull();
    const Image image = read_sample(sample.get());
    const GstBuffer* buffer = gst_sample_get_buffer(sample.get());
    EXPECT_EQ(buffer->pts, next);
    EXPECT_EQ(difference(image, reference::gradient(image.spec)), "");
    next += buffer->duration;
    changed += image.spec.format == "GRAY8" ? 1 : 0;
  }
}

TEST_P(Source, PastTheLimitsItNamesThem) {
  for (const auto& [size, limit] :
       {std::pair{"width=32768,height=32768", "1 GiB"}, {"width=40000,height=1", "32768"}}) {
    Pipeline pipeline(line("num-buffers=1", std::string("video/x-raw,format=RGBA,") + size));
    EXPECT_FALSE(pipeline.run());
    EXPECT_THAT(pipeline.error_text(), testing::HasSubstr(limit));
  }
}

}  // namespace
}  // namespace test::source_test
