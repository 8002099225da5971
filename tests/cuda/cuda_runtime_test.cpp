// Sharing a process, and a GPU, with an application's own CUDA work.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <future>

#include "cuda/kernels/kernels.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/own_context.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/ring.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::cuda_runtime_test {
namespace {

class Embedding : public BackendTest {
 protected:
  Random random_{37};
  Image in_ = Image::noise({"NV12", 64, 48}, random_);
};
FOR_BACKENDS(Embedding, "cuda");

TEST_P(Embedding, NoKernelKeepsACopyOfItsArguments) {
  // One that is compiled for a shape relies on the compiler for that, and is ten times slower if
  // not.
  namespace cuda = cudafilters::cuda;
  for (const auto& kernels : {cuda::map_pixels_kernels(), cuda::resample_integers_kernels()}) {
    for (const void* kernel : kernels) {
      cudaFuncAttributes attributes{};
      ASSERT_EQ(cudaFuncGetAttributes(&attributes, kernel), cudaSuccess);
      EXPECT_LT(attributes.localSizeBytes, 128U);
    }
  }
}

TEST_P(Embedding, TheApplicationsCurrentContextIsLeftAlone) {
  const OwnContext own;
  for (CUcontext current : {own.get(), CUcontext{}}) {
    OwnContext::make_current(current);
    Buffer out;
    {
      const Harness harness(with_backend("cudavflip ! cudainvert"));
      EXPECT_EQ(OwnContext::current(), current);
      harness.set_input(in_.spec);
      out = harness.pass(make_buffer(in_));
      EXPECT_EQ(difference(harness.read(out), reference::invert(reference::flip(in_))), "");
      EXPECT_EQ(OwnContext::current(), current);
    }
    out.reset();
    EXPECT_EQ(OwnContext::current(), current);
  }
}

TEST_P(Embedding, TheApplicationCapturesAGraphWhileAPipelineStartsPlaysAndStops) {
  ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
  void* memory = nullptr;
  ASSERT_EQ(cudaMalloc(&memory, 16), cudaSuccess);
  std::vector<std::string> chains{"cudavflip", "cudakernel location=" + example_kernel("vflip.cu")};
#ifdef HAVE_CUDA_MEMORY
  chains.emplace_back("cudainvert ! video/x-raw(memory:CUDAMemory) ! cudavflip ! cudainvert");
#endif
  const Image in = Image::noise({"RGBA", 64, 48}, random_);
  for (const std::string& chain : chains) {
    const auto play = [&] {
      const Harness harness(with_backend(chain));
      for (int frame = 0; frame < 10; ++frame) {
        EXPECT_EQ(difference(harness.pass(in), reference::flip(in)), "") << chain;
      }
      harness.stop();
      EXPECT_EQ(harness.error_text(), "") << chain;
    };
    cudaStream_t stream = nullptr;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_EQ(cudaMemsetAsync(memory, 0, 16, stream), cudaSuccess);
    std::async(std::launch::async, play).get();
    play();

    cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    EXPECT_EQ(cudaThreadExchangeStreamCaptureMode(&mode), cudaSuccess);
    EXPECT_EQ(mode, cudaStreamCaptureModeGlobal);
    cudaGraph_t graph = nullptr;
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess) << chain;
    EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
    EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
  }
  EXPECT_EQ(cudaFree(memory), cudaSuccess);
}

TEST_P(Embedding, TheApplicationResetsTheDeviceBetweenTwoPipelines) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // In a process of its own.
  const auto play_around_a_reset = [&] {
    const auto plays = [&] {
      return difference(Harness(with_backend("cudavflip")).pass(in_), reference::flip(in_)).empty();
    };
    const bool right =
        plays() && cudaSetDevice(0) == cudaSuccess && cudaDeviceReset() == cudaSuccess && plays();
    std::exit(right ? 0 : 1);  // NOLINT(concurrency-mt-unsafe)
  };
  EXPECT_EXIT(play_around_a_reset(), testing::ExitedWithCode(0), "");
}

TEST_P(Embedding, APinningThatEndedWithAResetIsMadeAgain) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto pin_around_a_reset = [&] {
    const Buffer buffer = pooled(make_buffer(in_));
    const auto leaves_it_pinned = [&] {
      const Harness harness(with_backend("cudavflip"));
      harness.set_input(in_.spec);
      for (int frame = 0; frame < 4; ++frame) {
        harness.push(Buffer(gst_buffer_ref(buffer.get())));
      }
      gst_element_set_state(harness.element("cudavflip"), GST_STATE_NULL);  // Alone.
      cudaPointerAttributes pages{};
      return cudaPointerGetAttributes(&pages, Mapped(buffer.get(), GST_MAP_READ).data()) ==
                 cudaSuccess &&
             pages.type == cudaMemoryTypeHost;
    };
    std::_Exit(leaves_it_pinned() && cudaDeviceReset() == cudaSuccess && leaves_it_pinned() ? 0
                                                                                            : 1);
  };
  EXPECT_EXIT(pin_around_a_reset(), testing::ExitedWithCode(0), "");
}

TEST_P(Embedding, AFullGpuIsOneErrorAndThenAllIsWellAgain) {
  if (!long_tests()) {
    GTEST_SKIP() << "takes all of the GPU's memory; set CUDAFILTERS_LONG_TESTS";
  }
  {
    const Harness harness(with_backend("cudavflip"));
    ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
    std::vector<std::shared_ptr<void>> hoard;
    for (std::size_t size = std::size_t{1} << 36; size >= std::size_t{1} << 21; size /= 2) {
      for (void* memory = nullptr; cudaMalloc(&memory, size) == cudaSuccess;) {
        hoard.emplace_back(memory, cudaFree);
      }
    }
    const Image large({"RGBA", 3840, 2160});
    harness.set_input(large.spec);
    EXPECT_LT(harness.push(make_buffer(large)), GST_FLOW_EOS);
    harness.stop();
    EXPECT_EQ(harness.errors().size(), 1U);
    EXPECT_THAT(
        harness.error_text(),
        testing::HasSubstr("cudaMallocPitch failed: cudaErrorMemoryAllocation (out of memory)"));
  }
  gpu_calls::reset();  // It counted the allocations that failed.
  EXPECT_EQ(difference(Harness(with_backend("cudavflip")).pass(in_), reference::flip(in_)), "");
}

}  // namespace
}  // namespace test::cuda_runtime_test
