#pragma once

#include <cuda.h>

#include <memory>
#include <string>

#include "core/plan/operation.hpp"
#include "cuda/cuda_device.hpp"

namespace cudafilters::cuda {

/// A user's compiled function, loaded in one context.
class UserModule final : public UserKernel {
 public:
  UserModule(const std::shared_ptr<CudaDevice>& device, const std::string& code,
             const Format& format);

  /// The context must be current.
  void launch(const Task& task, CUstream stream) const;

 private:
  struct Unloader {
    std::shared_ptr<CudaDevice> device;
    void operator()(CUmodule module) const;
  };

  std::unique_ptr<CUmod_st, Unloader> module_;
  CUfunction entry_ = nullptr;
  int word_bytes_;
};

}  // namespace cudafilters::cuda
