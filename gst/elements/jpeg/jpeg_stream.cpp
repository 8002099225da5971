#include "gst/elements/jpeg/jpeg_stream.hpp"

#include <span>
#include <string>
#include <utility>

#include "core/ops/decode_jpeg.hpp"
#include "gst/caps/caps.hpp"
#include "gst/common/debug.hpp"
#include "gst/common/mapped.hpp"
#include "gst/elements/jpeg/jpeg_caps.hpp"

namespace cudafilters {

void JpegStream::start() {
  try {
    if (backend_.state().wanted == WantedBackend::cpu) {
      backend_.reporter().recovered();
      throw Error(Error::Kind::bad_setting, "backend is cpu, but cudajpegdec needs a GPU");
    }
    backend_.start(true);
    decoder_ = backend_.device()->open_jpeg_decoder();
  } catch (const Error& error) {
    throw Error(error.kind(), std::string(error.what()) + ". To decode on the CPU, use jpegdec",
                error.where);
  }
}

void JpegStream::stop() noexcept {
  decoder_.reset();
  backend_.stop();
  reader_ = {};
  input_.reset();
  stated_ = {};
  logged_engine_.reset();
}

void JpegStream::set_input(CodecState input) {
  input_ = std::move(input);
  stated_ = {};
}

bool JpegStream::choose_caps() {
  const CodecState state(gst_video_decoder_get_output_state(element_));
  // The base class also follows a request that comes between a frame's making and its push, and
  // would then send that frame under caps for other memory.
  if (!state || frame_is_made_) {
    gst_pad_mark_reconfigure(element_->srcpad);
    return false;
  }
  Owned<GstCaps> caps =
      jpeg_output_caps(state->info, element_->srcpad, backend_.readiness().takes_cuda_memory);
  output_ = VideoStream::from_caps(caps.get());
  gst_caps_take(&state->caps, caps.release());
  gst_clear_caps(&state->allocation_caps);  // The base class keeps the earlier caps there.
  return true;
}

void JpegStream::decide_allocation(GstQuery* query) {
  backend_.decide_allocation(query);
  GstBufferPool* raw = nullptr;
  gst_query_parse_nth_allocation_pool(query, 0, &raw, nullptr, nullptr, nullptr);
  const ObjectPtr<GstBufferPool> pool(raw);
  // The base class would start it next, and not notice a failure.
  if (gst_buffer_pool_set_active(raw, TRUE) == FALSE) {
    backend_.explain_missing_output(raw, output_);
  }
}

GstFlowReturn JpegStream::handle(CodecFrame frame) {
  GstFlowReturn result = GST_FLOW_OK;
  try {
    result = decode(*frame);
  } catch (const DamagedJpeg& damage) {
    GST_INFO_OBJECT(element_, "dropping a frame: %s", damage.what());
    gst_video_decoder_drop_frame(element_, frame.release());
    GST_VIDEO_DECODER_ERROR(element_, 1, STREAM, DECODE, ("%s", damage.what()), (nullptr), result);
    return result;
  } catch (...) {
    gst_video_decoder_release_frame(element_, frame.release());
    throw;
  }
  if (result != GST_FLOW_OK) {
    gst_video_decoder_release_frame(element_, frame.release());
    return result;
  }
  frame_is_made_ = true;
  result = gst_video_decoder_finish_frame(element_, frame.release());
  frame_is_made_ = false;
  backend_.release({});
  return result;
}

GstFlowReturn JpegStream::decode(GstVideoCodecFrame& frame) {
  if (GST_BUFFER_FLAG_IS_SET(frame.input_buffer, GST_BUFFER_FLAG_CORRUPTED)) {
    throw DamagedJpeg("The JPEG's producer flagged it as corrupted");
  }
  const MappedBytes input(frame.input_buffer);
  const Jpeg jpeg = reader_.read(input.bytes());
  refuse_fields(jpeg);
  if (!negotiate_for(jpeg)) {
    return GST_PAD_IS_FLUSHING(element_->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
  }
  const GstFlowReturn result = gst_video_decoder_allocate_output_frame(element_, &frame);
  if (result == GST_FLOW_ERROR) {
    const ObjectPtr<GstBufferPool> pool(gst_video_decoder_get_buffer_pool(element_));
    backend_.explain_missing_output(pool.get(), output_);
  }
  if (result == GST_FLOW_OK) {
    backend_.run(shared(decode_jpeg_operation({decoder_, jpeg})), std::nullopt,
                 {frame.output_buffer, output_});
    backend_.traffic()->uploaded += jpeg.bytes.size();
    log_decoder();
  }
  return result;
}

/// AVI and QuickTime store each field as a JPEG of its own. The first alone would look squashed.
void JpegStream::refuse_fields(const Jpeg& jpeg) const {
  if (jpeg.has_sequel && input_->info.width == jpeg.width &&
      input_->info.height > jpeg.height * 3 / 2) {
    refuse_input("Cannot decode a frame that is stored as two fields on the GPU. Try jpegdec");
  }
}

bool JpegStream::negotiate_for(const Jpeg& jpeg) {
  if (jpeg.format != stated_.format || jpeg.width != stated_.width ||
      jpeg.height != stated_.height) {
    const Picture picture{jpeg.format, jpeg.width, jpeg.height};
    const CodecState state(gst_video_decoder_set_output_state(
        element_, checked_video_format(picture), jpeg.width, jpeg.height, input_.get()));
    stated_ = picture;
  } else if (gst_pad_needs_reconfigure(element_->srcpad) == FALSE) {
    return true;
  }
  return gst_video_decoder_negotiate(element_) != FALSE;
}

void JpegStream::log_decoder() {
  if (const bool engine = decoder_->used_engine();
      std::exchange(logged_engine_, engine) != engine) {
    GST_INFO_OBJECT(element_, "decoded by: %s",
                    engine ? "the hardware engine" : "nvJPEG's kernels");
  }
}

}  // namespace cudafilters
