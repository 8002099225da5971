// The user's own CUDA function, as text and as something to launch.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/image/picture.hpp"

namespace cudafilters {

constexpr std::size_t kMaxFunctionBytes = std::size_t{1} << 20;
constexpr std::size_t kMaxUserDataBytes = std::size_t{256} << 20;
constexpr int kUserValueCount = 16;
constexpr int kMaxUserRegions = 4096;
constexpr int kMaxUserResults = 1024;

struct UserFunction {
  std::string name;  ///< What the compiler's messages call it.
  std::string text;  ///< With no byte order mark, and LF line ends.

  /// Both throw an Error for text that is empty, too long or binary.
  static UserFunction from_text(std::string name, std::string_view text);
  static UserFunction from_file(const std::string& path);

  /// A text that does not name them cannot use them, and then need not pay for them.
  [[nodiscard]] bool names_regions() const { return text.find("region") != std::string::npos; }
};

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

/// Which frame a function sees as the previous one.
enum class Previous { none, input, output };

/// Bytes that never change, and that live as long as this does. Null for none.
using UserData = std::shared_ptr<const std::span<const std::uint8_t>>;

/// The step that runs a user's kernel over a whole frame.
struct UserCall {
  std::shared_ptr<const UserKernel> kernel;
  Picture in;
  Picture out;
  double time = 0;
  std::uint64_t frame = 0;
  std::array<float, kUserValueCount> values{};
  Previous previous = Previous::none;
  bool follows_last_call = false;  ///< If not, there is no previous frame yet.
  UserData data;
  std::vector<Rect> regions;
  int result_count = 0;
};

/// Where a call's memory is on the device. What it has none of is null.
struct UserBindings {
  ConstPlanes previous{};
  const std::uint8_t* data = nullptr;
  const Rect* regions = nullptr;
  float* results = nullptr;  ///< There is always room for the most.
};

}  // namespace cudafilters
