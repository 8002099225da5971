// cudavideodeinterlace in a stream: its caps, times, flags and events.
#include <gmock/gmock.h>

#include <thread>

#include "tests/support/backends.hpp"
#include "tests/support/clips.hpp"
#include "tests/support/ffmpeg.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/reference_deinterlace.hpp"
#include "tests/support/regions.hpp"
#include "tests/support/ring.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::deinterlace_stream_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kName = "cudavideodeinterlace";
constexpr guint kInterlaced = GST_VIDEO_BUFFER_FLAG_INTERLACED;
constexpr guint kTff = GST_VIDEO_BUFFER_FLAG_TFF;
constexpr guint kRff = GST_VIDEO_BUFFER_FLAG_RFF;
constexpr guint kOneField = GST_VIDEO_BUFFER_FLAG_ONEFIELD;

/// As "0+20 20+20", in milliseconds.
std::string times_of(const std::vector<Buffer>& buffers) {
  const auto text = [](GstClockTime time) {
    return GST_CLOCK_TIME_IS_VALID(time) ? std::to_string(time / GST_MSECOND) : "?";
  };
  std::string times;
  for (const Buffer& buffer : buffers) {
    times += (times.empty() ? "" : " ") + text(buffer->pts) + '+' + text(buffer->duration);
  }
  return times;
}

std::vector<Buffer> buffers_of(const std::vector<Sample>& samples) {
  std::vector<Buffer> buffers;
  buffers.reserve(samples.size());
  for (const Sample& sample : samples) {
    buffers.emplace_back(gst_buffer_ref(gst_sample_get_buffer(sample.get())));
  }
  return buffers;
}

Clip joined(Clip first, const Clip& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Clip every_other(const Clip& clip) {
  Clip kept;
  for (std::size_t index = 0; index < clip.size(); index += 2) {
    kept.push_back(clip[index]);
  }
  return kept;
}

void send_segment(const Harness& harness, double rate = 1) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.rate = rate;
  segment.stop = GST_SECOND;
  gst_harness_push_event(harness.get(), gst_event_new_segment(&segment));
}

class Deinterlacing : public BackendTest {
 protected:
  static std::string element(const std::string& properties = "") {
    return with_backend(kName + (' ' + properties));
  }

  [[nodiscard]] std::vector<Buffer> play(const std::string& properties, const std::string& caps,
                                         guint flags = 0) const {
    const Harness harness(element(properties));
    harness.set_input(clip_caps(spec_, caps));
    push_clip(harness, clip_, flags);
    return pull_to_end(harness);
  }

  Random random_{5};
  Spec spec_{"NV12", 36, 16};
  Clip clip_ = moving_noise(spec_, 3, random_);
  Clip top_first_ = reference::deinterlace(clip_, true);
  Clip bottom_first_ = reference::deinterlace(clip_, false);
};
FOR_EACH_BACKEND(Deinterlacing);

TEST_P(Deinterlacing, EachFieldBecomesAProgressiveFrameOneFrameLate) {
  const Harness harness(element());
  harness.set_input(clip_caps(spec_));
  for (const int number : {0, 1, 2}) {
    const guint first = number == 0 ? guint{GST_BUFFER_FLAG_DISCONT} : 0;
    EXPECT_EQ(harness.push(clip_buffer(clip_[number], number, kInterlaced | kTff | first)),
              GST_FLOW_OK);
    EXPECT_EQ(gst_harness_buffers_received(harness.get()), 2U * number);
  }
  const std::vector<Buffer> out = pull_to_end(harness);
  EXPECT_EQ(difference(out, top_first_), "");
  EXPECT_EQ(times_of(out), "0+20 20+20 40+20 60+20 80+20 100+20");
  for (const Buffer& buffer : out) {
    EXPECT_EQ(GST_BUFFER_FLAGS(buffer.get()) & ~guint{GST_BUFFER_FLAG_TAG_MEMORY},
              buffer == out[0] ? guint{GST_BUFFER_FLAG_DISCONT} : 0U);
  }
  EXPECT_EQ(harness.output_field("interlace-mode"), "progressive");
  EXPECT_EQ(harness.output_field("field-order"), "");
  EXPECT_EQ(harness.output_field("framerate"), "50/1");
  EXPECT_EQ(harness.stats(kName).frames, 6U);
}

