#include "transfer/pacer.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <thread>

namespace cudafilters {
namespace {

using namespace std::chrono_literals;

/// What the wake-up adds to a sleep.
constexpr Timer::Duration kUsualOversleep = 25us;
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
  prctl(PR_SET_TIMERSLACK, static_cast<unsigned long>(slack));
}

void Timer::yield() {
  std::this_thread::yield();
}

void Pacer::wait(Timer::TimePoint queued, const std::function<bool()>& has_ended) {
  if (has_ended()) {
    return;
  }
  const Duration alarm = planned_alarm();
  Duration oversleep = kUsualOversleep;
  for (Duration age = timer_.now() - queued; age < alarm;) {
    const Duration until = std::min(alarm, age + kLongestSleep);
    timer_.sleep(until - age);
    if (has_ended()) {
      // By how much we are late is not known.
      learn(until == alarm ? alarm - (alarm / 16) : age, true);
      return;
    }
    age = timer_.now() - queued;
    oversleep = age - until;
  }
  learn(poll(queued, has_ended) - oversleep, false);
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

Pacer::Duration Pacer::planned_alarm() const {
  const std::scoped_lock lock(mutex_);
  if (only_spins || late_in_a_row_ >= kMostLate) {
    return Duration::zero();
  }
  auto alarms = best_alarms_;
  std::ranges::sort(alarms);
  return alarms[kQuickestIgnored];
}

void Pacer::learn(Duration best_alarm, bool woke_late) {
  const std::scoped_lock lock(mutex_);
  if (late_in_a_row_ >= kMostLate) {
    best_alarms_.fill(best_alarm);
  }
  best_alarms_[next_] = best_alarm;
  next_ = (next_ + 1) % kRemembered;
  late_in_a_row_ = woke_late ? late_in_a_row_ + 1 : 0;
}

}  // namespace cudafilters
