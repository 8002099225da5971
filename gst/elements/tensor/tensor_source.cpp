#include "gst/elements/tensor/tensor_source.hpp"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "gst/caps/caps.hpp"
#include "gst/device/buffer_access.hpp"
#include "gst/device/frame_pool.hpp"
#include "transfer/tensor/shape.hpp"

namespace cudafilters {
namespace {

Owned<GstCaps> caps_for(const Picture& picture, FrameRate rate, const OptionalText& colorimetry) {
  Owned<GstCaps> caps(gst_caps_new_simple(
      "video/x-raw", "format", G_TYPE_STRING, std::string(picture.format->name).c_str(), "width",
      G_TYPE_INT, picture.width, "height", G_TYPE_INT, picture.height, "framerate",
      GST_TYPE_FRACTION, rate.frames, rate.seconds, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1,
      "interlace-mode", G_TYPE_STRING, "progressive", nullptr));
  // Not GStreamer's default of sRGB, by which a player would show a video's tones changed.
  constexpr const char* kRgbOfBt709 = "1:1:5:1";
  if (colorimetry || picture.format->family() == Family::rgb) {
    gst_caps_set_simple(caps.get(), "colorimetry", G_TYPE_STRING,
                        colorimetry ? colorimetry->c_str() : kRgbOfBt709, nullptr);
  }
  return caps;
}

/// It has no limit, since appsrc's queue has one.
std::shared_ptr<GstBufferPool> active_pool(const std::shared_ptr<FrameStore>& store, GstCaps* caps,
                                           gsize size) {
  std::shared_ptr<GstBufferPool> pool(make_frame_pool(store).release(), [](GstBufferPool* own) {
    gst_buffer_pool_set_active(own, FALSE);
    gst_object_unref(own);
  });
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, caps, size, 0, 0);
  gst_buffer_pool_set_config(pool.get(), config);
  if (gst_buffer_pool_set_active(pool.get(), TRUE) == FALSE) {
    throw OutOfHostMemory();
  }
  return pool;
}

void set_missing_times(GstBuffer* frame, const FrameClock::Tick& tick) {
  if (!GST_BUFFER_PTS_IS_VALID(frame)) {
    frame->pts = tick.time;
  }
  if (!GST_BUFFER_DURATION_IS_VALID(frame)) {
    frame->duration = tick.duration;
  }
}

}  // namespace

void TensorSource::start() {
  const std::scoped_lock lock(run_mutex_);
  backend_.start(false);
  run_.emplace(Run{});
}

void TensorSource::stop() noexcept {
  std::shared_ptr<Device> primary;
  {
    const std::scoped_lock lock(run_mutex_);
    if (run_ && run_->on_gpu) {
      primary = run_->on_gpu->residence()->shared_device();
    }
    run_.reset();
  }
  if (primary) {
    backend_.guard([&] { primary->throw_if_failed(); });
  }
  backend_.stop();
}

const Format* TensorSource::named_format() const {
  const GstVideoFormat named = wanted().format;
  if (named == GST_VIDEO_FORMAT_UNKNOWN) {
    return nullptr;
  }
  const char* name = gst_video_format_to_string(named);
  const Format* format = find_format(name);
  if (format == nullptr || !is_tensor_format(*format)) {
    throw Error(Error::Kind::bad_setting,
                std::string("The format is ") + name + ", but must be RGB in some order, or gray");
  }
  return format;
}

void TensorSource::follow_labels(Run& run) const {
  const TensorSourceSettings settings = wanted();
  if (settings.rate == run.rate && settings.colorimetry == run.colorimetry) {
    return;
  }
  if (GstVideoColorimetry parsed{};
      settings.colorimetry &&
      gst_video_colorimetry_from_string(&parsed, settings.colorimetry->c_str()) == FALSE) {
    throw Error(Error::Kind::bad_setting, "colorimetry is " + *settings.colorimetry +
                                              ", but must be as in caps, such as sRGB");
  }
  run.rate = settings.rate;
  run.colorimetry = settings.colorimetry;
  run.clock.set_rate(run.rate.frames, run.rate.seconds);
  run.plan.reset();
}

void TensorSource::open_gpu(Run& run, int index) {
  const std::string where = "The tensor is on GPU " + std::to_string(index);
  if (!backend_.device()) {
    refuse_input(where + ", but no GPU is in use: " + backend_.no_device_reason());
  }
  if (const int own = backend_.device()->index(); own != index) {
    refuse_input(where + ", but cuda-device-id has chosen GPU " + std::to_string(own));
  }
  if (!run.on_gpu) {
    run.on_gpu = std::make_unique<DeviceQueue>(backend_.open_primary_context(), backend_.traffic());
  }
}

