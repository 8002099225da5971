// Which CUDA context the neighbours are told to use.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <gst/cuda/gstcuda.h>

#include <cstdlib>

#include "cuda/open.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"

namespace test::context_test {
namespace {

using ContextPtr = ObjectPtr<GstCudaContext>;

ContextPtr cuda_context_in(const GstContext* holder) {
  GstCudaContext* context = nullptr;
  if (holder != nullptr) {
    gst_structure_get(gst_context_get_structure(holder), GST_CUDA_CONTEXT_TYPE,
                      GST_TYPE_CUDA_CONTEXT, &context, nullptr);
  }
  return ContextPtr(context);
}

ContextPtr context_of(GstElement* element) {
  return cuda_context_in(
      Owned<GstContext>(gst_element_get_context(element, GST_CUDA_CONTEXT_TYPE)).get());
}

/// What the element named `asker` is told by its query, as a decoder or an encoder would be.
ContextPtr answer_in(const Pipeline& pipeline, const char* pad = "src") {
  const Owned<GstQuery> query(gst_query_new_context(GST_CUDA_CONTEXT_TYPE));
  GstContext* answer = nullptr;
  if (gst_pad_peer_query(pad_of(pipeline.element("asker"), pad).get(), query.get()) != FALSE) {
    gst_query_parse_context(query.get(), &answer);
  }
  return cuda_context_in(answer);
}

bool is_primary(const ContextPtr& context) {
  return context &&
         gst_cuda_context_get_handle(context.get()) == cudafilters::cuda::primary_context(0);
}

TEST(ContextQuery, ForAGpuThatIsNotThereGetsNoAnswerAndNoMessage) {
  const Pipeline pipeline(std::string("fakesrc name=asker ! cudavflip cuda-device-id=") +
                          (have_gpu() ? "99" : "-1") + " ! fakesink");
  ASSERT_TRUE(pipeline.reach(GST_STATE_READY));
  EXPECT_EQ(answer_in(pipeline), nullptr);
  EXPECT_THAT(pipeline.warnings(), testing::IsEmpty());
  EXPECT_EQ(pipeline.error_text(), "");
}

class SharedContext : public BackendTest {};
FOR_BACKENDS(SharedContext, "cuda");

TEST_P(SharedContext, IsThePrimaryOneBeforeWeStart) {
  for (const char* line : {"fakesrc name=asker ! queue ! cudavflip ! fakesink",
                           "fakesrc name=asker ! tee ! cudatensorsink cuda-device-id=0",
                           "fakesrc name=asker ! cudavflip backend=cpu ! cudagray ! fakesink"}) {
    const Pipeline pipeline(line);
    ASSERT_TRUE(pipeline.reach(GST_STATE_READY));
    EXPECT_TRUE(is_primary(answer_in(pipeline))) << line;
    EXPECT_TRUE(is_primary(context_of(pipeline.bin()))) << line;
  }
  EXPECT_TRUE(is_primary(answer_in(Pipeline("cudagradientsrc ! fakesink name=asker"), "sink")));
}

TEST_P(SharedContext, IsNoneOnTheCpuBackend) {
  EXPECT_EQ(answer_in(Pipeline("fakesrc name=asker ! cudavflip backend=cpu ! fakesink")), nullptr);
}

TEST_P(SharedContext, IsTheApplicationsWhereverThatWasSet) {
  ASSERT_TRUE(gst_cuda_load_library());
  const ContextPtr own(gst_cuda_context_new(0));
  const Owned<GstContext> holder(gst_context_new_cuda_context(own.get()));
  const std::string line = "fakesrc name=asker ! cudavflip ! cudagray ! cudainvert ! fakesink";
  for (const char* element : {"cudavflip", "cudainvert"}) {
    const Pipeline pipeline(line);
    gst_element_set_context(pipeline.element(element), holder.get());
    EXPECT_EQ(answer_in(pipeline), own) << element;
  }

  const Pipeline pipeline(line);
  const ObjectPtr<GstBus> bus(gst_element_get_bus(pipeline.bin()));
  const auto give = [](GstBus*, GstMessage* message, gpointer context) {
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_NEED_CONTEXT) {
      gst_element_set_context(GST_ELEMENT(message->src), static_cast<GstContext*>(context));
    }
    gst_message_unref(message);
    return GST_BUS_DROP;
  };
  gst_bus_set_sync_handler(bus.get(), nullptr, nullptr, nullptr);
  gst_bus_set_sync_handler(bus.get(), give, holder.get(), nullptr);
  EXPECT_EQ(answer_in(pipeline), own);
}

TEST_P(SharedContext, IsOnTheGpuThatANeighbourIsBoundTo) {
  EXPECT_EQ(answer_in(Pipeline("fakesrc name=asker ! cudavflip ! queue ! "
                               "cudagray backend=cpu cuda-device-id=99 ! fakesink")),
            nullptr);
}

TEST_P(SharedContext, HasOneWrapperThatOutlivesEveryPipeline) {
  const auto wrapper_of_a_run = [] {
    Pipeline pipeline("cudagradientsrc num-buffers=1 ! fakesink");
    EXPECT_TRUE(pipeline.run());
    return context_of(pipeline.bin());
  };
  const ContextPtr first = wrapper_of_a_run();
  ASSERT_TRUE(is_primary(first));
  EXPECT_EQ(GST_OBJECT_REFCOUNT_VALUE(first.get()), 2);
  EXPECT_EQ(wrapper_of_a_run(), first);
}

TEST_P(SharedContext, IsTakenByNvcodec) {
  if (!has_element("nvh264dec")) {
    GTEST_SKIP() << "needs nvh264dec";
  }
  const Pipeline pipeline("fakesrc ! nvh264dec ! queue ! cudavideoconvert ! cudatensorsink");
  ASSERT_TRUE(pipeline.reach(GST_STATE_READY));
  EXPECT_TRUE(is_primary(context_of(pipeline.element("nvh264dec"))));
}

TEST_P(SharedContext, ComesBackAfterAResetBetweenTwoRunsOfOnePipeline) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // In a process of its own.
  const auto run_around_a_reset = [] {
    Pipeline pipeline(
        "cudagradientsrc backend=cuda num-buffers=3 ! video/x-raw(memory:CUDAMemory) ! "
        "cudavflip backend=cuda ! video/x-raw ! fakesink");
    const bool right = pipeline.run() && cudaSetDevice(0) == cudaSuccess &&
                       cudaDeviceReset() == cudaSuccess && pipeline.run();
    std::_Exit(right ? 0 : 1);
  };
  EXPECT_EXIT(run_around_a_reset(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace test::context_test
