// Runs operations below the elements: at each SIMD level that this CPU has, and on a GPU.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/image/orientation.hpp"
#include "core/plan/operation.hpp"
#include "cpu/plan.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/image.hpp"
#include "transfer/device.hpp"

namespace test {

std::vector<std::string> pixel_backends();
/// The names of those that this GStreamer can describe.
std::vector<std::string> known_formats(std::span<const cudafilters::Format> formats);
cudafilters::Picture picture_of(const Spec& spec);
cudafilters::Orientation orientation_of(const std::string& direction);

class OperationTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Runs it in a few bands, each of which has only what has been fetched for it. The bytes around
  /// the output must stay, and the output must be that of the CPU's best level on the whole frame.
  Image run(const cudafilters::Operation& operation, const Image* in, const Spec& out);

  Random random_{20240229};
  int alignment_ = 16;  ///< Of the rows.

 private:
  std::shared_ptr<cudafilters::Device> device_;
  std::int64_t simd_level_ = 0;
  cudafilters::cpu::Workers workers_;
  cudafilters::cpu::Plan plan_;
};

#define FOR_EACH_PIXEL_BACKEND(Suite)                                            \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(::test::pixel_backends()), \
                           ::test::parameter_name)

}  // namespace test
