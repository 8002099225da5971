#pragma once

#include <gst/video/video.h>

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "gst/media/common/elements.hpp"
#include "gst/media/read/decoder.hpp"

namespace cudafilters::media {

/// nvcodec's decoder for a stream, or cudajpegdec. It runs outside the pipeline, so that nothing
/// there sees it fail. Whenever it does fail, or gives other frames than its packets promise,
/// `send` or `receive` throws `undecodable`, and software can go on from there.
class GpuDecoder final : public Decoder {
 public:
  /// Null if there is no such element, or it does not start.
  static std::unique_ptr<GpuDecoder> open(const AVStream& stream, const DecodedFrame& first,
                                          const BackendSettings& settings, GstPad* outlet);
  /// Whether there may be such an element. It is quick, and starts none.
  static bool may_exist(AVCodecID codec, const BackendSettings& settings);
  /// Equal for streams that one decoder can take in turn.
  static std::string kind_for(const AVStream& stream, const DecodedFrame& first,
                              const BackendSettings& settings);

  GpuDecoder(Element decoder, std::string kind, GstPad* outlet);
  GpuDecoder(const GpuDecoder&) = delete;
  GpuDecoder& operator=(const GpuDecoder&) = delete;
  ~GpuDecoder() override;

  [[nodiscard]] std::string name() const { return factory_name(decoder_.get()); }
  [[nodiscard]] const std::string& kind() const { return kind_; }

  /// `first` is the stream's first frame as software decodes it, whose labels hold. `outlet` is the
  /// pad that the frames will leave by.
  void enter_stream(const AVStream& stream, const DecodedFrame& first, GstPad* outlet);
  /// It then has nothing of that stream or its pipeline.
  void leave_stream();

  void send(const AVPacket* packet) override;
  std::optional<DecodedFrame> receive() override;
  void flush() override;

  /// Passes on which metas downstream reads, from its answer to an allocation query.
  void follow_allocation(GstQuery* answer);

 private:
  struct Promise {
    Time duration;
    bool is_shown;  ///< Not if an edit list leaves it out.
  };
  struct Output {
    Owned<GstBuffer> buffer;
    Owned<GstCaps> caps;
  };

  [[nodiscard]] bool start(const AVCodecParameters& codec);
  void start_segment();
  [[nodiscard]] bool answer(GstQuery* query);
  [[nodiscard]] Owned<GstCaps> labelled(const GstCaps* decoders);
  [[noreturn]] void give_up(const std::string& why) const;

  const Element decoder_;
  const Element bin_;
  const ObjectPtr<GstBus> bus_;
  const ObjectPtr<GstPad> feed_;
  const ObjectPtr<GstPad> drain_;
  const std::string kind_;

  // Of the stream.
  std::atomic<GstPad*> outlet_;
  AVRational time_unit_{};
  Owned<GstCaps> labels_;
  std::vector<std::uint8_t> headers_;  // Of a byte stream, which may have them nowhere else.
  std::optional<GstVideoInfo> first_output_;

  std::map<Time, Promise> promised_;  // The frames to come, by their times.
  std::optional<Time> key_time_;      // Since the last flush. No frame before it can be decoded.
  bool has_ended_ = false;

  std::mutex mutex_;  // Guards these two, since a decoder may have a thread of its own.
  std::deque<Output> outputs_;
  std::vector<GType> metas_;
};

}  // namespace cudafilters::media
