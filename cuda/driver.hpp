// The few driver calls that the runtime has no form of. They are looked up at run time, so that
// the plugin loads on a machine with no driver.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace cudafilters::cuda {

// cuda.h turns some of these names into versioned ones, here and at each use alike.
// NOLINTBEGIN(readability-identifier-naming)
struct Driver {
  decltype(&::cuGetErrorName) cuGetErrorName;
  decltype(&::cuGetErrorString) cuGetErrorString;
  decltype(&::cuDeviceGet) cuDeviceGet;
  decltype(&::cuDeviceGetName) cuDeviceGetName;
  decltype(&::cuDevicePrimaryCtxRetain) cuDevicePrimaryCtxRetain;
  decltype(&::cuCtxPushCurrent) cuCtxPushCurrent;
  decltype(&::cuCtxPopCurrent) cuCtxPopCurrent;
  decltype(&::cuThreadExchangeStreamCaptureMode) cuThreadExchangeStreamCaptureMode;
  decltype(&::cuModuleLoadData) cuModuleLoadData;
  decltype(&::cuModuleUnload) cuModuleUnload;
  decltype(&::cuModuleGetFunction) cuModuleGetFunction;
  decltype(&::cuLaunchKernel) cuLaunchKernel;
  /// Null in a driver from before CUDA 12.0.
  CUresult (*cuCtxGetId)(CUcontext context, std::uint64_t* id);
  /// Null in a driver from before CUDA 12.5, whose header does not declare it either.
  CUresult (*cuCtxRecordEvent)(CUcontext context, CUevent event);
};
// NOLINTEND(readability-identifier-naming)

/// Throws `no_gpu` if there is no driver.
const Driver& driver();

}  // namespace cudafilters::cuda
