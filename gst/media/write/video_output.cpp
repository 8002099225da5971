// A video is written twice. The partial file has the frames alone, and can be played whenever the
// writing stops. At the end they are copied into the real file, with an index first and the kept
// streams, whose span is only then known.
#include <algorithm>
#include <future>
#include <utility>

#include "gst/common/mapped.hpp"
#include "gst/media/common/codec_caps.hpp"
#include "gst/media/write/kept_file.hpp"
#include "gst/media/write/output.hpp"

namespace cudafilters::media {
namespace {

/// The most of the encoded video that is lost if the process is killed.
constexpr std::chrono::milliseconds kFragmentLength = 500ms;

std::optional<Time> running_time(const GstSegment& segment, GstClockTime stamp) {
  guint64 distance = 0;
  const int sign =
      segment.format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID(stamp)
          ? gst_segment_to_running_time_full(&segment, GST_FORMAT_TIME, stamp, &distance)
          : 0;
  return sign != 0 ? std::optional(sign * Time(distance)) : std::nullopt;
}

class VideoOutput final : public Output {
 public:
  explicit VideoOutput(OutputSettings settings) : settings_(std::move(settings)) {
    settings_.destination.check();
    if (settings_.keeping.from) {
      // That decodes a frame, and can go on while the pipeline starts.
      opening_ = std::async(std::launch::async,
                            [this] { return std::make_unique<KeptSource>(settings_.keeping); });
    }
  }

  VideoOutput(const VideoOutput&) = delete;
  VideoOutput& operator=(const VideoOutput&) = delete;

  ~VideoOutput() override {
    try {
      close_partial();
    } catch (const std::exception& failure) {
      settings_.warn(failure);
    }
  }

  bool write(const Sample& sample) override;
  void splice() override { shift_.reset(); }
  void finish() override;

 private:
  AVStream& add_video(const Muxer& muxer) const;
  void open_partial(const Sample& first);
  void to_partial(const std::function<void()>& writing);
  void close_partial();
  void rewrite_into(const Draft& draft);