TEST_P(Deinterlacing, FirstFieldsAloneKeepTheRate) {
  const std::vector<Buffer> out = play("fields=first", kTopFirst);
  EXPECT_EQ(difference(out, every_other(top_first_)), "");
  EXPECT_EQ(times_of(out), "0+40 40+40 80+40");
}

TEST_P(Deinterlacing, TheOrderIsThePropertysOrTheCapsOrTheFlags) {
  const std::string unstated = ",interlace-mode=interleaved";
  const std::string bottom = unstated + ",field-order=bottom-field-first";
  EXPECT_EQ(difference(play("", unstated), bottom_first_), "");
  EXPECT_EQ(difference(play("", unstated, kTff), top_first_), "");
  EXPECT_EQ(difference(play("", bottom, kTff), bottom_first_), "");
  EXPECT_EQ(difference(play("field-order=top", bottom), top_first_), "");
  EXPECT_EQ(difference(play("field-order=bottom", kTopFirst, kTff), bottom_first_), "");
  EXPECT_EQ(difference(play("mode=interlaced", ""), top_first_), "");
  EXPECT_EQ(difference(play("mode=interlaced", ",interlace-mode=mixed"), top_first_), "");
  EXPECT_EQ(difference(play("mode=interlaced field-order=bottom", ""), bottom_first_), "");
}

TEST_P(Deinterlacing, AProgressiveFrameAmongMixedOnesIsGivenTwice) {
  const Harness harness(element());
  harness.set_input(clip_caps(spec_, ",interlace-mode=mixed"));
  for (const int number : {0, 1, 2}) {
    harness.push(clip_buffer(clip_[number], number, number == 1 ? 0 : kInterlaced));
  }
  Clip expected = bottom_first_;
  expected[2] = expected[3] = clip_[1];
  EXPECT_EQ(difference(pull_to_end(harness), expected), "");
}

TEST_P(Deinterlacing, RepeatedAndLoneFields) {
  const Harness harness(element());
  harness.set_input(clip_caps(spec_, ",interlace-mode=interleaved"));
  const std::array flags{kTff | kRff, kOneField, kTff};
  for (const int number : {0, 1, 2}) {
    Buffer buffer = clip_buffer(clip_[number], 0, flags[number]);
    buffer->pts = std::array{0, 60, 80}[number] * GST_MSECOND;
    buffer->duration = GST_CLOCK_TIME_NONE;
    harness.push(std::move(buffer));
  }
  const Image* frames = clip_.data();
  const std::vector<reference::Field> all{{frames, 0},     {frames, 1},     {frames, 0},
                                          {&frames[1], 1}, {&frames[2], 0}, {&frames[2], 1}};
  const std::vector early(all.begin(), all.begin() + 4);
  const std::vector<Buffer> out = pull_to_end(harness);
  EXPECT_EQ(difference(out, {reference::deinterlace(early, 0), reference::deinterlace(early, 1),
                             reference::deinterlace(early, 2), reference::deinterlace(all, 3),
                             reference::deinterlace(all, 4), reference::deinterlace(all, 5)}),
            "");
  EXPECT_EQ(times_of(out), "0+20 20+20 40+20 60+20 80+20 100+20");
}

