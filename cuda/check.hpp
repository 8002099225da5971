// Every CUDA call goes through here.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <atomic>
#include <optional>
#include <source_location>

#include "core/error.hpp"

namespace cudafilters::cuda {

struct CallSite {
  const char* call = nullptr;
  std::source_location where;
};

/// Lets tests, which link this code in, make a call fail. The plugin does not export it.
using FaultHook = bool (*)(const CallSite& site);
inline std::atomic<FaultHook> fault_hook = nullptr;

inline bool fault_wanted(const CallSite& site) {
  const FaultHook hook = fault_hook.load(std::memory_order_relaxed);
  return hook != nullptr && hook(site);
}

/// Nothing for success, or else an error that names the call, the result and the place.
std::optional<Error> failure_of(const CallSite& site, cudaError_t result);
std::optional<Error> failure_of(const CallSite& site, CUresult result);

template <class Call>
void check(const CallSite& site, const Call& call) {
  if (auto failure =
          fault_wanted(site) ? failure_of(site, cudaErrorUnknown) : failure_of(site, call())) {
    throw Error(*failure);
  }
}

/// For calls that release something, which are made whatever the hook says.
template <class Result>
std::optional<Error> check_release(const CallSite& site, Result result) {
  return fault_wanted(site) ? failure_of(site, cudaErrorUnknown) : failure_of(site, result);
}

}  // namespace cudafilters::cuda

#define CUDA_SITE(name)                   \
  ::cudafilters::cuda::CallSite {         \
    name, std::source_location::current() \
  }

/// Throws if a runtime call fails.
#define CUDA_CHECK(function, ...) \
  ::cudafilters::cuda::check(CUDA_SITE(#function), [&] { return function(__VA_ARGS__); })

/// Throws if a call into `driver()` fails.
#define DRIVER_CHECK(function, ...)                \
  ::cudafilters::cuda::check(CUDA_SITE(#function), \
                             [&] { return ::cudafilters::cuda::driver().function(__VA_ARGS__); })
