#pragma once

#include <algorithm>
#include <map>

#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

/// A programme's clock may start anew at any point, as where two recordings were joined. This
/// shifts the times after such a break so that they go on from those before.
class BroadcastClock {
 public:
  void bridge(AVPacket& packet, const AVStream& stream) {
    const AVMediaType type = stream.codecpar->codec_type;
    if (const std::optional<Time> stated = to_time(packet.dts, stream.time_base);
        stated && (type == AVMEDIA_TYPE_VIDEO || type == AVMEDIA_TYPE_AUDIO)) {
      const Time time = *stated + shift_;
      Time& due = due_.try_emplace(stream.index, time).first->second;
      // A pause in one stream while another goes on is no break.
      const Time latest = std::ranges::max_element(due_, {}, &Dues::value_type::second)->second;
      if (time > latest + 10s || time < due - 250ms) {
        shift_ -= time - due;
      }
      due = *stated + shift_ + *to_time(packet.duration, stream.time_base);
    }
    for (std::int64_t* stamp : {&packet.pts, &packet.dts}) {
      if (*stamp != AV_NOPTS_VALUE) {
        *stamp += to_stamp(shift_, stream.time_base);
      }
    }
  }

 private:
  using Dues = std::map<int, Time>;

  Time shift_{};
  Dues due_;  // For each stream, the time of its next packet.
};

}  // namespace cudafilters::media
