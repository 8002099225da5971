// Where the caps name CUDAMemory, and where they stay plain.
#include <gmock/gmock.h>

#include <future>

#include "tests/support/backends.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/reference.hpp"

namespace test::memory_choice_test {
namespace {

const std::string cuda_only = "video/x-raw(memory:CUDAMemory)";
/// Names both memories, as a hardware encoder does.
const std::string encoder =
    "appsink sync=false caps=\"" + cuda_only + ",format=NV12; video/x-raw,format=NV12\"";
const std::string frames = "video/x-raw,format=NV12,width=64,height=48,framerate=30/1";
const std::string decoder =
    "cudagradientsrc backend=cpu num-buffers=2 ! " + frames + " ! greedydecoder";

class MemoryChoice : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    SKIP_WITHOUT_CUDA_MEMORY();
  }

  /// The memory on the two pads of the element called `ours`, such as "cuda plain".
  static std::string memories(const std::string& line) {
    Pipeline pipeline(with_backend(line));
    EXPECT_TRUE(pipeline.reach(GST_STATE_PAUSED)) << line << '\n' << pipeline.error_text();
    const auto of = [&](const char* pad) {
      return std::string(has_cuda_caps(pipeline.element("ours"), pad) ? "cuda" : "plain");
    };
    return of("sink") + ' ' + of("src");
  }

  static std::string output_before(const std::string& downstream) {
    const std::string both =
        memories("videotestsrc ! " + frames + " ! cudavflip name=ours ! " + downstream);
    return both.substr(both.find(' ') + 1);
  }

  static std::string input_after(const std::string& upstream) {
    const std::string both = memories(upstream + " ! cudavflip name=ours ! fakesink");
    return both.substr(0, both.find(' '));
  }
};
FOR_EACH_DEVICE(MemoryChoice);

TEST_P(MemoryChoice, TheOutputIsCudaMemoryForWhoAsksAndCanBeReached) {
  for (const std::string& downstream :
       {encoder, "queue ! videorate ! identity ! " + encoder, "insertbin ! " + encoder,
        "tee name=t t. ! queue ! " + encoder + " t. ! queue ! " + encoder,
        cuda_only + " ! fakesink", cuda_only + " ! cudainvert ! fakesink",
        "videoscale ! " + cuda_only + " ! fakesink",
        "capsfilter caps=\"video/x-raw; " + cuda_only + "\" ! cudainvert ! fakesink"}) {
    EXPECT_EQ(output_before(downstream), "cuda") << downstream;
  }
}

TEST_P(MemoryChoice, TheOutputIsPlainOtherwise) {
  for (const std::string& downstream :
       {std::string("fakesink"), "videoconvert ! " + encoder,
        "queue ! videocrop left=2 ! " + encoder, "video/x-raw ! " + encoder,
        "cudainvert ! " + encoder, "queue ! cudaflip ! " + encoder,
        "tee name=t t. ! queue ! " + encoder + " t. ! queue ! fakesink",
        "tee name=t t. ! queue ! " + encoder + " t. ! queue ! cudainvert ! fakesink",
        "appsink caps=\"" + cuda_only + ",format=RGBA; video/x-raw\""}) {
    EXPECT_EQ(output_before(downstream), "plain") << downstream;
  }
}

TEST_P(MemoryChoice, ADecoderGivesCudaMemoryIfAllBetweenCanCarryIt) {
  for (const char* between : {"", " ! queue", " ! videorate ! identity", " ! insertbin",
                              " ! multiqueue", " ! video/x-raw(ANY),width=64"}) {
    EXPECT_EQ(input_after(decoder + between), "cuda") << between;
  }
  for (const char* between : {" ! videocrop left=16", " ! videoscale", " ! videoconvert ! queue",
                              " ! aspectratiocrop aspect-ratio=1/1", " ! tee ! queue", " ! funnel",
                              " ! video/x-raw", " ! cudainvert"}) {
    EXPECT_EQ(input_after(decoder + between), "plain") << between;
  }
}

TEST_P(MemoryChoice, ACapsfilterThatForcesItIsObeyed) {
  for (const char* between : {"", " ! tee ! queue", " ! videoconvert"}) {
    EXPECT_EQ(input_after(decoder + " ! " + cuda_only + between), "cuda") << between;
    EXPECT_EQ(input_after("cudagradientsrc ! " + cuda_only + between), "cuda") << between;
  }
  // Linked from the back, so that nothing is upstream of the tee at first.
  EXPECT_EQ(memories("tee name=t ! cudavflip name=ours ! fakesink " + decoder + " ! " + cuda_only +
                     " ! t."),
            "cuda plain");
}

