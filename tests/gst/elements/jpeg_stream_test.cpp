// cudajpegdec among its neighbours.
#include <gmock/gmock.h>

#include <set>

#include "tests/support/gpu_calls.hpp"
#include "tests/support/jpeg_test.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::jpeg_stream_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr int kWidth = 160;
constexpr int kHeight = 96;
constexpr guint64 kFrameBytes = 2 * kWidth * kHeight;

Bytes picture(int seed) {
  return make_jpeg(kWidth, kHeight, {}, seed);
}

/// Each attempt to start must give one error.
void expect_no_start(const std::string& settings, const std::string& cause) {
  const Pipeline pipeline("cudajpegdec " + settings + " ! fakesink");
  GstElement* decoder = pipeline.element("cudajpegdec");
  for (std::size_t attempt = 1; attempt <= 2; ++attempt) {
    EXPECT_EQ(gst_element_set_state(decoder, GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);
    gst_element_set_state(decoder, GST_STATE_NULL);
    ASSERT_EQ(pipeline.errors().size(), attempt);
    EXPECT_THAT(pipeline.errors().back().text, AllOf(HasSubstr(cause), HasSubstr("use jpegdec")));
  }
  EXPECT_TRUE(pipeline.warnings().empty());
}

TEST(JpegStart, TheCpuBackendIsAnError) {
  expect_no_start("backend=cpu", "backend is cpu");
}

TEST(JpegStart, AGpuThatIsNotThereIsAnError) {
  expect_no_start(have_gpu() ? "cuda-device-id=99" : "",
                  have_gpu() ? "cuda-device-id is 99" : "No usable GPU: ");
}

/// The decoder in front of a pad that belongs to no element.
class BarePeer {
 public:
  explicit BarePeer(GstElement* decoder)
      : pad_(GST_PAD(gst_object_ref_sink(gst_pad_new("sink", GST_PAD_SINK)))) {
    gst_pad_set_element_private(pad_.get(), this);
    gst_pad_set_chain_function(pad_.get(), chain);
    gst_pad_set_query_function(pad_.get(), query);
    gst_pad_set_active(pad_.get(), TRUE);
    const ObjectPtr<GstPad> source = pad_of(decoder, "src");
    gst_pad_unlink(source.get(), ObjectPtr<GstPad>(gst_pad_get_peer(source.get())).get());
    EXPECT_EQ(gst_pad_link(source.get(), pad_.get()), GST_PAD_LINK_OK);
  }

  void answer_with(std::vector<GType> metas) {
    metas_ = std::move(metas);
    gst_pad_push_event(pad_.get(), gst_event_new_reconfigure());
  }

  Buffer last;
  int queries = 0;

 private:
  static BarePeer& of(GstPad* pad) {
    return *static_cast<BarePeer*>(gst_pad_get_element_private(pad));
  }
  static GstFlowReturn chain(GstPad* pad, GstObject* /*parent*/, GstBuffer* buffer) {
    of(pad).last.reset(buffer);
    return GST_FLOW_OK;
  }
  static gboolean query(GstPad* pad, GstObject* parent, GstQuery* query) {
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) {
      return gst_pad_query_default(pad, parent, query);
    }
    ++of(pad).queries;
    for (const GType meta : of(pad).metas_) {
      gst_query_add_allocation_meta(query, meta, nullptr);
    }
    return TRUE;
  }

  ObjectPtr<GstPad> pad_;
  std::vector<GType> metas_;
};

class JpegStream : public JpegTest {
 protected:
  /// Plays the line, which has a decoder and ends in an appsink, and checks each frame against the
  /// JPEG that the decoder got.
  static void expect_frames(const std::string& line, const std::string& format, std::size_t count) {
    SCOPED_TRACE(line);
    Pipeline pipeline(line + " ! cudajpegdec ! appsink sync=false");
    std::vector<Bytes> jpegs;
    on_each_buffer(pad_of(pipeline.element("cudajpegdec"), "sink").get(), [&](Buffer& buffer) {
      const Mapped mapped(buffer.get(), GST_MAP_READ);
      jpegs.emplace_back(mapped.bytes().begin(), mapped.bytes().end());
    });
    const std::vector<Sample> samples = pipeline.collect();
    pipeline.stop();
    EXPECT_EQ(pipeline.error_text(), "");
    ASSERT_EQ(samples.size(), count);
    for (std::size_t frame = 0; frame < count; ++frame) {
      EXPECT_EQ(difference(read_sample(samples[frame].get()), expected(jpegs.at(frame), format),
                           kTolerance),
                "");
    }
  }
};
FOR_EACH_DEVICE(JpegStream);

