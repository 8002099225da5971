#include "core/files/text_file.hpp"

#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace cudafilters {
namespace {

[[noreturn]] void refuse_with_errno(const Origin& origin,
                                    std::source_location where = std::source_location::current()) {
  const int code = errno;
  origin.refuse(std::generic_category().message(code), where);
}

void check_size(const Origin& origin, std::size_t bytes, std::size_t max_bytes) {
  if (bytes > max_bytes) {
    origin.refuse("it is larger than " + std::to_string(max_bytes >> 20) + " MiB");
  }
}

/// Files that people take for text, since the same tools write them.
void refuse_binary_forms(const Origin& origin, std::string_view bytes) {
  const auto has = [&](std::string_view part) {
    return bytes.find(part) != std::string_view::npos;
  };
  const std::string as_text = "; save the numbers as text";
  if (bytes.starts_with("\x1f\x8b")) {
    origin.refuse("it is compressed with gzip; unpack it first");
  }
  if (bytes.starts_with("\x93NUMPY")) {
    origin.refuse("it is a NumPy .npy file" + as_text);
  }
  if (bytes.starts_with("PK\x03\x04")) {
    origin.refuse(has(".npy") ? "it is a NumPy .npz archive" + as_text
                              : "it is a zip archive; unpack it first");
  }
  // From protocol 2 on, and then a dictionary, a list, a tuple or an array in the older ones.
  for (const std::string_view start : {"\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05", "(dp", "(lp",
                                       "}q", "]q", "(cnumpy", "cnumpy."}) {
    if (bytes.starts_with(start)) {
      origin.refuse(std::string("it is a Python pickle") + (has("numpy") ? " of NumPy data" : "") +
                    as_text);
    }
  }
}

struct FileCloser {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

}  // namespace

std::string read_file(const Origin& origin, const std::string& path, std::size_t max_bytes) {
  if (path.empty()) {
    Origin("an empty location").refuse("it must be the path of a file");
  }
  // Asked first, because opening a pipe that nobody writes to would block for good.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    refuse_with_errno(origin);
  }
  if (!S_ISREG(status.st_mode)) {
    origin.refuse("it is not a regular file");
  }
  const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(path.c_str(), "rbe"));
  if (!file) {
    refuse_with_errno(origin);
  }
  const auto stated_size = static_cast<std::size_t>(status.st_size);
  check_size(origin, stated_size, max_bytes);
  std::string text;
  text.reserve(stated_size);
  // The stated size is only a hint: a file may be growing, and those in /proc state none.
  std::array<char, 16384> chunk{};
  while (std::feof(file.get()) == 0) {
    const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) {
      refuse_with_errno(origin);
    }
    check_size(origin, text.size() + count, max_bytes);
    text.append(chunk.data(), count);
  }
  return text;
}

std::string_view plain_text(const Origin& origin, std::string_view text, std::size_t max_bytes) {
  check_size(origin, text.size(), max_bytes);
  refuse_binary_forms(origin, text);
  if (text.find('\0') != std::string_view::npos) {
    origin.refuse("it has NUL bytes; save it as UTF-8 text");
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) {
    text.remove_prefix(kByteOrderMark.size());
  }
  return text;
}

std::string_view take_line(std::string_view& text) {
  std::size_t length = 0;
  while (length < text.size() && text[length] != '\n' && text[length] != '\r') {
    ++length;
  }
  const std::string_view line = text.substr(0, length);
  text.remove_prefix(length);
  if (text.starts_with('\r')) {
    text.remove_prefix(1);
  }
  if (text.starts_with('\n')) {
    text.remove_prefix(1);
  }
  return line;
}

}  // namespace cudafilters
