#include "cuda/jit/nvrtc_library.hpp"

#include <cuda.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "cuda/shared_library.hpp"

#define BIND(function) library.bind(calls.function, #function, Error::Kind::bad_setting)

namespace cudafilters::cuda {
namespace {

std::vector<std::string> library_names() {
  if (const char* chosen = secure_getenv("CUDAFILTERS_NVRTC"); chosen != nullptr && *chosen != 0) {
    return {chosen};
  }
  // Our own major version first: the driver that runs our kernels is sure to load its code.
  const bool built_with_12 = CUDA_VERSION < 13000;
  std::vector<std::string> names;
  for (const char* suffix : {built_with_12 ? ".12" : ".13", built_with_12 ? ".13" : ".12", ""}) {
    names.push_back(std::string("libnvrtc.so") + suffix);
    names.push_back("/usr/local/cuda/lib64/" + names.back());
  }
  return names;
}

/// NVRTC opens its other half by name alone, which fails off the library path unless that is
/// loaded already.
void load_builtins_beside(const SharedLibrary& library) {
  decltype(&::nvrtcVersion) version = nullptr;
  library.bind(version, "nvrtcVersion", Error::Kind::bad_setting);
  int major = 0;
  int minor = 0;
  version(&major, &minor);
  Dl_info place{};
  dladdr(reinterpret_cast<void*>(version), &place);
  const SharedLibrary builtins(std::filesystem::canonical(place.dli_fname)
                                   .replace_filename("libnvrtc-builtins.so." +
                                                     std::to_string(major) + '.' +
                                                     std::to_string(minor)));
}

}  // namespace

Nvrtc open_nvrtc() {
  std::string tried;
  for (const std::string& name : library_names()) {
    const SharedLibrary library(name);
    if (!library.is_open()) {
      tried += (tried.empty() ? "" : ", ") + name;
      continue;
    }
    load_builtins_beside(library);
    Nvrtc calls{};
    BIND(nvrtcGetErrorString);
    BIND(nvrtcGetNumSupportedArchs);
    BIND(nvrtcGetSupportedArchs);
    BIND(nvrtcCreateProgram);
    BIND(nvrtcDestroyProgram);
    BIND(nvrtcCompileProgram);
    BIND(nvrtcGetProgramLogSize);
    BIND(nvrtcGetProgramLog);
    BIND(nvrtcGetCUBINSize);
    BIND(nvrtcGetCUBIN);
    BIND(nvrtcGetPTXSize);
    BIND(nvrtcGetPTX);
    library.bind_if_present(calls.nvrtcSetFlowCallback, "nvrtcSetFlowCallback");
    return calls;
  }
  throw Error(
      Error::Kind::bad_setting,
      "NVRTC was not found. Install it, or set CUDAFILTERS_NVRTC to its path. Tried " + tried);
}

}  // namespace cudafilters::cuda
