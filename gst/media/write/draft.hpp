// Files that take their real name only once they are whole.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace cudafilters::media {

/// Throws `disk_full` or `unwritable` for an errno.
[[noreturn]] void fail_to_write(const std::filesystem::path& file, int cause);

/// A name that is to be written, and what may be replaced on the way.
struct Destination {
  std::filesystem::path file;
  bool overwrites = true;
  std::vector<std::filesystem::path> spared;  ///< The files that are being read.

  /// Throws if a draft for it could not be made, or not take its name.
  void check() const;
};

class Draft {
 public:
  enum class Name {
    partial,  ///< NAME.partial.EXT, for what is worth having if it is never finished.
    hidden,
  };

  /// Makes a new, empty file beside the destination, with the permissions that this has.
  Draft(Destination destination, Name name);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  /// Removes the file, unless it has been kept or published.
  ~Draft();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  void write(std::span<const std::uint8_t> bytes) const;
  void set_kept(bool is_kept) { is_kept_ = is_kept; }
  /// Gives it the real name, in one step.
  void publish();

 private:
  const Destination destination_;
  std::filesystem::path path_;
  int descriptor_ = -1;
  bool is_kept_ = false;
};

}  // namespace cudafilters::media
