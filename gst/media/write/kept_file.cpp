#include "gst/media/write/kept_file.hpp"

#include <algorithm>
#include <vector>

#include "gst/media/read/video_reader.hpp"
#include "gst/media/write/kept_tags.hpp"

namespace cudafilters::media {
namespace {

/// How far behind the sound a subtitle's packet may be stored.
constexpr Time kLongestInterleaving = 10s;

Time origin_of(const Demuxer& file, unsigned stream) {
  return file.video_streams().empty() || file.is_picture()
             ? to_time(file.file().start_time, {1, AV_TIME_BASE}).value_or(0s)
             : VideoReader(file.location(), {}, stream).origin();
}

bool is_sound(const AVStream& stream) {
  return stream.codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
}

/// A broadcast may have several channels, which may share a sound.
bool is_in_programme_of(const AVStream& video, const AVStream& other, AVFormatContext& file) {
  const AVProgram* programme = av_find_program_from_stream(&file, nullptr, video.index);
  return programme == nullptr ||
         std::ranges::count(std::span(programme->stream_index, programme->nb_stream_indexes),
                            static_cast<unsigned>(other.index)) > 0;
}

std::string describe(const AVStream& stream) {
  const char* language = entry(stream.metadata, "language");
  return std::string(is_sound(stream) ? "the sound" : "the subtitles") + " in stream " +
         std::to_string(stream.index) + " (" + avcodec_get_name(stream.codecpar->codec_id) +
         (language != nullptr ? std::string(", ") + language : "") + ")";
}

}  // namespace

KeptSource::KeptSource(const Keeping& keeping)
    : file(*keeping.from), origin(origin_of(file, keeping.stream)) {}

KeptFile::KeptFile(KeptSource& source, const OutputSettings& settings, Span span, Muxer& muxer)
    : file_(source.file), span_{source.origin + span.start, span.length} {
  Demuxer& file = file_;
  const std::vector<int> videos = file.video_streams();
  const AVStream* video =
      videos.empty() ? nullptr : &file.stream(videos.at(settings.keeping.stream));
  std::vector<int> selected;
  for (const AVStream* input : streams_of(file.file())) {
    const bool is_wanted = is_sound(*input) ? settings.keeping.sound
                                            : input->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE;
    if (is_wanted && (video == nullptr || is_in_programme_of(*video, *input, file.file()))) {
      try {
        add(*input, settings, muxer);
        selected.push_back(input->index);
      } catch (const Error& error) {
        settings.warn(Error(error.kind(), settings.destination.file.string() + " cannot have " +
                                              describe(*input) + " of " + file.location().name +
                                              ". " + error.what()));
      }
    }
  }
  has_ended_ = selected.empty();
  file.select(std::move(selected));

  keep_chapters(file.file(), muxer.file(), span_);
  if (video != nullptr) {
    keep_language(*video, *muxer.file().streams[0], settings.type->format);
  }
  if (settings.keeping.tags) {
    keep_file_tags(file.file(), muxer.file());
  }
}

void KeptFile::add(const AVStream& input, const OutputSettings& settings, Muxer& muxer) {
  const auto open = Muxer::can_hold(*settings.type, input) ? copy_stream
                    : is_sound(input)                      ? convert_sound
                                                           : convert_subtitles;
  std::unique_ptr<KeptStream> kept = open(input, muxer, *settings.type, span_.length);
  kept->output().disposition = input.disposition;
  keep_language(input, kept->output(), settings.type->format);
  if (settings.keeping.tags) {
    keep_title(input, kept->output());
  }
  streams_[input.index] = std::move(kept);
  if (is_sound(input)) {
    read_until_[input.index] = Time::min();
  }
}

void KeptFile::write_until(Time time) {
  const auto is_behind = [&](const auto& sound) { return sound.second < span_.length; };
  const bool is_last_call = time > span_.length;
  while (!has_ended_ &&
         (latest_ < time || (is_last_call && std::ranges::any_of(read_until_, is_behind)))) {
    const Av<AVPacket> packet = file_.read();
    has_ended_ = !packet;
    if (has_ended_) {
      break;
    }
    const int index = packet->stream_index;
    av_packet_rescale_ts(packet.get(), file_.stream(index).time_base, kNanosecond);
    const std::int64_t stamp = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    if (stamp == AV_NOPTS_VALUE) {
      continue;
    }
    const Time own = Time(stamp) - span_.start;
    packet->pts = packet->dts = own.count();
    latest_ = std::max(latest_, own);
    if (read_until_.contains(index)) {
      read_until_[index] = own;
    }
    streams_.at(index)->take(*packet);
  }
}

void KeptFile::finish() {
  write_until(span_.length + kLongestInterleaving);
  for (const auto& [index, stream] : streams_) {
    stream->finish();
  }
}

}  // namespace cudafilters::media
