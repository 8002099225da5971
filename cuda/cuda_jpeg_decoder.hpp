#pragma once

#include <memory>

#include "core/steps/decode_jpeg.hpp"
#include "cuda/cuda_device.hpp"
#include "cuda/jpeg/session.hpp"

namespace cudafilters::cuda {

/// Keeps a JpegSession inside a device's context, and out of the way of the process's exit.
class CudaJpegDecoder final : public JpegDecoder {
 public:
  explicit CudaJpegDecoder(std::shared_ptr<CudaDevice> device);
  ~CudaJpegDecoder() override;

  [[nodiscard]] bool used_engine() const override { return used_engine_; }
  /// The context is current.
  void launch(const Jpeg& jpeg, const Planes& out, cudaStream_t stream);

 private:
  std::shared_ptr<CudaDevice> device_;
  std::unique_ptr<JpegSession> session_;
  bool used_engine_ = false;
};

}  // namespace cudafilters::cuda
