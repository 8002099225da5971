#include "gst/elements/tensor_sink.hpp"

#include <utility>

#include "core/ops/operations.hpp"
#include "gst/base/caps.hpp"
#include "gst/debug.hpp"
#include "gst/memory/buffer_layout.hpp"
#include "gst/memory/tensor_memory.hpp"
#include "gst/metas/metas.hpp"

namespace cudafilters {

void TensorSink::start() {
  backend_.start(false);
  try {
    open_stores();
  } catch (...) {
    stop();
    throw;
  }
}

void TensorSink::stop() noexcept {
  plan_.reset();
  close_stores();
  backend_.stop();
}

void TensorSink::open_stores() {
  close_stores();
  const std::shared_ptr<Device>& device = backend_.device();
  if (!device) {
    store_ = std::make_shared<TensorStore>();
    return;
  }
  // Not the backend's device even in the same context, since that one keeps the pipeline's
  // GstCudaContext alive.
  std::shared_ptr<Device> primary = backend_.open_primary_context();
  if (primary->context() != device->context()) {
    GST_INFO_OBJECT(element_, "each tensor is copied once more, into the primary context");
    stopover_ = std::make_shared<TensorStore>(device, backend_.traffic());
  }
  store_ = std::make_shared<TensorStore>(std::move(primary), backend_.traffic());
}

void TensorSink::close_stores() noexcept {
  if (const std::shared_ptr<TensorStore> stopover = std::exchange(stopover_, nullptr)) {
    stopover->close();
  }
  if (const std::shared_ptr<TensorStore> store = std::exchange(store_, nullptr)) {
    store->close();
    if (const Device* device = store->device()) {
      backend_.guard([device] { device->throw_if_failed(); });
    }
  }
}

Owned<GstCaps> TensorSink::caps(const GstCaps* allowed, const GstCaps* wanted) const {
  Owned<GstCaps> caps(gst_pad_get_pad_template_caps(element_->sinkpad));
  if (!backend_.takes_cuda_memory()) {
    caps = only_system_memory(caps.get());
  }
  for (const GstCaps* limit : {allowed, wanted}) {
    if (limit != nullptr) {
      caps = intersect(limit, caps.get());
    }
  }
  // A `caps` property that names nothing else insists, as a capsfilter does.
  const bool insists = allowed != nullptr && has_only_cuda_memory(allowed);
  return offer_upstream(std::move(caps), insists ? allowed : wanted, element_->sinkpad,
                        backend_.has_started());
}

void TensorSink::set_caps(const GstCaps* caps) {
  plan_.reset();
  const VideoStream stream = VideoStream::from_caps(caps);
  GST_INFO_OBJECT(element_, "%" GST_PTR_FORMAT, static_cast<const void*>(caps));
  plan_.emplace(stream, copy_operation(stream.picture));
}

Owned<GstBuffer> TensorSink::convert(GstBuffer* input) {
  if (!plan_) {
    refuse_input("A buffer came before its caps");
  }
  const VideoStream& stream = plan_->stream;
  if (has_excuse_for_no_picture(input, stream)) {
    GST_DEBUG_OBJECT(element_, "dropping %" GST_PTR_FORMAT, static_cast<void*>(input));
    return nullptr;
  }
  if (backend_.follow_context(input)) {
    gst_pad_push_event(element_->sinkpad, gst_event_new_reconfigure());
    open_stores();
  } else if (!store_) {
    open_stores();  // It failed after the last move.
  }

  auto tensor =
      std::make_shared<Tensor>(stopover_ ? stopover_ : store_, tensor_shape(stream.picture));
  held_input_.emplace(
      backend_.run_into(plan_->copy, {input, stream}, tensor->endpoint(plan_->copy.output)));
  tensor->end_write();
  Owned<GstBuffer> output =
      wrap_tensor(stopover_ ? tensor->copy_to(store_) : std::move(tensor), stream);
  carry_metadata(input, stream, output.get(), stream, {.changes_colours = false});
  return output;
}

void TensorSink::after_buffer() {
  if (std::optional<HeldInput> input = std::exchange(held_input_, std::nullopt)) {
    backend_.release(std::move(*input));
  }
}

}  // namespace cudafilters
