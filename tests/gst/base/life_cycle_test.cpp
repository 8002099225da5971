// Adding, removing and relinking while playing, and starts and stops at awkward moments.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <fstream>
#include <future>
#include <thread>

#include "tests/support/backends.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference.hpp"

namespace test::life_cycle_test {
namespace {

class LifeCycle : public BackendTest {
 protected:
  static constexpr std::size_t kFrames = 8;
  static constexpr guint64 kChangeAt = 3;

  static std::string source() {
    return "cudagradientsrc backend=cpu horizontal-speed=1 num-buffers=" + std::to_string(kFrames) +
           " ! video/x-raw,format=RGBA,width=64,height=48 ! ";
  }

  static Image frame(std::size_t number) {
    return reference::gradient({"RGBA", 64, 48}, {.scroll = static_cast<std::int64_t>(number)});
  }

  static GstElement* add(const Pipeline& pipeline, const std::string& line) {
    GstElement* added = parse_bin(with_backend(line));
    gst_bin_add(GST_BIN(pipeline.bin()), added);
    return added;
  }

  /// Calls `change` when frame `kChangeAt` is about to leave an element.
  static void at_the_change(GstElement* element, const std::function<void()>& change) {
    on_each_buffer(pad_of(element, "src").get(), [change](Buffer& buffer) {
      if (buffer->offset == kChangeAt) {
        change();
      }
    });
  }

  using Picture = std::function<Image(const Image&)>;
  static Image unchanged(const Image& in) { return in; }
  static Image flipped(const Image& in) { return reference::flip(in); }
  static Image flipped_and_inverted(const Image& in) { return reference::invert(flipped(in)); }

