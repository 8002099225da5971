// The user's own CUDA function, as text and as something to launch.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/image/picture.hpp"

namespace cudafilters {

constexpr std::size_t kMaxFunctionBytes = std::size_t{1} << 20;
constexpr int kUserValueCount = 16;

struct UserFunction {
  std::string name;  ///< What the compiler's messages call it.
  std::string text;  ///< With no byte order mark, and LF line ends.

  /// Both throw an Error for text that is empty, too long or binary.
  static UserFunction from_text(std::string name, std::string_view text);
  static UserFunction from_file(const std::string& path);
};

/// A function compiled for one format and loaded on one device. Only that device looks inside.
class UserKernel {
 public:
  UserKernel() = default;
  UserKernel(const UserKernel&) = delete;
  UserKernel& operator=(const UserKernel&) = delete;
  virtual ~UserKernel() = default;
};

/// The step that runs a user's kernel over a whole frame.
struct UserCall {
  std::shared_ptr<const UserKernel> kernel;
  Picture picture;
  double time = 0;
  std::uint64_t frame = 0;
  std::array<float, kUserValueCount> values{};
};

}  // namespace cudafilters
