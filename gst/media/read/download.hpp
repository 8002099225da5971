#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

/// A file from an HTTP server, which may state no length, and may send it only from its start.
class Download {
 public:
  /// Asked during each wait, and told whether bytes have come since the last time.
  using GivesUp = std::function<bool(bool has_progressed)>;

  explicit Download(GivesUp gives_up) : gives_up_(std::move(gives_up)) {}
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download();

  /// Negative if it fails, as all results here are.
  [[nodiscard]] int open(const std::string& address);
  [[nodiscard]] AVIOContext* bytes() const { return bytes_; }
  [[nodiscard]] bool has_length() const { return avio_size(bytes_) >= 0; }

  /// Asks for the file again, if the way to its index has led past its frames.
  [[nodiscard]] int return_to_frames(const AVFormatContext& file);
  /// For a picture with no length, which libavformat cannot read.
  [[nodiscard]] int read_picture(AVPacket& packet);
  /// Whether a hang-up may be the file's end, and not a transfer that broke unseen.
  [[nodiscard]] bool may_end_by_hanging_up(const AVFormatContext& file) const;
  /// Where the server cannot tell: whether the bytes have ended sooner than the file declares.
  [[nodiscard]] bool has_ended_early(const AVFormatContext& file) const;

 private:
  [[nodiscard]] bool has_ranges() const { return is_seekable(*bytes_); }
  [[nodiscard]] bool is_like_a_file() const { return has_ranges() && has_length(); }
  [[nodiscard]] int connect(const std::string& address, Options& options);

  GivesUp gives_up_;
  AVIOContext* bytes_ = nullptr;
  std::int64_t bytes_seen_ = 0;
  std::uint64_t size_in_header_ = 0;
  bool may_come_in_chunks_ = true;
};

}  // namespace cudafilters::media
