#include "gst/media/write/muxer.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "gst/media/write/draft.hpp"

namespace cudafilters::media {

void Muxer::Free::operator()(AVFormatContext* file) const {
  avio_closep(&file->pb);
  avformat_free_context(file);
}

Muxer::Muxer(const OutputType& type, std::filesystem::path name)
    : type_(type), name_(std::move(name)) {
  AVFormatContext* file = nullptr;
  check(avformat_alloc_output_context2(&file, nullptr, type.muxer, nullptr));
  file_.reset(file);
  file->avoid_negative_ts = AVFMT_AVOID_NEG_TS_DISABLED;  // It would move every frame.
}

// The muxers' own lists of codecs say both too much and too little, so this tries.
bool Muxer::can_hold(const OutputType& type, const AVStream& stream) {
  // libavformat writes a header for more, which no player then decodes.
  constexpr std::array kSoundsOfMp4{AV_CODEC_ID_AAC,  AV_CODEC_ID_ALAC, AV_CODEC_ID_MP2,
                                    AV_CODEC_ID_MP3,  AV_CODEC_ID_AC3,  AV_CODEC_ID_EAC3,
                                    AV_CODEC_ID_OPUS, AV_CODEC_ID_FLAC, AV_CODEC_ID_DTS};
  const AVCodecID id = stream.codecpar->codec_id;
  const bool is_pcm = std::string_view(avcodec_get_name(id)).starts_with("pcm_");
  if (type.is_mp4_kin() && stream.codecpar->codec_type == AVMEDIA_TYPE_AUDIO && !is_pcm &&
      std::ranges::count(kSoundsOfMp4, id) == 0) {
    return false;
  }
  const Muxer trial(type, {});
  AVFormatContext& file = trial.file();
  trial.add_stream_like(stream).time_base = stream.time_base;
  trial.check(avio_open_dyn_buf(&file.pb));
  const bool holds = avformat_write_header(&file, nullptr) >= 0;
  std::uint8_t* bytes = nullptr;
  avio_close_dyn_buf(std::exchange(file.pb, nullptr), &bytes);
  av_free(bytes);
  return holds;
}

AVStream& Muxer::add_stream() const {
  return *allocated(avformat_new_stream(file_.get(), nullptr));
}

AVStream& Muxer::add_stream_like(const AVStream& other) const {
  AVStream& stream = add_stream();
  check(avcodec_parameters_copy(stream.codecpar, other.codecpar));
  stream.codecpar->codec_tag = 0;  // Each container has its own.
  return stream;
}

void Muxer::start(const std::filesystem::path& path, Options& options) {
  file_->url = allocated(av_strdup(("file:" + path.string()).c_str()));
  check(avio_open(&file_->pb, file_->url, AVIO_FLAG_WRITE));
  check(avformat_write_header(file_.get(), options.address()));
  avio_flush(file_->pb);
  check(0);
}

void Muxer::write(AVPacket& packet, const AVStream& stream) {
  // Matroska counts Opus from its first, unheard sample. Before FFmpeg 6 that is ours to do.
  if (LIBAVFORMAT_VERSION_MAJOR < 60 && !type_.is_mp4_kin() &&
      stream.codecpar->codec_id == AV_CODEC_ID_OPUS) {
    packet.dts = packet.pts += to_time(stream.codecpar->initial_padding, {1, 48000})->count();
  }
  av_packet_rescale_ts(&packet, kNanosecond, stream.time_base);
  packet.stream_index = stream.index;
  packet.pos = -1;
  packet.dts = packet.dts != AV_NOPTS_VALUE ? packet.dts : packet.pts;
  if (const auto last = last_stamps_.find(stream.index); last != last_stamps_.end()) {
    packet.dts = std::max(packet.dts, last->second + (type_.is_mp4_kin() ? 1 : 0));
  }
  packet.pts = std::max(packet.pts, packet.dts);
  last_stamps_[stream.index] = packet.dts;
  check(av_interleaved_write_frame(file_.get(), &packet));
}

void Muxer::finish() {
  check(av_write_trailer(file_.get()));
  check(avio_closep(&file_->pb));
}

void Muxer::check(int result) const {
  if (file_ && file_->pb != nullptr && file_->pb->error < 0) {
    fail_to_write(name_, AVUNERROR(file_->pb->error));
  }
  if (result == AVERROR(ENOSPC)) {
    fail_to_write(name_, ENOSPC);
  }
  if (result < 0) {
    throw Error(Error::Kind::unwritable, "Cannot write " + name_.string() + ": " + reason(result));
  }
}

}  // namespace cudafilters::media
