#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <map>
#include <memory>
#include <vector>

#include "gst/media/common/libav.hpp"
#include "gst/media/common/location.hpp"
#include "gst/media/read/arrivals.hpp"
#include "gst/media/read/broadcast_clock.hpp"
#include "gst/media/read/download.hpp"
#include "gst/media/read/stream_places.hpp"

namespace cudafilters::media {

/// Thrown out of a wait when the pipeline flushes or stops.
struct Interrupted : std::exception {};

/// How long to wait for a server.
struct Patience {
  std::chrono::seconds timeout{0};  ///< 0 is for ever.
  const std::atomic<bool>* interrupted = nullptr;

  [[nodiscard]] bool is_interrupted() const { return interrupted != nullptr && *interrupted; }
};

/// The packets of a file or a server's stream. It is libavformat's, because qtdemux drops short
/// video tracks and, in 1.22, the end of a trimmed clip, and others seek wrongly up to 1.28.
class Demuxer {
 public:
  explicit Demuxer(Location location, Patience patience = {});
  Demuxer(const Demuxer&) = delete;
  Demuxer& operator=(const Demuxer&) = delete;

  [[nodiscard]] const Location& location() const { return location_; }
  /// This and its streams last until `rewind`.
  [[nodiscard]] AVFormatContext& file() const { return *file_; }
  [[nodiscard]] AVStream& stream(int index) const { return *file_->streams[index]; }
  /// Their indices. Cover art does not count, nor does an animation's still.
  [[nodiscard]] std::vector<int> video_streams() const;
  [[nodiscard]] bool is_picture() const { return is_picture_; }
  /// Whether its frames come as they are made, and only once.
  [[nodiscard]] bool is_live() const { return location_.is_live() || is_stamped_on_arrival_; }

  /// From now on, `read` gives only these streams' packets.
  void select(std::vector<int> streams);
  /// Null at the end.
  Av<AVPacket> read();
  [[nodiscard]] bool has_index() const;
  /// Goes by that to a key frame near that time. If it fails, the place in the file is lost.
  [[nodiscard]] bool jump(int stream, Time time);
  void rewind();
  /// Throws if the file declares more bytes than it has, or its video goes on in another stream.
  void require_whole();

 private:
  struct Close {
    void operator()(AVFormatContext* file) const { avformat_close_input(&file); }
  };

  void open();
  [[nodiscard]] std::unique_ptr<Download> start_download();
  void find_streams();
  [[nodiscard]] int read_into(AVPacket& packet);
  [[nodiscard]] bool may_have_breaks() const;
  [[nodiscard]] int programme_of(int stream_index) const;
  [[nodiscard]] int read_error() const;
  void start_waiting();
  [[nodiscard]] bool interrupts(bool has_progressed);
  [[nodiscard]] bool gives_up();
  void check(int result);
  [[noreturn]] void fail(int result);

  const Location location_;
  const Patience patience_;
  std::chrono::steady_clock::time_point waiting_since_;
  bool gave_up_ = false;  // Which leaves the file in the middle of a packet.
  std::unique_ptr<Download> download_;
  std::unique_ptr<AVFormatContext, Close> file_;
  std::vector<int> selected_;
  bool is_picture_ = false;
  bool is_stamped_on_arrival_ = false;
  std::atomic<bool> arrivals_stop_ = false;
  std::optional<Arrivals> arrivals_;      // From the first read of such a stream on.
  std::map<int, BroadcastClock> clocks_;  // One for each programme.
  StreamPlaces video_places_;
};

}  // namespace cudafilters::media
