#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "tests/bench/plan.hpp"
#include "transfer/plan.hpp"

namespace bench {

inline test::Spec uhd(const std::string& format) {
  return {format, 3840, 2160};
}

void check(cudaError_t result);
cudaStream_t native(const cudafilters::Stream& stream);

/// Times launches back to back, by events, over a ring of noise frames much larger than L2.
class KernelBench {
 public:
  using Work =
      std::function<void(const cudafilters::Planes&, const cudafilters::Planes&, cudaStream_t)>;

  /// Each four bytes of the noise have these bits set.
  explicit KernelBench(std::uint32_t set_bits = 0);

  /// It is good until the next call.
  Work launching(const cudafilters::Operation& operation);
  Measurement time(const cudafilters::Geometry& input, const cudafilters::Geometry& output,
                   const Work& work, int launches);

 private:
  static constexpr std::size_t kRingBytes = std::size_t{640} << 20;

  std::shared_ptr<cudafilters::Device> device_;
  cudafilters::Stream stream_;
  cudafilters::Residence residence_{device_, std::make_shared<cudafilters::Traffic>()};
  cudafilters::Surface ring_;
  cudafilters::Plan plan_{residence_};
  std::size_t next_frame_ = 0;
};

KernelBench::Work copying(std::size_t bytes);

/// With the colours that caps of a high-definition size have by default.
cudafilters::Picture picture_of(const test::Spec& spec);
/// The bytes that it reads and writes.
std::size_t traffic_of(const cudafilters::Operation& operation);

std::string add_kernel(Plan& plan, const std::string& name, const cudafilters::Operation& operation,
                       std::uint32_t set_bits = 0);
std::string add_npp(Plan& plan, const std::string& name, const cudafilters::Operation& like,
                    const KernelBench::Work& call);
std::string add_device_copy(Plan& plan, std::size_t bytes);

}  // namespace bench
