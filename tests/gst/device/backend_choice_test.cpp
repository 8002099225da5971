#include <gmock/gmock.h>

#include "gst/device/gpu_access.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/pipeline.hpp"

namespace test::backend_choice_test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string line_with(const std::string& element, const std::string& settings) {
  const std::string ours = element + " name=ours " + settings;
  if (element == "cudatensorsink") {
    return "videotestsrc num-buffers=2 ! " + ours + " wait-on-eos=false";
  }
  return element == "cudagradientsrc" ? ours + " num-buffers=2 ! fakesink"
                                      : "videotestsrc num-buffers=2 ! " + ours + " ! fakesink";
}

std::string active_backend(GstElement* element) {
  GValue value = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(element), "active-backend", &value);
  return Owned<gchar>(gst_value_serialize(&value)).get();
}

std::string pad_caps(GstElement* element) {
  const ObjectPtr<GstPad> pad(
      gst_element_get_static_pad(element, element->numsrcpads > 0 ? "src" : "sink"));
  return Owned<gchar>(
             gst_caps_to_string(Owned<GstCaps>(gst_pad_query_caps(pad.get(), nullptr)).get()))
      .get();
}

class BackendChoice : public testing::TestWithParam<std::string> {};
FOR_BACKENDS(BackendChoice, "cudagradientsrc", "cudagray", "cudavflip", "cudaflip", "cudainvert",
             "cudakernel", "cudavideoconvert", "cudademosaic", "cudalens", "cudabalance", "cudalut",
             "cudaoverlay", "cudawarp", "cudablur", "cudatensorsink", "cudavideodeinterlace");

TEST_P(BackendChoice, AutoTakesWhatThereIsAndSaysSo) {
  Pipeline pipeline(line_with(GetParam(), ""));
  GstElement* ours = pipeline.element("ours");
  int notified = 0;
  g_signal_connect_swapped(ours, "notify::active-backend",
                           G_CALLBACK(+[](int* count) { ++*count; }), &notified);
  EXPECT_EQ(active_backend(ours), "none");
  ASSERT_TRUE(pipeline.play() && pipeline.wait_for_end());
  EXPECT_EQ(active_backend(ours), have_gpu() ? "cuda" : "cpu");
  EXPECT_EQ(notified, 1);
  pipeline.stop();
  EXPECT_EQ(active_backend(ours), "none");
  EXPECT_EQ(pipeline.stats("ours").frames, 2U);
  EXPECT_EQ(pipeline.error_text(), "");
  ASSERT_EQ(pipeline.warnings().size(), have_gpu() ? 0U : 1U);
  if (!have_gpu()) {
    EXPECT_THAT(pipeline.warnings()[0].text, HasSubstr("No usable GPU: "));
  }
}

TEST_P(BackendChoice, TheCpuWarnsOfNothingAndOffersNoCudaMemory) {
  Pipeline pipeline(line_with(GetParam(), "backend=cpu"));
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
  EXPECT_THAT(pad_caps(pipeline.element("ours")), Not(HasSubstr("CUDAMemory")));
  EXPECT_THAT(pipeline.warnings(), IsEmpty());
}

TEST_P(BackendChoice, AGpuThatIsNotThereIsAnError) {
  Pipeline pipeline(line_with(GetParam(), have_gpu() ? "cuda-device-id=99" : "backend=cuda"));
  EXPECT_FALSE(pipeline.run());
  EXPECT_THAT(pipeline.error_text(),
              HasSubstr(have_gpu() ? "cuda-device-id is 99" : "No usable GPU: "));
  EXPECT_EQ(active_backend(pipeline.element("ours")), "none");
}

class WithNoGpu : public testing::Test {
  class NoGpu final : public cudafilters::GpuAccess {
    std::shared_ptr<cudafilters::Device> open(int /*device_id*/) override {
      throw cudafilters::Error(cudafilters::Error::Kind::no_gpu, "No usable GPU: none");
    }
  };

  void SetUp() override {
    cudafilters::gpu_access_factory = [](GstElement*) -> std::unique_ptr<cudafilters::GpuAccess> {
      return std::make_unique<NoGpu>();
    };
  }
  void TearDown() override { cudafilters::gpu_access_factory = cudafilters::make_gpu_access; }
};

TEST_F(WithNoGpu, EachPipelineWarnsOnceAtEachStart) {
  const std::string line =
      "cudagradientsrc num-buffers=1 ! bin.( cudavflip name=inner ) inner. ! cudainvert ! fakesink";
  Pipeline paused(line);
  ASSERT_TRUE(paused.reach(GST_STATE_PAUSED));
  EXPECT_EQ(paused.warnings().size(), 1U);
  Pipeline restarted(line);
  for (int start = 0; start < 3; ++start) {
    ASSERT_TRUE(restarted.run());
    EXPECT_EQ(restarted.warnings().size(), 1U);
  }
}

}  // namespace
}  // namespace test::backend_choice_test
