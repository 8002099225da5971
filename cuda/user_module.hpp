#pragma once

#include <cuda.h>

#include <memory>

#include "core/plan/task.hpp"
#include "core/steps/user_call.hpp"
#include "cuda/cuda_device.hpp"
#include "cuda/jit/nvrtc_program.hpp"

namespace cudafilters::cuda {

/// A user's compiled function, loaded in one context.
class UserModule final : public UserKernel {
 public:
  UserModule(const std::shared_ptr<CudaDevice>& device, const CompiledFunction& compiled);

  /// The context must be current.
  void launch(const UserCall& call, const Task& task, CUstream stream) const;

 private:
  struct Unloader {
    std::shared_ptr<CudaDevice> device;
    void operator()(CUmodule module) const;
  };

  std::unique_ptr<CUmod_st, Unloader> module_;
  CUfunction entry_ = nullptr;
};

}  // namespace cudafilters::cuda
