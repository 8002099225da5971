#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

/// Reads a web camera's packets as they come, and gives each the time at which it did. A thread
/// does that, since the packets would otherwise pile up unseen while a decoder or an encoder
/// starts.
class Arrivals {
 public:
  /// It sets `stops` to end its thread, and the file's interrupt callback must then say so.
  Arrivals(AVFormatContext& file, std::atomic<bool>& stops);
  Arrivals(const Arrivals&) = delete;
  Arrivals& operator=(const Arrivals&) = delete;
  ~Arrivals();

  /// As `av_read_frame`, with times in microseconds. After a failure the file is the caller's
  /// again.
  int take(AVPacket& packet, const std::function<bool()>& gives_up);

 private:
  int read_all();
  void stop();

  AVFormatContext& file_;
  std::atomic<bool>& stops_;

  std::mutex mutex_;  // Guards these.
  std::condition_variable changed_;
  std::deque<Av<AVPacket>> packets_;
  std::size_t bytes_ = 0;
  std::optional<int> failure_;

  std::thread thread_;
};

}  // namespace cudafilters::media
