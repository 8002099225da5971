#include "cli/progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>

#include "gst/common/handles.hpp"

namespace cudafilters::cli {
namespace {

constexpr int kBarWidth = 24;
constexpr const char* kEraseLine = "\r\x1b[K";

std::atomic<bool> is_on_screen = false;

std::string clock_time(double seconds) {
  const auto whole = static_cast<int>(std::min(seconds + 0.5, 1e8));
  return Owned<gchar>(whole < 3600 ? g_strdup_printf("%d:%02d", whole / 60, whole % 60)
                                   : g_strdup_printf("%d:%02d:%02d", whole / 3600, whole / 60 % 60,
                                                     whole % 60))
      .get();
}

}  // namespace

std::string counted(std::int64_t count, const char* thing) {
  return std::to_string(count) + " " + thing + (count == 1 ? "" : "s");
}

ProgressBar::ProgressBar(bool is_quiet) : is_shown_(!is_quiet && isatty(STDERR_FILENO) != 0) {}

double ProgressBar::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void ProgressBar::show(std::int64_t frames, std::optional<double> share) const {
  if (!is_shown_) {
    return;
  }
  const double elapsed = seconds();
  std::string line = counted(frames, "frame") + ", " +
                     std::to_string(std::lround(static_cast<double>(frames) / elapsed)) + " fps, ";
  if (share > 0) {
    const double done = std::min(*share, 1.0);
    const auto filled = static_cast<int>(done * kBarWidth);
    line = "[" + std::string(filled, '#') + std::string(kBarWidth - filled, '-') + "] " +
           std::to_string(static_cast<int>(100 * done)) + "%  " + line +
           clock_time(elapsed * (1 - done) / done) + " left";
  } else {
    line += clock_time(elapsed) + " so far";
  }
  is_on_screen = true;
  std::fputs((kEraseLine + line).c_str(), stderr);
}

void ProgressBar::erase() {
  if (is_on_screen.exchange(false)) {
    std::fputs(kEraseLine, stderr);
  }
}

std::string ProgressBar::summary(std::int64_t frames) const {
  return counted(frames, "frame") + Owned<gchar>(g_strdup_printf(" in %.2f s", seconds())).get();
}

}  // namespace cudafilters::cli
