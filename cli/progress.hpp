#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace cudafilters::cli {

/// One line on a terminal's standard error, and nothing anywhere else.
class ProgressBar {
 public:
  explicit ProgressBar(bool is_quiet);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  /// `share` is how much is done, from 0 to 1, if that is known.
  void show(std::int64_t frames, std::optional<double> share) const;
  /// Before anything else is printed.
  static void erase();

  /// As "30 frames in 0.42 s".
  [[nodiscard]] std::string summary(std::int64_t frames) const;

 private:
  [[nodiscard]] double seconds() const;

  const bool is_shown_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// As "1 frame" or "2 frames".
std::string counted(std::int64_t count, const char* thing);

}  // namespace cudafilters::cli
