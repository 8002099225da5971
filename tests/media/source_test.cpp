#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <fstream>
#include <iterator>
#include <random>

#include "tests/media/rig.hpp"
#include "tests/media/stand_ins.hpp"

namespace test::source {

using testing::HasSubstr;

class Source : public MediaTest {};

TEST_F(Source, SeeksGiveTheFramesOfReadingFromTheStart) {
  std::mt19937 random(1);
  for (const char* name : {"in.mp4", "in.mkv", "in.ts", "in.avi", "in.flv", "in.gif"}) {
    SCOPED_TRACE(name);
    const Rig rig(reading(clip(name, name == std::string("in.gif") ? "" : "-c:v libx264")));
    const std::vector<ShownFrame> all = rig.frames();
    ASSERT_EQ(all.size(), 50);
    EXPECT_EQ(all[0].time, 0);
    for (int round = 0; round < 8; ++round) {
      const auto first = static_cast<int>(random() % 50);
      const int end = std::min<int>(first + 1 + static_cast<int>(random() % 20), 50);
      // From the middle of a frame, which is then shortened.
      std::vector expected(all.begin() + first, all.begin() + end);
      expected[0].time += 10 * GST_MSECOND;
      expected[0].duration -= 10 * GST_MSECOND;
      ASSERT_TRUE(rig.seek(expected[0].time, end < 50 ? all[end].time : GST_CLOCK_TIME_NONE));
      EXPECT_EQ(rig.frames(), expected);
    }
    ASSERT_TRUE(rig.seek(5 * GST_SECOND));
    EXPECT_THAT(rig.frames(), testing::IsEmpty());
  }
}

TEST_F(Source, SeeksInQuickSuccessionAndRefusesToPlayBackwards) {
  const Rig rig(reading(clip("in.ts")));
  const std::vector<ShownFrame> all = rig.frames();
  for (int index = 49; index >= 0; --index) {
    ASSERT_TRUE(rig.seek(all[index].time));
  }
  EXPECT_FALSE(gst_element_seek(rig.pipeline(), -1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET, GST_SECOND));
  EXPECT_EQ(rig.frames(), all);
}

TEST_F(Source, AStepCountsFromTheFrameThatASeekLandsOn) {
  const std::string file = clip("in.mp4");
  const std::vector<ShownFrame> all = Rig(reading(file)).frames();
  const Rig rig(reading(file, "step=20"));
  EXPECT_EQ(rig.frames(), std::vector({all[0], all[20], all[40]}));
  ASSERT_TRUE(gst_element_seek_simple(
      rig.pipeline(), GST_FORMAT_TIME,
      static_cast<GstSeekFlags>(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_KEY_UNIT),
      static_cast<gint64>(all[13].time + GST_MSECOND)));
  EXPECT_EQ(rig.frames(), std::vector({all[13], all[33]}));
}

TEST_F(Source, CountsItsFramesInAnyState) {
  const auto count = [](const Rig& rig) {
    GError* error = nullptr;
    gint64 frames = 0;
    g_signal_emit_by_name(rig.element("in"), "count-frames", nullptr, &error, &frames);
    return error != nullptr ? Owned<GError>(error)->message : std::to_string(frames);
  };
  for (const char* name : {"in.mp4", "in.avi"}) {
    const Rig rig(reading(clip(name)));
    EXPECT_EQ(count(rig), "50");
    ASSERT_TRUE(rig.go_to(GST_STATE_PAUSED));
    EXPECT_EQ(count(rig), "50");
    EXPECT_EQ(rig.frames().size(), 50);
  }
  EXPECT_THAT(count(Rig(reading(path("missing.mp4")))), HasSubstr("missing.mp4"));
}

TEST_F(Source, KnowsTheDurationOfTheVideoAlone) {
  for (const char* name : {"in.mp4", "in.mkv", "in.ts"}) {
    ASSERT_TRUE(write_with_ffmpeg("-f lavfi -t 2 -i testsrc2 -f lavfi -t 5 -i sine", path(name)));
    const Rig rig(reading(path(name)));
    ASSERT_TRUE(rig.go_to(GST_STATE_PAUSED));
    gint64 duration = 0;
    EXPECT_TRUE(gst_element_query_duration(rig.pipeline(), GST_FORMAT_TIME, &duration));
    EXPECT_NEAR(static_cast<double>(duration), 2e9, 1e6) << name;
  }
}

TEST_F(Source, RunsAgainWithAnotherLocationAlsoAfterAnError) {
  const Rig rig(reading(path("missing.mp4")));
  EXPECT_THAT(rig.play(), HasSubstr("missing.mp4: No such file"));
  for (const auto& [name, count] : {std::pair("in.mp4", 50), {"in.png", 1}, {"in.webm", 50}}) {
    ASSERT_TRUE(rig.go_to(GST_STATE_NULL));
    g_object_set(rig.element("in"), "location",
                 clip(name, "-frames " + std::to_string(count)).c_str(), nullptr);
    EXPECT_EQ(rig.frames().size(), count);
  }
}

TEST_F(Source, ItsFirstCapsAreUpright) {
  // The track's matrix, by hand: no one option sets it in every version of FFmpeg.
  std::fstream file(clip("in.mp4"), std::ios::in | std::ios::out | std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const std::array<guint32, 5> turn{0, GUINT32_TO_BE(1U << 16), 0, GUINT32_TO_BE(-(1U << 16)), 0};
  file.seekp(static_cast<std::streamoff>(bytes.rfind("tkhd") + 44));
  file.write(reinterpret_cast<const char*>(turn.data()), sizeof turn).flush();

  const Rig rig(reading(path("in.mp4")));
  std::vector<int> widths;
  const ObjectPtr<GstPad> pad(gst_element_get_static_pad(rig.element("out"), "sink"));
  const auto note = +[](GstPad* own, GParamSpec* /*spec*/, std::vector<int>* seen) {
    if (const Owned<GstCaps> caps{gst_pad_get_current_caps(own)}) {
      gst_structure_get_int(gst_caps_get_structure(caps.get(), 0), "width", &seen->emplace_back());
    }
  };
  const gulong handler = g_signal_connect(pad.get(), "notify::caps", G_CALLBACK(note), &widths);
  EXPECT_EQ(rig.frames().size(), 50);
  g_signal_handler_disconnect(pad.get(), handler);
  EXPECT_THAT(widths, testing::ElementsAre(144));
}

TEST_F(Source, DeinterlaceSaysHowManyFramesComeOfFields) {
  const std::string file = clip("in.ts", "-flags +ilme+ildct -top 1");
  EXPECT_EQ(Rig(reading(file)).frames().size(), 100);
  const std::vector<ShownFrame> frames = Rig(reading(file, "deinterlace=frames")).frames();
  const std::vector<ShownFrame> woven = Rig(reading(file, "deinterlace=none")).frames();
  ASSERT_EQ(frames.size(), 50);
  ASSERT_EQ(woven.size(), 50);
  EXPECT_NE(frames[25], woven[25]);
}

class GpuDecoding : public MediaTest {
 protected:
  static constexpr const char* kDecoder = "avdec_h264 max-threads=1";

  void SetUp() override {
    MediaTest::SetUp();
    if (!ObjectPtr<GstElementFactory>(gst_element_factory_find("avdec_h264"))) {
      GTEST_SKIP() << "needs avdec_h264";
    }
  }

  /// Has `spoil` see to the decoder's frame of that number.
  static StandIn::Prepare at_frame(int number, GstPadProbeReturn (*spoil)(GstPadProbeInfo*)) {
    using Plan = std::pair<int, decltype(spoil)>;
    return [=](GstElement* decoder) {
      gst_pad_add_probe(
          ObjectPtr<GstPad>(gst_element_get_static_pad(decoder, "src")).get(),
          GST_PAD_PROBE_TYPE_BUFFER,
          [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
            auto& [left, action] = *static_cast<Plan*>(data);
            return left-- == 0 ? action(info) : GST_PAD_PROBE_OK;
          },
          new Plan(number, spoil), [](gpointer plan) { delete static_cast<Plan*>(plan); });
    };
  }

  /// Returns the decoder of the last frame.
  static std::string expect_frames_as_in_software(const std::string& file) {
    const Rig rig(reading(file));
    EXPECT_EQ(rig.frames(), Rig(reading(file, "backend=cpu")).frames());
    EXPECT_EQ(rig.play(), "EOS");
    return rig.text("in", "active-decoder");
  }
};

TEST_F(GpuDecoding, IsChosenUnlessTheBackendIsTheCpu) {
  const StandIn decoder("nvh264dec", kDecoder);
  ASSERT_TRUE(write_with_ffmpeg("-ss 0.7 -i " + clip("in.mp4") + " -c copy", path("trimmed.mp4")));
  for (const std::string& file :
       {path("in.mp4"), path("trimmed.mp4"), clip("in.ts", "-c:v libx264")}) {
    EXPECT_EQ(expect_frames_as_in_software(file), "nvh264dec") << file;
  }
  const Rig rig(reading(path("in.mp4"), "backend=cpu"));
  const std::vector<ShownFrame> all = rig.frames();
  EXPECT_THAT(rig.text("in", "active-decoder"), HasSubstr("libavcodec"));

  const Rig sought(reading(path("in.mp4")));
  ASSERT_TRUE(sought.go_to(GST_STATE_PAUSED) && sought.seek(all[31].time));
  EXPECT_EQ(sought.frames(), std::vector(all.begin() + 31, all.end()));
  EXPECT_EQ(sought.text("in", "active-decoder"), "nvh264dec");
}

TEST_F(GpuDecoding, OnlySoftwareSeeksToAKeyFrameThatIsNotWhole) {
  const StandIn decoder("nvh264dec", kDecoder);
  for (const std::string name : {"in.mp4", "in.mkv", "in.ts"}) {
    for (const auto& [option, after_seek] :
         {std::pair{"intra-refresh=1", "libavcodec"}, {"open-gop=0", "nvh264dec"}}) {
      const std::string file = clip(
          option[0] + name, std::string("-c:v libx264 -sc_threshold 0 -x264-params ") + option);
      const std::vector<ShownFrame> all = Rig(reading(file, "backend=cpu")).frames();
      const Rig rig(reading(file));
      ASSERT_TRUE(rig.go_to(GST_STATE_PAUSED));
      EXPECT_EQ(rig.text("in", "active-decoder"), "nvh264dec");
      ASSERT_TRUE(rig.seek(all.at(26).time));
      EXPECT_EQ(rig.frames(), std::vector(all.begin() + 26, all.end())) << file;
      EXPECT_THAT(rig.text("in", "active-decoder"), HasSubstr(after_seek)) << file;
    }
  }
}

// Software looks only at the headers of such a file, for its start and its labels.
TEST_F(GpuDecoding, AFileOfLargePacketsStartsAndIsLabelledAsInSoftware) {
  const StandIn h264("nvh264dec", kDecoder);
  const StandIn hevc("nvh265dec", "avdec_h265 max-threads=1");
  const std::string noisy =
      " -crf 8 -vf noise=alls=30:allf=t,setparams=colorspace=bt470bg:range=pc,setsar=4/3";
  for (const auto& [codec, decoder] :
       {std::pair{"-c:v libx264 -slices 3", "nvh264dec"},
        {"-c:v libx265 -x265-params log-level=none:open-gop=1:bframes=5", "nvh265dec"}}) {
    const std::string whole = clip(decoder + std::string(".mp4"), codec + noisy);
    const std::string cut = path(decoder + std::string("-cut.mp4"));
    ASSERT_TRUE(write_with_ffmpeg("-ss 0.7 -i " + whole + " -c copy", cut));
    for (const std::string& file : {whole, cut}) {
      EXPECT_EQ(expect_frames_as_in_software(file), decoder) << file;
    }
  }
}

TEST_F(GpuDecoding, AGapThatTheContainerShowsIsAWarning) {
  constexpr std::size_t kPacketBytes = 188;
  const StandIn decoder("nvh264dec", kDecoder);
  std::ifstream whole(clip("in.ts", "-c:v libx264 -crf 8 -vf noise=alls=30:allf=t"));
  std::string bytes{std::istreambuf_iterator(whole), {}};
  std::size_t gap = bytes.size() / 2 / kPacketBytes * kPacketBytes;
  while ((bytes[gap + 1] & 0x40) != 0) {  // One that starts a frame would take all of that along.
    gap += kPacketBytes;
  }
  std::ofstream(path("gap.ts")) << bytes.erase(gap, kPacketBytes);

  const Rig rig(reading(path("gap.ts")));
  EXPECT_EQ(rig.frames().size(), 50);
  EXPECT_EQ(rig.text("in", "active-decoder"), "nvh264dec");
  std::string warnings;
  while (const Owned<GstMessage> message{gst_bus_pop_filtered(rig.bus(), GST_MESSAGE_WARNING)}) {
    GError* warning = nullptr;
    gst_message_parse_warning(message.get(), &warning, nullptr);
    warnings += Owned<GError>(warning)->message;
  }
  EXPECT_THAT(warnings, HasSubstr("gap.ts has frames that are damaged"));
}

TEST_F(GpuDecoding, TwoIdleDecodersServeLaterFilesOfTheirKind) {
  static std::atomic<int> made;
  static std::atomic<int> closed;  // They outlive this test.
  const StandIn decoder("nvh264dec", kDecoder, [](GstElement* element) {
    ++made;
    g_object_weak_ref(G_OBJECT(element), [](gpointer, GObject*) { ++closed; }, nullptr);
  });
  const auto decoders_for = [](const std::string& file, bool to_the_end = true) {
    const int before = made;
    const Rig rig(reading(file, "reuse-decoder=true"));
    EXPECT_TRUE(rig.go_to(GST_STATE_PAUSED));
    if (to_the_end) {
      EXPECT_EQ(rig.frames(), Rig(reading(file, "backend=cpu")).frames());
    }
    EXPECT_EQ(rig.text("in", "active-decoder"), "nvh264dec");
    return made - before;
  };
  const std::string first = clip("first.mp4");
  EXPECT_EQ(decoders_for(first), 1);
  EXPECT_EQ(decoders_for(clip("other.mkv", "-vf negate -profile:v baseline -r 30"), false), 0);
  EXPECT_EQ(decoders_for(path("other.mkv")), 0);
  EXPECT_EQ(decoders_for(clip("stream.ts", "-c:v libx264")), 1);
  EXPECT_EQ(decoders_for(first), 0);
  EXPECT_EQ(decoders_for(clip("small.mp4", "-s 96x64")), 1);
  EXPECT_EQ(made - closed, 2);
  EXPECT_EQ(decoders_for(first), 0);
  EXPECT_EQ(decoders_for(path("stream.ts")), 1);

  EXPECT_EQ(expect_frames_as_in_software(first), "nvh264dec");
  EXPECT_EQ(std::pair(made.load(), closed.load()), std::pair(5, 3));
}

TEST_F(GpuDecoding, SoftwareTakesOverFromADecoderThatFails) {
  const std::string file = clip("in.mp4");
  for (const char* broken : {"capsfilter caps=video/x-h264,width=64 ! avdec_h264",
                             "avdec_h264 max-threads=1 ! identity error-after=1",
                             "avdec_h264 max-threads=1 ! identity error-after=20",
                             "avdec_h264 max-threads=1 ! identity drop-probability=1",
                             "avdec_h264 max-threads=1 ! videocrop right=2"}) {
    const StandIn decoder("nvh264dec", broken);
    EXPECT_THAT(expect_frames_as_in_software(file), HasSubstr("libavcodec")) << broken;
  }
}

TEST_F(GpuDecoding, SoftwareTakesOverFromADecoderThatLosesOrMistimesAFrame) {
  const std::string file = clip("in.mp4");
  const auto lose = +[](GstPadProbeInfo* /*info*/) { return GST_PAD_PROBE_DROP; };
  const auto delay = +[](GstPadProbeInfo* info) {
    GST_PAD_PROBE_INFO_BUFFER(info)->pts += GST_MSECOND;
    return GST_PAD_PROBE_OK;
  };
  for (const int number : {0, 11, 12, 30, 49}) {
    for (const auto spoil : {lose, delay}) {
      const StandIn decoder("nvh264dec", kDecoder, at_frame(number, spoil));
      EXPECT_THAT(expect_frames_as_in_software(file), HasSubstr("libavcodec")) << number;
    }
  }
}

}  // namespace test::source
