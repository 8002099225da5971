#include "gst/media/read/demuxer.hpp"

#include <algorithm>
#include <functional>
#include <string_view>
#include <utility>

#include "gst/media/common/file_names.hpp"
#include "gst/media/read/declared_size.hpp"

namespace cudafilters::media {
namespace {

constexpr AVRational kMicrosecond{1, 1'000'000};

bool is_format(const AVFormatContext& file, const char* names) {
  return av_match_list(file.iformat->name, names, ',') != 0;  // A format may have several names.
}

bool is_video(const AVStream& stream) {
  const AVCodecParameters& codec = *stream.codecpar;
  // libavformat offers to draw a text file as a terminal would.
  const bool is_text = codec.codec_id == AV_CODEC_ID_ANSI || codec.codec_id == AV_CODEC_ID_BINTEXT;
  return codec.codec_type == AVMEDIA_TYPE_VIDEO && !is_text &&
         (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
}

template <class Label>
void restore(Label& found, Label declared, Label unknown) {
  found = found != unknown ? found : declared;
}

// A 1080p key frame takes up to 35 ms, and an MP4's index tells all that decoding would, how far
// frames are reordered too. One in fragments has no such index.
bool needs_no_decoding(const AVFormatContext& file, const AVStream& stream) {
  constexpr int kMostReordered = 16;
  const AVCodecID codec = stream.codecpar->codec_id;
  return is_format(file, "mov") && stream.nb_frames > kMostReordered &&
         (codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC);
}

// A photo may be followed by more JPEGs, such as its gain map. Only the name says that it is video.
bool is_one_picture(const AVFormatContext& file, const std::string& name) {
  const bool holds_pictures =
      std::string_view(file.iformat->name).ends_with("_pipe") || is_format(file, "image2,mjpeg");
  const std::string extension = extension_of(name);
  return holds_pictures && extension != ".mjpeg" && extension != ".mjpg";
}

// A playlist opens whatever it names, with no check of certificates, and passes over the parts
// that it cannot read. libavformat finds one by its content, under any name.
std::string formats_but_playlists() {
  std::string names;
  void* position = nullptr;
  while (const AVInputFormat* format = av_demuxer_iterate(&position)) {
    if (av_match_list(format->name, "concat,dash,hls,imf,sdp", ',') == 0) {
      names.append(format->name).append(",");
    }
  }
  return names;
}

bool is_named_as_playlist(const Location& location) {
  // Many an RTSP camera is at "/live.sdp".
  return !location.is_live() &&
         av_match_name(extension_of(location.name).c_str(), ".m3u8,.m3u,.mpd,.ffconcat,.sdp") != 0;
}

}  // namespace

Demuxer::Demuxer(Location location, Patience patience)
    : location_(std::move(location)), patience_(patience) {
  open();
}

void Demuxer::open() {
  arrivals_.reset();
  is_stamped_on_arrival_ = false;
  Options options;
  options.set("pattern_type", "none");  // Or "%d" in a name would mean a series of pictures.
  options.set("format_whitelist", formats_but_playlists());
  options.set("tls_verify", "1");
  options.set("rtsp_flags", "prefer_tcp");  // Over UDP, a busy network damages frames.
  options.set("allowed_media_types", "video");
  options.set("ignore_loop", "1");
  start_waiting();
  std::unique_ptr<Download> download =
      location_.kind == Location::Kind::web ? start_download() : nullptr;
  AVFormatContext* file = allocated(avformat_alloc_context());
  file->pb = download ? download->bytes() : nullptr;
  const bool is_local = location_.kind == Location::Kind::file;
  if (!is_local) {
    file->interrupt_callback = {
        [](void* self) { return static_cast<Demuxer*>(self)->interrupts(false) ? 1 : 0; }, this};
  }
  const std::string address = (is_local ? "file:" : "") + location_.address;
  check(avformat_open_input(&file, address.c_str(), nullptr, options.address()));
  file_.reset(file);
  download_ = std::move(download);
  check(download_ ? download_->return_to_frames(*file) : 0);
  clocks_.clear();
  video_places_ = {};
  is_picture_ = is_one_picture(*file, location_.name);
  // A web camera's JPEGs have no times.
  is_stamped_on_arrival_ = !is_local && is_format(*file, "mpjpeg");
  if (is_stamped_on_arrival_) {
    stream(0).time_base = kMicrosecond;
  } else if (!is_picture_) {
    find_streams();
  }
}

std::unique_ptr<Download> Demuxer::start_download() {
  auto download = std::make_unique<Download>(std::bind_front(&Demuxer::interrupts, this));
  const int result = download->open(location_.address);
  if (!gave_up_ && result == AVERROR(EIO)) {  // libavformat does not tell these causes apart.
    throw Error(Error::Kind::unreadable,
                "Cannot connect to " + location_.name +
                    ": its host may be unknown, or its certificate not trusted");
  }
  check(result);
  return download;
}

void Demuxer::find_streams() {
  // Before FFmpeg 7, the search overwrites the container's labels with a decoder's lack of them.
  std::vector<AVCodecParameters> declared;
  for (const AVStream* each : streams_of(*file_)) {
    declared.push_back(*each->codecpar);
  }
  if (is_live()) {
    file_->fps_probe_size = 3;  // Each frame that is read here adds to the delay.
  }
  std::vector<AVDictionary*> options(declared.size());
  for (std::size_t index = 0; index < declared.size(); ++index) {
    if (needs_no_decoding(*file_, *file_->streams[index])) {
      av_dict_set(&options[index], "codec_whitelist", "none", 0);
    }
  }
  start_waiting();
  const int result = avformat_find_stream_info(file_.get(), options.data());
  for (AVDictionary*& each : options) {
    av_dict_free(&each);
  }
  if (result < 0 || gave_up_) {
    fail(result);
  }
  for (std::size_t index = 0; index < declared.size(); ++index) {
    AVCodecParameters& found = *file_->streams[index]->codecpar;
    restore(found.color_range, declared[index].color_range, AVCOL_RANGE_UNSPECIFIED);
    restore(found.color_space, declared[index].color_space, AVCOL_SPC_UNSPECIFIED);
    restore(found.color_trc, declared[index].color_trc, AVCOL_TRC_UNSPECIFIED);
    restore(found.color_primaries, declared[index].color_primaries, AVCOL_PRI_UNSPECIFIED);
  }
}

std::vector<int> Demuxer::video_streams() const {
  std::vector<int> found;
  for (const AVStream* each : streams_of(*file_)) {
    if (is_video(*each)) {
      found.push_back(each->index);
    }
  }
  // FFmpeg 8 lists the still of an animated AVIF first.
  if (std::ranges::any_of(found, [&](int index) { return stream(index).nb_frames > 1; })) {
    std::erase_if(found, [&](int index) { return stream(index).nb_frames == 1; });
  }
  return found;
}

void Demuxer::select(std::vector<int> streams) {
  selected_ = std::move(streams);
  // A break is measured on whichever stream meets it first, and all readers of a file must agree.
  for (AVStream* each : streams_of(*file_)) {
    const bool is_needed = may_have_breaks() || std::ranges::count(selected_, each->index) > 0;
    each->discard = is_needed ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
  }
}

int Demuxer::read_into(AVPacket& packet) {
  if (is_picture_ && download_ && !download_->has_length()) {
    return download_->read_picture(packet);
  }
  if (!is_stamped_on_arrival_) {
    return av_read_frame(file_.get(), &packet);
  }
  if (!arrivals_) {
    arrivals_.emplace(*file_, arrivals_stop_);
  }
  return arrivals_->take(packet, [this] { return gives_up(); });
}

Av<AVPacket> Demuxer::read() {
  Av<AVPacket> packet = new_packet();
  do {
    av_packet_unref(packet.get());
    if (patience_.is_interrupted()) {
      throw Interrupted();
    }
    start_waiting();
    const int result = read_into(*packet);
    // Many demuxers report a failed read as the end, and some the end as a failure.
    const int error = result < 0 ? read_error() : 0;
    if (!gave_up_ && download_ && error == AVERROR(EIO)) {
      throw Error(Error::Kind::unreadable, "The server hung up while it sent " + location_.name);
    }
    if (gave_up_ || error < 0) {
      fail(error);
    }
    if (result == AVERROR_EOF || (result < 0 && avio_feof(file_->pb) != 0)) {
      return nullptr;
    }
    if (result == AVERROR(EAGAIN)) {
      packet->stream_index = -1;
    } else if (result < 0) {
      fail(result);
    } else if (!is_stamped_on_arrival_ && may_have_breaks()) {
      const AVStream& own = stream(packet->stream_index);
      clocks_[programme_of(own.index)].bridge(*packet, own);
      if (is_video(own)) {
        video_places_.note(*packet);
      }
    }
  } while (std::ranges::count(selected_, packet->stream_index) == 0);
  return packet;
}

int Demuxer::read_error() const {
  const int error = file_->pb != nullptr ? file_->pb->error : 0;
  const bool is_hang_up = error == AVERROR(EIO) && download_;
  // A camera's stream has no end.
  const bool is_end = error == AVERROR_EOF || (is_hang_up && !is_stamped_on_arrival_ &&
                                               download_->may_end_by_hanging_up(*file_));
  return is_end ? 0 : error;
}

int Demuxer::programme_of(int stream_index) const {
  const AVProgram* programme = av_find_program_from_stream(file_.get(), nullptr, stream_index);
  return programme != nullptr ? programme->id : -1;
}

bool Demuxer::may_have_breaks() const {
  return (file_->iformat->flags & AVFMT_TS_DISCONT) != 0 || location_.is_live();
}

bool Demuxer::has_index() const {
  return !gave_up_ && is_format(*file_, "mov,matroska,avi") && is_seekable(*file_->pb);
}

bool Demuxer::jump(int stream_index, Time time) {
  start_waiting();
  return av_seek_frame(file_.get(), stream_index, to_stamp(time, stream(stream_index).time_base),
                       AVSEEK_FLAG_BACKWARD) >= 0;
}

void Demuxer::rewind() {
  gave_up_ = false;
  open();
  if (std::ranges::any_of(
          selected_, [&](int index) { return std::cmp_greater_equal(index, file_->nb_streams); })) {
    throw Error(Error::Kind::unreadable, location_.name + " has changed while it was read");
  }
  select(selected_);
}

void Demuxer::require_whole() {
  start_waiting();
  if (is_stamped_on_arrival_ || file_->pb == nullptr) {
    return;
  }
  if ((download_ && download_->has_ended_early(*file_)) || declares_more_than_it_has(*file_->pb)) {
    throw Error(Error::Kind::undecodable, location_.name + " is cut short");
  }
  if (std::ranges::any_of(selected_,
                          [&](int index) { return video_places_.has_successor(index); })) {
    throw Error(Error::Kind::undecodable,
                location_.name + " goes on in another video stream, which cannot be joined on");
  }
}

void Demuxer::start_waiting() {
  waiting_since_ = std::chrono::steady_clock::now();
}

bool Demuxer::interrupts(bool has_progressed) {
  if (is_stamped_on_arrival_) {
    return arrivals_stop_;
  }
  if (has_progressed) {
    start_waiting();
  }
  return gives_up();
}

bool Demuxer::gives_up() {
  gave_up_ = gave_up_ || patience_.is_interrupted() ||
             (patience_.timeout > 0s &&
              std::chrono::steady_clock::now() - waiting_since_ > patience_.timeout);
  return gave_up_;
}

void Demuxer::check(int result) {
  if (result < 0) {
    fail(result);
  }
}

void Demuxer::fail(int result) {
  const std::string& name = location_.name;
  if (patience_.is_interrupted()) {
    throw Interrupted();
  }
  if (gave_up_) {
    throw Error(Error::Kind::unreadable,
                name + " has sent nothing for " + std::to_string(patience_.timeout.count()) + " s");
  }
  if (location_.kind == Location::Kind::file && is_cut_short(location_.address)) {
    throw Error(Error::Kind::undecodable, name + " is cut short");
  }
  if (result == AVERROR_INVALIDDATA || result == AVERROR_EOF || result == AVERROR(EINVAL)) {
    throw Error(Error::Kind::undecodable,
                name + (is_named_as_playlist(location_)
                            ? " is a playlist. Only single files and streams can be read"
                            : " is damaged, or no picture or video of a kind that can be read"));
  }
  throw Error(result == AVERROR_HTTP_NOT_FOUND ? Error::Kind::no_file : Error::Kind::unreadable,
              "Cannot read " + name + ": " + reason(result));
}

}  // namespace cudafilters::media
