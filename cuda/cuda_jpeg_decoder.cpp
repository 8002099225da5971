#include "cuda/cuda_jpeg_decoder.hpp"

#include <tuple>
#include <utility>

#include "cuda/jit/exit_gate.hpp"

namespace cudafilters::cuda {

CudaJpegDecoder::CudaJpegDecoder(std::shared_ptr<CudaDevice> device) : device_(std::move(device)) {
  watch_for_exit();
  const ExitDelay delay;
  const CudaDevice::Scope scope(*device_);
  session_ = open_jpeg_session();
  wait_before_earlier_exit_handlers();
}

CudaJpegDecoder::~CudaJpegDecoder() {
  if (process_is_exiting()) {
    std::ignore = session_.release();  // nvJPEG's own objects may be gone.
    return;
  }
  device_->release(CUDA_SITE("nvjpegDestroy"), [this] {
    session_.reset();
    return cudaSuccess;
  });
}

void CudaJpegDecoder::launch(const Jpeg& jpeg, const Planes& out, cudaStream_t stream) {
  const ExitDelay delay;
  used_engine_ = session_->decode(jpeg, out, stream);
}

}  // namespace cudafilters::cuda
