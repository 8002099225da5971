// What only a GPU with NVDEC and nvJPEG can show.
#include <gmock/gmock.h>

#include "tests/media/rig.hpp"

namespace test::gpu {

class OnTheGpu : public MediaTest {
 protected:
  void SetUp() override {
    MediaTest::SetUp();
    if (Rig("cudagradientsrc backend=cuda num-buffers=1 ! fakesink").play() != "EOS") {
      ASSERT_EQ(g_getenv("CUDAFILTERS_REQUIRE_GPU"), nullptr);
      GTEST_SKIP() << "needs a GPU";
    }
  }

  /// Of all our filters, in the bins too. They lose their counts when they stop.
  static guint64 bytes_uploaded(const Rig& rig) {
    guint64 sum = 0;
    GstIterator* elements = gst_bin_iterate_recurse(GST_BIN(rig.pipeline()));
    gst_iterator_foreach(
        elements,
        [](const GValue* value, gpointer total) {
          auto* element = G_OBJECT(g_value_get_object(value));
          if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "pin-input") != nullptr) {
            GstStructure* stats = nullptr;
            g_object_get(element, "stats", &stats, nullptr);
            guint64 bytes = 0;
            gst_structure_get_uint64(Owned<GstStructure>(stats).get(), "bytes-uploaded", &bytes);
            *static_cast<guint64*>(total) += bytes;
          }
        },
        &sum);
    gst_iterator_free(elements);
    return sum;
  }

  [[nodiscard]] std::string job(const std::string& file) const {
    return "cudamediasrc name=in location=" + file +
           " ! cudagray ! cudavflip ! cudamediasink location=" + path("out.mp4");
  }
};

TEST_F(OnTheGpu, NvdecGivesTheFramesOfSoftware) {
  ASSERT_TRUE(write_with_ffmpeg("-ss 0.7 -i " + clip("in.mp4") + " -c copy", path("trimmed.mp4")));
  const std::vector<std::pair<std::string, const char*>> files{
      {path("in.mp4"), "nvh264dec"},
      {path("trimmed.mp4"), "nvh264dec"},
      {clip("in.ts", "-c:v libx264"), "nvh264dec"},
      {clip("fields.ts", "-c:v libx264 -flags +ilme+ildct -vf setfield=tff"), "nvh264dec"},
      {clip("full.mkv", "-pix_fmt yuvj420p"), "nvh264dec"},
      {clip("hevc.mp4", "-c:v libx265 -x265-params log-level=none -pix_fmt yuv420p10"),
       "nvh265dec"},
      {clip("vp9.webm", "-deadline realtime"), "nvvp9dec"},
      {clip("deep.mp4", "-pix_fmt yuv444p10"), "libavcodec's h264"},
      {clip("tiny.mp4", "-s 16x16"), "libavcodec's h264"}};
  for (const auto& [file, decoder] : files) {
    SCOPED_TRACE(file);
    const std::vector<ShownFrame> all = Rig(reading(file, "backend=cpu")).frames();
    const Rig rig(reading(file));
    EXPECT_EQ(rig.frames(), all);
    EXPECT_EQ(rig.text("in", "active-decoder"), decoder);
    ASSERT_TRUE(all.size() > 20 && rig.seek(all[20].time));
    EXPECT_EQ(rig.frames(), std::vector(all.begin() + 20, all.end()));
  }
}

TEST_F(OnTheGpu, AnIdleNvdecGivesTheNextFilesFrames) {
  for (const std::string& file : {clip("a.mp4", "-s 256x144"), clip("b.mkv", "-s 256x144 -bf 0"),
                                  clip("c.mp4", "-s 256x144 -refs 8 -vf negate"), path("a.mp4")}) {
    const Rig rig(reading(file, "reuse-decoder=true"));
    EXPECT_EQ(rig.frames(), Rig(reading(file, "backend=cpu")).frames()) << file;
    EXPECT_EQ(rig.text("in", "active-decoder"), "nvh264dec") << file;
  }
}

TEST_F(OnTheGpu, AnH264FileUploadsNothing) {
#ifndef HAVE_CUDA_MEMORY
  GTEST_SKIP() << "needs CUDAMemory";
#endif
  const Rig rig(job(clip("in.mp4")));
  EXPECT_EQ(rig.play(), "EOS");
  EXPECT_EQ(rig.text("in", "active-decoder"), "nvh264dec");
  EXPECT_EQ(bytes_uploaded(rig), 0);
}

TEST_F(OnTheGpu, MotionJpegIsDecodedThereAndStaysThere) {
  const Rig rig(job(clip("in.avi", "-c:v mjpeg -pix_fmt yuvj422p")));
  EXPECT_EQ(rig.play(), "EOS");
  EXPECT_EQ(rig.text("in", "active-decoder"), "cudajpegdec");
  EXPECT_EQ(bytes_uploaded(rig), 0);
}

}  // namespace test::gpu
