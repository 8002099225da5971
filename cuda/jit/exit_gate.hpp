// `exit` destroys a library's static objects whether or not other threads are inside it.
#pragma once

namespace cudafilters::cuda {

/// While one lives, the process's exit waits. Once that has begun, making one throws.
class ExitDelay {
 public:
  ExitDelay();
  ExitDelay(const ExitDelay&) = delete;
  ExitDelay& operator=(const ExitDelay&) = delete;
  ~ExitDelay();
};

bool process_is_exiting();

/// Exit handlers run newest first. This puts the wait ahead of those that exist so far.
void wait_before_earlier_exit_handlers();

/// Call it wherever the main thread may be the caller. An exit from that thread then waits for a
/// compile in progress, before anything that the compiler uses is destroyed.
void watch_for_exit();

}  // namespace cudafilters::cuda
