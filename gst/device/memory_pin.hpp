#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "gst/device/lasting_pages.hpp"
#include "transfer/device.hpp"

namespace cudafilters {

/// Whether one GstMemory of somebody else's is pinned, and for whom. CUDA lets a process pin a page
/// only once, so all elements share this. It hangs on the memory, and unpins just before that is
/// freed or its context ends. It keeps neither alive. Any thread may use it.
class MemoryPin {
 public:
  /// `memory` has no parent, and has lasting pages.
  static std::shared_ptr<MemoryPin> of(GstMemory* memory);

  /// How often the visitor has now seen the frame that it first saw in this memory. It is 0 if the
  /// visitor's context cannot have the memory pinned.
  int note_visit(const std::shared_ptr<const void>& visitor, const void* context, gsize offset);

  /// Becomes a user, and pins unless that is done. After a refusal, nobody tries again.
  bool join(Device& device, GstMemory* memory, std::uint8_t* mapped);
  /// For a user: the pinned address of a map's first byte, or null.
  [[nodiscard]] std::uint8_t* address_of(const std::uint8_t* mapped) const;
  /// The memory stays pinned, since another element may be copying it with CUDA right now.
  void leave() noexcept;

  /// For when nobody is copying it.
  void unpin_if_unused() noexcept;

 private:
  struct Visits {
    std::weak_ptr<const void> visitor;
    gsize offset = 0;
    int count = 0;
  };

  [[nodiscard]] bool is_pinned() const { return pinning_ && pinning_->lasts(); }
  void unpin() noexcept;

  mutable std::mutex mutex_;  // Guards all below.
  std::vector<Visits> visits_;
  bool refused_ = false;
  std::optional<LastingPages> pages_;
  std::unique_ptr<LatePinning> pinning_;
  const void* context_ = nullptr;  // Only its users keep it alive.
  int users_ = 0;
};

}  // namespace cudafilters
