// Which of other elements' memory can be pinned, and by which address.
#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <span>

namespace cudafilters {

/// The pages of a GstMemory at an address that stays theirs while this and the memory live. Pages
/// that went away while pinned would leave the GPU reading the old ones, with no error.
class LastingPages {
 public:
  /// Whether the memory is known to have such pages. System memory may wrap anything, such as a
  /// map of a file that is then saved again, so it takes a pool to vouch for it.
  static bool exist_for(GstMemory* memory, bool is_pooled);

  /// `mapped` is where a map of the memory had its first byte. The result may be empty.
  LastingPages(GstMemory* memory, std::uint8_t* mapped);
  LastingPages(const LastingPages&) = delete;
  LastingPages& operator=(const LastingPages&) = delete;
  ~LastingPages();

  [[nodiscard]] std::span<std::uint8_t> bytes() const { return bytes_; }
  /// Whether a later map that starts there shows the same pages.
  [[nodiscard]] bool are_shown_at(const std::uint8_t* mapped) const {
    return own_mapping_ || mapped == bytes_.data();
  }

 private:
  std::span<std::uint8_t> bytes_;
  bool own_mapping_ = false;
};

}  // namespace cudafilters
