#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

/// Where in a broadcast the packets of each video stream have been.
class StreamPlaces {
 public:
  void note(const AVPacket& packet) {
    if (packet.pos >= 0) {
      Place& place = places_.try_emplace(packet.stream_index, packet.pos).first->second;
      place.last = std::max(place.last, packet.pos);
    }
  }

  /// Whether another stream starts after this one's end. libavformat begins a new one wherever the
  /// video gets another PID, and its option to merge them may take a sound for the video.
  [[nodiscard]] bool has_successor(int stream_index) const {
    const auto own = places_.find(stream_index);
    return own != places_.end() && std::ranges::any_of(places_, [&](const auto& other) {
             return other.second.first > own->second.last;
           });
  }

 private:
  struct Place {
    explicit Place(std::int64_t byte) : first(byte), last(byte) {}

    std::int64_t first;
    std::int64_t last;
  };

  std::map<int, Place> places_;
};

}  // namespace cudafilters::media
