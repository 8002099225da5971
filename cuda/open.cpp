#include "cuda/open.hpp"

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "cuda/check.hpp"
#include "cuda/cuda_device.hpp"
#include "cuda/driver.hpp"

namespace cudafilters::cuda {
namespace {

/// Whatever goes wrong while opening a GPU makes it one that cannot be used.
template <class Function>
auto or_no_gpu(const Function& function) {
  try {
    return function();
  } catch (const Error& error) {
    throw Error(Error::Kind::no_gpu, std::string("No usable GPU: ") + error.what());
  }
}

/// Retained once and never released, as the CUDA runtime does it: starting a context takes a
/// tenth of a second or more, and CUDA memory that we allocated may outlive every element.
CUcontext primary_context(int index) {
  static std::mutex mutex;
  static std::map<int, CUcontext> contexts;
  const std::scoped_lock lock(mutex);
  CUcontext& context = contexts[index];
  if (context == nullptr) {
    CUdevice device = 0;
    DRIVER_CHECK(cuDeviceGet, &device, index);
    DRIVER_CHECK(cuDevicePrimaryCtxRetain, &context, device);
  }
  return context;
}

}  // namespace

void require_device(int index) {
  const int count = or_no_gpu([] {
    driver();
    int found = 0;
    CUDA_CHECK(cudaGetDeviceCount, &found);
    return found;
  });
  if (index >= count) {
    throw Error(Error::Kind::bad_setting, "cuda-device-id is " + std::to_string(index) +
                                              ", but the last GPU of this machine is " +
                                              std::to_string(count - 1));
  }
}

std::shared_ptr<Device> open_primary(int index) {
  return open_shared(index, or_no_gpu([&] { return primary_context(index); }), nullptr);
}

std::shared_ptr<Device> open_shared(int index, void* context, std::shared_ptr<void> owner) {
  return or_no_gpu([&] {
    return std::make_shared<CudaDevice>(index, static_cast<CUcontext>(context), std::move(owner));
  });
}

}  // namespace cudafilters::cuda
