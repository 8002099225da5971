#include "cuda/driver.hpp"

#include "cuda/shared_library.hpp"

// Through two macros, so that the symbol is the versioned name.
#define QUOTE(symbol) #symbol
#define BIND(function) library.bind(calls.function, QUOTE(function), Error::Kind::no_gpu)

namespace cudafilters::cuda {

const Driver& driver() {
  static const Driver loaded = [] {
    const SharedLibrary library("libcuda.so.1");
    if (!library.is_open()) {
      throw Error(Error::Kind::no_gpu, "the NVIDIA driver (libcuda.so.1) is not installed");
    }
    Driver calls{};
    BIND(cuGetErrorName);
    BIND(cuGetErrorString);
    BIND(cuDeviceGet);
    BIND(cuDeviceGetName);
    BIND(cuDevicePrimaryCtxRetain);
    BIND(cuCtxPushCurrent);
    BIND(cuCtxPopCurrent);
    BIND(cuThreadExchangeStreamCaptureMode);
    BIND(cuModuleLoadData);
    BIND(cuModuleUnload);
    BIND(cuModuleGetFunction);
    BIND(cuLaunchKernel);
    library.bind_if_present(calls.cuCtxGetId, "cuCtxGetId");
    library.bind_if_present(calls.cuCtxRecordEvent, "cuCtxRecordEvent");
    return calls;
  }();
  return loaded;
}

}  // namespace cudafilters::cuda
