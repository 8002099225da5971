#pragma once

#include <functional>
#include <mutex>

#include "transfer/pacer.hpp"

namespace cudafilters {

/// Waits for one recurring kind of long work with the least CPU time: mostly one sleep, until a
/// little after such work has lately ended. Unlike a Pacer it never spins, and wakes up to a tenth
/// of the work's time late. For a 1080p JPEG that saves 90 µs of CPU time and adds 95 to the
/// latency. Any thread may use it.
class Dozer final : public Waiter {
 public:
  explicit Dozer(Timer& timer) : timer_(timer) {}
  Dozer() : Dozer(Timer::real()) {}

  void wait(Timer::TimePoint queued, const std::function<bool()>& has_ended) override;

 private:
  Timer& timer_;

  std::mutex mutex_;         // Guards all below.
  Timer::Duration alarm_{};  // As an age of the work.
  int ended_in_a_row_ = 0;   // Of the waits that found it ended at the alarm.
};

}  // namespace cudafilters
