#include "gst/device/backend.hpp"

#include <utility>

#include "cpu/plan.hpp"
#include "gst/common/debug.hpp"
#include "gst/device/buffer_access.hpp"
#include "gst/device/frame_pool.hpp"

namespace cudafilters {
namespace {

/// A producer with fewer frames than this cannot spare one for as long as downstream takes.
constexpr gsize kAmpleRing = 4;

const char* name_of(Path path) {
  switch (path) {
    case Path::device:
      return "CUDA memory, no copy";
    case Path::surface:
      return "our frame on the GPU, no copy";
    case Path::pinned:
      return "pinned memory";
    case Path::unpinned:
      return "our frame, which the driver will not pin";
    case Path::in_place:
      return "the neighbour's memory, pinned where it lies";
    case Path::staged:
      return "pageable memory, staged";
    case Path::none:
      break;
  }
  return "none";
}

/// New CUDA memory has whatever the GPU held there before, which would show in its row padding.
void clear_once(GstMemory* memory, const BufferAccess& access, Device& device) {
  static const GQuark cleared = g_quark_from_static_string("cudafilters-cleared");
  if (gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), cleared) == nullptr) {
    try {
      device.clear(access.device_memory(), access.endpoint().stream);
    } catch (const Error& error) {
      device.fail(error);
    }
    gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), cleared, memory, nullptr);
  }
}

}  // namespace

Owned<GstStructure> BackendState::stats() const {
  return Owned<GstStructure>(gst_structure_new(
      "application/x-cudafilters-stats", "frames", G_TYPE_UINT64, frames.load(), "bytes-uploaded",
      G_TYPE_UINT64, traffic->uploaded.load(), "bytes-downloaded", G_TYPE_UINT64,
      traffic->downloaded.load(), "bytes-staged", G_TYPE_UINT64, traffic->staged.load(), nullptr));
}

Backend::Backend(GstElement* element)
    : element_(element),
      reporter_(element),
      gpu_(gpu_access_factory.load()(element)),
      pins_(element) {}

void Backend::start(bool needs_gpu) {
  reporter_.recovered();
  state_.frames = 0;
  state_.traffic->uploaded = 0;
  state_.traffic->downloaded = 0;
  state_.traffic->staged = 0;
  route_ = {};
  reader_waited_ = false;
  started_device_id_ = state_.device_id;
  no_device_reason_ = "backend is cpu";
  if (state_.wanted != WantedBackend::cpu) {
    open_gpu(needs_gpu || state_.wanted == WantedBackend::cuda);
  }
  workers_ = cpu::Workers::shared();
  if (!device_) {
    GST_INFO_OBJECT(element_, "backend: cpu (%s)", no_device_reason_.c_str());
  }
  set_active(device_ ? ActiveBackend::cuda : ActiveBackend::cpu);
}

void Backend::open_gpu(bool needs_gpu) {
  const auto close = [this] {
    queue_.reset();
    device_.reset();
    gpu_->close();
  };
  try {
    device_ = gpu_->open(started_device_id_);
    queue_ = std::make_unique<DeviceQueue>(device_, state_.traffic);
    use_queue();
  } catch (const std::bad_alloc&) {
    close();
    throw;
  } catch (const Error& error) {
    close();
    if (needs_gpu || error.kind() == Error::Kind::bad_setting) {
      throw;
    }
    no_device_reason_ = error.what();
    no_gpu_warning_ = reporter_.warn_for_pipeline(
        Error(Error::Kind::no_gpu, no_device_reason_ + ". Running on the CPU", error.where));
  }
}

void Backend::use_queue() {
  pins_.serve(residence());
  GST_INFO_OBJECT(element_, "backend: cuda, device %d (%s)", device_->index(),
                  device_->name().c_str());
}

void Backend::stop() noexcept {
  forget_allocation();
  queue_.reset();
  pins_.serve(nullptr);
  if (const std::shared_ptr<Device> device = std::exchange(device_, nullptr)) {
    guard([&] { device->throw_if_failed(); });
  }
  gpu_->close();
  no_gpu_warning_.reset();
  workers_.reset();
  cpu_plan_ = {};
  set_active(ActiveBackend::none);
}

void Backend::finish() {
  if (queue_) {
    queue_->finish();
  }
}

void Backend::set_active(ActiveBackend backend) {
  if (state_.active.exchange(backend) != backend) {
    g_object_notify(G_OBJECT(element_), "active-backend");
  }
}

Readiness Backend::readiness() const {
  const ActiveBackend active = state_.active;
  if (active == ActiveBackend::none) {
    return {};
  }
  return {.has_started = true,
          .takes_cuda_memory = active == ActiveBackend::cuda && gpu_->shares_memory()};
}

bool Backend::answer_context_query(GstQuery* query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT) {
    return false;
  }
  const bool will_open =
      state_.active == ActiveBackend::none && state_.wanted != WantedBackend::cpu;
  return gpu_->answer_context_query(
      query, will_open ? std::optional(state_.device_id.load()) : std::nullopt);
}

