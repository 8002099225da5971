#pragma once

#include <gst/gst.h>

#include <atomic>
#include <exception>

namespace cudafilters {

/// The boundary between C++ and C: turns an element's exceptions into bus messages.
class Reporter {
 public:
  explicit Reporter(GstElement* element) : element_(element) {}

  /// Returns what `function` does. If that throws, posts an ERROR and returns `on_failure`.
  template <class Result, class Function>
  Result guard(Result on_failure, const Function& function) noexcept {
    try {
      return function();
    } catch (const std::exception& failure) {
      error(failure);
      return on_failure;
    }
  }

  /// The same for a function with no result. Says whether it returned.
  template <class Function>
  bool guard(const Function& function) noexcept {
    return guard(false, [&] {
      function();
      return true;
    });
  }

  void warn(const std::exception& cause) const noexcept;

  /// One failure is met again and again, as caps are resent or at EOS and stop, and is posted
  /// once. This says that it is over.
  void recovered() noexcept { last_error_hash_ = 0; }

 private:
  void error(const std::exception& failure) noexcept;

  GstElement* element_;
  std::atomic<guint> last_error_hash_ = 0;
};

}  // namespace cudafilters
