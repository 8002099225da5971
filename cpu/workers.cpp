#include "cpu/workers.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <exception>
#include <optional>
#include <utility>

namespace cudafilters::cpu {
namespace {

/// Those of the process, since the calling thread may be bound to a few.
std::optional<cpu_set_t> allowed_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0 ? std::optional(allowed)
                                                                    : std::nullopt;
}

int core_count() {
  static const int cores = [] {
    const std::optional<cpu_set_t> allowed = allowed_cores();
    return allowed ? CPU_COUNT(&*allowed)
                   : static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
  }();
  return cores;
}

}  // namespace

Workers::Batch::Batch(Workers& workers, int threads, int count, std::function<void(int)> task)
    : workers_(workers),
      task_(std::move(task)),
      most_helpers_(std::max(std::min(threads, count) - 1, 0)),
      done_(count) {
  if (most_helpers_ == 0) {
    return;
  }
  {
    const std::scoped_lock lock(workers.mutex_);
    workers.batches_.push_back(this);
    workers.start_threads();
  }
  for (int helper = 0; helper < most_helpers_; ++helper) {
    workers.work_ready_.notify_one();
  }
}

Workers::Batch::~Batch() {
  wait_for(task_count());
  if (most_helpers_ > 0) {
    const std::scoped_lock lock(workers_.mutex_);
    std::erase(workers_.batches_, this);
  }
}

void Workers::Batch::wait_for(int count) {
  if (most_helpers_ == 0) {
    while (next_ < count) {
      task_(next_++);
    }
    return;
  }
  std::unique_lock lock(workers_.mutex_);
  while (first_unfinished_ < count) {
    if (next_ < task_count()) {
      run_next(lock);
    } else {
      task_done_.wait(lock);
    }
  }
}

void Workers::Batch::run_next(std::unique_lock<std::mutex>& lock) {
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

std::shared_ptr<Workers> Workers::shared() {
  struct Current {
    std::mutex mutex;
    std::weak_ptr<Workers> workers;
  };
  // Never destroyed: an element may start while the process exits.
  static auto* const current = new Current;
  const std::scoped_lock lock(current->mutex);
  std::shared_ptr<Workers> workers = current->workers.lock();
  if (!workers) {
    workers = std::make_shared<Workers>();
    current->workers = workers;
  }
  return workers;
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

void Workers::start_threads() noexcept {
  int wanted = 0;
  for (const Batch* batch : batches_) {
    wanted += batch->most_helpers_;
  }
  try {
    while (std::cmp_less(threads_.size(), std::min(wanted, core_count()))) {
      threads_.emplace_back(&Workers::serve, this);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The process is out of threads. Those that exist do the work.
  }
}

// A helper chooses again after each task, so that a large batch cannot keep them all.
void Workers::serve() {
  pthread_setname_np(pthread_self(), "cudafilters");
  if (const std::optional<cpu_set_t> allowed = allowed_cores()) {
    sched_setaffinity(0, sizeof *allowed, &*allowed);
  }
  std::unique_lock lock(mutex_);
  while (!quitting_) {
    if (Batch* batch = least_helped()) {
      ++batch->helpers_;
      batch->run_next(lock);
      --batch->helpers_;
    } else {
      work_ready_.wait(lock);
    }
  }
}

Workers::Batch* Workers::least_helped() const {
  Batch* least = nullptr;
  for (Batch* batch : batches_) {
    if (batch->wants_help() && (least == nullptr || batch->helpers_ < least->helpers_)) {
      least = batch;
    }
  }
  return least;
}

int thread_count(unsigned limit) {
  // The work is bound by memory, which a few threads already fill.
  constexpr unsigned kAutomaticLimit = 8;
  return static_cast<int>(
      std::min(limit == 0 ? kAutomaticLimit : limit, static_cast<unsigned>(core_count())));
}

}  // namespace cudafilters::cpu
