// Stock decoders' and cameras' frames reach the GPU with no copy of ours.
#include "tests/support/backends.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference.hpp"

namespace test::producers_test {
namespace {

class Producers : public BackendTest {
 protected:
  static constexpr std::size_t kWarmUp = 30;

  /// Checks each frame, and returns the bytes staged after warm-up.
  static guint64 staged_from(const std::string& producer, std::size_t least_frames) {
    Pipeline pipeline(with_backend(producer + " ! cudavflip ! fakesink name=last"));
    const ObjectPtr<GstPad> sink = pad_of(pipeline.element("cudavflip"), "sink");
    std::optional<Image> in;
    std::vector<guint64> staged;
    on_each_buffer(sink.get(), [&](Buffer& buffer) {
      const Owned<GstCaps> caps(gst_pad_get_current_caps(sink.get()));
      in = read_buffer(buffer.get(), spec_of(caps.get()));
    });
    on_each_buffer(GST_BASE_SINK_PAD(pipeline.element("last")), [&](Buffer& buffer) {
      EXPECT_EQ(difference(read_buffer(buffer.get(), in.value().spec), reference::flip(in.value())),
                "");
      staged.push_back(pipeline.total_stats().staged);
    });
    EXPECT_TRUE(pipeline.run()) << pipeline.error_text();
    EXPECT_GE(staged.size(), least_frames);
    return staged.at(staged.size() - 1) - staged.at(kWarmUp);
  }

  static void expect_no_staging(const std::string& codec) {
    constexpr std::size_t kFrames = 150;
    EXPECT_EQ(staged_from("videotestsrc pattern=ball num-buffers=" + std::to_string(kFrames) +
                              " ! video/x-raw,format=I420,width=176,height=100 ! " + codec,
                          kFrames),
              0U);
    EXPECT_LE(gpu_calls::count("cudaHostRegister"), 30);
  }
};
FOR_EACH_DEVICE(Producers);

TEST_P(Producers, LibavH264) {
  if (!has_element("avdec_h264") || !has_element("openh264enc")) {
    GTEST_SKIP() << "needs avdec_h264 and openh264enc";
  }
  expect_no_staging("openh264enc ! h264parse ! avdec_h264 max-threads=2");
  gpu_calls::reset();
  expect_no_staging("openh264enc ! h264parse ! avdec_h264 max-threads=2 ! videorate");
}

TEST_P(Producers, Vp9) {
  expect_no_staging("vp9enc deadline=1 cpu-used=8 ! vp9dec");
}

TEST_P(Producers, Vp9BehindATee) {
  expect_no_staging("vp9enc deadline=1 cpu-used=8 ! vp9dec ! tee name=t ! queue ! fakesink t.");
}

TEST_P(Producers, Jpeg) {
  expect_no_staging("jpegenc ! jpegdec");
}

TEST_P(Producers, LibavH264OnAClip) {
  const char* file = g_getenv("CUDAFILTERS_H264_MP4");
  if (file == nullptr || !has_element("avdec_h264")) {
    GTEST_SKIP() << "needs avdec_h264, and CUDAFILTERS_H264_MP4 to name a clip";
  }
  EXPECT_EQ(
      staged_from(std::string("filesrc location=") + file +
                      " ! qtdemux ! h264parse ! avdec_h264 max-threads=2 ! identity eos-after=91",
                  90),
      0U);
}

TEST_P(Producers, ACamera) {
  const char* camera = g_getenv("CUDAFILTERS_CAMERA");
  if (camera == nullptr) {
    GTEST_SKIP() << "needs CUDAFILTERS_CAMERA to hold v4l2src's properties";
  }
  EXPECT_EQ(staged_from(std::string("v4l2src num-buffers=50 ") + camera, 50), 0U);
}

}  // namespace
}  // namespace test::producers_test
