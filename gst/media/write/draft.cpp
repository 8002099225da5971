#include "gst/media/write/draft.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/error.hpp"
#include "gst/media/common/file_names.hpp"

namespace cudafilters::media {
namespace {

namespace fs = std::filesystem;

/// A link stays a link, and the file that it leads to is replaced.
fs::path behind_links(const fs::path& file) {
  std::error_code missing;
  fs::path target = fs::canonical(file, missing);
  return missing ? file : target;
}

bool is_there(const fs::path& file) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(file, ignored));
}

void refuse_to_replace(const fs::path& file, const char* why) {
  throw Error(Error::Kind::unwritable, "Will not replace " + file.string() + ", which " + why);
}

void check_one(const fs::path& file, const Destination& rules) {
  std::error_code missing;
  const fs::file_status status = fs::status(file, missing);
  if (!is_there(file)) {
    return;
  }
  if (std::ranges::any_of(rules.spared,
                          [&](auto& read) { return fs::equivalent(file, read, missing); })) {
    refuse_to_replace(file, "is being read");
  }
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    refuse_to_replace(file, "is not an ordinary file");
  }
  if (!rules.overwrites) {
    throw Error(Error::Kind::unwritable, file.string().append(kExistsAlready));
  }
  if (fs::exists(status) && access(file.c_str(), W_OK) != 0) {
    fail_to_write(file, errno);
  }
}

}  // namespace

void fail_to_write(const fs::path& file, int cause) {
  throw Error(cause == ENOSPC || cause == EDQUOT ? Error::Kind::disk_full : Error::Kind::unwritable,
              "Cannot write " + file.string() + ": " + g_strerror(cause));
}

void Destination::check() const {
  check_one(file, *this);
  check_one(partial_name(file), *this);
  if (access((file.parent_path() / ".").c_str(), W_OK) != 0) {
    fail_to_write(file, errno);
  }
}

Draft::Draft(Destination destination, Name name) : destination_(std::move(destination)) {
  constexpr mode_t kForAll = 0666;
  if (name == Name::partial) {
    destination_.check();
    path_ = partial_name(destination_.file);
    unlink(path_.c_str());  // Rather than emptied, which would reach through a link.
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kForAll);
  } else {
    std::string pattern = behind_links(destination_.file).replace_filename(".cudafilters-XXXXXX");
    descriptor_ = g_mkstemp_full(pattern.data(), O_WRONLY | O_CLOEXEC, kForAll);
    path_ = pattern;
  }
  if (descriptor_ < 0) {
    fail_to_write(destination_.file, errno);
  }
  if (struct stat earlier{}; stat(destination_.file.c_str(), &earlier) == 0) {
    fchmod(descriptor_, earlier.st_mode & ACCESSPERMS);
  }
}

Draft::~Draft() {
  close(descriptor_);
  if (!is_kept_) {
    unlink(path_.c_str());
  }
}

void Draft::write(std::span<const std::uint8_t> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      fail_to_write(destination_.file, errno);
    }
    bytes = bytes.subspan(std::max<ssize_t>(written, 0));
  }
}

void Draft::publish() {
  const fs::path& file = destination_.file;
  check_one(file, destination_);
  // An old file goes only once the new one is on the disk.
  if ((is_there(file) && fsync(descriptor_) != 0) ||
      rename(path_.c_str(), behind_links(file).c_str()) != 0) {
    fail_to_write(file, errno);
  }
  is_kept_ = true;
}

}  // namespace cudafilters::media
