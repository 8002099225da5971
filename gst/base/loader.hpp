#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "gst/common/reporter.hpp"

namespace cudafilters {

/// Does a setting's slow work, such as reading a file, without holding up a stream.
///
/// A stream's first frame needs the result, so until `play` it is `take` that runs the job, and
/// throws its failure. From then on a thread does, for as long as there is work, and warns. It
/// runs the newest job, and goes back to those before it only if that fails, so the last good
/// setting counts however fast others follow it.
template <class Result>
class Loader {
 public:
  using Job = std::function<Result()>;

  Loader() = default;
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader() { stop(); }

  // On any thread.

  /// Each later stream starts with this job too.
  void load(Job job) {
    const std::scoped_lock lock(mutex_);
    if (reporter_ == nullptr) {
      candidates_.clear();
    }
    last_ = {++asked_, std::move(job)};
    candidates_.push_back(last_);
    wake();
  }

  /// Forgets the jobs, and any result that is still to be taken or to come.
  void cancel() {
    const std::scoped_lock lock(mutex_);
    last_ = {};
    candidates_.clear();
    cancelled_ = asked_;
    result_.reset();
  }

  // On the streaming thread, or when there is none.

  /// The latest result, once.
  std::optional<Result> take() {
    std::optional<Result> taken;
    take_if([&](Result& result) {
      taken = std::move(result);
      return true;
    });
    return taken;
  }

  /// Offers the latest result, once, and says whether `use` took it. If not, its job has failed.
  template <class Use>
  bool take_if(const Use& use) {
    std::unique_lock lock(mutex_);
    if (reporter_ == nullptr && is_due()) {
      run(lock);  // It stays due if it throws, in case the caps come again.
    }
    const std::unique_ptr<Result> result = std::move(result_);
    if (!result) {
      return false;
    }
    const std::uint64_t number = done_;
    lock.unlock();
    const bool used = use(*result);
    lock.lock();
    forget(used ? 0 : number, number);
    wake();
    return used;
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
    candidates_.clear();
    if (last_.job) {
      candidates_.push_back(last_);
    }
    done_ = 0;
    result_.reset();
  }

 private:
  struct Numbered {
    std::uint64_t number = 0;  ///< From 1.
    Job job;
  };

  [[nodiscard]] bool is_due() const {
    return !candidates_.empty() && candidates_.back().number != done_;
  }

  void forget(std::uint64_t first, std::uint64_t last) {
    std::erase_if(candidates_, [&](const Numbered& each) {
      return each.number >= first && each.number <= last;
    });
  }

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

  /// Runs the newest candidate. If it throws, the lock may be left open.
  void run(std::unique_lock<std::mutex>& lock) {
    const Numbered newest = candidates_.back();
    lock.unlock();
    auto result = std::make_unique<Result>(newest.job());
    lock.lock();
    if (newest.number > cancelled_) {
      result_.swap(result);
      done_ = newest.number;
    }
    lock.unlock();
    result.reset();  // One that no frame came for may be slow to free.
    lock.lock();
  }

  void work(const Reporter& reporter) {
    std::unique_lock lock(mutex_);
    while (reporter_ != nullptr && is_due()) {
      const std::uint64_t number = candidates_.back().number;
      try {
        run(lock);
      } catch (const std::exception& failure) {
        if (lock.owns_lock()) {
          lock.unlock();
        }
        reporter.warn(failure);
        lock.lock();
        forget(number, number);
      }
    }
    working_ = false;
  }

  std::mutex mutex_;  // Guards all below.
  Numbered last_;
  /// The jobs since the last result that was used, but for those that failed. The oldest is first.
  std::vector<Numbered> candidates_;
  std::uint64_t asked_ = 0;
  std::uint64_t done_ = 0;  // The job of the latest result.
  std::uint64_t cancelled_ = 0;
  std::unique_ptr<Result> result_;
  const Reporter* reporter_ = nullptr;  // Null unless playing, and then nothing starts a thread.
  bool working_ = false;
  std::thread thread_;
};

}  // namespace cudafilters
