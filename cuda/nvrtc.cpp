#include "cuda/nvrtc.hpp"

#include <algorithm>
#include <array>
#include <list>
#include <mutex>
#include <vector>

#include "core/error.hpp"
#include "cuda/nvrtc_library.hpp"
#include "cuda/user_headers.hpp"
#include "cuda/user_source.hpp"

namespace cudafilters::cuda {
namespace {

using Code = std::shared_ptr<const std::string>;

class Program {
 public:
  explicit Program(const std::string& source) : nvrtc_(open_nvrtc()) {
    constexpr std::array kNames{"cuda/user/arguments.hpp", "cuda/user/frame.cuh",
                                "cuda/user/entry.cuh"};
    constexpr std::array kHeaders{kArgumentsHeader, kFrameHeader, kEntryHeader};
    check(nvrtc_.nvrtcCreateProgram(&program_, source.c_str(), "cudakernel", kNames.size(),
                                    kHeaders.data(), kNames.data()));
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

/// Keeps the most recently used results. It is bounded, since live editing never stops adding.
class Cache {
 public:
  template <class Compile>
  Code find_or(const std::string& key, const Compile& compile) {
    const std::shared_ptr<Entry> entry = entry_for(key);
    // Elements that want the same code wait for one compile, and hold up nobody else.
    const std::scoped_lock lock(entry->mutex);
    if (!entry->code) {
      entry->code = std::make_shared<const std::string>(compile());
    }
    return entry->code;
  }

 private:
  static constexpr std::size_t kCapacity = 128;

  struct Entry {
    std::string key;
    std::mutex mutex;
    Code code;
  };

  std::shared_ptr<Entry> entry_for(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found =
        std::ranges::find_if(entries_, [&](const auto& entry) { return entry->key == key; });
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      entries_.push_front(std::make_shared<Entry>());
      entries_.front()->key = key;
      entries_.resize(std::min(entries_.size(), kCapacity));
    }
    return entries_.front();
  }

  std::mutex mutex_;
  std::list<std::shared_ptr<Entry>> entries_;
};

}  // namespace

Code compile(const UserFunction& function, const Format& format, int architecture) {
  static Cache cache;
  const std::string key =
      std::to_string(architecture) + ' ' + std::string(format.name) + ' ' + function.text;
  return cache.find_or(key, [&] {
    return Program(program_source(function, format)).compile(function, architecture);
  });
}

}  // namespace cudafilters::cuda
