#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "transfer/frame.hpp"
#include "transfer/residence.hpp"

namespace cudafilters {

/// Makes the frames for one side of an element, and takes them back for reuse. A GstBufferPool is
/// not enough to keep steady state from pinning: it drops each buffer whose memory was shared, and
/// all of them when the stream is reconfigured.
class FrameStore : public std::enable_shared_from_this<FrameStore> {
 public:
  /// What an output frame gets up front.
  struct Provision {
    bool pinned = false;
    Geometry surface{};

    bool operator==(const Provision&) const = default;
  };

  /// For input. A frame costs the device nothing until it is uploaded, which a decoder's reference
  /// frames may never be.
  FrameStore() = default;
  /// For output. With no residence, the frames are plain host memory.
  FrameStore(std::shared_ptr<Residence> residence, const Provision& provision);

  [[nodiscard]] bool is_for_input() const { return !provision_; }
  [[nodiscard]] bool provides(const Residence* residence, const Provision& provision) const {
    return residence_.get() == residence && provision_ == provision;
  }

  std::shared_ptr<Frame> take(std::size_t size);
  /// A frame past the budget is freed: kept, it would take the slow way for good.
  void give_back(std::shared_ptr<Frame> frame) noexcept;

  /// These calls nest. After the last stop, idle frames are freed, and so is each that comes back.
  void start_recycling();
  void stop_recycling();
  [[nodiscard]] bool is_recycling();

 private:
  [[nodiscard]] std::shared_ptr<Frame> create(std::size_t size) const;

  std::shared_ptr<Residence> residence_;
  std::optional<Provision> provision_;

  std::mutex mutex_;  // Guards all below.
  std::deque<std::shared_ptr<Frame>> idle_;
  int recyclers_ = 0;
};

}  // namespace cudafilters