TEST_P(JpegStream, AMissingLibraryIsAnError) {
  if (on_real_gpu()) {
    g_setenv("CUDAFILTERS_NVJPEG", "/nowhere/libnvjpeg.so", TRUE);
    expect_no_start("", "nvJPEG was not found. Install it");
    g_unsetenv("CUDAFILTERS_NVJPEG");
  } else {
    gpu_calls::fail("nvjpegCreateEx:0", 0);
    Pipeline pipeline("appsrc ! cudajpegdec ! fakesink");
    EXPECT_FALSE(pipeline.play());
    EXPECT_EQ(pipeline.error_text(),
              "cudajpegdec: nvjpegCreateEx failed: simulated. To decode on the CPU, use jpegdec\n");
    EXPECT_EQ(gpu_calls::leaks(), "");
  }
}

TEST_P(JpegStream, ThePictureDecidesSizeAndColoursAndTheCapsTheRest) {
  const JpegHarness harness;
  ASSERT_EQ(mistakes(harness, picture(0)), "");
  EXPECT_EQ(harness.output_field("framerate"), "0/1");
  harness.set_input(
      "image/jpeg,width=1920,height=1080,framerate=25/1,pixel-aspect-ratio=4/3,"
      "colorimetry=bt709,chroma-site=mpeg2");
  ASSERT_EQ(mistakes(harness, picture(1)), "");
  EXPECT_EQ(harness.output_field("framerate"), "25/1");
  EXPECT_EQ(harness.output_field("pixel-aspect-ratio"), "4/3");
  EXPECT_EQ(harness.output_field("chroma-site"), "jpeg");
  GstVideoInfo info;
  ASSERT_TRUE(gst_video_info_from_caps(&info, harness.output_caps().get()));
  EXPECT_EQ(info.colorimetry.range, GST_VIDEO_COLOR_RANGE_0_255);
  EXPECT_EQ(info.colorimetry.matrix, GST_VIDEO_COLOR_MATRIX_BT601);
}

TEST_P(JpegStream, AFrameComesOutWithinItsPushAndWithItsTimes) {
  const JpegHarness harness;
  for (guint frame = 0; frame < 5; ++frame) {
    Buffer in = make_buffer(picture(0));
    GST_BUFFER_PTS(in.get()) = 1000 + (frame * frame * 50);
    GST_BUFFER_DURATION(in.get()) = 7 + frame;
    ASSERT_EQ(harness.push(std::move(in)), GST_FLOW_OK);
    ASSERT_EQ(harness.frames_out(), frame + 1);
    const Buffer out = harness.pull();
    EXPECT_EQ(GST_BUFFER_PTS(out.get()), 1000 + (frame * frame * 50));
    EXPECT_EQ(GST_BUFFER_DURATION(out.get()), 7 + frame);
  }
  gst_harness_set_upstream_latency(harness.get(), 33);
  EXPECT_EQ(gst_harness_query_latency(harness.get()), 33U);
}

TEST_P(JpegStream, AChainUploadsOnlyTheJpegAndDownloadsOnlyAtItsEnd) {
  const JpegHarness harness(with_backend("cudajpegdec ! cudavflip"));
  guint64 jpeg_bytes = 0;
  for (int seed = 0; seed < 4; ++seed) {
    const Bytes jpeg = picture(seed);
    jpeg_bytes += jpeg.size();
    EXPECT_EQ(difference(harness.read(harness.pass(make_buffer(jpeg))),
                         reference::flip(expected(jpeg)), kTolerance),
              "");
  }
  EXPECT_EQ(harness.total_stats().uploaded, jpeg_bytes);
  EXPECT_EQ(harness.total_stats().downloaded, 4 * kFrameBytes);
  EXPECT_EQ(harness.total_stats().staged, 0U);
}

