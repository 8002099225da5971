// cudaoverlay among its neighbours: what it offers them, and what crosses the bus.
#include <gmock/gmock.h>

#include "tests/support/filter_test.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/overlays.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/regions.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::overlay_stream_test {
namespace {

constexpr int kFrames = 8;
constexpr const char* kVideo = "video/x-raw,format=NV12,width=640,height=360,framerate=30/1";

#define SKIP_WITHOUT_STOCK_TEXT()        \
  if (!has_element("timeoverlay")) {     \
    GTEST_SKIP() << "needs timeoverlay"; \
  }

class OverlayStream : public FilterTest {
 protected:
  static std::string camera() {
    return "videotestsrc name=camera pattern=ball num-buffers=" + std::to_string(kFrames) + " ! " +
           kVideo + " ! identity drop-allocation=true";
  }

  static std::vector<Image> frames_of(Pipeline& pipeline) {
    std::vector<Image> frames;
    for (const Sample& sample : pipeline.collect()) {
      EXPECT_EQ(gst_buffer_get_video_overlay_composition_meta(gst_sample_get_buffer(sample.get())),
                nullptr);
      frames.push_back(read_sample(sample.get()));
    }
    EXPECT_EQ(pipeline.error_text(), "");
    return frames;
  }

  /// How many copies to or from the device a frame takes.
  static int copies_for(const Harness& harness, const Decorate& decorate) {
    Buffer frame = make_buffer(Image({"GRAY8", 320, 240}));
    decorate(frame.get());
    const int before = gpu_calls::count("cudaMemcpy2DAsync");
    static_cast<void>(harness.read(harness.pass(std::move(frame))));
    return gpu_calls::count("cudaMemcpy2DAsync") - before;
  }

