// One suite serves every backend. Tests on a real GPU have "cuda" in their name, and are skipped
// where there is none.
#pragma once

#include <gtest/gtest.h>

#include <string>

namespace test {

bool have_gpu();
/// Whether CUDAFILTERS_LONG_TESTS asks for the full-length runs.
bool long_tests();

/// Whether CUDAFILTERS_REQUIRE_GPU makes a missing GPU a failure.
bool gpu_is_required();

#define SKIP_WITHOUT_GPU()                                        \
  if (!::test::have_gpu()) {                                      \
    ASSERT_FALSE(::test::gpu_is_required())                       \
        << "CUDAFILTERS_REQUIRE_GPU is set, but there is no GPU"; \
    GTEST_SKIP() << "needs a GPU";                                \
  }

#ifdef HAVE_CUDA_MEMORY
#define SKIP_WITHOUT_CUDA_MEMORY() static_cast<void>(0)
#else
#define SKIP_WITHOUT_CUDA_MEMORY() GTEST_SKIP() << "needs a build with CUDAMemory"
#endif

/// A launch line with `backend` set on each of our elements. One that the line sets itself wins.
std::string on_backend(const std::string& line, const std::string& backend);

/// The parameter is "cpu", "simulated" or "cuda". Each test ends with a check for GPU leaks.
class BackendTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] static bool on_device() { return GetParam() != "cpu"; }
  [[nodiscard]] static bool on_real_gpu() { return GetParam() == "cuda"; }
  /// A launch line with the backend set on each of our elements.
  [[nodiscard]] static std::string with_backend(const std::string& line);
};

inline std::string parameter_name(const testing::TestParamInfo<std::string>& info) {
  return info.param;
}

#define FOR_BACKENDS(Suite, ...) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), ::test::parameter_name)
#define FOR_EACH_BACKEND(Suite) FOR_BACKENDS(Suite, "cpu", "simulated", "cuda")
#define FOR_EACH_DEVICE(Suite) FOR_BACKENDS(Suite, "simulated", "cuda")

}  // namespace test