TEST_P(JpegStream, ItFollowsWhatABarePadAnswers) {
  // Only an element of ours names the meta that asks for frames to stay on the GPU.
  ASSERT_TRUE(JpegHarness(with_backend("cudajpegdec ! cudavflip")).pass(make_buffer(picture(0))));
  const GType stay_on_gpu = g_type_from_name("GstCudaFiltersChainMetaAPI");
  const JpegHarness harness;
  BarePeer peer(harness.element("cudajpegdec"));
  int seed = 0;
  for (const bool stays : {false, true, false}) {
    peer.answer_with(stays ? std::vector{GST_VIDEO_META_API_TYPE, stay_on_gpu}
                           : std::vector{GST_VIDEO_CROP_META_API_TYPE});
    for (int frame = 0; frame < 2; ++frame) {
      const guint64 before = harness.total_stats().downloaded;
      const Bytes jpeg = picture(++seed);
      ASSERT_EQ(harness.push(make_buffer(jpeg)), GST_FLOW_OK);
      EXPECT_EQ(harness.total_stats().downloaded - before, stays ? 0 : kFrameBytes);
      EXPECT_EQ(difference(read_buffer(peer.last.get(), {"Y42B", kWidth, kHeight}), expected(jpeg),
                           kTolerance),
                "");
    }
  }
  EXPECT_EQ(peer.queries, 3);
}

TEST_P(JpegStream, CudaMemoryGoesToThoseWhoNameIt) {
  SKIP_WITHOUT_CUDA_MEMORY();
  const JpegHarness harness("cudajpegdec ! capsfilter");
  GstElement* decoder = harness.element("cudajpegdec");
  ASSERT_EQ(mistakes(harness, picture(0)), "");
  EXPECT_FALSE(has_cuda_caps(decoder, "src"));

  harness.set("capsfilter", "caps", "video/x-raw(memory:CUDAMemory); video/x-raw,format=GRAY8");
  EXPECT_EQ(mistakes(harness, picture(1)), "");
  EXPECT_EQ(mistakes(harness, make_jpeg(321, 243, {{{2, 2}, {}, {}}}), "I420"), "");
  EXPECT_EQ(
      mistakes(harness, make_jpeg(33, 17, {{{}, {}, {}}, JpegStyle::Coding::progressive}), "Y444"),
      "");
  EXPECT_TRUE(has_cuda_caps(decoder, "src"));
  EXPECT_EQ(harness.total_stats().downloaded, kFrameBytes);
  // GStreamer has no gray in CUDAMemory.
  EXPECT_EQ(mistakes(harness, make_jpeg(33, 17, {{{}}}), "GRAY8"), "");
  EXPECT_FALSE(has_cuda_caps(decoder, "src"));
}

TEST_P(JpegStream, AFormatThatDownstreamRefusesIsAnErrorThatSaysSo) {
  const JpegHarness harness("cudajpegdec", "video/x-raw,format=I420");
  EXPECT_EQ(harness.push(make_buffer(picture(0))), GST_FLOW_NOT_NEGOTIATED);
  ASSERT_EQ(harness.errors().size(), 1U);
  EXPECT_THAT(harness.error_text(), AllOf(HasSubstr("160x96 Y42B"), HasSubstr("cudavideoconvert")));
  EXPECT_EQ(mistakes(harness, make_jpeg(kWidth, kHeight, {{{2, 2}, {}, {}}}), "I420"), "");
}

