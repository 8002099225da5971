#include "cuda/jit/nvrtc_library.hpp"

#include <filesystem>
#include <string>

#include "cuda/toolkit_library.hpp"

#define BIND(function) library.bind(calls.function, #function, Error::Kind::bad_setting)

namespace cudafilters::cuda {
namespace {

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
  const SharedLibrary library = open_toolkit_library("NVRTC", "libnvrtc.so", "CUDAFILTERS_NVRTC");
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

}  // namespace cudafilters::cuda
