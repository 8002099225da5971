#include "transfer/pacer.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <thread>
#include <utility>

namespace cudafilters {
namespace {

using namespace std::chrono_literals;

/// A wake-up that takes longer than this was held up by something that will not recur.
constexpr Timer::Duration kMostOversleep = 200us;
/// Bounds the delay when work becomes much quicker at once. A look this often costs 2% of a core.
constexpr Timer::Duration kLongestSleep = 1ms;
/// Covers the usual scatter of the end.
constexpr Timer::Duration kSpin = 150us;
/// Work that is overdue is looked at this many times for each doubling of its age, or more.
constexpr int kLooks = 12;

}  // namespace

Timer& Timer::real() {
  // Never destroyed: a frame may be waited for while the process exits.
  static auto* const timer = new Timer;
  return *timer;
}

Timer::TimePoint Timer::now() const {
  return std::chrono::steady_clock::now();
}

void Timer::sleep(Duration duration) {
  // Linux may end a sleep as late as the thread's slack allows: 50 µs, which is half of a short
  // wait.
  const int slack = prctl(PR_GET_TIMERSLACK);
  prctl(PR_SET_TIMERSLACK, 1UL);
  std::this_thread::sleep_for(duration);
  prctl(PR_SET_TIMERSLACK, static_cast<std::size_t>(slack));
}

void Timer::yield() {
  std::this_thread::yield();
}

void Pacer::wait(Timer::TimePoint queued, const std::function<bool()>& has_ended) {
  if (has_ended()) {
    return;
  }
  const auto [end, alarm] = plan();
  // With no sleep to go by, the estimate drifts back, so that a sleep is tried again.
  Duration oversleep = kUsualOversleep;
  for (Duration age = timer_.now() - queued; age < alarm;) {
    const Duration until = std::min(alarm, age + kLongestSleep);
    timer_.sleep(until - age);
    const bool ended = has_ended();
    const Duration last_seen_running = std::exchange(age, timer_.now() - queued);
    oversleep = age - until;
    if (ended) {
      // By how much we are late is not known.
      learn(until == alarm ? end - (end / 16) : last_seen_running, oversleep, true);
      return;
    }
  }
  learn(poll(queued, has_ended), oversleep, false);
}

Pacer::Duration Pacer::poll(Timer::TimePoint queued, const std::function<bool()>& has_ended) {
  Duration age = timer_.now() - queued;
  const Duration overdue = age + kSpin;
  while (!has_ended()) {
    age = timer_.now() - queued;
    const Duration pause = std::min(age / kLooks, kLongestSleep) - kUsualOversleep;
    if (age > overdue && pause > Duration::zero() && !only_spins) {
      timer_.sleep(pause);
    } else {
      timer_.yield();
    }
  }
  return age;
}

Pacer::Plan Pacer::plan() const {
  const std::scoped_lock lock(mutex_);
  if (only_spins || late_in_a_row_ >= kMostLate) {
    return {};
  }
  auto ends = ends_;
  std::ranges::sort(ends);
  return {ends[kQuickestIgnored], ends[kQuickestIgnored] - oversleep_};
}

void Pacer::learn(Duration end, Duration oversleep, bool woke_late) {
  const std::scoped_lock lock(mutex_);
  oversleep_ += (std::min(oversleep, kMostOversleep) - oversleep_) / 8;
  if (late_in_a_row_ >= kMostLate) {
    ends_.fill(end);
  }
  ends_[next_] = end;
  next_ = (next_ + 1) % kRemembered;
  late_in_a_row_ = woke_late ? late_in_a_row_ + 1 : 0;
}

}  // namespace cudafilters
