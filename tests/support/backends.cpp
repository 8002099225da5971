#include "tests/support/backends.hpp"

#include <sstream>

#include "cuda/open.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/simulated_access.hpp"

namespace test {

bool have_gpu() {
  // Not by opening it: kernels that fail to load must fail the tests, not skip them.
  static const bool found = [] {
    try {
      cudafilters::cuda::require_device(0);
      return true;
    } catch (const cudafilters::Error&) {
      return false;
    }
  }();
  return found;
}

bool gpu_is_required() {
  const char* value = g_getenv("CUDAFILTERS_REQUIRE_GPU");
  return value != nullptr && *value != 0 && g_strcmp0(value, "0") != 0;
}

bool long_tests() {
  return g_getenv("CUDAFILTERS_LONG_TESTS") != nullptr;
}

void BackendTest::SetUp() {
  gpu_calls::reset();
  if (on_real_gpu()) {
    SKIP_WITHOUT_GPU();
  } else if (on_device()) {
    cudafilters::gpu_access_factory = simulated_gpu_access;
  }
}

void BackendTest::TearDown() {
  cudafilters::gpu_access_factory = cudafilters::make_gpu_access;
  EXPECT_EQ(gpu_calls::leaks(), "");
}

std::string BackendTest::with_backend(const std::string& line) {
  return on_backend(line, on_device() ? "cuda" : "cpu");
}

std::string on_backend(const std::string& line, const std::string& backend) {
  std::istringstream words(line);
  std::string result;
  for (std::string word; words >> word;) {
    result += word + ' ';
    for (const char* ours : {"gradientsrc", "gray", "vflip", "flip", "invert", "kernel",
                             "videoconvert", "balance", "lut", "demosaic", "lens", "blur", "warp",
                             "overlay", "tensorsink", "tensorsrc", "videodeinterlace"}) {
      if (word == std::string("cuda") + ours) {
        result += "backend=" + backend + ' ';
      }
    }
  }
  return result;
}

}  // namespace test
