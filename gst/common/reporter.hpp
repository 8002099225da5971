#pragma once

#include <gst/gst.h>

#include <atomic>
#include <concepts>
#include <exception>
#include <memory>
#include <source_location>

namespace cudafilters {

/// Turns an element's exceptions into bus messages.
class Reporter {
 public:
  using StandingWarning = std::shared_ptr<const void>;

  explicit Reporter(GstElement* element) : element_(element) {}

  // A message's debug text names where its cause was thrown, or if that is unknown, `caught`.
  void warn(const std::exception& cause,
            std::source_location caught = std::source_location::current()) const noexcept;
  void error(const std::exception& failure, std::source_location caught) noexcept;

  /// The boundary between C and C++. Says whether `function` returned, and posts what it threw.
  template <std::invocable Function>
  bool guard(const Function& function,
             std::source_location here = std::source_location::current()) noexcept {
    try {
      function();
      return true;
    } catch (const std::exception& failure) {
      error(failure, here);
      return false;
    }
  }

  /// For a cause that all elements meet alike. While the result is kept, no element of the same
  /// pipeline posts that text again.
  [[nodiscard]] StandingWarning warn_for_pipeline(
      const std::exception& cause,
      std::source_location caught = std::source_location::current()) const;

  /// One failure is met again and again, as caps are resent or at EOS and stop, and is posted
  /// once. This says that it is over.
  void recovered() noexcept { last_error_hash_ = 0; }

 private:
  GstElement* element_;
  std::atomic<guint> last_error_hash_ = 0;
};

/// For a caller that takes the failure itself. `error` may be null.
void set_error(GError** error, const std::exception& failure) noexcept;

}  // namespace cudafilters
