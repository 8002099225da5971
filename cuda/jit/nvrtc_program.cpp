#include "cuda/jit/nvrtc_program.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>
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

  /// Nothing if the text has errors, which the log then names.
  std::optional<CompiledFunction> compile(int architecture) {
    const int target = nearest_known(architecture);
    const bool native = target == architecture;
    const std::string target_option =
        (native ? "-arch=sm_" : "-arch=compute_") + std::to_string(target);
    const std::array options{target_option.c_str(), "-std=c++17", "-default-device"};
    const nvrtcResult result = nvrtc_.nvrtcCompileProgram(program_, options.size(), options.data());
    log_ = read(nvrtc_.nvrtcGetProgramLogSize, nvrtc_.nvrtcGetProgramLog);
    log_.erase(log_.find_last_not_of(std::string_view("\n\0", 2)) + 1);
    if (result != NVRTC_SUCCESS) {
      log_ = log_.empty() ? nvrtc_.nvrtcGetErrorString(result) : log_;
      return std::nullopt;
    }
    return CompiledFunction{native ? read(nvrtc_.nvrtcGetCUBINSize, nvrtc_.nvrtcGetCUBIN)
                                   : read(nvrtc_.nvrtcGetPTXSize, nvrtc_.nvrtcGetPTX),
                            log_};
  }

  [[nodiscard]] const std::string& log() const { return log_; }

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
  std::string log_;
};

}  // namespace

CompiledFunction run_nvrtc(const UserFunction& function, const UserShape& shape, int architecture) {
  // NVRTC adds exit handlers when it is loaded, and a few more during its first compile.
  static std::once_flag loaded;
  static std::once_flag used;
  const ExitDelay delay;
  const Nvrtc nvrtc = open_nvrtc();
  std::call_once(loaded, wait_before_earlier_exit_handlers);
  Program program(nvrtc, program_source(function, shape));
  std::optional<CompiledFunction> compiled = program.compile(architecture);
  if (!compiled) {
    throw Error(Error::Kind::bad_setting, explain_failure(function, program.log()));
  }
  std::call_once(used, wait_before_earlier_exit_handlers);
  return std::move(*compiled);
}

}  // namespace cudafilters::cuda
