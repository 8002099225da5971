#include "gst/media/read/camera.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <array>
#include <atomic>

#include "tests/media/rig.hpp"
#include "tests/media/stand_ins.hpp"

namespace test::camera {

std::string best_mode(const std::string& modes) {
  const Owned<GstCaps> all(gst_caps_from_string(modes.c_str()));
  const Owned<GstCaps> best = cudafilters::media::best_camera_mode(all.get());
  if (!best) {
    return "none";
  }
  const GstStructure* mode = gst_caps_get_structure(best.get(), 0);
  const char* format = gst_structure_get_string(mode, "format");
  std::string text = format != nullptr ? format : gst_structure_get_name(mode);
  for (const char* field : {"width", "framerate"}) {
    text.append(" ") +=
        Owned<gchar>(gst_value_serialize(gst_structure_get_value(mode, field))).get();
  }
  return text;
}

TEST(Camera, GetsItsLargestSmoothMode) {
  const std::string yuy2 =
      "video/x-raw,format=YUY2,width=1920,height=1080,framerate=5/1;"
      "video/x-raw,format=YUY2,width=640,height=480,framerate={30/1,15/1};";
  EXPECT_EQ(best_mode(yuy2), "YUY2 640 30/1");
  EXPECT_EQ(best_mode(yuy2 + "image/jpeg,width=1920,height=1080,framerate={30/1,24/1};"
                             "image/jpeg,width=3840,height=2160,framerate=15/1"),
            "image/jpeg 1920 30/1");
  EXPECT_EQ(best_mode("image/jpeg,width=640,height=480,framerate=30/1;" + yuy2), "YUY2 640 30/1");
  EXPECT_EQ(best_mode("video/x-raw,format={GRAY8,NV12},width=[16,800],height=[16,600],"
                      "framerate=[1/1,240/1]"),
            "NV12 800 60/1");
  EXPECT_EQ(best_mode("video/x-raw,format=GRAY16_LE,width=160,height=120,framerate={9/1,5/1}"),
            "GRAY16_LE 160 9/1");
  EXPECT_EQ(best_mode("video/x-pwc1,width=640,height=480,framerate=30/1"), "none");
}

/// Cameras that send JPEG, H.264 or a mosaic, of ten frames of one colour.
class CameraOfEachKind : public MediaTest {
 protected:
  static constexpr int kFrames = 10;
  static constexpr const char* kMode = "width=320,height=240,framerate=30/1";

  void SetUp() override {
    // Only its kind counts. The stand-in never opens it.
    if (mknod(path("video").c_str(), S_IFCHR | S_IRUSR, makedev(81, 255)) != 0) {
      GTEST_SKIP() << "This user may not make a device's node";
    }
  }

  static StandIn camera(const std::string& encoder, const std::string& media_type) {
    return {
        "v4l2src",
        "videotestsrc is-live=true pattern=solid-color foreground-color=0xff3060c0 num-buffers=" +
            std::to_string(kFrames) + " ! " + encoder + " ! capsfilter caps=" + media_type + ',' +
            kMode,
        nullptr,
        {"device"}};
  }

  /// Checks each frame, and returns the decoder's name.
  [[nodiscard]] std::string record(const std::string& properties) const {
    const Rig rig("cudamediasrc name=in " + properties + " location=" + path("video") +
                  " ! video/x-raw,format=RGB ! appsink name=out sync=false");
    EXPECT_EQ(gst_element_set_state(rig.pipeline(), GST_STATE_PLAYING), GST_STATE_CHANGE_ASYNC);
    int frames = 0;
    while (const Owned<GstSample> sample{
        gst_app_sink_try_pull_sample(GST_APP_SINK(rig.element("out")), 30 * GST_SECOND)}) {
      std::array<guint8, 3> colour{};
      gst_buffer_extract(gst_sample_get_buffer(sample.get()), 3 * ((120 * 320) + 160),
                         colour.data(), colour.size());
      EXPECT_NEAR(colour[0], 0x30, 3);
      EXPECT_NEAR(colour[1], 0x60, 3);
      EXPECT_NEAR(colour[2], 0xc0, 3);
      ++frames;
    }
    EXPECT_EQ(frames, kFrames);
    return rig.text("in", "active-decoder");
  }

  static constexpr const char* kJpeg =
      "capsfilter caps=video/x-raw,format=RGB ! videoconvert ! "
      "capsfilter caps=video/x-raw,format=Y42B,colorimetry=1:4:7:1 ! jpegenc quality=95";
  const std::vector<const char*> backend_properties_{"backend", "cuda-device-id"};
};

TEST_F(CameraOfEachKind, JpegGoesToTheGpusDecoderWhichStartsOnce) {
  const StandIn source = camera(kJpeg, "image/jpeg");
  static std::atomic<int> starts;
  starts = 0;
  const auto count_starts = [](GstElement* decoder) {
    gst_pad_set_activatemode_function(
        GST_PAD(decoder->sinkpads->data),
        [](GstPad* pad, GstObject* parent, GstPadMode mode, gboolean active) {
          starts += active != FALSE ? 1 : 0;
          return gst_ghost_pad_activate_mode_default(pad, parent, mode, active);
        });
  };
  const StandIn decoder("cudajpegdec", "jpegdec", count_starts, backend_properties_);
  EXPECT_EQ(record(""), "cudajpegdec");
  EXPECT_EQ(starts, 1);
  EXPECT_EQ(record("backend=cpu"), "jpegdec");
}

TEST_F(CameraOfEachKind, JpegGoesToSoftwareIfTheGpusDecoderDoesNotStart) {
  const StandIn source = camera(kJpeg, "image/jpeg");
  const StandIn decoder("cudajpegdec", "fakesink state-error=ready-to-paused", nullptr,
                        backend_properties_);
  EXPECT_EQ(record(""), "jpegdec");
}

TEST_F(CameraOfEachKind, H264GoesToNvdecOrToSoftware) {
  // The encoder's times start at 1000 hours, and a camera's near 0.
  const StandIn source = camera(
      "capsfilter caps=video/x-raw,format=I420 ! x264enc tune=zerolatency threads=1 ! "
      "identity single-segment=true",
      "video/x-h264,stream-format=byte-stream,profile=high");
  const StandIn decoder("nvh264dec", "avdec_h264 max-threads=1");
  EXPECT_EQ(record(""), "nvh264dec");
  EXPECT_EQ(record("backend=cpu"), "avdec_h264");
}

TEST_F(CameraOfEachKind, AMosaicIsDeveloped) {
  const StandIn source = camera("identity", "video/x-bayer,format=grbg");
  EXPECT_EQ(record(""), "cudademosaic");
}

}  // namespace test::camera
