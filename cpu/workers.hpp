#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace cudafilters::cpu {

/// Threads that help any number of callers through their numbered tasks. They are started when
/// first needed, one a core at most. A caller works on its own tasks while it waits, so it gets on
/// even when every helper is busy with somebody else's.
class Workers {
 public:
  /// Tasks in progress, which start in order and must not throw. Destroying it finishes them.
  class Batch {
   public:
    /// At most `threads` work on it at once, counting the caller.
    Batch(Workers& workers, int threads, int count, std::function<void(int)> task);
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch();

    /// Returns when the first `count` tasks are done.
    void wait_for(int count);

   private:
    friend class Workers;

    [[nodiscard]] int task_count() const { return static_cast<int>(done_.size()); }
    [[nodiscard]] bool wants_help() const {
      return next_ < task_count() && helpers_ < most_helpers_;
    }
    void run_next(std::unique_lock<std::mutex>& lock);

    Workers& workers_;
    const std::function<void(int)> task_;
    const int most_helpers_;

    // Guarded by the workers' mutex, unless there can be no helper.
    std::condition_variable task_done_;
    std::vector<bool> done_;
    int next_ = 0;
    int first_unfinished_ = 0;
    int helpers_ = 0;
  };

  /// Those of the whole process. The threads end when the last user lets go.
  static std::shared_ptr<Workers> shared();

  Workers() = default;
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

 private:
  void start_threads() noexcept;
  void serve();
  [[nodiscard]] Batch* least_helped() const;

  std::mutex mutex_;  // Guards all below.
  std::condition_variable work_ready_;
  std::vector<std::thread> threads_;
  std::vector<Batch*> batches_;
  bool quitting_ = false;
};

/// The threads to use for a limit that may be 0, meaning automatic.
int thread_count(unsigned limit);

}  // namespace cudafilters::cpu
