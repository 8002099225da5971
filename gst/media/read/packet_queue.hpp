#pragma once

#include <cstddef>
#include <deque>
#include <exception>
#include <vector>

#include "gst/media/read/demuxer.hpp"

namespace cudafilters::media {

/// One video stream's packets. It keeps those since the key frame before the last frame shown, so
/// that another decoder can take over at any point, in a live stream too. Times are the file's.
class PacketQueue {
 public:
  PacketQueue(Demuxer& demuxer, int stream);

  /// Null at the end, and after a failure. The packet lasts until the next call.
  const AVPacket* next();
  /// Throws that failure, which waits until the frames before it are out.
  void throw_if_failed() const;

  /// `next` starts again from the oldest packet that is kept.
  void replay();
  /// No frame before this time will be needed again.
  void forget_before(Time time);
  /// Goes to the last key frame that is shown no later than that.
  void seek(Time time);
  void rewind();
  /// Whether the oldest packet that is kept is the stream's first.
  [[nodiscard]] bool has_first_packet() const { return has_first_packet_; }

 private:
  struct Group {
    std::optional<Time> key_time;  ///< If decoding can start here.
    std::vector<Av<AVPacket>> packets;
    std::size_t bytes = 0;
  };

  [[nodiscard]] bool read_one();
  [[nodiscard]] bool jump_before(Time time);
  [[nodiscard]] bool starts_by(const Group& group, Time time) const;
  void drop_oldest();
  void clear();

  Demuxer& demuxer_;
  const int stream_;
  std::deque<Group> groups_;
  std::size_t group_ = 0;  // These two are where `next` goes on.
  std::size_t packet_ = 0;
  bool has_first_packet_ = true;
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace cudafilters::media