  Spec spec_{"NV12", 64, 48};
  ScratchDirectory files_;
};
FOR_EACH_BACKEND(OverlayStream);

TEST_P(OverlayStream, AFrameWithNothingToDrawPassesThrough) {
  const Harness harness(with_backend("cudaoverlay draw-labels=false"));
  const auto passes = [&](bool has_box) {
    const Buffer in = make_buffer(Image(spec_));
    add_regions(in.get(), Boxes(has_box ? 1 : 0, {1, 1, 9, 9}));
    const Buffer out = harness.pass(Buffer(gst_buffer_ref(in.get())));
    EXPECT_EQ(gst_buffer_get_video_region_of_interest_meta(out.get()) != nullptr, has_box);
    return out.get() == in.get();
  };
  harness.set_input(spec_);
  EXPECT_TRUE(passes(false));
  EXPECT_FALSE(passes(true));
  EXPECT_TRUE(passes(false));
  harness.set("cudaoverlay", "draw-boxes", "false");
  EXPECT_TRUE(passes(true));
  EXPECT_EQ(harness.total_stats().frames, 4U);
}

TEST_P(OverlayStream, APictureThatCannotBeSeenIsNothingToDraw) {
  SKIP_WITHOUT_PANGO();
  const std::string line =
      "cudaoverlay location=" + files_.write("logo.png", png_of(noise({"RGB", 9, 9})));
  EXPECT_FALSE(passes_through(Harness(with_backend(line)), spec_));
  EXPECT_TRUE(passes_through(Harness(with_backend(line + " alpha=0")), spec_));
  EXPECT_TRUE(passes_through(Harness(with_backend(line + " x=64")), spec_));
}

TEST_P(OverlayStream, UpstreamIsAskedForTheBuffersThatDownstreamHolds) {
  const Harness harness(with_backend("cudaoverlay"));
  const auto hold_seven = [](GstPad*, GstPadProbeInfo* info, gpointer) {
    if (GST_QUERY_TYPE(GST_PAD_PROBE_INFO_QUERY(info)) != GST_QUERY_ALLOCATION) {
      return GST_PAD_PROBE_OK;
    }
    gst_query_add_allocation_pool(GST_PAD_PROBE_INFO_QUERY(info), nullptr, 0, 7, 0);
    return GST_PAD_PROBE_HANDLED;
  };
  gst_pad_add_probe(harness.get()->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, hold_seven,
                    nullptr, nullptr);
  harness.set_input(spec_);
  const Owned<GstQuery> query(gst_query_new_allocation(parse_caps(spec_.caps()).get(), FALSE));
  ASSERT_TRUE(gst_pad_peer_query(harness.get()->srcpad, query.get()));
  guint least = 0;
  gst_query_parse_nth_allocation_pool(query.get(), 0, nullptr, nullptr, &least, nullptr);
  EXPECT_EQ(least, 7U);
}

TEST_P(OverlayStream, WhatHasNotChangedIsNotUploadedAgain) {
  SKIP_WITHOUT_PANGO();
  const Harness harness(with_backend("cudaoverlay location=" +
                                     files_.write("logo.png", png_of(noise({"RGB", 9, 9})))));
  harness.set_input(Spec{"GRAY8", 320, 240});
  const Image clock = noise({"BGRA", 20, 10});
  const auto copies = [&](const char* type, int x, const Image& text) {
    return copies_for(harness, [&](GstBuffer* frame) {
      add_labelled_region(frame, type, {x, 50, 30, 30}, 0.5);
      attach(frame, composition_of(text, {x, 0, 20, 10}));
    });
  };
  static_cast<void>(copies("face", 10, clock));
  // The frame goes up and down. Then come the list of layers, and that of where the sprites lie.
  const int one = on_device() ? 1 : 0;
  EXPECT_EQ(copies("face", 10, clock), 2 * one);
  EXPECT_EQ(copies("face", 20, clock), 3 * one);
  EXPECT_EQ(copies("car", 30, clock), 5 * one);
  EXPECT_EQ(copies("face", 40, clock), 4 * one);
  EXPECT_EQ(copies("face", 50, noise(clock.spec)), 5 * one);
}

TEST_P(OverlayStream, TextThatChangesOnEveryFrameTakesNoMoreAndMoreMemory) {
  const Harness harness(with_backend("cudaoverlay"));
  harness.set_input(Spec{"GRAY8", 320, 240});
  for (int frame = 0; frame < 200; ++frame) {
    const Image text = noise({"BGRA", pick(random_, 20, 24), 10});
    static_cast<void>(copies_for(
        harness, [&](GstBuffer* own) { attach(own, composition_of(text, {0, 0, 24, 10})); }));
  }
  EXPECT_LT(gpu_calls::count("cudaMallocPitch"), 25);
}

TEST_P(OverlayStream, EndlessNewLabelsReuseTheOldOnesMemory) {
  SKIP_WITHOUT_PANGO();
  const Harness harness(with_backend("cudaoverlay"));
  harness.set_input(Spec{"GRAY8", 320, 240});
  for (int number = 1000; number < 2500;) {
    static_cast<void>(copies_for(harness, [&](GstBuffer* frame) {
      for (int box = 0; box < 10; ++box) {
        add_regions(frame, {{0, 50, 9, 9}}, std::to_string(number++).c_str());
      }
    }));
  }
  EXPECT_LT(gpu_calls::count("cudaMallocPitch"), 1150);
  EXPECT_LT(gpu_calls::count("cudaFree"), 10);
}

TEST_P(OverlayStream, StockTextLooksAsWhenItBlendsItself) {
  SKIP_WITHOUT_STOCK_TEXT();
  const std::string source = "videotestsrc num-buffers=3 ! video/x-raw,format=BGRx ! ";
  for (const char* text : {"timeoverlay", "textoverlay text=Gate ! queue ! timeoverlay",
                           "timeoverlay ! videoconvert"}) {
    Pipeline stock(source + text + " ! video/x-raw ! appsink sync=false");
    Pipeline ours(with_backend(source + text + " ! cudaoverlay ! appsink sync=false"));
    int attached = 0;
    on_each_buffer(pad_of(ours.element("cudaoverlay"), "sink").get(), [&](Buffer& frame) {
      attached += gst_buffer_get_video_overlay_composition_meta(frame.get()) != nullptr ? 1 : 0;
    });
    const std::vector<Image> expected = frames_of(stock);
    const std::vector<Image> frames = frames_of(ours);
    ours.stop();
    ASSERT_EQ(frames.size(), 3U) << text;
    EXPECT_EQ(attached, 3) << text;
    for (std::size_t index = 0; index < frames.size(); ++index) {
      // GStreamer rounds down, several times over.
      EXPECT_EQ(difference(frames[index], expected.at(index), 3), "") << text;
    }
  }
}

TEST_P(OverlayStream, AStockFilterAfterStockTextStillDoesItsWork) {
  SKIP_WITHOUT_STOCK_TEXT();
  for (const char* filter :
       {"deinterlace", "videocrop left=40", "aspectratiocrop aspect-ratio=1/1",
        "videobalance contrast=0.5", "videoscale ! video/x-raw(ANY),width=80 ! queue"}) {
    const std::string line = std::string("videotestsrc num-buffers=3 ! video/x-raw,format=I420,") +
                             "width=320,height=240,interlace-mode=interleaved ! timeoverlay ! " +
                             filter;
    Pipeline stock(line + " ! video/x-raw ! appsink sync=false");
    Pipeline ours(with_backend(line + " ! cudaoverlay ! appsink sync=false"));
    const std::vector<Image> expected = frames_of(stock);
    const std::vector<Image> frames = frames_of(ours);
    ASSERT_EQ(frames.size(), expected.size()) << filter;
    EXPECT_EQ(difference(frames.at(1), expected.at(1)), "") << filter;
  }
}

TEST_P(OverlayStream, StockTextKeepsItsShade) {
  SKIP_WITHOUT_STOCK_TEXT();
  const std::string source = "cudagradientsrc backend=cpu num-buffers=2 ! " + std::string(kVideo);
  for (const char* text : {" ! timeoverlay shaded-background=true",
                           " ! textoverlay text=Gate shaded-background=true ! queue ! timeoverlay",
                           " ! greedydecoder ! timeoverlay shaded-background=true"}) {
    Pipeline stock(source + text + " ! video/x-raw ! appsink sync=false");
    Pipeline ours(with_backend(source + text + " ! cudaoverlay ! appsink sync=false"));
    EXPECT_EQ(difference(frames_of(ours).at(1), frames_of(stock).at(1)), "") << text;
  }
}

TEST_P(OverlayStream, ADecoderKeepsItsFramesOnTheGpuThroughStockText) {
  SKIP_WITHOUT_CUDA_MEMORY();
  SKIP_WITHOUT_STOCK_TEXT();
  const std::string line = "cudagradientsrc backend=cpu num-buffers=2 ! " + std::string(kVideo) +
                           " ! greedydecoder ! timeoverlay ! cudaoverlay ! appsink sync=false";
  Pipeline pipeline(with_backend(line));
  Pipeline plain(on_backend(line, "cpu"));
  const std::vector<Image> frames = frames_of(pipeline);
  ASSERT_EQ(frames.size(), 2U);
  EXPECT_EQ(difference(frames[1], frames_of(plain).at(1)), "");
  EXPECT_EQ(has_cuda_caps(pipeline.element("cudaoverlay"), "sink"), on_device());
  EXPECT_EQ(pipeline.stats("cudaoverlay").uploaded, 0U);
}

TEST_P(OverlayStream, ALiveCamerasWholePictureCostsOneUploadAndOneDownload) {
  SKIP_WITHOUT_PANGO();
  SKIP_WITHOUT_STOCK_TEXT();
  const std::string line =
      camera() + " ! cudawarp angle=3 ! cudabalance auto-levels=true ! timeoverlay ! cudaoverlay" +
      " x=-9 y=8 location=" + files_.write("logo.png", png_of(noise({"RGBA", 90, 40}))) +
      " ! appsink sync=false";
  const auto run = [&](bool is_reference) {
    Pipeline pipeline(is_reference ? on_backend(line, "cpu") : with_backend(line));
    on_each_buffer(pad_of(pipeline.element("camera"), "src").get(), [](Buffer& frame) {
      const auto number = static_cast<int>(frame->offset);
      add_labelled_region(frame.get(), "ball", {100 + (9 * number), 90, 80, 60}, number / 10.0);
    });
    std::vector<Image> frames = frames_of(pipeline);
    const gsize bytes = is_reference || !on_device() ? 0 : gsize{kFrames} * 640 * 360 * 3 / 2;
    EXPECT_EQ(pipeline.total_stats().uploaded, bytes);
    EXPECT_EQ(pipeline.total_stats().downloaded, bytes);
    return frames;
  };
  const std::vector<Image> frames = run(false);
  const std::vector<Image> expected = run(true);
  ASSERT_EQ(frames.size(), kFrames);
  for (int index = 0; index < kFrames; ++index) {
    EXPECT_EQ(difference(frames[index], expected.at(index)), "") << index;
  }
}

}  // namespace
}  // namespace test::overlay_stream_test
