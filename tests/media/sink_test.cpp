#include <gmock/gmock.h>

#include <fstream>

#include "tests/media/rig.hpp"
#include "tests/media/stand_ins.hpp"

namespace test::sink {

using testing::HasSubstr;

class Sink : public MediaTest {
 protected:
  static constexpr const char* kFrames =
      "cudagradientsrc horizontal-speed=3 num-buffers=40 ! "
      "video/x-raw,width=192,height=144,framerate=25/1";

  void SetUp() override {
    MediaTest::SetUp();
    if (!ObjectPtr<GstElementFactory>(gst_element_factory_find("x264enc"))) {
      GTEST_SKIP() << "needs x264enc";
    }
  }

  /// The sink is "file".
  [[nodiscard]] std::string into(const std::string& name,
                                 const std::string& properties = "") const {
    return " ! cudamediasink name=file " + properties + " location=" + path(name);
  }

  [[nodiscard]] std::vector<ShownFrame> frames_of(const std::string& name) const {
    return Rig(reading(path(name), "backend=cpu")).frames();
  }

  [[nodiscard]] std::string encoder_for(const std::string& properties = "") const {
    const Rig rig(kFrames + into("out.mp4", properties));
    EXPECT_EQ(rig.play(), "EOS");
    EXPECT_EQ(frames_of("out.mp4").size(), 40);
    return rig.text("file", "active-encoder");
  }
};

TEST_F(Sink, PrefersTheGpusEncoderUnlessTheBackendIsTheCpu) {
  // Like NVENC in GStreamer 1.22, it gives a byte stream, which needs a parser.
  const StandIn encoder("nvh264enc",
                        "x264enc ! capsfilter caps=video/x-h264,stream-format=byte-stream");
  EXPECT_EQ(encoder_for(), "nvh264enc");
  EXPECT_EQ(encoder_for("backend=cpu"), "x264enc");
}

TEST_F(Sink, FallsBackFromAGpuEncoderThatCannotStart) {
  for (const char* broken : {"identity error-after=1 ! x264enc",
                             "capsfilter caps=video/x-raw,width=[256,4096] ! x264enc"}) {
    const StandIn encoder("nvh264enc", broken);
    EXPECT_EQ(encoder_for(), "x264enc") << broken;
  }
}

TEST_F(Sink, AnEosAfterAnErrorLeavesTheOldFile) {
  for (const std::string name : {"out.mp4", "out.mkv"}) {
    std::ofstream(path(name)) << "Old";
    {
      const Rig rig(kFrames + std::string(" ! identity error-after=31") +
                    into(name, "encoder=\"x264enc tune=zerolatency\""));
      EXPECT_THAT(rig.play(), HasSubstr("Failed after iterations"));
      while (rig.play() != "EOS") {
      }
    }
    EXPECT_EQ(std::filesystem::file_size(path(name)), 3);
    EXPECT_EQ(frames_of("out.partial" + name.substr(3)).size(), 30);
  }
}

TEST_F(Sink, HearsOfACutFileWhereTheApplicationTakesEveryMessage) {
  const std::string file = clip("in.mkv");
  std::filesystem::resize_file(file, std::filesystem::file_size(file) * 3 / 4);
  const Rig rig("cudamediasrc location=" + file + into("out.mp4"));
  gst_bus_set_sync_handler(
      rig.bus(),
      [](GstBus* /*bus*/, GstMessage* message, gpointer /*data*/) {
        if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR) {
          return GST_BUS_PASS;
        }
        gst_message_unref(message);
        return GST_BUS_DROP;
      },
      nullptr, nullptr);
  EXPECT_EQ(rig.play(), "EOS");
  EXPECT_FALSE(has("out.mp4"));
  EXPECT_TRUE(has("out.partial.mp4"));
}

TEST_F(Sink, AnErrorInAnotherChainSpoilsNothing) {
  const Rig rig(kFrames + into("out.mp4") +
                " fakesrc ! identity error-after=1 ! fakesink async=false");
  for (int message = 0; message < 3 && rig.play() != "EOS"; ++message) {
  }
  EXPECT_TRUE(has("out.mp4"));
}