TEST_P(MemoryChoice, AnInactiveSelectorPadHidesNothing) {
  Pipeline pipeline(
      with_backend("videotestsrc ! " + frames +
                   " ! input-selector name=s sync-streams=false ! videocrop left=2 ! " + encoder +
                   " videotestsrc num-buffers=1 ! " + frames + " ! cudavflip ! s."));
  std::promise<bool> in_cuda_memory;
  GstElement* flip = pipeline.element("cudavflip");
  g_object_set(pipeline.element("s"), "active-pad", pad_of(pipeline.element("s"), "sink_0").get(),
               nullptr);
  on_each_buffer(pad_of(flip, "src").get(),
                 [&](Buffer&) { in_cuda_memory.set_value(has_cuda_caps(flip, "src")); });
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
  EXPECT_FALSE(in_cuda_memory.get_future().get());
}

TEST_P(MemoryChoice, AProducerOfCudaMemoryCanJoinAFunnelThatPlays) {
  Pipeline pipeline(
      with_backend("videotestsrc ! funnel ! cudavflip ! fakesink appsrc caps=" + cuda_only));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
  EXPECT_TRUE(gst_element_link(pipeline.element("appsrc"), pipeline.element("funnel")));
}

TEST_P(MemoryChoice, VideocropWorksOnCudaMemoryThatIsForcedOnIt) {
  const auto play = [](const std::string& memory) {
    Pipeline pipeline(with_backend(decoder + " ! " + memory +
                                   " ! videocrop left=15 top=3 ! cudaflip video-direction=vert ! " +
                                   memory + " ! appsink sync=false"));
    on_each_buffer(pad_of(pipeline.element("cudaflip"), "src").get(),
                   [&](Buffer&) { pipeline.set("cudaflip", "video-direction", "identity"); });
    std::vector<Sample> samples = pipeline.collect();
    EXPECT_EQ(pipeline.error_text(), "");
    return samples;
  };
  const std::vector<Sample> copied = play("video/x-raw");
  const std::vector<Sample> by_meta = play(cuda_only);
  for (const std::size_t frame : {0, 1}) {
    EXPECT_EQ(difference(read_sample(by_meta.at(frame).get()), read_sample(copied.at(frame).get())),
              "");
  }
}

TEST_P(MemoryChoice, ADecoderIsNotOfferedItByTheCpuBackend) {
  EXPECT_EQ(memories(decoder + " ! cudavflip backend=cpu name=ours ! " + encoder), "plain plain");
}

TEST_P(MemoryChoice, PassthroughIsOnlyGivenUpForFramesThatAreOnTheGpu) {
  const std::string source = "videotestsrc ! " + frames;
  EXPECT_EQ(memories(source + " ! cudaflip name=ours ! " + encoder), "plain plain");
  EXPECT_EQ(memories(source + " ! cudainvert ! cudaflip name=ours ! " + encoder), "plain cuda");
  EXPECT_EQ(memories(decoder + " ! cudaflip name=ours ! " + encoder), "cuda cuda");
}

TEST_P(MemoryChoice, AnIdleFilterHandsADecodersFramesToOursWithNoCopy) {
  const std::string idle = decoder + " ! cudavideodeinterlace name=ours ! ";
  EXPECT_EQ(memories(idle + "queue ! cudavideoconvert ! cudavflip ! fakesink"), "cuda cuda");
  for (const char* downstream :
       {"fakesink", "videocrop left=2 ! cudavflip ! fakesink",
        "tee name=t ! queue ! cudavflip ! fakesink t. ! queue ! fakesink"}) {
    EXPECT_EQ(memories(idle + downstream), "cuda plain") << downstream;
  }
}

TEST_P(MemoryChoice, FromADecoderThroughAChainToAnEncoderNothingCrossesTheBus) {
  Pipeline pipeline(with_backend(
      decoder + " ! queue ! cudagray ! cudaflip ! queue ! cudavflip name=last ! " + encoder));
  const std::vector<Sample> samples = pipeline.collect();
  ASSERT_EQ(samples.size(), 2U) << pipeline.error_text();
  EXPECT_EQ(pipeline.total_stats().uploaded + pipeline.total_stats().downloaded, 0U);
  EXPECT_TRUE(has_cuda_caps(pipeline.element("last"), "src"));
  const Image source = reference::gradient({"NV12", 64, 48});
  EXPECT_EQ(difference(read_sample(samples[1].get()),
                       reference::flip(reference::gray(source, source.spec)), 1),
            "");
}

TEST_P(MemoryChoice, AQueueBetweenTwoFiltersStaysWithinTheBudget) {
  constexpr int kBudget = 256;  // Small frames count as 1 MiB.
  Pipeline pipeline(
      with_backend("videotestsrc num-buffers=600 ! " + frames +
                   " ! cudavflip ! queue max-size-buffers=0 max-size-bytes=0 max-size-time=0 "
                   "min-threshold-buffers=590 ! cudainvert ! fakesink"));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
  EXPECT_FALSE(has_cuda_caps(pipeline.element("queue"), "sink"));
  EXPECT_THAT(gpu_calls::live_surfaces(),
              testing::AllOf(testing::Gt(200), testing::Le(kBudget + 10)));
}

}  // namespace
}  // namespace test::memory_choice_test
