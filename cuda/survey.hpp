// What the driver says of this machine. It needs no CUDA header, and nothing linked.
#pragma once

#include <array>
#include <string>

#include "cuda/shared_library.hpp"

namespace cudafilters::cuda {

/// In words. Each is empty if there is none.
struct Survey {
  std::string driver;
  std::string gpus;
};

inline Survey survey() {
  const SharedLibrary library("libcuda.so.1");
  if (!library.is_open()) {
    return {};
  }
  const auto call = [&]<class... Arguments>(const char* name, Arguments... arguments) {
    int (*function)(Arguments...) = nullptr;
    library.bind_if_present(function, name);
    return function != nullptr && function(arguments...) == 0;
  };
  Survey found;
  if (int version = 0; call("cuDriverGetVersion", &version)) {
    found.driver =
        "for CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
  }
  std::array<char, 256> name{};
  for (int index = 0, device = 0;
       call("cuInit", 0U) && call("cuDeviceGet", &device, index) &&
       call("cuDeviceGetName", name.data(), static_cast<int>(name.size()), device);
       ++index) {
    found.gpus += (index > 0 ? ", " : "") + std::string(name.data());
  }
  return found;
}

}  // namespace cudafilters::cuda
