#pragma once

#include <cuda.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "cuda/shared_library.hpp"

namespace cudafilters::cuda {

/// Opens the library that the environment variable names, or else looks for `file` with the
/// toolkit's version after it. Throws `bad_setting`, which calls it `title`.
inline SharedLibrary open_toolkit_library(const std::string& title, const std::string& file,
                                          const char* variable) {
  std::vector<std::string> names;
  if (const char* chosen = secure_getenv(variable); chosen != nullptr && *chosen != 0) {
    names = {chosen};
  } else {
    // Our own major version first: the driver that runs our kernels is sure to load its code.
    const bool built_with_12 = CUDA_VERSION < 13000;
    for (const char* suffix : {built_with_12 ? ".12" : ".13", built_with_12 ? ".13" : ".12", ""}) {
      names.push_back(file + suffix);
      names.push_back("/usr/local/cuda/lib64/" + names.back());
    }
  }
  std::string tried;
  for (const std::string& name : names) {
    if (SharedLibrary library(name); library.is_open()) {
      return library;
    }
    tried += (tried.empty() ? "" : ", ") + name;
  }
  throw Error(Error::Kind::bad_setting, title + " was not found. Install it, or set " + variable +
                                            " to its path. Tried " + tried);
}

}  // namespace cudafilters::cuda
