#include <gmock/gmock.h>

#include "core/error.hpp"
#include "core/ops/decode_jpeg.hpp"
#include "cuda/jpeg/session.hpp"
#include "cuda/open.hpp"
#include "tests/support/jpeg_test.hpp"
#include "tests/support/own_context.hpp"
#include "transfer/surface.hpp"

namespace test::nvjpeg_test {
namespace {

using cudafilters::cuda::JpegSession;
using testing::AllOf;
using testing::HasSubstr;

std::string failure_with(const char* library) {
  std::string text;
  g_setenv("CUDAFILTERS_NVJPEG", library, TRUE);
  try {
    cudafilters::cuda::open_jpeg_session();
  } catch (const cudafilters::Error& error) {
    text = error.what();
  }
  g_unsetenv("CUDAFILTERS_NVJPEG");
  return text;
}

TEST(Nvjpeg, SaysWhatIsMissing) {
#ifdef HAVE_NVJPEG
  EXPECT_THAT(failure_with("/nowhere/libnvjpeg.so"),
              AllOf(HasSubstr("nvJPEG was not found. Install it"), HasSubstr("/nowhere/")));
  EXPECT_THAT(failure_with("libm.so.6"), HasSubstr("it has no nvjpegCreateEx"));
#else
  EXPECT_THAT(failure_with(""),
              AllOf(HasSubstr("built without nvJPEG"), HasSubstr("libnvjpeg-dev")));
#endif
}

class JpegEngine : public JpegTest {
 protected:
  void TearDown() override {
    JpegSession::avoids_engine = false;
    JpegTest::TearDown();
  }
};
FOR_BACKENDS(JpegEngine, "cuda");

TEST_P(JpegEngine, WithoutOneTheKernelsDecode) {
  JpegSession::avoids_engine = true;
  const JpegHarness harness;
  EXPECT_EQ(mistakes(harness, without_huffman_tables(make_jpeg(1920, 1080))), "");
  EXPECT_EQ(mistakes(harness, make_jpeg(321, 243, {{{2, 2}, {}, {}}}), "I420"), "");
  EXPECT_EQ(mistakes(harness, make_jpeg(7, 5, {{{}, {}, {}}}), "Y444"), "");
  EXPECT_EQ(mistakes(harness, make_jpeg(65, 33, {.factors = {{}}, .restart_interval = 2}), "GRAY8"),
            "");
}

TEST_P(JpegEngine, WithoutOneNoiseNeverEndsTheStream) {
  JpegSession::avoids_engine = true;
  expect_noise_to_pass();
}

TEST_P(JpegEngine, TheApplicationsCurrentContextIsLeftAlone) {
  const OwnContext own;
  for (CUcontext current : {own.get(), CUcontext{}}) {
    OwnContext::make_current(current);
    for (const bool avoids_engine : {false, true}) {
      JpegSession::avoids_engine = avoids_engine;
      EXPECT_EQ(mistakes(JpegHarness(), make_jpeg(64, 48)), "");
      EXPECT_EQ(OwnContext::current(), current);
    }
  }
}

TEST_P(JpegEngine, ItTakesWhatSuitsItAlsoAfterWhatDoesNot) {
  const std::shared_ptr<cudafilters::Device> device = cudafilters::cuda::open_primary(0);
  if (!testing::Value(device->name(), testing::ContainsRegex("A100|A30$|H100|H200|B200"))) {
    GTEST_SKIP() << "needs a GPU with a JPEG engine";
  }
  const std::shared_ptr<cudafilters::JpegDecoder> decoder = device->open_jpeg_decoder();
  const cudafilters::Stream stream(device->create_stream(), {device.get()});
  const auto uses_engine = [&](const Bytes& bytes) {
    cudafilters::JpegReader reader;
    const auto operation = cudafilters::decode_jpeg_operation({decoder, reader.read(bytes)});
    cudafilters::Surface surface;
    surface.reshape(*device, operation.output);
    const cudafilters::Task task{.step = &operation.passes[0].step, .out = surface.planes()};
    device->launch({&task, 1}, stream.get());
    device->finish_stream(stream.get());
    return decoder->used_engine();
  };
  EXPECT_TRUE(uses_engine(make_jpeg(64, 48)));
  EXPECT_FALSE(uses_engine(make_jpeg(64, 48, {.coding = JpegStyle::Coding::progressive})));
  EXPECT_FALSE(uses_engine(make_jpeg(32768, 8)));
  EXPECT_TRUE(uses_engine(without_huffman_tables(make_jpeg(65, 49, {.restart_interval = 2}))));
}

}  // namespace
}  // namespace test::nvjpeg_test
