#include "cuda/jit/nvrtc.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <list>
#include <mutex>
#include <optional>
#include <thread>
#include <tuple>
#include <utility>

#include "core/error.hpp"

namespace cudafilters::cuda {
namespace {

using Code = std::shared_ptr<const CompiledFunction>;

/// Runs each compile on a thread of its own, because NVRTC can go many seconds without a chance to
/// stop it. Keeps the most recently used results. That is bounded, since live editing never stops
/// adding.
class Compiler {
 public:
  Code compile(const UserFunction& function, const UserShape& shape, int architecture,
               const std::stop_token& stop) {
    Key key{architecture, shape, function.name, function.text};
    std::unique_lock lock(mutex_);
    // Elements that want the same code wait for one compile.
    if (const auto found = std::ranges::find(jobs_, key, &Job::key); found != jobs_.end()) {
      jobs_.splice(jobs_.begin(), jobs_, found);
    } else {
      const auto job = std::make_shared<Job>();
      job->key = std::move(key);
      std::thread(&Compiler::run, this, job, function, shape, architecture).detach();
      jobs_.push_front(job);
      jobs_.resize(std::min(jobs_.size(), kCapacity));
    }
    const std::shared_ptr<const Job> job = jobs_.front();
    job_ended_.wait(lock, stop, [&] { return job->code || job->failure; });
    if (job->failure) {
      throw Error(*job->failure);
    }
    return job->code;
  }

 private:
  static constexpr std::size_t kCapacity = 128;

  /// The name is in the warnings.
  using Key = std::tuple<int, UserShape, std::string, std::string>;
  struct Job {
    Key key;
    Code code;
    std::optional<Error> failure;
  };

  void run(const std::shared_ptr<Job>& job, const UserFunction& function, const UserShape& shape,
           int architecture) {
    Code code;
    std::optional<Error> failure;
    try {
      code = std::make_shared<const CompiledFunction>(run_nvrtc(function, shape, architecture));
    } catch (const Error& error) {
      failure = error;
    } catch (const std::exception& other) {
      failure.emplace(Error::Kind::bad_setting, std::string("Cannot compile: ") + other.what());
    }
    const std::scoped_lock lock(mutex_);
    if (failure) {
      jobs_.remove(job);  // Its cause may pass.
    }
    job->code = std::move(code);
    job->failure = std::move(failure);
    job_ended_.notify_all();
  }

  std::mutex mutex_;  // Guards all below, and the jobs.
  std::condition_variable_any job_ended_;
  std::list<std::shared_ptr<Job>> jobs_;
};

}  // namespace

Code compile(const UserFunction& function, const UserShape& shape, int architecture,
             const std::stop_token& stop) {
  // Never destroyed: its threads and its callers may still run while the process exits.
  static auto* const compiler = new Compiler;
  return compiler->compile(function, shape, architecture, stop);
}

}  // namespace cudafilters::cuda
