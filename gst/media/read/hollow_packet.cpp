#include "gst/media/read/hollow_packet.hpp"

#include <algorithm>
#include <vector>

#include "gst/media/common/codec_caps.hpp"

namespace cudafilters::media {
namespace {

/// Several times the longest header of a slice.
constexpr std::size_t kKeptOfSlice = 1024;

/// How many bytes the length before each unit has, or 0.
int length_bytes_of(const AVCodecParameters& codec) {
  const int place = codec.codec_id == AV_CODEC_ID_H264 ? 4 : 21;
  const bool has_units = codec.codec_id == AV_CODEC_ID_H264 || codec.codec_id == AV_CODEC_ID_HEVC;
  return has_units && has_configuration_record(codec) && place < codec.extradata_size
             ? (codec.extradata[place] & 3) + 1
             : 0;
}

bool is_slice(std::uint8_t first_byte, AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 ? (first_byte & 31) <= 5 : (first_byte >> 1) < 32;
}

}  // namespace

Av<AVPacket> hollow_packet(const AVPacket& packet, const AVCodecParameters& codec) {
  const std::size_t length_bytes = length_bytes_of(codec);
  std::vector<std::uint8_t> kept;
  for (Bytes rest(packet.data, packet.size); !rest.empty();) {
    if (length_bytes == 0 || rest.size() <= length_bytes) {
      return nullptr;
    }
    std::size_t length = 0;
    for (const std::uint8_t byte : rest.first(length_bytes)) {
      length = (length << 8) | byte;
    }
    rest = rest.subspan(length_bytes);
    if (length > rest.size()) {
      return nullptr;
    }
    const Bytes unit =
        rest.first(is_slice(rest[0], codec.codec_id) ? std::min(length, kKeptOfSlice) : length);
    for (std::size_t byte = length_bytes; byte-- > 0;) {
      kept.push_back(static_cast<std::uint8_t>(unit.size() >> (8 * byte)));
    }
    kept.insert(kept.end(), unit.begin(), unit.end());
    rest = rest.subspan(length);
  }
  Av<AVPacket> hollow = new_packet(kept);
  if (av_packet_copy_props(hollow.get(), &packet) < 0) {
    throw OutOfHostMemory();
  }
  return hollow;
}

}  // namespace cudafilters::media