TEST_P(Deinterlacing, ARepeatNeedsItsTimeOrANewFieldOrder) {
  const auto frames_from = [&](const std::vector<guint>& flags, int milliseconds) {
    const Harness harness(element());
    harness.set_input(clip_caps(spec_, ",interlace-mode=interleaved"));
    for (int number = 0; const guint own : flags) {
      Buffer buffer = clip_buffer(clip_[number], 0, own);
      buffer->duration = milliseconds * GST_MSECOND;
      buffer->pts = number++ * buffer->duration;
      harness.push(std::move(buffer));
    }
    return pull_to_end(harness);
  };
  const guint top = kTff | kRff;
  EXPECT_EQ(difference(frames_from({top, top, top}, 40),
                       reference::deinterlace({clip_[0], clip_[1], clip_[2]}, true)),
            "");
  EXPECT_EQ(frames_from({top, top, top}, 60).size(), 9);
  EXPECT_EQ(frames_from({top, kRff, top}, 40).size(), 9);
}

TEST_P(Deinterlacing, FieldsThatDoNotAlternateAreNotCompared) {
  const Harness harness(element());
  harness.set_input(clip_caps(spec_, ",interlace-mode=interleaved"));
  push_clip(harness, {clip_[0]}, kTff);
  push_clip(harness, {clip_[1]});
  EXPECT_EQ(difference(pull_to_end(harness), joined(reference::deinterlace({clip_[0]}, true),
                                                    reference::deinterlace({clip_[1]}, false))),
            "");
}

TEST_P(Deinterlacing, FieldsThatComeOneToABuffer) {
  if (!has_element("interlace")) {
    GTEST_SKIP() << "needs interlace";
  }
  const std::string apart = "video/x-raw(format:Interlaced),interlace-mode=alternate";
  const auto times = [&](const std::string& properties) {
    Pipeline pipeline(
        "videotestsrc num-buffers=4 ! video/x-raw,format=I420,width=64,height=48,framerate=50/1"
        " ! interlace field-pattern=1:1 top-field-first=true ! " +
        apart + " ! " + element(properties) + " ! appsink sync=false");
    return times_of(buffers_of(pipeline.collect()));
  };
  EXPECT_EQ(times(""), "0+20 20+20 40+20 60+20");
  EXPECT_EQ(times("fields=first"), "0+40 40+40");

  const Owned<GstCaps> caps = parse_caps(apart);
  for (const char* other : {"cudavflip", "cudavideoconvert", "cudagray"}) {
    const Harness harness(with_backend(other));
    const Owned<GstCaps> taken(gst_pad_peer_query_caps(harness.get()->srcpad, caps.get()));
    EXPECT_TRUE(gst_caps_is_empty(taken.get())) << other;
  }
}

TEST_P(Deinterlacing, ABreakGivesWhatIsHeldAndForgetsIt) {
  const Clip expected = joined(reference::deinterlace({clip_[0]}), top_first_);
  const std::vector<std::function<void(const Harness&)>> breaks{
      [](const Harness& harness) { send_segment(harness); },
      [](const Harness& harness) {
        gst_harness_push_event(harness.get(), gst_event_new_gap(kFrameTime, kFrameTime));
      },
      [](const Harness& harness) {
        gst_pad_peer_query(harness.get()->srcpad, Owned<GstQuery>(gst_query_new_drain()).get());
      },
      [&](const Harness& harness) { harness.set_input(clip_caps(spec_) + ",framerate=30/1"); }};
  for (const auto& interrupt : breaks) {
    const Harness harness(element());
    harness.set_input(clip_caps(spec_));
    push_clip(harness, {clip_[0]});
    interrupt(harness);
    EXPECT_EQ(gst_harness_buffers_received(harness.get()), 2U);
    push_clip(harness, clip_);
    EXPECT_EQ(difference(pull_to_end(harness), expected), "");
  }
}

