#include "cuda/jit/nvrtc_program.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <vector>

#include "core/error.hpp"
#include "cuda/jit/exit_gate.hpp"
#include "cuda/jit/nvrtc_library.hpp"
#include "cuda/jit/user_source.hpp"
#include "cuda/user_headers.hpp"

namespace cudafilters::cuda {
namespace {

class Program {
 public:
  Program(const Nvrtc& nvrtc, const std::string& source) : nvrtc_(nvrtc) {
    check(nvrtc_.nvrtcCreateProgram(&program_, source.c_str(), "cudakernel", kHeaderNames.size(),
                                    kHeaderTexts.data(), kHeaderNames.data()));
    if (nvrtc_.nvrtcSetFlowCallback != nullptr) {
      const auto give_up = [](void*, void*) { return process_is_exiting() ? 1 : 0; };
      nvrtc_.nvrtcSetFlowCallback(program_, give_up, nullptr);
    }
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { nvrtc_.nvrtcDestroyProgram(&program_); }

  std::string compile(const UserFunction& function, int architecture) {
    const int target = nearest_known(architecture);
    const bool native = target == architecture;
    const std::string target_option =
        (native ? "-arch=sm_" : "-arch=compute_") + std::to_string(target);
    const std::array options{target_option.c_str(), "-std=c++17", "-default-device"};
    const nvrtcResult result = nvrtc_.nvrtcCompileProgram(program_, options.size(), options.data());
    if (result != NVRTC_SUCCESS) {
      const std::string log = read(nvrtc_.nvrtcGetProgramLogSize, nvrtc_.nvrtcGetProgramLog);
      throw Error(Error::Kind::bad_setting,
                  explain_failure(function,
                                  log[0] != 0 ? log.c_str() : nvrtc_.nvrtcGetErrorString(result)));
    }
    return native ? read(nvrtc_.nvrtcGetCUBINSize, nvrtc_.nvrtcGetCUBIN)
                  : read(nvrtc_.nvrtcGetPTXSize, nvrtc_.nvrtcGetPTX);
  }

 private:
  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) {
      throw Error(Error::Kind::bad_setting,
                  std::string("NVRTC failed: ") + nvrtc_.nvrtcGetErrorString(result));
    }
  }

  template <class GetSize, class Get>
  std::string read(GetSize get_size, Get get) const {
    std::size_t size = 0;
    check(get_size(program_, &size));
    std::string bytes(size, '\0');
    check(get(program_, bytes.data()));
    return bytes;
  }

  /// The newest architecture that NVRTC knows and the GPU can run.
  [[nodiscard]] int nearest_known(int architecture) const {
    int count = 0;
    check(nvrtc_.nvrtcGetNumSupportedArchs(&count));
    std::vector<int> known(count);
    check(nvrtc_.nvrtcGetSupportedArchs(known.data()));
    std::erase_if(known, [&](int each) { return each > architecture; });
    return known.empty() ? architecture : std::ranges::max(known);
  }

  Nvrtc nvrtc_;
  nvrtcProgram program_ = nullptr;
};

}  // namespace

std::string run_nvrtc(const UserFunction& function, const Format& format, int architecture) {
  // NVRTC adds exit handlers when it is loaded, and a few more during its first compile.
  static std::once_flag loaded;
  static std::once_flag used;
  const ExitDelay delay;
  const Nvrtc nvrtc = open_nvrtc();
  std::call_once(loaded, wait_before_earlier_exit_handlers);
  std::string code =
      Program(nvrtc, program_source(function, format)).compile(function, architecture);
  std::call_once(used, wait_before_earlier_exit_handlers);
  return code;
}

}  // namespace cudafilters::cuda