bool Backend::follow_context(GstBuffer* input, const std::function<void()>& before_leaving) {
  if (!queue_) {
    return false;
  }
  if (std::shared_ptr<Device> device = gpu_->follow(input, started_device_id_, before_leaving)) {
    try {
      queue_->finish();
      queue_ = std::make_unique<DeviceQueue>(device, state_.traffic);
      device_->throw_if_failed();  // The old queue has just saved the frames that were still out.
    } catch (const Error& error) {
      // Whichever queue is left must not run.
      device->report(error);
      device_->fail(error);
    }
    device_ = std::move(device);
    use_queue();
    return true;
  }
  return false;
}

std::shared_ptr<Residence> Backend::residence() const {
  return queue_ ? queue_->residence() : nullptr;
}

void Backend::decide_allocation(GstQuery* query) {
  output_stays_on_device_ = next_element_is_ours(query);
  const char* pool = allocation_.decide(query, *gpu_, residence());
  GST_DEBUG_OBJECT(element_, "pool out: %s", pool);
}

void Backend::propose_allocation(GstQuery* query, GstPad* sink_pad) {
  pins_.expect_new_memory();
  allocation_.propose(query, *gpu_, queue_ != nullptr, sink_pad);
}

void Backend::explain_missing_output(GstBufferPool* pool, const VideoStream& stream) {
  finish();  // After a fault nothing can be allocated, and that is the cause.
  if (pool != nullptr && is_frame_pool(pool)) {
    throw OutOfHostMemory();  // Our pool needs nothing else.
  }
  if (stream.cuda_memory) {
    throw Error(Error::Kind::gpu_failure,
                "GStreamer cannot allocate CUDA memory for an output frame; the GPU may be full");
  }
  refuse_input(std::string("Downstream's buffer pool ") +
               (pool != nullptr ? GST_OBJECT_NAME(pool) : "") + " gave no output frame");
}

HeldInput Backend::run(const SharedOperation& operation, const std::optional<Video>& in,
                       const Video& out) {
  if (operation->output != out.stream.picture.geometry()) {
    throw Error(Error::Kind::bad_input, "The negotiated output does not fit the input's frames");
  }
  const GpuAccess* gpu = queue_ ? gpu_.get() : nullptr;
  std::optional<BufferAccess> input;
  if (in) {
    input.emplace(in->buffer, in->stream, GST_MAP_READ, gpu);
  }
  BufferAccess output(out.buffer, out.stream, GST_MAP_WRITE, gpu);
  pins_.forget_freed_memory();
  if (queue_ && state_.pins_input) {
    if (input) {
      input->find_pinned(pins_);
    }
    output.find_pinned(pins_);
  }
  Endpoint target = output.endpoint();
  if (target.on_device) {
    clear_once(gst_buffer_peek_memory(out.buffer, 0), output, *device_);
  }
  target.stays_on_device = output_stays_on_device_;
  target.reader_waits = reader_waited_;
  return submit(operation, in ? in->buffer : nullptr, input ? input->endpoint() : Endpoint{},
                out.buffer, target);
}

HeldInput Backend::run_into(const SharedOperation& operation, const Video& in,
                            const Endpoint& out) {
  BufferAccess input(in.buffer, in.stream, GST_MAP_READ, queue_ ? gpu_.get() : nullptr);
  pins_.forget_freed_memory();
  if (queue_ && state_.pins_input) {
    input.find_pinned(pins_);
  }
  return submit(operation, in.buffer, input.endpoint(), nullptr, out);
}

HeldInput Backend::submit(const SharedOperation& operation, GstBuffer* input,
                          const Endpoint& source, GstBuffer* output, const Endpoint& target) {
  const int threads = cpu::thread_count(state_.thread_limit);
  Receipt receipt;
  if (queue_) {
    receipt = queue_->run(operation, source, target, *workers_, threads);
    log(receipt.route);
  } else {
    cpu_plan_.run(operation, source.planes, target.planes, *workers_, threads);
  }
  if (operation->output.plane_count > 0) {
    count_frame();
  }
  if (input == nullptr || !receipt.input_read) {
    return {};
  }
  if (receipt.route.in == Path::in_place &&
      pins_.input_frames(gst_buffer_get_size(input)) < kAmpleRing) {
    receipt.input_read->wait_quietly();
    device_->throw_if_failed();
    return {};
  }
  const bool kernel_reads_it =
      receipt.route.in == Path::device && target.on_device && output != nullptr;
  return {input, std::move(*receipt.input_read),
          Owned<GstMemory>(kernel_reads_it ? gst_buffer_get_memory(output, 0) : nullptr)};
}

void Backend::release(HeldInput input) {
  if (!input.empty()) {
    reader_waited_ = input.result() != nullptr && gpu_->was_waited_for(input.result());
    if (reader_waited_) {
      input.note_it_is_read();
    } else {
      input.wait();
      device_->throw_if_failed();
    }
  }
  pins_.pin_due();
}

void Backend::count_frame() {
  ++state_.frames;
  reporter_.recovered();
}

void Backend::log(Route route) {
  // A frame that is kept for later comes in and goes out by different operations.
  route.in = route.in == Path::none ? route_.in : route.in;
  route.out = route.out == Path::none ? route_.out : route.out;
  if (std::exchange(route_, route) != route) {
    GST_INFO_OBJECT(element_, "path in: %s; path out: %s", name_of(route.in), name_of(route.out));
  }
}

}  // namespace cudafilters
