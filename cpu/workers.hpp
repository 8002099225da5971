#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cudafilters::cpu {

/// Threads that help the calling thread through numbered tasks, in order. They are started when
/// first needed. One batch runs at a time, and its tasks must not throw.
class Workers {
 public:
  /// Tasks in progress. Destroying it finishes them.
  class Batch {
   public:
    /// `threads` counts the caller, who works while it waits.
    Batch(Workers& workers, int threads, int count, std::function<void(int)> task);
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch();

    /// Returns when the first `count` tasks are done.
    void wait_for(int count);

   private:
    Workers& workers_;
  };

  Workers() = default;
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

 private:
  void serve(int rank);
  void run_next(std::unique_lock<std::mutex>& lock);
  [[nodiscard]] int task_count() const { return static_cast<int>(done_.size()); }

  std::vector<std::thread> threads_;

  std::mutex mutex_;  // Guards all below.
  std::condition_variable work_ready_;
  std::condition_variable task_done_;
  std::function<void(int)> task_;
  std::vector<bool> done_;
  int next_ = 0;
  int first_unfinished_ = 0;
  int helpers_wanted_ = 0;
  bool quitting_ = false;
};

/// The threads to use for a limit that may be 0, meaning automatic.
int thread_count(unsigned limit);

}  // namespace cudafilters::cpu
