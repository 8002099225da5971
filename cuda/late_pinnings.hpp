#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>

#include "transfer/device.hpp"

namespace cudafilters::cuda {

/// The pages that are still pinned in one context after their element has stopped. It does not keep
/// the context alive: an application may destroy its own as soon as the pipeline is gone, or
/// reset the device, which unpins everything.
class LatePinnings : public std::enable_shared_from_this<LatePinnings> {
 public:
  /// Takes a `CUcontext`.
  explicit LatePinnings(void* context);

  /// They are unpinned when the result is destroyed, or by `end_all`.
  std::unique_ptr<LatePinning> adopt(std::uint8_t* pages);
  /// For just before the context ends.
  void end_all() noexcept;

 private:
  class Handle;

  [[nodiscard]] bool was_reset() const noexcept;
  void unpin(std::uint8_t* pages) const noexcept;

  void* context_;
  std::uint64_t context_id_;
  std::mutex mutex_;
  std::set<std::uint8_t*> pinned_;
};

}  // namespace cudafilters::cuda
