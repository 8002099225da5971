#include "cpu/workers.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace cudafilters::cpu {

Workers::Batch::Batch(Workers& workers, int threads, int count, std::function<void(int)> task)
    : workers_(workers) {
  const int helpers = std::min(threads, count) - 1;
  try {
    while (std::cmp_less(workers.threads_.size(), helpers)) {
      workers.threads_.emplace_back(&Workers::serve, &workers,
                                    static_cast<int>(workers.threads_.size()));
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // The process is out of threads. Those that exist do the work.
  }
  {
    const std::scoped_lock lock(workers.mutex_);
    workers.done_.assign(count, false);
    workers.task_ = std::move(task);
    workers.next_ = 0;
    workers.first_unfinished_ = 0;
    workers.helpers_wanted_ = helpers;
  }
  if (helpers > 0) {
    workers.work_ready_.notify_all();
  }
}

Workers::Batch::~Batch() {
  wait_for(workers_.task_count());
}

void Workers::Batch::wait_for(int count) {
  std::unique_lock lock(workers_.mutex_);
  while (workers_.first_unfinished_ < count) {
    if (workers_.next_ < workers_.task_count()) {
      workers_.run_next(lock);
    } else {
      workers_.task_done_.wait(lock);
    }
  }
}

Workers::~Workers() {
  {
    const std::scoped_lock lock(mutex_);
    quitting_ = true;
  }
  work_ready_.notify_all();
  for (std::thread& thread : threads_) {
    thread.join();
  }
}

void Workers::serve(int rank) {
  pthread_setname_np(pthread_self(), "cudafilters");
  std::unique_lock lock(mutex_);
  while (!quitting_) {
    if (rank < helpers_wanted_ && next_ < task_count()) {
      run_next(lock);
    } else {
      work_ready_.wait(lock);
    }
  }
}

void Workers::run_next(std::unique_lock<std::mutex>& lock) {
  const int index = next_++;
  lock.unlock();
  task_(index);
  lock.lock();
  done_[index] = true;
  while (first_unfinished_ < task_count() && done_[first_unfinished_]) {
    ++first_unfinished_;
  }
  task_done_.notify_one();
}

int thread_count(unsigned limit) {
  // The work is bound by memory, which a few threads already fill.
  constexpr int kAutomaticLimit = 8;
  static const int cores = [] {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0
               ? CPU_COUNT(&allowed)
               : static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
  }();
  return limit == 0 ? std::min(cores, kAutomaticLimit)
                    : static_cast<int>(std::min(limit, static_cast<unsigned>(cores)));
}

}  // namespace cudafilters::cpu
