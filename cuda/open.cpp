#include "cuda/open.hpp"

#include <atomic>
#include <string>
#include <utility>

#include "cuda/check.hpp"
#include "cuda/cuda_device.hpp"
#include "cuda/driver.hpp"

namespace cudafilters::cuda {
namespace {

std::atomic<bool> driver_started = false;

/// Whatever goes wrong while opening a GPU makes it one that cannot be used.
template <class Function>
auto or_no_gpu(const Function& function) {
  try {
    return function();
  } catch (const Error& error) {
    throw Error(Error::Kind::no_gpu, std::string("No usable GPU: ") + error.what(), error.where);
  }
}

}  // namespace

RelaxedCapture::RelaxedCapture() {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  if (driver_started && driver().cuThreadExchangeStreamCaptureMode(&mode) == CUDA_SUCCESS) {
    earlier_mode_ = mode;
  }
}

RelaxedCapture::~RelaxedCapture() {
  if (earlier_mode_) {
    auto mode = static_cast<CUstreamCaptureMode>(*earlier_mode_);
    driver().cuThreadExchangeStreamCaptureMode(&mode);
  }
}

void require_device(int index) {
  const int count = or_no_gpu([] {
    driver();
    int found = 0;
    CUDA_CHECK(cudaGetDeviceCount, &found);
    return found;
  });
  driver_started = true;
  if (index >= count) {
    throw Error(Error::Kind::bad_setting, "cuda-device-id is " + std::to_string(index) +
                                              ", but the last GPU of this machine is " +
                                              std::to_string(count - 1));
  }
}

// Never released, as with the CUDA runtime: starting a context takes a tenth of a second or more,
// and CUDA memory that we allocated may outlive every element. Retained each time, because that is
// what brings it back after the application has reset the device.
void* primary_context(int index) {
  return or_no_gpu([&] {
    const RelaxedCapture relaxed;
    CUdevice device = 0;
    DRIVER_CHECK(cuDeviceGet, &device, index);
    CUcontext context = nullptr;
    DRIVER_CHECK(cuDevicePrimaryCtxRetain, &context, device);
    return context;
  });
}

std::shared_ptr<Device> open_primary(int index) {
  void* context = primary_context(index);
  return open_shared(index, context, nullptr, std::make_shared<LatePinnings>(context));
}

std::shared_ptr<Device> open_shared(int index, void* context, std::shared_ptr<void> owner,
                                    std::shared_ptr<LatePinnings> late_pinnings) {
  return or_no_gpu([&] {
    return std::make_shared<CudaDevice>(index, static_cast<CUcontext>(context), std::move(owner),
                                        std::move(late_pinnings));
  });
}

}  // namespace cudafilters::cuda