const TensorSource::Plan& TensorSource::plan_for(Run& run, const ForeignTensor& tensor) {
  const Picture& picture = tensor.picture;
  const bool is_on_gpu = tensor.gpu.has_value();
  const bool keeps_frames = run.plan && run.plan->is_on_gpu == is_on_gpu &&
                            run.plan->stream.picture.format == picture.format &&
                            run.plan->stream.picture.bounds() == picture.bounds();
  if (keeps_frames && run.plan->layout == tensor.layout) {
    return *run.plan;
  }
  Owned<GstCaps> caps = caps_for(picture, run.rate, run.colorimetry);
  const VideoStream stream = VideoStream::from_caps(caps.get());
  std::shared_ptr<GstBufferPool> pool = keeps_frames ? run.plan->pool : nullptr;
  if (!pool) {
    // A frame from the host is pinned by the element that uploads it.
    pool = active_pool(is_on_gpu ? std::make_shared<FrameStore>(
                                       run.on_gpu->residence(),
                                       FrameStore::Provision{.surface = picture.geometry()})
                                 : std::make_shared<FrameStore>(),
                       caps.get(), stream.info.size);
  }
  return run.plan.emplace(Plan{tensor.layout, is_on_gpu, std::move(caps), stream,
                               shared(gather_operation(tensor.layout, picture)), std::move(pool)});
}

Owned<GstBuffer> TensorSource::copy(Run& run, const Plan& plan, const ForeignTensor& tensor) {
  GstBuffer* acquired = nullptr;
  if (gst_buffer_pool_acquire_buffer(plan.pool.get(), &acquired, nullptr) != GST_FLOW_OK) {
    throw OutOfHostMemory();
  }
  Owned<GstBuffer> frame(acquired);
  const Planes from = gathered_planes(tensor.layout, tensor.picture, tensor.first);
  const int threads = cpu::thread_count(backend_.state().thread_limit);
  if (!plan.is_on_gpu) {
    const BufferAccess to(acquired, plan.stream, GST_MAP_WRITE, nullptr);
    run.on_host.run(plan.gather, from, to.endpoint().planes, *run.workers, threads);
    return frame;
  }
  const GpuAccess no_cuda_memory;
  Endpoint to = BufferAccess(acquired, plan.stream, GST_MAP_WRITE, &no_cuda_memory).endpoint();
  to.stays_on_device = true;
  // A DLTensor names no stream, and a producer may have used several.
  const Receipt receipt =
      run.on_gpu->run(plan.gather, {.planes = from, .on_device = true, .stream = every_stream()},
                      to, *run.workers, threads);
  if (receipt.input_read) {
    receipt.input_read->wait_quietly();
  }
  run.on_gpu->residence()->device().throw_if_failed();
  return frame;
}

GstFlowReturn TensorSource::push(const DLTensor& tensor, GstBuffer* like) {
  const ForeignTensor foreign = ForeignTensor::from(tensor, named_format());
  if (const GstFlowReturn flow = wait_for_room(GST_CLOCK_TIME_NONE).value_or(GST_FLOW_OK);
      flow != GST_FLOW_OK) {
    return flow;
  }
  const std::scoped_lock lock(run_mutex_);
  if (!run_) {
    return GST_FLOW_FLUSHING;
  }
  Run& run = *run_;
  if (foreign.gpu) {
    open_gpu(run, *foreign.gpu);
  }
  follow_labels(run);
  const Plan& plan = plan_for(run, foreign);
  Owned<GstBuffer> frame = copy(run, plan, foreign);
  if (like != nullptr) {
    gst_buffer_copy_into(frame.get(), like, GST_BUFFER_COPY_METADATA, 0, static_cast<gsize>(-1));
  }
  if (run.rate.frames > 0 && gst_base_src_get_do_timestamp(GST_BASE_SRC(element_)) == FALSE) {
    set_missing_times(frame.get(), run.clock.next());
  }
  backend_.count_frame();
  gst_app_src_set_caps(element_, plan.caps.get());
  return gst_app_src_push_buffer(element_, frame.release());
}

// Not by appsrc's own wait, which goes on for ever once downstream has failed.
std::optional<GstFlowReturn> TensorSource::wait_for_room(GstClockTime timeout) {
  constexpr GstClockTime kBetweenLooks = 10 * GST_MSECOND;  // Nothing tells of that failure.
  gboolean blocks = FALSE;
  g_object_get(element_, "block", &blocks, nullptr);
  const bool waits =
      blocks != FALSE && gst_app_src_get_leaky_type(element_) == GST_APP_LEAKY_TYPE_NONE;
  GstPad* pad = GST_BASE_SRC_PAD(element_);
  const GstClockTime start = gst_util_get_timestamp();
  std::unique_lock lock(room_mutex_);
  while (gst_pad_get_task_state(pad) == GST_TASK_STARTED) {
    const guint64 most = gst_app_src_get_max_buffers(element_);
    if (!waits || most == 0 || gst_app_src_get_current_level_buffers(element_) < most) {
      return GST_FLOW_OK;
    }
    const GstClockTime waited = gst_util_get_timestamp() - start;
    if (waited >= timeout) {
      return std::nullopt;
    }
    room_.wait_for(lock, std::chrono::nanoseconds(std::min(timeout - waited, kBetweenLooks)));
  }
  const GstFlowReturn last = gst_pad_get_last_flow_return(pad);
  return last < GST_FLOW_OK ? last : GST_FLOW_ERROR;
}

void TensorSource::note_room() {
  const std::scoped_lock lock(room_mutex_);
  room_.notify_all();
}

}  // namespace cudafilters
