#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "core/plan/tables.hpp"
#include "transfer/uploader.hpp"

namespace cudafilters {

/// A device's copies of constants. Each is uploaded once, and stays for as long as its bytes live.
/// An operation holds its constants until its work has ended, so nothing uses the copy after that.
class Constants {
 public:
  explicit Constants(Device& device) : device_(device) {}

  /// Where each one lies, once the stream has come this far.
  std::vector<std::uint8_t*> place(std::span<const SharedBytes> constants, Uploader& uploader,
                                   StreamHandle stream);

 private:
  Surface take_room(std::size_t bytes);

  Device& device_;
  std::map<SharedBytes::weak_type, Surface, std::owner_less<>> copies_;
  std::vector<Surface> spare_;  // The oldest is first.
};

}  // namespace cudafilters