  const OutputSettings settings_;
  std::future<std::unique_ptr<KeptSource>> opening_;
  std::unique_ptr<KeptSource> kept_;
  Owned<GstCaps> caps_;
  std::optional<Draft> partial_;
  std::optional<Muxer> muxer_;
  std::int64_t whole_bytes_ = 0;  // Of the partial file, up to the end of a fragment.
  std::optional<Time> shift_;     // From running time to the file's.
  Time last_shown_{};
  Span span_{};
};

AVStream& VideoOutput::add_video(const Muxer& muxer) const {
  AVStream& stream = muxer.add_stream();
  describe_packets(caps_.get(), stream);
  stream.disposition = AV_DISPOSITION_DEFAULT;
  // A multiple of the rate keeps even times exact, and is fine enough for uneven ones.
  const int rate = stream.avg_frame_rate.num;
  stream.time_base = {1, rate > 0 && rate <= 90000 ? 90000 / rate * rate : 90000};
  if (settings_.type->is_mp4_kin() && stream.codecpar->codec_id == AV_CODEC_ID_HEVC) {
    stream.codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');  // Apple's players take no other.
  }
  return stream;
}

void VideoOutput::open_partial(const Sample& first) {
  kept_ = opening_.valid() ? opening_.get() : nullptr;
  caps_.reset(gst_caps_copy(first.caps));
  const GstClockTime position =
      first.segment.format == GST_FORMAT_TIME
          ? gst_segment_to_stream_time(&first.segment, GST_FORMAT_TIME, first.buffer->pts)
          : GST_CLOCK_TIME_NONE;
  span_.start = GST_CLOCK_TIME_IS_VALID(position) ? Time(position) : 0s;

  Muxer muxer(*settings_.type, settings_.destination.file);
  if (const AVStream& video = add_video(muxer); !Muxer::can_hold(*settings_.type, video)) {
    throw Error(Error::Kind::bad_setting, "A " + std::string(settings_.type->extension) +
                                              " file cannot hold the encoder's " +
                                              avcodec_get_name(video.codecpar->codec_id));
  }
  Options options;
  options.set("flush_packets", "1");
  options.set("movflags", "empty_moov+delay_moov+default_base_moof+skip_trailer+write_colr");
  options.set("frag_duration", std::to_string(std::chrono::microseconds(kFragmentLength).count()));
  options.set("cluster_time_limit", std::to_string(kFragmentLength.count()));
  partial_.emplace(settings_.destination, Draft::Name::partial);
  muxer.start(partial_->path(), options);
  whole_bytes_ = muxer.size();
  muxer_.emplace(std::move(muxer));
}

/// On a full disk, it takes back the fragment that did not fit.
void VideoOutput::to_partial(const std::function<void()>& writing) {
  try {
    writing();
  } catch (const Error&) {
    muxer_.reset();
    std::error_code ignored;
    std::filesystem::resize_file(partial_->path(), whole_bytes_, ignored);
    throw;
  }
}

bool VideoOutput::write(const Sample& sample) {
  if (!partial_) {
    open_partial(sample);
  }
  const GstBuffer& buffer = *sample.buffer;
  const AVStream& stream = *muxer_->file().streams[0];
  const std::optional<Time> shown = running_time(sample.segment, buffer.pts);
  if (!shift_ && shown) {
    shift_ = span_.length - *shown;
  }
  const Time time = shown ? *shown + *shift_ : span_.length;
  const std::optional<Time> decoded = running_time(sample.segment, buffer.dts);
  const Time duration = GST_CLOCK_TIME_IS_VALID(buffer.duration) && buffer.duration > 0
                            ? Time(buffer.duration)
                            : frame_time(stream.avg_frame_rate);
  const Av<AVPacket> packet = new_packet(MappedBytes(sample.buffer).bytes());
  packet->pts = time.count();
  packet->dts = (shown && decoded ? *decoded + *shift_ : time).count();
  packet->duration = duration.count();
  packet->flags = GST_BUFFER_FLAG_IS_SET(&buffer, GST_BUFFER_FLAG_DELTA_UNIT) ? 0 : AV_PKT_FLAG_KEY;
  if (time >= last_shown_) {
    last_shown_ = time;
    span_.length = time + duration;
  }

  to_partial([&] { muxer_->write(*packet, stream); });
  if (muxer_->size() > whole_bytes_) {
    whole_bytes_ = muxer_->size();
    partial_->set_kept(true);
  }
  return true;
}

void VideoOutput::close_partial() {
  if (muxer_) {
    to_partial([&] { muxer_->finish(); });
    muxer_.reset();
    partial_->set_kept(true);
  }
}

void VideoOutput::rewrite_into(const Draft& draft) {
  Demuxer frames(Location{Location::Kind::file, partial_->path(), partial_->path()});
  frames.select({0});
  Muxer muxer(*settings_.type, settings_.destination.file);
  const AVStream& video = add_video(muxer);
  std::optional<KeptFile> kept;
  if (kept_ && !kept_->file.is_picture()) {
    kept.emplace(*kept_, settings_, span_, muxer);
  }
  Options options;
  options.set("movflags", "faststart+write_colr");
  options.set("movie_timescale", std::to_string(video.time_base.den));
  muxer.start(draft.path(), options);

  std::optional<std::int64_t> first;
  while (const Av<AVPacket> packet = frames.read()) {
    av_packet_rescale_ts(packet.get(), frames.stream(0).time_base, kNanosecond);
    first = first.value_or(packet->pts);
    packet->pts -= *first;
    packet->dts = packet->dts != AV_NOPTS_VALUE ? packet->dts - *first : -1;
    // What comes back is the time to the next packet's decoding, and not how long it is shown.
    const std::int64_t rest = std::max<std::int64_t>(span_.length.count() - packet->pts, 0);
    const bool is_shown_last = Time(packet->pts) + 600us > last_shown_;
    packet->duration = is_shown_last ? rest : std::min(packet->duration, rest);
    const Time decoded(packet->dts);
    muxer.write(*packet, video);
    if (kept) {
      kept->write_until(decoded);
    }
  }
  if (kept) {
    kept->finish();
  }
  muxer.finish();
}

void VideoOutput::finish() {
  close_partial();
  if (!kept_ && !settings_.type->is_mp4_kin()) {
    partial_->publish();
    return;
  }
  Draft whole(settings_.destination, Draft::Name::hidden);
  rewrite_into(whole);
  whole.publish();
  partial_->set_kept(false);
  partial_.reset();
}

}  // namespace

std::unique_ptr<Output> open_video_output(OutputSettings settings) {
  return std::make_unique<VideoOutput>(std::move(settings));
}

}  // namespace cudafilters::media
