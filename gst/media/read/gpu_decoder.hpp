#pragma once

#include <gst/video/video.h>

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "gst/media/common/elements.hpp"
#include "gst/media/read/decoder.hpp"

namespace cudafilters::media {

/// nvcodec's decoder for a stream, or cudajpegdec. It runs outside the pipeline, so that nothing
/// there sees it fail. Whenever it does fail, or gives other frames than its packets promise,
/// `send` or `receive` throws `undecodable`, and software can go on from there.
class GpuDecoder final : public Decoder {
 public:
  /// Null if there is no such element, or it does not start. `first` is the stream's first frame
  /// as software decodes it, whose labels hold. `outlet` is the pad that the frames will leave by.
  static std::unique_ptr<GpuDecoder> open(const AVStream& stream, const DecodedFrame& first,
                                          const BackendSettings& settings, GstPad* outlet);

  GpuDecoder(Element decoder, const AVStream& stream, const DecodedFrame& first, GstPad* outlet);
  GpuDecoder(const GpuDecoder&) = delete;
  GpuDecoder& operator=(const GpuDecoder&) = delete;
  ~GpuDecoder() override;

  [[nodiscard]] std::string name() const { return factory_name(decoder_.get()); }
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
  GstPad* const outlet_;
  const AVRational time_unit_;
  const Owned<GstCaps> labels_;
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
