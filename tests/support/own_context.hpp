#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <stdexcept>

namespace test {

/// A CUDA context that an application made for itself, and destroys.
class OwnContext {
 public:
  OwnContext() {
    call("cuCtxCreate_v2", &context_, 0U, CUdevice{0});
    while (current() != nullptr) {  // Earlier tests may have left theirs under it.
      make_current(nullptr);
    }
  }
  OwnContext(const OwnContext&) = delete;
  OwnContext& operator=(const OwnContext&) = delete;
  ~OwnContext() { try_call("cuCtxDestroy_v2", context_); }

  [[nodiscard]] CUcontext get() const { return context_; }

  static void make_current(CUcontext context) { call("cuCtxSetCurrent", context); }
  static CUcontext current() {
    CUcontext context = nullptr;
    call("cuCtxGetCurrent", &context);
    return context;
  }

 private:
  template <class... Arguments>
  static bool try_call(const char* name, Arguments... arguments) {
    static void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    return reinterpret_cast<CUresult (*)(Arguments...)>(dlsym(driver, name))(arguments...) ==
           CUDA_SUCCESS;
  }

  template <class... Arguments>
  static void call(const char* name, Arguments... arguments) {
    if (!try_call(name, arguments...)) {
      throw std::runtime_error(name);
    }
  }

  CUcontext context_ = nullptr;
};

}  // namespace test