TEST_P(Deinterlacing, ADiscontinuityAndALateFrameAreBreaks) {
  for (const bool is_late : {false, true}) {
    const Harness harness(element());
    harness.set_input(clip_caps(spec_));
    push_clip(harness, {clip_[0]});
    if (is_late) {
      gst_harness_push_upstream_event(harness.get(),
                                      gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 1, 0, kFrameTime));
      EXPECT_EQ(harness.push(clip_buffer(clip_[0], 1)), GST_FLOW_OK);
    }
    for (const int number : {0, 1, 2}) {
      const bool flagged = number == 0 && !is_late;
      harness.push(
          clip_buffer(clip_[number], 2 + number, flagged ? guint{GST_BUFFER_FLAG_DISCONT} : 0));
    }
    const std::vector<Buffer> out = pull_to_end(harness);
    ASSERT_EQ(difference(out, joined(reference::deinterlace({clip_[0]}), top_first_)), "");
    for (const Buffer& buffer : out) {
      EXPECT_EQ(GST_BUFFER_IS_DISCONT(buffer.get()), buffer == out[2]);
    }
  }
}

TEST_P(Deinterlacing, AFlushDropsWhatIsHeld) {
  const Harness harness(element());
  harness.set_input(clip_caps(spec_));
  push_clip(harness, {clip_[2]});
  gst_harness_push_event(harness.get(), gst_event_new_flush_start());
  gst_harness_push_event(harness.get(), gst_event_new_flush_stop(TRUE));
  send_segment(harness);
  push_clip(harness, clip_);
  EXPECT_EQ(difference(pull_to_end(harness), top_first_), "");
}

TEST_P(Deinterlacing, AGapBufferComesAfterWhatIsHeld) {
  const Harness harness(element());
  harness.set_input(clip_caps(spec_));
  push_clip(harness, {clip_[0]});
  Buffer gap(gst_buffer_new());
  GST_BUFFER_FLAG_SET(gap.get(), GST_BUFFER_FLAG_GAP);
  gap->pts = gap->duration = kFrameTime;
  harness.push(std::move(gap));
  EXPECT_EQ(times_of(pull_all(harness)), "0+20 20+20 40+40");
}

TEST_P(Deinterlacing, ABadBufferIsAnErrorAndSpoilsNoLaterFrame) {
  const Harness harness(element());
  harness.set_input(clip_caps(spec_));
  push_clip(harness, {clip_[1]});
  EXPECT_EQ(harness.push(make_buffer(Bytes(7))), GST_FLOW_ERROR);
  EXPECT_THAT(harness.error_text(), HasSubstr("too short"));
  push_clip(harness, clip_);
  EXPECT_EQ(difference(pull_to_end(harness), top_first_), "");

  const Harness other(element());
  other.set_input(clip_caps(spec_, ",interlace-mode=fields"));
  EXPECT_THAT(other.error_text(), HasSubstr("interlace-mode=fields"));
}

TEST_P(Deinterlacing, ProgressiveCapsPassThroughWithNoLatency) {
  const Harness harness(element());
  for (int round = 0; round < 2; ++round) {
    harness.set_input(clip_caps(spec_));
    EXPECT_EQ(gst_harness_query_latency(harness.get()), kFrameTime);
    push_clip(harness, clip_);
    harness.set_input(clip_caps(spec_, ""));
    EXPECT_EQ(difference(pull_all(harness), top_first_), "");

    const Buffer in = make_buffer(clip_[0]);
    EXPECT_EQ(harness.pass(Buffer(gst_buffer_ref(in.get()))).get(), in.get());
    EXPECT_EQ(harness.output_field("framerate"), "25/1");
    EXPECT_EQ(gst_harness_query_latency(harness.get()), 0U);
  }
}

TEST_P(Deinterlacing, PropertiesChangeWhilePlaying) {
  const Harness harness(element());
  harness.set_input(clip_caps(spec_, ""));
  push_clip(harness, clip_);
  harness.set(kName, "mode", "interlaced");
  push_clip(harness, clip_);
  EXPECT_EQ(harness.output_field("framerate"), "50/1");
  harness.set(kName, "fields", "first");
  harness.set(kName, "field-order", "bottom");
  push_clip(harness, clip_);
  EXPECT_EQ(harness.output_field("framerate"), "25/1");
  harness.set(kName, "mode", "auto");
  push_clip(harness, clip_);
  EXPECT_EQ(difference(pull_all(harness), joined(joined(clip_, top_first_),
                                                 joined(every_other(bottom_first_), clip_))),
            "");
}

