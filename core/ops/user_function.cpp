#include "core/ops/user_function.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/error.hpp"

namespace cudafilters {
namespace {

[[noreturn]] void refuse(const std::string& name, const std::string& reason,
                         std::source_location where = std::source_location::current()) {
  throw Error(Error::Kind::bad_setting, "Cannot use the function in " + name + ": " + reason,
              where);
}

[[noreturn]] void refuse_with_errno(const std::string& path,
                                    std::source_location where = std::source_location::current()) {
  const int code = errno;
  refuse(path, std::generic_category().message(code), where);
}

struct FileCloser {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

}  // namespace

UserFunction UserFunction::from_text(std::string name, std::string text) {
  if (text.size() > kMaxFunctionBytes) {
    refuse(name, "it is larger than 1 MiB");
  }
  if (text.find('\0') != std::string::npos) {
    refuse(name, "it has NUL bytes; save it as UTF-8 text");
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) {
    text.erase(0, kByteOrderMark.size());
  }
  std::string clean;
  clean.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\r') {
      clean += text[at];
    } else if (text[at + 1] != '\n') {
      clean += '\n';
    }
  }
  if (clean.find_first_not_of(" \t\n") == std::string::npos) {
    refuse(name, "it is empty");
  }
  return {std::move(name), std::move(clean)};
}

UserFunction UserFunction::from_file(const std::string& path) {
  // Asked first, because opening a pipe that nobody writes to would block for good.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    refuse_with_errno(path);
  }
  if (!S_ISREG(status.st_mode)) {
    refuse(path, "it is not a regular file");
  }
  const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(path.c_str(), "rbe"));
  if (!file) {
    refuse_with_errno(path);
  }
  std::string text(kMaxFunctionBytes + 1, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (std::ferror(file.get()) != 0) {
    refuse_with_errno(path);
  }
  return from_text(path, std::move(text));
}

}  // namespace cudafilters
