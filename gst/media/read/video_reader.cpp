#include "gst/media/read/video_reader.hpp"

#include <cmath>
#include <utility>

#include "gst/caps/colour.hpp"
#include "gst/caps/video_stream.hpp"
#include "gst/common/debug.hpp"
#include "gst/media/read/idle_decoders.hpp"
#include "gst/media/read/orientation.hpp"
#include "gst/media/read/picture_checks.hpp"
#include "gst/media/read/recovery_point.hpp"

namespace cudafilters::media {
namespace {

/// What a frame is put behind the one before it, if its own time is not later.
constexpr Time kLeastStep = 1ms;
/// A recording may start anywhere between two key frames, and an encrypted one has none.
constexpr int kMostPacketsBeforeAFrame = 4000;

int choose_stream(Demuxer& demuxer, unsigned wanted) {
  const std::vector<int> streams = demuxer.video_streams();
  const std::string& name = demuxer.location().name;
  if (streams.empty()) {
    demuxer.require_whole();
    throw Error(Error::Kind::undecodable, name + " has no video");
  }
  if (wanted >= streams.size()) {
    throw Error(Error::Kind::bad_setting, "stream is " + std::to_string(wanted) +
                                              ", but the last video stream of " + name + " is " +
                                              std::to_string(streams.size() - 1));
  }
  if ((demuxer.stream(streams[wanted]).disposition & AV_DISPOSITION_DEPENDENT) != 0) {
    throw Error(Error::Kind::undecodable,
                name + " is stored in tiles, as HEIC photos are, and those cannot be read");
  }
  return streams[wanted];
}

/// Where the rate varies, the one that all times are multiples of can be in the thousands.
AVRational usual_rate(const Demuxer& demuxer, int index) {
  if (demuxer.is_picture()) {
    return {0, 1};
  }
  AVStream& stream = demuxer.stream(index);
  const AVRational exact = av_guess_frame_rate(&demuxer.file(), &stream, nullptr);
  const AVRational mean = stream.avg_frame_rate;
  AVRational rate = exact;
  if (mean.num > 0 && mean.den > 0 && !(std::abs(av_q2d(exact) / av_q2d(mean) - 1) < 0.1)) {
    av_reduce(&rate.num, &rate.den, mean.num, mean.den, 60000);
  }
  return rate.num > 0 && rate.den > 0 && av_q2d(rate) < 1000 ? rate : AVRational{0, 1};
}

/// These codecs cannot say that they are interlaced, so only their container does.
void add_declared_fields(const AVCodecParameters& codec, DecodedFrame& frame) {
  if (codec.field_order > AV_FIELD_PROGRESSIVE &&
      (codec.codec_id == AV_CODEC_ID_VP8 || codec.codec_id == AV_CODEC_ID_VP9 ||
       codec.codec_id == AV_CODEC_ID_AV1)) {
    frame.fields = codec.field_order == AV_FIELD_TT || codec.field_order == AV_FIELD_TB
                       ? DecodedFrame::Fields::top_first
                       : DecodedFrame::Fields::bottom_first;
  }
}

/// When the stream ends, in the file's time.
std::optional<Time> end_of(const AVFormatContext& file, const AVStream& stream) {
  if (const std::optional<Time> length = to_time(stream.duration, stream.time_base)) {
    return to_time(stream.start_time, stream.time_base).value_or(0s) + *length;
  }
  std::int64_t microseconds = 0;
  if (const char* tag = entry(stream.metadata, "DURATION");
      tag != nullptr && av_parse_time(&microseconds, tag, 1) == 0) {
    return std::chrono::microseconds(microseconds);
  }
  return to_time(file.duration, {1, AV_TIME_BASE});
}

}  // namespace

VideoReader::VideoReader(Location location, Patience patience, unsigned stream_number,
                         std::optional<BackendSettings> backend)
    : demuxer_(std::move(location), patience),
      backend_(backend),
      index_(choose_stream(demuxer_, stream_number)),
      rate_(usual_rate(demuxer_, index_)),
      labeller_(stream(), rate_, demuxer_.is_picture()),
      packets_(demuxer_, index_) {
  read_first_frame();
  const std::optional<Time> end = end_of(demuxer_.file(), stream());
  if (end && *end > origin_ && !demuxer_.is_picture() && !is_live()) {
    duration_ = *end - origin_;
  }
  seek(0s);
}

// Only a decoder knows where a stream starts and what its frames are, and only software is sure to.
void VideoReader::read_first_frame() {
  const std::string& name = demuxer_.location().name;
  std::vector<std::uint8_t> exif;
  if (const AVPacket* packet = demuxer_.is_picture() ? packets_.next() : nullptr) {
    exif = check_picture(name, stream().codecpar->codec_id, Bytes(packet->data, packet->size));
    packets_.replay();
  }
  check_size(name, stream().codecpar->width, stream().codecpar->height);

  const bool goes_on = backend_ && !is_picture() && !may_use_gpu();
  std::unique_ptr<SoftwareDecoder> probe;
  try {
    using Aim = SoftwareDecoder::Aim;
    const Aim for_one_frame = is_picture() ? Aim::promptness : Aim::labels;
    probe = std::make_unique<SoftwareDecoder>(stream(), labeller_,
                                              goes_on ? software_aim() : for_one_frame);
  } catch (const Error& error) {
    throw Error(error.kind(), "Cannot decode " + name + ". " + error.what());
  }
  std::optional<DecodedFrame> frame;
  for (int sent = 0; !frame && !has_drained_ && sent < kMostPacketsBeforeAFrame; ++sent) {
    feed(*probe);
    frame = probe->receive();
  }
  if (!frame) {
    packets_.throw_if_failed();
    demuxer_.require_whole();
    throw Error(Error::Kind::undecodable, name + " is damaged, cut short, or of a kind that " +
                                              decoder_name() + " decoder cannot read");
  }
  first_ = std::move(*frame);
  add_declared_fields(*stream().codecpar, first_);
  VideoStream::from_caps(first_.caps.get());
  origin_ = first_.time.value_or(0s);
  has_fields_ = first_.fields != DecodedFrame::Fields::none;
  turn_ = upright_turn(stream(), *first_.in_libav, exif);
  if (goes_on) {
    software_ = std::move(probe);
    unread_ = DecodedFrame{.caps = Owned<GstCaps>(gst_caps_ref(first_.caps.get())),
                           .in_libav = std::move(first_.in_libav),
                           .time = first_.time,
                           .duration = first_.duration,
                           .fields = first_.fields};
  } else if (!demuxer_.is_picture()) {
    first_.in_libav.reset();
  } else if (read_light(first_.caps.get()).codes_like({})) {  // Other light will be converted.
    const Bytes profile = side_data(*first_.in_libav, AV_FRAME_DATA_ICC_PROFILE);
    colour_profile_.assign(profile.begin(), profile.end());
  }
}

// Starting a decoder there takes longer than a picture does.
bool VideoReader::may_use_gpu() const {
  return backend_ && !is_picture() && GpuDecoder::may_exist(stream().codecpar->codec_id, *backend_);
}

SoftwareDecoder::Aim VideoReader::software_aim() const {
  return is_live() ? SoftwareDecoder::Aim::promptness : SoftwareDecoder::Aim::throughput;
}

void VideoReader::try_gpu(GstPad* outlet, bool takes_idle_decoder) {
  if (software_ || !backend_ || !may_use_gpu()) {
    return;
  }
  try {
    if (takes_idle_decoder) {
      gpu_ = take_idle(GpuDecoder::kind_for(stream(), first_, *backend_));
    }
    if (!gpu_) {
      gpu_ = GpuDecoder::open(stream(), first_, *backend_, outlet);
    }
    if (gpu_) {
      gpu_->enter_stream(stream(), first_, outlet);
    }
  } catch (const Error& error) {
    GST_INFO("Decoding in software: %s", error.what());
  }
}

void VideoReader::leave_decoder_idle() {
  ahead_.reset();
  if (gpu_) {
    keep_idle(std::move(gpu_));
  }
}

std::string VideoReader::decoder_name() const {
  return gpu_ ? gpu_->name() : SoftwareDecoder::name_for(stream().codecpar->codec_id);
}

Decoder& VideoReader::decoder() {
  if (gpu_) {
    return *gpu_;
  }
  if (!software_) {
    software_ = std::make_unique<SoftwareDecoder>(stream(), labeller_, software_aim());
  }
  return *software_;
}

void VideoReader::restart() {
  if (gpu_ || software_) {
    decoder().flush();
  }
  has_drained_ = false;
  is_catching_up_ = false;
  unread_.reset();
  last_time_.reset();
  ahead_.reset();
}

void VideoReader::seek(Time time) {
  if (unread_ && time == 0s) {
    return;
  }
  restart();
  wanted_ = std::max<Time>(has_fields_ ? time - 2 * frame_time(rate_) : time, 0s);
  if (demuxer_.is_picture()) {
    ahead_ = DecodedFrame{.caps = Owned<GstCaps>(gst_caps_ref(first_.caps.get())),
                          .in_libav = Av<AVFrame>(allocated(av_frame_clone(first_.in_libav.get()))),
                          .time = 0s};
  } else if (wanted_ == 0s) {
    packets_.rewind();
  } else {
    packets_.seek(origin_ + wanted_);
  }
}

void VideoReader::feed(Decoder& to) {
  const AVPacket* packet = packets_.next();
  has_drained_ = packet == nullptr;
  has_met_gap_ |= gpu_ && packet != nullptr && (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
  // Software holds back the frames that are not whole yet, and NVDEC shows them.
  const bool follows_jump = !last_time_ && !packets_.has_first_packet();
  if (gpu_ && follows_jump && packet != nullptr && is_gradual_key_frame(*packet, stream())) {
    throw Error(Error::Kind::undecodable, "A seek has come to a key frame that is not whole");
  }
  to.send(packet);
}

std::optional<DecodedFrame> VideoReader::decode(Decoder& from) {
  while (true) {
    if (std::optional<DecodedFrame> frame = from.receive(); frame || has_drained_) {
      return frame;
    }
    feed(from);
  }
}

std::optional<DecodedFrame> VideoReader::decode_somehow() {
  if (unread_) {
    return std::exchange(unread_, std::nullopt);
  }
  try {
    return decode(decoder());
  } catch (const Error& error) {
    if (!gpu_) {
      throw;
    }
    GST_INFO("Decoding in software: %s", error.what());
  }
  gpu_.reset();
  packets_.replay();
  has_drained_ = false;
  is_catching_up_ = last_time_.has_value();
  return decode(decoder());
}

std::optional<DecodedFrame> VideoReader::next_in_time() {
  while (std::optional<DecodedFrame> frame = decode_somehow()) {
    std::optional<Time> time = frame->time ? std::optional(*frame->time - origin_) : std::nullopt;
    // Not every packet that is marked as a key frame is one.
    if (!last_time_ && !packets_.has_first_packet() && (!time || *time > wanted_)) {
      restart();
      packets_.rewind();
      continue;
    }
    if (is_catching_up_ && time <= last_time_) {
      continue;
    }
    is_catching_up_ = false;
    if (last_time_) {
      time = time ? std::max(*time, *last_time_ + kLeastStep) : *last_time_ + last_duration_;
    } else if (time.value_or(0s) < 0s) {
      continue;
    }
    if (frame->duration <= 0s) {
      frame->duration = frame_time(rate_);
    }
    frame->time = last_time_ = time.value_or(0s);
    last_duration_ = frame->duration;
    add_declared_fields(*stream().codecpar, *frame);
    has_fields_ = has_fields_ || frame->fields != DecodedFrame::Fields::none;
    packets_.forget_before(origin_ + *last_time_);
    return frame;
  }
  return std::nullopt;
}

std::optional<DecodedFrame> VideoReader::next() {
  if (demuxer_.is_picture()) {
    return std::exchange(ahead_, std::nullopt);
  }
  if (!ahead_) {
    ahead_ = next_in_time();
  }
  while (ahead_) {
    // A live frame cannot wait for the next.
    const bool looks_ahead = !is_live() || *ahead_->time < wanted_;
    std::optional<DecodedFrame> following = looks_ahead ? next_in_time() : std::nullopt;
    std::optional<DecodedFrame> frame = std::exchange(ahead_, std::move(following));
    if (ahead_) {
      frame->duration = *ahead_->time - *frame->time;
    }
    if (*frame->time + frame->duration > wanted_) {
      return frame;
    }
  }
  packets_.throw_if_failed();
  demuxer_.require_whole();
  return std::nullopt;
}

}  // namespace cudafilters::media