TEST_P(Deinterlacing, DownstreamsRateReachesUpstreamHalved) {
  const Harness harness(element(), "video/x-raw,framerate={(fraction)50/1,(fraction)60000/1001}");
  const Owned<GstCaps> wanted = parse_caps("video/x-raw,interlace-mode=interleaved");
  const Owned<GstCaps> taken(gst_pad_peer_query_caps(harness.get()->srcpad, wanted.get()));
  const auto takes = [&](const std::string& rate) {
    return gst_caps_can_intersect(taken.get(), parse_caps("video/x-raw,framerate=" + rate).get());
  };
  EXPECT_THAT((std::array{takes("25/1"), takes("30000/1001"), takes("50/1")}),
              ElementsAre(TRUE, TRUE, FALSE));
}

TEST_P(Deinterlacing, TimesWithNoRateOrNoStamps) {
  const auto times = [&](const char* rate, const std::vector<GstClockTime>& stamps) {
    const Harness harness(element());
    harness.set_input(clip_caps(spec_) + ",framerate=" + rate);
    for (const GstClockTime stamp : stamps) {
      Buffer buffer = make_buffer(clip_[0]);
      buffer->pts = stamp;
      harness.push(std::move(buffer));
    }
    return harness.output_field("framerate") + ": " + times_of(pull_to_end(harness));
  };
  EXPECT_EQ(times("0/1", {0, kFrameTime, 3 * kFrameTime}),
            "0/1: 0+20 20+20 40+40 80+40 120+40 160+40");
  EXPECT_EQ(times("0/1", {kFrameTime}), "0/1: 40+? ?+?");
  EXPECT_EQ(times("25/1", {GST_CLOCK_TIME_NONE}), "50/1: ?+20 ?+20");
}

TEST_P(Deinterlacing, InReverseTheSameFramesComeLastFirst) {
  for (const bool all : {true, false}) {
    const Harness harness(element(all ? "" : "fields=first"));
    harness.set_input(clip_caps(spec_));
    send_segment(harness, -1);
    for (const int number : {2, 1, 0}) {
      harness.push(clip_buffer(clip_[number], number));
    }
    std::vector<Buffer> out = pull_to_end(harness);
    std::ranges::reverse(out);
    EXPECT_EQ(difference(out, all ? top_first_ : every_other(top_first_)), "");
    EXPECT_EQ(times_of(out), all ? "0+20 20+20 40+20 60+20 80+20 100+20" : "0+40 40+40 80+40");
  }
}

TEST_P(Deinterlacing, MetasGoToBothFrames) {
  const Harness harness(element());
  harness.set_input(clip_caps(spec_));
  for (const int number : {0, 1}) {
    Buffer buffer = clip_buffer(clip_[number], number);
    add_regions(buffer.get(), {{3 + number, 2, 8, 6}});
    harness.push(std::move(buffer));
  }
  std::vector<guint> columns;
  for (const Buffer& buffer : pull_to_end(harness)) {
    ASSERT_EQ(gst_buffer_get_n_meta(buffer.get(), GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), 1U);
    columns.push_back(gst_buffer_get_video_region_of_interest_meta_id(buffer.get(), 0)->x);
  }
  EXPECT_THAT(columns, ElementsAre(3, 3, 4, 4));
}