  static void expect_every_frame(Pipeline& pipeline, const Picture& before, const Picture& after) {
    const std::vector<Sample> samples = pipeline.collect();
    ASSERT_EQ(samples.size(), kFrames) << pipeline.error_text();
    for (std::size_t number = 0; number < kFrames; ++number) {
      const Image expected = (number < kChangeAt ? before : after)(frame(number));
      EXPECT_EQ(difference(read_sample(samples[number].get()), expected), "") << number;
    }
    EXPECT_THAT(pipeline.warnings(), testing::IsEmpty());
  }
};
FOR_EACH_BACKEND(LifeCycle);

TEST_P(LifeCycle, AFrameThatArrivesWhileAFilterStartsWaitsForIt) {
  for (const auto& [filter, after] :
       {std::pair<std::string, Picture>{"cudavflip", flipped}, {"cudakernel", unchanged}}) {
    Pipeline pipeline(source() + "identity ! appsink sync=false");
    std::promise<void> starting;
    std::future<void> adding;
    // The application's thread adds the filter, and the stream goes on in the middle of its start.
    const auto add_filter = [&] {
      GstElement* ours = gst_parse_launch_full(with_backend(filter).c_str(), nullptr,
                                               GST_PARSE_FLAG_FATAL_ERRORS, nullptr);
      gst_bin_add(GST_BIN(pipeline.bin()), ours);
      gst_element_unlink(pipeline.element("identity"), pipeline.element("appsink"));
      EXPECT_TRUE(gst_element_link_many(pipeline.element("identity"), ours,
                                        pipeline.element("appsink"), nullptr));
      const auto linger = +[](std::promise<void>* started) {
        started->set_value();
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
      };
      const gulong handler =
          g_signal_connect_swapped(ours, "notify::active-backend", G_CALLBACK(linger), &starting);
      EXPECT_TRUE(gst_element_sync_state_with_parent(ours));
      g_signal_handler_disconnect(ours, handler);
    };
    at_the_change(pipeline.element("identity"), [&] {
      gst_element_get_state(pipeline.bin(), nullptr, nullptr, GST_CLOCK_TIME_NONE);
      adding = std::async(std::launch::async, add_filter);
      starting.get_future().wait();
    });
    expect_every_frame(pipeline, unchanged, after);
  }
}

TEST_P(LifeCycle, TheSecondOfTwoFiltersIsRemovedUnderAFrame) {
  for (const char* queue : {"", "queue ! "}) {
    Pipeline pipeline(with_backend(source() + queue +
                                   "cudavflip ! cudainvert ! capsfilter name=plain "
                                   "caps=video/x-raw ! appsink sync=false"));
    GstElement* flip = pipeline.element("cudavflip");
    at_the_change(flip, [&] {
      const auto invert = cudafilters::add_reference(pipeline.element("cudainvert"));
      gst_element_get_state(pipeline.bin(), nullptr, nullptr, GST_CLOCK_TIME_NONE);
      gst_bin_remove(GST_BIN(pipeline.bin()), invert.get());
      gst_element_set_state(invert.get(), GST_STATE_NULL);
      EXPECT_TRUE(gst_element_link(flip, pipeline.element("plain")));
    });
    expect_every_frame(pipeline, flipped_and_inverted, flipped);
  }
}

TEST_P(LifeCycle, AStockFilterIsPutBetweenTwoOfOursUnderAFrame) {
  for (const char* queue : {"", "queue ! "}) {
    Pipeline pipeline(
        with_backend(source() + queue + "cudavflip ! cudainvert ! appsink sync=false"));
    GstElement* flip = pipeline.element("cudavflip");
    GstElement* invert = pipeline.element("cudainvert");
    at_the_change(flip, [&] {
      GstElement* stock = add(pipeline, "videoflip video-direction=vert");
      gst_element_unlink(flip, invert);
      EXPECT_TRUE(gst_element_link_many(flip, stock, invert, nullptr) &&
                  gst_element_sync_state_with_parent(stock));
    });
    expect_every_frame(pipeline, flipped_and_inverted, reference::invert);
  }
}

TEST_P(LifeCycle, ATeeBetweenTwoFiltersGetsANewBranchUnderAFrame) {
  Pipeline pipeline(
      with_backend(source() + "cudavflip ! tee ! queue ! cudainvert ! appsink sync=false"));
  std::vector<Image> branched;
  at_the_change(pipeline.element("cudavflip"), [&] {
    GstElement* branch =
        add(pipeline, "capsfilter caps=video/x-raw ! fakesink name=new async=false");
    const ObjectPtr<GstElement> sink(gst_bin_get_by_name(GST_BIN(branch), "new"));
    on_each_buffer(GST_BASE_SINK_PAD(sink.get()), [&](Buffer& buffer) {
      branched.push_back(read_buffer(buffer.get(), {"RGBA", 64, 48}));
    });
    EXPECT_TRUE(gst_element_sync_state_with_parent(branch) &&
                gst_element_link(pipeline.element("tee"), branch));
  });
  expect_every_frame(pipeline, flipped_and_inverted, flipped_and_inverted);
  ASSERT_EQ(branched.size(), kFrames - kChangeAt);
  EXPECT_EQ(difference(branched[0], flipped(frame(kChangeAt))), "");
}

TEST_P(LifeCycle, APreviewJoinsAGrayRecordingUnderAFrame) {
  Pipeline pipeline(
      with_backend(source() + "cudagray ! tee ! queue ! matroskamux ! fakesink async=false"));
  at_the_change(pipeline.element("cudagray"), [&] {
    GstElement* branch =
        add(pipeline, "videoconvert ! video/x-raw,format=BGRx ! fakesink async=false");
    EXPECT_TRUE(gst_element_sync_state_with_parent(branch) &&
                gst_element_link(pipeline.element("tee"), branch));
  });
  EXPECT_TRUE(pipeline.run()) << pipeline.error_text();
}

TEST_P(LifeCycle, AnUnlinkedSourcePadIsNotLinkedAndNothingWorse) {
  const Spec spec{"I420", 64, 48};
  for (const char* filter :
       {"cudaflip video-direction=90r", "cudagray", "cudainvert", "cudavideoconvert left=1"}) {
    Pipeline pipeline(with_backend(std::string(filter) + " name=ours appsink async=false"));
    ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
    GstHarness* feeder = gst_harness_new_with_element(pipeline.element("ours"), "sink", nullptr);
    gst_harness_set_src_caps_str(feeder, spec.caps().c_str());
    EXPECT_EQ(gst_harness_push(feeder, make_buffer(Image(spec)).release()), GST_FLOW_NOT_LINKED);
    EXPECT_TRUE(gst_element_link(pipeline.element("ours"), pipeline.element("appsink")));
    EXPECT_EQ(gst_harness_push(feeder, make_buffer(Image(spec)).release()), GST_FLOW_OK) << filter;
    EXPECT_THAT(pipeline.warnings(), testing::IsEmpty());
    gst_harness_teardown(feeder);
  }
}

TEST_P(LifeCycle, AFewBytesOutsideAFrameAreForgiven) {
  const Spec spec{"RGBA", 32, 32};  // A whole page.
  const Harness harness(with_backend("cudavflip"));
  harness.set_input(spec);
  const ObjectPtr<GstBufferPool> pool = harness.proposed_pool();
  std::vector<Buffer> frames;
  for (int round = 0; round < 8; ++round) {
    frames.push_back(acquire(pool.get()));
    frames.push_back(harness.pass(make_buffer(Image(spec))));
  }
  for (const Buffer& frame : frames) {
    const Mapped mapped(frame.get(), GST_MAP_WRITE);
    std::fill_n(mapped.data() - 16, 16, 0xee);
    std::fill_n(mapped.data() + mapped.bytes().size(), 16, 0xee);
  }
  for (const Buffer& frame : frames) {
    EXPECT_EQ(difference(read_buffer(frame.get(), spec), Image(spec)), "");
  }
  gst_buffer_pool_set_active(pool.get(), FALSE);
}

TEST_P(LifeCycle, AFrameThatIsMappedAtStopStaysPinnedUntilItIsUnmapped) {
  const Spec spec{"NV12", 64, 48};
  for (const GstMapFlags flags : {GST_MAP_WRITE, GST_MAP_READ}) {
    const Harness harness(with_backend("cudavflip"));
    harness.set_input(spec);
    const ObjectPtr<GstBufferPool> pool = harness.proposed_pool();
    const Buffer input = acquire(pool.get());
    const Buffer output = harness.pass(Buffer(gst_buffer_ref(input.get())));
    const Buffer& frame = flags == GST_MAP_WRITE ? input : output;
    {
      const Mapped by_a_neighbour(frame.get(), flags);
      harness.stop();
      EXPECT_EQ(gpu_calls::live_pinnings(), on_device() ? 1 : 0);
      EXPECT_EQ(gpu_calls::live_surfaces(), 0);
    }
    EXPECT_EQ(gpu_calls::leaks(), "");
    EXPECT_EQ(harness.error_text(), "");
    gst_buffer_pool_set_active(pool.get(), FALSE);
  }
}

std::int64_t data_bytes() {
  std::ifstream status("/proc/self/status");
  std::int64_t kib = 0;
  for (std::string word; status >> word && word != "VmData:";) {
  }
  status >> kib;
  return kib << 10;
}

TEST_P(LifeCycle, APoolThatHalfStartsKeepsNothing) {
#if defined(ADDRESS_SANITIZER) || defined(THREAD_SANITIZER)
  GTEST_SKIP() << "a sanitizer cannot work under a limit on memory";
#endif
  if (on_device()) {
    GTEST_SKIP() << "the limit is on host memory, which a device takes too";
  }
  constexpr std::int64_t kMiB = 1 << 20;
  const std::int64_t before = data_bytes();
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_DATA, &usual), 0);
  const rlimit one_and_a_half_frames{static_cast<rlim_t>(before + (1500 * kMiB)), usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_DATA, &one_and_a_half_frames), 0);
  {
    Pipeline pipeline(with_backend(
        "cudagradientsrc ! video/x-raw,format=RGBA,width=16384,height=16000 ! fakesink"));
    EXPECT_FALSE(pipeline.run());
    EXPECT_THAT(pipeline.error_text(), testing::HasSubstr("Out of host memory"));
  }
  ASSERT_EQ(setrlimit(RLIMIT_DATA, &usual), 0);
  EXPECT_LT(data_bytes(), before + (200 * kMiB));
}

