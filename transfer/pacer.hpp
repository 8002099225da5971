#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <mutex>

namespace cudafilters {

/// The passing of time, which tests replace.
class Timer {
 public:
  using Duration = std::chrono::steady_clock::duration;
  using TimePoint = std::chrono::steady_clock::time_point;

  static Timer& real();

  Timer() = default;
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  virtual ~Timer() = default;

  [[nodiscard]] virtual TimePoint now() const;
  virtual void sleep(Duration duration);
  /// Between two looks of a spinning wait.
  virtual void yield();
};

/// A way to pass the time until queued work has ended.
class Waiter {
 public:
  Waiter() = default;
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  virtual ~Waiter() = default;

  /// Returns once `has_ended` is true of the work that was queued at that time.
  virtual void wait(Timer::TimePoint queued, const std::function<bool()>& has_ended) = 0;
};

/// Waits for one recurring kind of GPU work with little CPU time. It sleeps until just before
/// such work has lately ended, and then polls. CUDA's own waits either spin all the
/// way, or wake 130 to 250 µs late. Any thread may use it.
class Pacer final : public Waiter {
 public:
  /// Lets the benchmark, which links this code in, measure what sleeping costs and saves.
  static inline std::atomic<bool> only_spins = false;

  explicit Pacer(Timer& timer) : timer_(timer) {}
  Pacer() : Pacer(Timer::real()) {}

  void wait(Timer::TimePoint queued, const std::function<bool()>& has_ended) override;

 private:
  using Duration = Timer::Duration;

  static constexpr std::size_t kRemembered = 8;
  /// So about one wait in four sleeps a little past the end. Waking in time for the quickest would
  /// leave nothing of a short wait to sleep through.
  static constexpr std::size_t kQuickestIgnored = 1;
  /// After this many late wake-ups in a row, the past says nothing any more. The next wait polls
  /// from its start, and what it finds replaces all that was remembered.
  static constexpr int kMostLate = 4;

  /// What the wake-up adds to a sleep on a quick machine.
  static constexpr Duration kUsualOversleep = std::chrono::microseconds(25);

  /// As ages of the work.
  struct Plan {
    Duration end{};
    Duration alarm{};
  };

  [[nodiscard]] Plan plan() const;
  /// Returns the last age at which the work was seen running.
  Duration poll(Timer::TimePoint queued, const std::function<bool()>& has_ended);
  void learn(Duration end, Duration oversleep, bool woke_late);

  Timer& timer_;

  mutable std::mutex mutex_;                  // Guards all below.
  std::array<Duration, kRemembered> ends_{};  // The work's age when it ended, in recent waits.
  Duration oversleep_ = kUsualOversleep;      // A running mean.
  std::size_t next_ = 0;
  int late_in_a_row_ = kMostLate;
};

}  // namespace cudafilters
