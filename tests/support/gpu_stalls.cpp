#include "tests/support/gpu_stalls.hpp"

#include <atomic>

namespace {

std::atomic<bool> stalling = false;

}  // namespace

test::GpuStalls::GpuStalls() {
  stalling = true;
}

test::GpuStalls::~GpuStalls() {
  stalling = false;
}

#ifdef HAVE_CUDA

#include <cuda_runtime_api.h>

#include <chrono>
#include <thread>

namespace {

cudaError_t sometimes_stall(cudaStream_t stream) {
  constexpr unsigned kEvery = 61;  // A prime, so that it falls on each kind of call in turn.
  static std::atomic<unsigned> calls = 0;
  const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(5)); };
  return stalling && ++calls % kEvery == 0 ? cudaLaunchHostFunc(stream, sleep, nullptr)
                                           : cudaSuccess;
}

}  // namespace

// The linker sends the plugin's calls here.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

decltype(cudaMemcpy2DAsync) __real_cudaMemcpy2DAsync;
decltype(cudaLaunchKernel) __real_cudaLaunchKernel;

cudaError_t __wrap_cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                     size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
  const cudaError_t result = sometimes_stall(stream);
  return result != cudaSuccess ? result
                               : __real_cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width,
                                                          height, kind, stream);
}

cudaError_t __wrap_cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                    size_t shared_bytes, cudaStream_t stream) {
  const cudaError_t result = sometimes_stall(stream);
  return result != cudaSuccess
             ? result
             : __real_cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#endif
