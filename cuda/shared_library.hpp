#pragma once

#include <dlfcn.h>

#include <string>

#include "core/error.hpp"

namespace cudafilters::cuda {

/// A library opened at run time. It is never closed: NVIDIA's leave threads and exit handlers.
class SharedLibrary {
 public:
  explicit SharedLibrary(std::string name)
      : name_(std::move(name)), handle_(dlopen(name_.c_str(), RTLD_NOW | RTLD_LOCAL)) {}

  [[nodiscard]] bool is_open() const { return handle_ != nullptr; }

  template <class Function>
  void bind_if_present(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(dlsym(handle_, symbol));
  }

  template <class Function>
  void bind(Function*& function, const char* symbol, Error::Kind if_missing) const {
    bind_if_present(function, symbol);
    if (function == nullptr) {
      throw Error(if_missing, name_ + " is too old: it has no " + symbol);
    }
  }

 private:
  std::string name_;
  void* handle_;
};

}  // namespace cudafilters::cuda
