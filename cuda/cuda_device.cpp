#include "cuda/cuda_device.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "cuda/cuda_jpeg_decoder.hpp"
#include "cuda/driver.hpp"
#include "cuda/jit/nvrtc.hpp"
#include "cuda/kernels/kernels.hpp"
#include "cuda/profiler_range.hpp"
#include "cuda/user_module.hpp"

namespace cudafilters::cuda {
namespace {

cudaStream_t native(StreamHandle stream) {
  return reinterpret_cast<cudaStream_t>(stream);
}

cudaEvent_t native(EventHandle event) {
  return reinterpret_cast<cudaEvent_t>(event);
}

bool is_reached(EventHandle event) {
  cudaError_t state = cudaSuccess;
  check(CUDA_SITE("cudaEventQuery"), [&] {
    state = cudaEventQuery(native(event));
    return state == cudaErrorNotReady ? cudaSuccess : state;
  });
  return state == cudaSuccess;
}

/// What is said of device pages, read-only maps and pages that are pinned already, when too much is
/// pinned, and on platforms that cannot pin.
bool is_refusal_to_pin(cudaError_t result) {
  constexpr std::array kRefusals{cudaErrorInvalidValue,     cudaErrorHostMemoryAlreadyRegistered,
                                 cudaErrorMemoryAllocation, cudaErrorMapBufferObjectFailed,
                                 cudaErrorOperatingSystem,  cudaErrorNotPermitted,
                                 cudaErrorNotSupported};
  return std::ranges::find(kRefusals, result) != kRefusals.end();
}

Launcher launcher_for(cudaStream_t stream) {
  return [stream](const Launch& launch, void* argument) {
    CUDA_CHECK(cudaLaunchKernel, launch.kernel, launch.grid, launch.block, &argument,
               launch.shared_bytes, stream);
  };
}

/// Launches the first task, whose step is given, with any after it that can join it. Returns how
/// many that was.
template <class Step>
std::size_t launch_first(const Step& step, std::span<const Task> tasks, cudaStream_t stream) {
  if constexpr (requires { launch(step, tasks[0], Launcher{}); }) {
    launch(step, tasks[0], launcher_for(stream));
    return 1;
  } else {
    return launch_leading(step, tasks, launcher_for(stream));
  }
}

std::size_t launch_first(const UserCall& call, std::span<const Task> tasks, cudaStream_t stream) {
  static_cast<const UserModule&>(*call.kernel).launch(call, tasks[0], stream);
  return 1;
}

std::size_t launch_first(const DecodeJpeg& step, std::span<const Task> tasks, cudaStream_t stream) {
  static_cast<CudaJpegDecoder&>(*step.decoder).launch(step.jpeg, tasks[0].out, stream);
  return 1;
}

}  // namespace

CudaDevice::Scope::Scope(CudaDevice& device) : device_(device) {
  DRIVER_CHECK(cuCtxPushCurrent, device.context_);
}

CudaDevice::Scope::~Scope() {
  device_.leave();
}

CudaDevice::CudaDevice(int index, CUcontext context, std::shared_ptr<void> owner,
                       std::shared_ptr<LatePinnings> late_pinnings)
    : index_(index),
      context_(context),
      owner_(std::move(owner)),
      late_pinnings_(std::move(late_pinnings)) {
  const Scope scope(*this);
  CUdevice device = 0;
  DRIVER_CHECK(cuDeviceGet, &device, index);
  std::array<char, 256> name{};
  DRIVER_CHECK(cuDeviceGetName, name.data(), static_cast<int>(name.size()) - 1, device);
  name_ = name.data();
  int major = 0;
  int minor = 0;
  CUDA_CHECK(cudaDeviceGetAttribute, &major, cudaDevAttrComputeCapabilityMajor, index);
  CUDA_CHECK(cudaDeviceGetAttribute, &minor, cudaDevAttrComputeCapabilityMinor, index);
  architecture_ = (10 * major) + minor;
  // CUDA loads a kernel when it is first used, which would be during the first frame.
  for (const auto& kernels :
       {texel_maps_kernels(), draw_kernels(), map_pixels_kernels(), resample_floats_kernels(),
        resample_integers_kernels(), reweigh_kernels(), mosaic_kernels(), warp_kernels(),
        blur_kernels(), blend_kernels(), tally_kernels(), deinterlace_kernels(),
        tensor_samples_kernels(), turn_kernels(), turn_422_kernels()}) {
    for (const void* kernel : kernels) {
      cudaFuncAttributes attributes{};
      CUDA_CHECK(cudaFuncGetAttributes, &attributes, kernel);
    }
  }
}

Plane CudaDevice::allocate(Extent extent) {
  const Scope scope(*this);
  void* memory = nullptr;
  std::size_t pitch = 0;
  CUDA_CHECK(cudaMallocPitch, &memory, &pitch, extent.row_bytes, extent.rows);
  return {static_cast<std::uint8_t*>(memory), static_cast<std::ptrdiff_t>(pitch)};
}

void CudaDevice::free(std::uint8_t* memory) noexcept {
  release(CUDA_SITE("cudaFree"), [&] { return cudaFree(memory); });
}

bool CudaDevice::pin(std::span<std::uint8_t> pages) {
  const Scope scope(*this);
  cudaError_t result = cudaSuccess;
  check(CUDA_SITE("cudaHostRegister"), [&] {
    result = cudaHostRegister(pages.data(), pages.size(), cudaHostRegisterDefault);
    return is_refusal_to_pin(result) ? cudaSuccess : result;
  });
  return result == cudaSuccess;
}

void CudaDevice::unpin(std::uint8_t* pages) noexcept {
  release(CUDA_SITE("cudaHostUnregister"), [&] { return cudaHostUnregister(pages); });
}

std::unique_ptr<LatePinning> CudaDevice::unpin_later(std::uint8_t* pages) {
  return late_pinnings_->adopt(pages);
}

StreamHandle CudaDevice::create_stream() {
  const Scope scope(*this);
  cudaStream_t stream = nullptr;
  CUDA_CHECK(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  return reinterpret_cast<StreamHandle>(stream);
}

void CudaDevice::destroy_stream(StreamHandle stream) noexcept {
  release(CUDA_SITE("cudaStreamDestroy"), [&] { return cudaStreamDestroy(native(stream)); });
}

void CudaDevice::finish_stream(StreamHandle stream) {
  const Scope scope(*this);
  CUDA_CHECK(cudaStreamSynchronize, native(stream));
}

EventHandle CudaDevice::create_event() {
  const Scope scope(*this);
  cudaEvent_t event = nullptr;
  CUDA_CHECK(cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
  return reinterpret_cast<EventHandle>(event);
}

void CudaDevice::destroy_event(EventHandle event) noexcept {
  release(CUDA_SITE("cudaEventDestroy"), [&] { return cudaEventDestroy(native(event)); });
}

bool CudaDevice::event_reached(EventHandle event) {
  const Scope scope(*this);
  return is_reached(event);
}

void CudaDevice::finish_event(EventHandle event, Timer::TimePoint recorded, Waiter& waiter) {
  const Scope scope(*this);
  waiter.wait(recorded, [event] { return is_reached(event); });
}

void CudaDevice::record(EventHandle event, StreamHandle stream) {
  const Scope scope(*this);
  if (stream != every_stream()) {
    CUDA_CHECK(cudaEventRecord, native(event), native(stream));
  } else if (driver().cuCtxRecordEvent != nullptr) {
    DRIVER_CHECK(cuCtxRecordEvent, context_, native(event));
  } else {
    // An older driver can only wait for that work. The event is idle, and so counts as reached.
    check(CUDA_SITE("cudaDeviceSynchronize"), cudaDeviceSynchronize);
  }
}

void CudaDevice::await(EventHandle event, StreamHandle stream) {
  const Scope scope(*this);
  CUDA_CHECK(cudaStreamWaitEvent, native(stream), native(event), 0);
}

void CudaDevice::upload(ConstPlane from, Plane to, Extent extent, StreamHandle stream) {
  const Scope scope(*this);
  const ProfilerRange range("cudafilters upload");
  CUDA_CHECK(cudaMemcpy2DAsync, to.data, to.pitch, from.data, from.pitch, extent.row_bytes,
             extent.rows, cudaMemcpyHostToDevice, native(stream));
}

void CudaDevice::download(ConstPlane from, Plane to, Extent extent, StreamHandle stream) {
  const Scope scope(*this);
  const ProfilerRange range("cudafilters download");
  CUDA_CHECK(cudaMemcpy2DAsync, to.data, to.pitch, from.data, from.pitch, extent.row_bytes,
             extent.rows, cudaMemcpyDeviceToHost, native(stream));
}

void CudaDevice::copy(std::span<const std::uint8_t> from, std::uint8_t* to, StreamHandle stream) {
  const Scope scope(*this);
  CUDA_CHECK(cudaMemcpyAsync, to, from.data(), from.size(), cudaMemcpyDefault, native(stream));
}

void CudaDevice::clear(std::span<std::uint8_t> memory, StreamHandle stream) {
  const Scope scope(*this);
  CUDA_CHECK(cudaMemsetAsync, memory.data(), 0, memory.size(), native(stream));
}

void CudaDevice::launch(std::span<const Task> tasks, StreamHandle stream) {
  const Scope scope(*this);
  const ProfilerRange range("cudafilters kernel");
  while (!tasks.empty()) {
    visit_step(*tasks[0].step, [&](const auto& step) {
      tasks = tasks.subspan(launch_first(step, tasks, native(stream)));
    });
  }
}

std::size_t CudaDevice::scratch_floats(const AnyStep& step) const {
  std::size_t floats = 0;
  visit_step(step, [&](const auto& own) { floats = cuda::scratch_floats(own); });
  return floats;
}

std::shared_ptr<const UserKernel> CudaDevice::build(const UserFunction& function,
                                                    const UserShape& shape, std::stop_token stop) {
  const auto compiled = compile(function, shape, architecture_, stop);
  return compiled ? std::make_shared<UserModule>(shared_from_this(), *compiled) : nullptr;
}

std::shared_ptr<JpegDecoder> CudaDevice::open_jpeg_decoder() {
  return std::make_shared<CudaJpegDecoder>(shared_from_this());
}

bool CudaDevice::enter_to_release() noexcept {
  const CUresult result = driver().cuCtxPushCurrent(context_);
  note(check_release(CUDA_SITE("cuCtxPushCurrent"), result));
  return result == CUDA_SUCCESS;
}

void CudaDevice::leave() noexcept {
  CUcontext popped = nullptr;
  note(check_release(CUDA_SITE("cuCtxPopCurrent"), driver().cuCtxPopCurrent(&popped)));
}

void CudaDevice::note(const std::optional<Error>& failure) noexcept {
  if (failure) {
    report(*failure);
  }
}

}  // namespace cudafilters::cuda
