// Counts the real driver's refusals to pin, and refuses in its place when a test asks for that.
#include <cuda_runtime_api.h>

#include "tests/support/gpu_calls.hpp"

// The linker sends the plugin's calls here.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

decltype(cudaHostRegister) __real_cudaHostRegister;

cudaError_t __wrap_cudaHostRegister(void* pages, size_t size, unsigned flags) {
  const cudaError_t result = test::gpu_calls::pinning_is_refused()
                                 ? cudaErrorNotSupported
                                 : __real_cudaHostRegister(pages, size, flags);
  if (result != cudaSuccess) {
    test::gpu_calls::note_refused_pinning();
  }
  return result;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
