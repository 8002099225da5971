#include "cuda/jit/exit_gate.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "core/error.hpp"

namespace cudafilters::cuda {
namespace {

std::atomic<bool> exiting = false;
std::atomic<int> delays = 0;
const pid_t loading_process = getpid();

void end_delay() {
  --delays;
  delays.notify_all();
}

void wait_for_delays() {
  if (getpid() != loading_process) {
    return;  // A forked child has the count, but not the threads.
  }
  exiting = true;
  for (int left = delays; left > 0; left = delays) {
    delays.wait(left);
  }
}

}  // namespace

ExitDelay::ExitDelay() {
  ++delays;
  if (exiting) {
    end_delay();
    throw Error(Error::Kind::bad_setting, "The process is exiting");
  }
}

ExitDelay::~ExitDelay() {
  end_delay();
}

bool process_is_exiting() {
  return exiting;
}

void wait_before_earlier_exit_handlers() {
  static_cast<void>(std::atexit(wait_for_delays));
}

void watch_for_exit() {
  // A library adds exit handlers as it loads and first runs, so none of ours can be sure to be the
  // newest. But `exit` destroys its own thread's objects before it runs any handler.
  struct AtThreadEnd {
    ~AtThreadEnd() { wait_for_delays(); }
  };
  if (gettid() == getpid()) {
    thread_local const AtThreadEnd main_thread;
  }
}

}  // namespace cudafilters::cuda
