#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "gst/base/reporter.hpp"

namespace cudafilters {

/// Does a setting's slow work, such as reading a file, without holding up a stream.
///
/// A stream's first frame needs the result, so until `play` it is `take` that runs the job, and
/// throws its failure. From then on a thread does, for as long as there is work, and warns.
template <class Result>
class Loader {
 public:
  using Job = std::function<Result()>;

  Loader() = default;
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader() { stop(); }

  // On any thread.

  /// Replaces a job that has not begun. Each later stream starts with this one too.
  void load(Job job) {
    const std::scoped_lock lock(mutex_);
    job_ = std::move(job);
    ++asked_;
    wake();
  }

  /// Forgets the job, and any result that is still to be taken or to come.
  void cancel() {
    const std::scoped_lock lock(mutex_);
    job_ = nullptr;
    cancelled_ = ++asked_;
    result_.reset();
  }

  // On the streaming thread, or when there is none.

  /// The latest result, once.
  std::optional<Result> take() {
    std::unique_lock lock(mutex_);
    if (reporter_ == nullptr && is_due()) {
      const std::uint64_t turn = asked_;
      run(lock);
      begun_ = turn;  // Only now, so that a failure comes again if the caps do.
    }
    return std::exchange(result_, std::nullopt);
  }

  void play(const Reporter& reporter) {
    const std::scoped_lock lock(mutex_);
    reporter_ = &reporter;
    wake();
  }

  /// Waits for a job in progress.
  void stop() noexcept {
    std::unique_lock lock(mutex_);
    reporter_ = nullptr;
    lock.unlock();
    if (thread_.joinable()) {
      thread_.join();
    }
    lock.lock();
    begun_ = 0;
    result_.reset();
  }

 private:
  [[nodiscard]] bool is_due() const { return job_ && begun_ != asked_; }

  void wake() {
    if (reporter_ == nullptr || working_ || !is_due()) {
      return;
    }
    if (thread_.joinable()) {
      thread_.join();
    }
    thread_ = std::thread(&Loader::work, this, std::cref(*reporter_));
    working_ = true;
  }

  /// If the job throws, the lock is left open.
  void run(std::unique_lock<std::mutex>& lock) {
    const std::uint64_t turn = asked_;
    const Job job = job_;
    lock.unlock();
    std::optional<Result> result = job();
    lock.lock();
    if (turn > cancelled_) {
      result_.swap(result);
    }
    lock.unlock();
    result.reset();  // One that no frame came for may be slow to free.
    lock.lock();
  }

  void work(const Reporter& reporter) {
    while (true) {
      try {
        std::unique_lock lock(mutex_);
        if (reporter_ == nullptr || !is_due()) {
          working_ = false;
          return;
        }
        begun_ = asked_;
        run(lock);
      } catch (const std::exception& failure) {
        reporter.warn(failure);
      }
    }
  }

  std::mutex mutex_;  // Guards all below.
  Job job_;
  // Jobs are numbered from 1.
  std::uint64_t asked_ = 0;
  std::uint64_t begun_ = 0;
  std::uint64_t cancelled_ = 0;
  std::optional<Result> result_;
  const Reporter* reporter_ = nullptr;  // Null unless playing, and then nothing starts a thread.
  bool working_ = false;
  std::thread thread_;
};

}  // namespace cudafilters