TEST_P(Deinterlacing, ACropMetaAtAnOddRowSwapsTheFields) {
  const Spec window{"GRAY8", 30, 12};
  const Harness harness(element());
  harness.set_input(clip_caps(window));
  Clip shown;
  for (const Image& whole : moving_noise({"GRAY8", 36, 16}, 3, random_)) {
    Buffer buffer = clip_buffer(whole, 0);
    GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(buffer.get());
    std::tie(crop->x, crop->y, crop->width, crop->height) = std::tuple(2, 3, 30, 12);
    harness.push(std::move(buffer));
    Image& part = shown.emplace_back(window);
    for (int y = 0; y < window.height; ++y) {
      for (int x = 0; x < window.width; ++x) {
        part.set_value(0, x, y, whole.value(0, x + 2, y + 3));
      }
    }
  }
  const std::vector<Buffer> out = pull_to_end(harness);
  ASSERT_EQ(difference(out, reference::deinterlace(shown, false)), "");
  EXPECT_EQ(gst_buffer_get_video_crop_meta(out[0].get()), nullptr);
}

TEST_P(Deinterlacing, ARingOfTwoIsEnough) {
  const Harness harness(element());
  harness.set_input(clip_caps(spec_));
  const Ring ring = make_ring(2, spec_);
  const Clip clip = moving_noise(spec_, 10, random_);
  for (std::size_t number = 0; number < clip.size(); ++number) {
    GstBuffer* buffer = ring[number % 2].get();
    write_buffer(buffer, clip[number]);
    harness.push(Buffer(gst_buffer_ref(buffer)));
    ASSERT_TRUE(gst_buffer_is_writable(buffer) && gst_buffer_is_all_memory_writable(buffer));
    write_buffer(buffer, Image(spec_));
  }
  EXPECT_EQ(difference(pull_to_end(harness), reference::deinterlace(clip)), "");
}

TEST_P(Deinterlacing, BeforeAResizeEachFrameIsUploadedOnce) {
  const Harness harness(with_backend("cudavideodeinterlace ! cudavideoconvert"),
                        "video/x-raw,width=18,height=8");
  harness.set_input(clip_caps(spec_));
  push_clip(harness, clip_);
  const Harness resize(on_backend("cudavideoconvert", "cpu"), "video/x-raw,width=18,height=8");
  Clip expected;
  for (const Image& frame : top_first_) {
    expected.push_back(resize.pass(frame));
  }
  EXPECT_EQ(difference(pull_to_end(harness), expected), "");
  EXPECT_EQ(harness.total_stats().uploaded, on_device() ? 3U * 36 * 16 * 3 / 2 : 0U);
  EXPECT_EQ(harness.total_stats().downloaded, on_device() ? 6U * 18 * 8 * 3 / 2 : 0U);
}

TEST_P(Deinterlacing, ALiveSourceGetsOneFrameMoreOfLatency) {
  Pipeline pipeline(with_backend(
      "videotestsrc is-live=true ! video/x-raw,width=64,height=48,framerate=100/1,"
      "interlace-mode=interleaved ! cudavideodeinterlace ! appsink drop=true max-buffers=4"));
  ASSERT_TRUE(pipeline.play() && pipeline.pull());
  const Owned<GstQuery> query(gst_query_new_latency());
  ASSERT_TRUE(gst_pad_query(pad_of(pipeline.element(kName), "src").get(), query.get()));
  gboolean live = FALSE;
  GstClockTime least = 0;
  gst_query_parse_latency(query.get(), &live, &least, nullptr);
  EXPECT_TRUE(live);
  EXPECT_EQ(least, 20 * GST_MSECOND);
}

TEST_P(Deinterlacing, ASeekStartsAfresh) {
  Pipeline pipeline(with_backend(
      "videotestsrc ! video/x-raw,width=64,height=48,framerate=25/1,interlace-mode=interleaved"
      " ! cudavideodeinterlace ! appsink sync=false max-buffers=1"));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
  ASSERT_TRUE(gst_element_seek(pipeline.bin(), 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                               GST_SEEK_TYPE_SET, 10 * kFrameTime, GST_SEEK_TYPE_SET,
                               12 * kFrameTime));
  EXPECT_EQ(times_of(buffers_of(pipeline.collect())), "400+20 420+20 440+20 460+20");
}

