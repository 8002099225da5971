#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>

#include "transfer/frame.hpp"
#include "transfer/residence.hpp"

namespace cudafilters {

/// Makes the frames of one buffer pool, and takes them back for reuse. A GstBufferPool drops each
/// buffer whose memory was shared, so its own recycling would not keep steady state from pinning.
class FrameStore {
 public:
  /// What a resident frame gets up front, so that the first frame does not pay for it.
  struct Provision {
    bool pinned = false;
    Geometry surface{};
  };

  /// With no residence, all frames are plain host memory.
  FrameStore(std::shared_ptr<Residence> residence, const Provision& provision);

  std::shared_ptr<Frame> take(std::size_t size);
  void give_back(std::shared_ptr<Frame> frame) noexcept;

  /// False for a frame past the budget: kept, it would take the slow way for good.
  [[nodiscard]] bool worth_keeping(const Frame& frame) const;

  void start_recycling();
  /// Frees the idle frames, and from now on each that comes back.
  void stop_recycling();

 private:
  std::shared_ptr<Frame> create(std::size_t size) const;

  std::shared_ptr<Residence> residence_;
  Provision provision_;

  std::mutex mutex_;  // Guards all below.
  std::deque<std::shared_ptr<Frame>> idle_;
  bool recycling_ = false;
};

}  // namespace cudafilters
