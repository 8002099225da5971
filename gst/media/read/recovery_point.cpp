#include "gst/media/read/recovery_point.hpp"

namespace cudafilters::media {

bool is_gradual_key_frame(const AVPacket& packet, const AVStream& stream) {
  if (stream.codecpar->codec_id != AV_CODEC_ID_H264 || (packet.flags & AV_PKT_FLAG_KEY) == 0) {
    return false;
  }
  const Av<AVCodecParserContext> parser(allocated(av_parser_init(AV_CODEC_ID_H264)));
  parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
  std::uint8_t* frame = nullptr;
  int size = 0;
  av_parser_parse2(parser.get(), new_decoder(stream).get(), &frame, &size, packet.data, packet.size,
                   packet.pts, packet.dts, packet.pos);
  return parser->pict_type != AV_PICTURE_TYPE_I;
}

}  // namespace cudafilters::media
