#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cudafilters {

constexpr std::size_t kMaxFunctionBytes = std::size_t{1} << 20;

struct UserFunction {
  std::string name;  ///< What the compiler's messages call it.
  std::string text;  ///< With no byte order mark, and LF line ends.

  /// Both throw an Error for text that is empty, too long or binary.
  static UserFunction from_text(std::string name, std::string_view text);
  static UserFunction from_file(const std::string& path);
};

}  // namespace cudafilters
