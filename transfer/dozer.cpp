#include "transfer/dozer.hpp"

#include <algorithm>
#include <chrono>

namespace cudafilters {
namespace {

using namespace std::chrono_literals;

constexpr Timer::Duration kShortestSleep = 50us;
/// Work that outlasts the alarm is looked at whenever its age has grown by one such part.
constexpr int kParts = 16;
/// A sleeper cannot see how long ago the work ended. So each wait that finds it ended moves the
/// alarm forward, by one more such part than the wait before, until it comes too early.
constexpr int kFineParts = 512;

}  // namespace

void Dozer::wait(Timer::TimePoint queued, const std::function<bool()>& has_ended) {
  if (has_ended()) {
    return;
  }
  std::unique_lock lock(mutex_);
  const Timer::Duration alarm = alarm_;
  lock.unlock();

  Timer::Duration until = std::max(alarm, timer_.now() - queued + kShortestSleep);
  int sleeps = 0;
  while (true) {
    timer_.sleep(until - (timer_.now() - queued));
    ++sleeps;
    if (has_ended()) {
      break;
    }
    const Timer::Duration age = timer_.now() - queued;
    until = age + std::max(age / kParts, kShortestSleep);
  }

  lock.lock();
  if (sleeps == 1) {
    ended_in_a_row_ = std::min(ended_in_a_row_ + 1, kFineParts / 2);
    alarm_ = alarm - (alarm * ended_in_a_row_ / kFineParts);
  } else {
    ended_in_a_row_ = 0;
    // One stall must not make many frames late.
    alarm_ = std::min(until, alarm + (alarm / 8) + (4 * kShortestSleep));
  }
}

}  // namespace cudafilters
