#include "gst/media/read/frame_count.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "gst/media/read/video_reader.hpp"

namespace cudafilters::media {
namespace {

/// Not VP8 and MPEG-4, say, which have packets that show nothing.
bool has_a_packet_a_frame(AVCodecID codec) {
  constexpr std::array kKnown{AV_CODEC_ID_H264, AV_CODEC_ID_HEVC,       AV_CODEC_ID_AV1,
                              AV_CODEC_ID_VP9,  AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_GIF};
  const AVCodecDescriptor* kind = avcodec_descriptor_get(codec);
  return std::ranges::count(kKnown, codec) > 0 ||
         (kind != nullptr && (kind->props & AV_CODEC_PROP_INTRA_ONLY) != 0);
}

/// Nothing if the packets leave any doubt.
std::optional<std::int64_t> count_packets(Demuxer file, const VideoReader& video) {
  const AVStream& stream = file.stream(video.stream().index);
  // A field may have a packet of its own.
  if (video.has_fields() || !has_a_packet_a_frame(stream.codecpar->codec_id)) {
    return std::nullopt;
  }
  file.select({stream.index});
  std::vector<Time> shown;
  while (const Av<AVPacket> packet = file.read()) {
    const std::optional<Time> time = to_time(packet->pts, stream.time_base);
    if (!time || (packet->flags & AV_PKT_FLAG_CORRUPT) != 0) {
      return std::nullopt;
    }
    if (*time >= video.origin() && packet->size > 0 && (packet->flags & AV_PKT_FLAG_DISCARD) == 0) {
      shown.push_back(*time);
    }
  }
  std::ranges::sort(shown);
  return std::ranges::adjacent_find(shown) == shown.end() ? std::optional(std::ssize(shown))
                                                          : std::nullopt;
}

}  // namespace

std::int64_t count_frames(const Location& location, Patience patience, unsigned stream) {
  std::optional<VideoReader> video;
  if (location.is_live() || video.emplace(location, patience, stream).is_live()) {
    refuse_input(location.name + " is live, and has no length");
  }
  if (video->is_picture()) {
    return 1;
  }
  std::int64_t decoded = 0;
  try {
    if (const auto packets = count_packets(Demuxer(location, patience), *video)) {
      return *packets;
    }
    while (video->next()) {
      ++decoded;
    }
  } catch (const Error& error) {
    if (decoded == 0 || error.kind() != Error::Kind::undecodable) {
      throw;
    }
    // A file that is cut short gives these frames before its error.
  }
  return decoded;
}

}  // namespace cudafilters::media