class Compiling : public BackendTest {
 protected:
  /// The simulated device never finishes it, and NVRTC takes seconds. Each is new, since the
  /// driver keeps what has been compiled on disk.
  static std::string slow_function() {
    std::string text =
        "__device__ float4 pixel(const Frame& in, int x, int y, const Params&) { float endless = "
        "in(x, y).x + " +
        std::to_string(g_random_int_range(0, 1 << 24)) + ";";
    for (int line = 0; line < 30; ++line) {
      text += "endless = sinf(endless * 1.1F + " + std::to_string(line) + ");";
    }
    return text + "return {endless, 0, 0, 1}; }";
  }

  static void let_it_begin() { std::this_thread::sleep_for(std::chrono::milliseconds(100)); }
};
FOR_EACH_DEVICE(Compiling);

TEST_P(Compiling, StoppingDoesNotWaitForTheFirstFunctionOrAnEdit) {
  for (const bool edit : {false, true}) {
    Pipeline pipeline(
        with_backend("videotestsrc is-live=true ! cudakernel ! appsink drop=true max-buffers=1"));
    if (edit) {
      ASSERT_TRUE(pipeline.play() && pipeline.pull());
    }
    pipeline.set("cudakernel", "source", slow_function());
    ASSERT_TRUE(pipeline.play());
    let_it_begin();
    pipeline.stop();
    EXPECT_EQ(gpu_calls::count("cuModuleLoadData"), 0);
    EXPECT_EQ(pipeline.error_text(), "");
    EXPECT_THAT(pipeline.warnings(), testing::IsEmpty());
  }
}

TEST_P(Compiling, WorksAgainAfterAStopInTheMiddle) {
  Pipeline pipeline(with_backend("videotestsrc num-buffers=2 ! cudakernel ! fakesink"));
  pipeline.set("cudakernel", "source", slow_function());
  ASSERT_TRUE(pipeline.play());
  let_it_begin();
  pipeline.stop();
  pipeline.set("cudakernel", "source",
               "__device__ float4 pixel(const Frame&, int, int, const Params&) { return {}; }");
  EXPECT_TRUE(pipeline.run()) << pipeline.error_text();
  EXPECT_EQ(pipeline.stats("cudakernel").frames, 2U);
}

}  // namespace
}  // namespace test::life_cycle_test