TEST_P(Deinterlacing, AStillSurvivesSeeksStatesAndPropertiesFromAnotherThread) {
  const Image still = reference::gradient({"RGBA", 64, 48}, {});
  Pipeline pipeline(with_backend("cudagradientsrc ! " + still.spec.caps() +
                                 " ! cudavideodeinterlace ! appsink sync=false max-buffers=2"));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
  const std::jthread meddler([&](const std::stop_token& stop) {
    for (Random random(1); !stop.stop_requested();) {
      pipeline.set(kName, "mode", pick_from(random, std::array{"auto", "interlaced"}));
      pipeline.set(kName, "fields", pick_from(random, std::array{"all", "first"}));
      std::this_thread::sleep_for(std::chrono::microseconds(pick(random, 0, 500)));
    }
  });
  for (int round = 0; round < 20; ++round) {
    ASSERT_TRUE(round % 4 == 0 ? pipeline.reach(GST_STATE_READY)
                               : gst_element_seek_simple(pipeline.bin(), GST_FORMAT_TIME,
                                                         GST_SEEK_FLAG_FLUSH, 0) != FALSE);
    ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING)) << pipeline.error_text();
    for (int frame = 0; frame < 8; ++frame) {
      const Sample sample = pipeline.pull();
      ASSERT_NE(sample, nullptr) << pipeline.error_text();
      // A frame that is left by itself has its rows, five levels apart, from one field.
      ASSERT_EQ(difference(read_sample(sample.get()), still, 8), "");
    }
  }
}

/// A bright bar moves right in each field, so the frames show whether the order was kept.
TEST_P(Deinterlacing, FilesThroughTheirDecoders) {
  constexpr int kFields = 8;
  constexpr int kStride = 32;
  if (!has_ffmpeg() || !has_element("avdec_dvvideo")) {
    GTEST_SKIP() << "needs ffmpeg and gst-libav";
  }
  const std::string bars = "-f lavfi -i color=size=720x576:rate=50,format=yuv420p,trim=end_frame=" +
                           std::to_string(kFields) +
                           ",geq=cb=128:cr=128:lum=16+219*not(N-floor(X/" +
                           std::to_string(kStride) + "))";
  const ScratchDirectory files;
  for (const auto& [encoding, decoder] :
       {std::pair{"scan=bff -c:v dvvideo -f avi", "avidemux ! avdec_dvvideo"},
        {"scan=tff -c:v mpeg2video -b:v 8M -flags +ildct+ilme -f mpegts",
         "tsdemux ! mpegvideoparse ! avdec_mpeg2video"}}) {
    SCOPED_TRACE(encoding);
    ASSERT_TRUE(
        write_with_ffmpeg(bars + " -vf interlace=lowpass=off:" + encoding, files.path("clip")));

    // ThreadSanitizer cannot see the order among a decoder's own threads.
    Pipeline reader(with_backend("filesrc location=" + files.path("clip") + " ! " + decoder +
                                 " max-threads=1 ! cudavideodeinterlace ! appsink sync=false"));
    const std::vector<Sample> samples = reader.collect();
    ASSERT_EQ(std::ssize(samples), kFields) << reader.error_text();
    for (int field = 0; field < kFields; ++field) {
      const Image frame = read_sample(samples[field].get());
      for (int place = 0; place < 2 * kFields; ++place) {
        const int bar = place / 2;
        EXPECT_NEAR(frame.value(0, (bar * kStride) + (kStride / 2), 100 + (place % 2)),
                    bar == field ? 235 : 16, 8)
            << "field " << field << ", bar " << bar;
      }
    }
  }
}

}  // namespace
}  // namespace test::deinterlace_stream_test
