// The user's own CUDA function, as something to launch.
#pragma once

#include <string>
#include <utility>

#include "core/files/user_function.hpp"
#include "core/image/format.hpp"

namespace cudafilters {

/// What a function is compiled for.
struct UserShape {
  const Format* in = nullptr;
  const Format* out = nullptr;
  bool resizes = false;
  bool has_results = false;

  bool operator==(const UserShape&) const = default;
};

/// A function compiled for one shape and loaded on one device. Only that device looks inside.
class UserKernel {
 public:
  explicit UserKernel(std::string warnings) : warnings_(std::move(warnings)) {}
  UserKernel(const UserKernel&) = delete;
  UserKernel& operator=(const UserKernel&) = delete;
  virtual ~UserKernel() = default;

  /// The compiler's, or nothing.
  [[nodiscard]] const std::string& warnings() const { return warnings_; }

 private:
  std::string warnings_;
};

}  // namespace cudafilters
