#include "core/files/user_function.hpp"

#include <string_view>
#include <utility>

#include "core/files/text_file.hpp"

namespace cudafilters {
namespace {

Origin function_in(const std::string& name) {
  return Origin("the function in " + name);
}

}  // namespace

UserFunction UserFunction::from_text(std::string name, std::string_view text) {
  const Origin origin = function_in(name);
  const std::string_view saved = plain_text(origin, text, kMaxFunctionBytes);
  std::string clean;
  clean.reserve(saved.size());
  for (std::size_t at = 0; at < saved.size(); ++at) {
    if (saved[at] != '\r') {
      clean += saved[at];
    } else if (!saved.substr(at).starts_with("\r\n")) {
      clean += '\n';
    }
  }
  if (clean.find_first_not_of(" \t\n") == std::string::npos) {
    origin.refuse("it is empty");
  }
  return {std::move(name), std::move(clean)};
}

UserFunction UserFunction::from_file(const std::string& path) {
  return from_text(path, read_file(function_in(path), path, kMaxFunctionBytes));
}

}  // namespace cudafilters