TEST_F(Sink, WithNoFrameNothingIsLeft) {
  for (const char* name : {"out.mp4", "out.png"}) {
    EXPECT_THAT(Rig("cudagradientsrc num-buffers=0" + into(name)).play(),
                HasSubstr("No frame came"));
    EXPECT_TRUE(Rig(kFrames + into(name)).go_to(GST_STATE_PAUSED));
  }
  EXPECT_TRUE(std::filesystem::is_empty(path("")));
}

TEST_F(Sink, ASeekAfterPrerollChoosesWhatIsWritten) {
  const std::string file = clip("in.mp4");
  for (const auto& [name, count] : {std::pair("out.mp4", 15), {"out.png", 1}}) {
    const Rig rig("cudamediasrc location=" + file + into(name));
    ASSERT_TRUE(rig.go_to(GST_STATE_PAUSED) && rig.seek(GST_SECOND, 1600 * GST_MSECOND));
    EXPECT_EQ(rig.play(), "EOS");
    const std::vector<ShownFrame> written = frames_of(name);
    ASSERT_EQ(written.size(), count);
    EXPECT_EQ(written.back().time, (count - 1) * 40 * GST_MSECOND);
  }
}

TEST_F(Sink, EachBranchOfATeeGetsItsFrames) {
  // The queue is too short for the frames that an encoder holds.
  const Rig rig(
      kFrames + std::string(" ! tee name=t t. ! queue") + into("out.mp4") +
      " t. ! queue max-size-buffers=2 ! fakesink t. ! cudamediasink location=" + path("out.png"));
  EXPECT_EQ(rig.play(), "EOS");
  EXPECT_EQ(frames_of("out.mp4").size(), 40);
  EXPECT_EQ(frames_of("out.png").size(), 1);
}

TEST_F(Sink, FollowsAnElementThatHoldsALockWhileItAsks) {
  EXPECT_EQ(
      Rig(kFrames + std::string(" ! aspectratiocrop aspect-ratio=1/1") + into("out.mp4")).play(),
      "EOS");
  EXPECT_EQ(frames_of("out.mp4").size(), 40);
}

TEST_F(Sink, ClipsThatAreJoinedKeepTheirTimes) {
  const std::string part = " cudamediasrc location=" + clip("in.mp4") + " ! joined.";
  EXPECT_EQ(Rig("concat name=joined" + into("out.mp4") + part + part).play(), "EOS");
  const std::vector<ShownFrame> written = frames_of("out.mp4");
  ASSERT_EQ(written.size(), 100);
  for (std::size_t index = 0; index < written.size(); ++index) {
    EXPECT_EQ(written[index].time, index * 40 * GST_MSECOND);
  }
}

TEST_F(Sink, RunsAgainWithAnotherFormat) {
  const Rig rig(kFrames + into("out.xyz"));
  EXPECT_THAT(rig.play(), HasSubstr("must end in one of"));
  for (const auto& [name, count] : {std::pair("out.mkv", 40), {"out.jpg", 1}, {"out.webm", 40}}) {
    ASSERT_TRUE(rig.go_to(GST_STATE_NULL));
    g_object_set(rig.element("file"), "location", path(name).c_str(), nullptr);
    EXPECT_EQ(rig.play(), "EOS");
    EXPECT_EQ(frames_of(name).size(), count);
  }
}

TEST_F(Sink, TakesFramesWithNoTimes) {
  const Rig rig(
      "fakesrc num-buffers=5 sizetype=fixed sizemax=3072 filltype=zero "
      "! video/x-raw,format=GRAY8,width=64,height=48,framerate=10/1" +
      into("out.mp4"));
  EXPECT_EQ(rig.play(), "EOS");
  const std::vector<ShownFrame> written = frames_of("out.mp4");
  ASSERT_EQ(written.size(), 5);
  EXPECT_EQ(written[4].time, 400 * GST_MSECOND);
}

}  // namespace test::sink