TEST_P(JpegStream, ItGoesOnAfterAGapAndAFlush) {
  const JpegHarness harness;
  EXPECT_TRUE(gst_harness_push_event(harness.get(), gst_event_new_gap(0, GST_SECOND)));
  EXPECT_EQ(mistakes(harness, picture(0)), "");
  gst_harness_push_event(harness.get(), gst_event_new_flush_start());
  EXPECT_EQ(harness.push(make_buffer(picture(1))), GST_FLOW_FLUSHING);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_harness_push_event(harness.get(), gst_event_new_flush_stop(TRUE));
  gst_harness_push_event(harness.get(), gst_event_new_segment(&segment));
  EXPECT_EQ(mistakes(harness, picture(2)), "");
  EXPECT_EQ(harness.error_text(), "");
}

TEST_P(JpegStream, AfterParsersDepayloadersAndDemuxers) {
  const std::string camera =
      "videotestsrc pattern=ball num-buffers=5 ! video/x-raw,format=Y42B,width=160,height=96 ! "
      "jpegenc";
  const ScratchDirectory files;
  expect_frames(camera + " ! rtpjpegpay ! rtpjpegdepay", "Y42B", 5);
  for (const auto& [muxer, demuxer] : {std::pair{"avimux", "avidemux"},
                                       {"matroskamux", "matroskademux"},
                                       {"multipartmux", "multipartdemux"},
                                       {"identity", "jpegparse"}}) {
    if (has_element(muxer) && has_element(demuxer)) {
      const std::string location = " location=" + files.path(muxer);
      ASSERT_TRUE(Pipeline(camera + " ! " + muxer + " ! filesink" + location).run());
      expect_frames("filesrc" + location + " ! " + demuxer, "Y42B", 5);
    }
  }
}

TEST_P(JpegStream, UpstreamIsAskedOnlyForWhatDownstreamLimits) {
  const auto asked = [](const std::string& output) {
    const Harness harness("cudajpegdec", output);
    const Owned<GstCaps> caps(gst_pad_peer_query_caps(harness.get()->srcpad, nullptr));
    return std::string(Owned<gchar>(gst_caps_to_string(caps.get())).get());
  };
  EXPECT_EQ(asked("video/x-raw,width=1280,framerate=60/1,colorimetry=1:4:0:0"),
            "image/jpeg, width=(int)1280, framerate=(fraction)60/1");
  EXPECT_EQ(asked(""), "image/jpeg");
}

TEST_P(JpegStream, ItStartsAgainAndAgain) {
  Pipeline pipeline(
      with_backend("videotestsrc num-buffers=3 ! video/x-raw,format=I420 ! jpegenc "
                   "! cudajpegdec ! cudavideoconvert ! video/x-raw,format=RGB ! fakesink"));
  for (int start = 0; start < 3; ++start) {
    ASSERT_TRUE(pipeline.run()) << pipeline.error_text();
    EXPECT_EQ(pipeline.stats("cudajpegdec").frames, 3U);
    EXPECT_EQ(gpu_calls::leaks(), "");
  }
}

TEST_P(JpegStream, AFailingCallIsOneError) {
  const auto play = [] {
    Pipeline pipeline(
        "videotestsrc num-buffers=4 ! video/x-raw,format=I420 ! jpegenc ! cudajpegdec ! fakesink");
    pipeline.run();
    std::vector<Message> errors = pipeline.errors();
    std::erase_if(errors, [](const Message& error) { return error.element != "cudajpegdec"; });
    return errors;
  };
  ASSERT_TRUE(play().empty());
  const std::map<std::string, int> sites = gpu_calls::sites();
  ASSERT_GE(sites.size(), 10U);
  for (const auto& [site, visits] : sites) {
    for (const int visit : std::set{0, visits / 2, visits - 1}) {
      SCOPED_TRACE(site + " visit " + std::to_string(visit));
      gpu_calls::reset();
      gpu_calls::fail(site, visit);
      const std::vector<Message> errors = play();
      ASSERT_EQ(errors.size(), gpu_calls::has_failed() ? 1U : 0U);
      for (const Message& error : errors) {
        EXPECT_THAT(error.text, HasSubstr(site.substr(0, site.find(':')) + " failed: "));
      }
      EXPECT_EQ(gpu_calls::leaks(), "");
    }
  }
}

}  // namespace
}  // namespace test::jpeg_stream_test
