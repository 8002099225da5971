#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "transfer/device.hpp"

namespace cudafilters {

/// Lends a device's events to fences, so that steady state creates none.
class EventPool {
 public:
  explicit EventPool(std::shared_ptr<Device> device) : device_(std::move(device)) {}

  [[nodiscard]] Device& device() const { return *device_; }
  Event take();
  void give_back(Event event) noexcept;

 private:
  std::shared_ptr<Device> device_;
  std::mutex mutex_;
  std::vector<Event> idle_;
};

/// A point in a stream's work. Any thread may wait for it.
class Fence {
 public:
  /// Marks all that has been queued on the stream so far. Like work should have the same waiter.
  Fence(std::shared_ptr<EventPool> pool, StreamHandle stream, std::shared_ptr<Waiter> waiter);
  Fence(const Fence&) = delete;
  Fence& operator=(const Fence&) = delete;
  ~Fence();

  /// Both throw if the work failed, and report that to the device whose work it was.
  [[nodiscard]] bool reached() const;
  void wait() const;
  /// Only reports a failure. Work that failed no longer runs.
  void wait_quietly() const noexcept;

  /// Holds back what is queued on the stream from now on. The stream is in the same context.
  void hold_back(Device& device, StreamHandle stream) const;

 private:
  template <class Check>
  bool check(const Check& check) const;

  std::shared_ptr<EventPool> pool_;
  std::shared_ptr<Waiter> waiter_;
  Event event_;
  Timer::TimePoint recorded_ = Timer::real().now();
  mutable std::atomic<bool> reached_ = false;
};

using FencePtr = std::shared_ptr<const Fence>;

}  // namespace cudafilters
