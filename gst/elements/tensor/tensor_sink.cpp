#include "gst/elements/tensor/tensor_sink.hpp"

#include <utility>

#include "core/ops/flip.hpp"
#include "gst/caps/caps.hpp"
#include "gst/caps/turned_caps.hpp"
#include "gst/common/debug.hpp"
#include "gst/device/buffer_layout.hpp"
#include "gst/device/tensor_memory.hpp"
#include "gst/metas/metas.hpp"

namespace cudafilters {
namespace {

std::optional<FloatScale> floats_for(const SinkSettings& settings) {
  if (settings.type != TensorType::native) {
    return FloatScale{static_cast<int>(settings.type), settings.mean, settings.deviation};
  }
  if (!settings.mean.empty() || !settings.deviation.empty()) {
    throw Error(Error::Kind::bad_setting, "mean and std need a dtype of float16 or float32");
  }
  return std::nullopt;
}

}  // namespace

void TensorSink::start() {
  floats_ = floats_for(wanted());
  drops_.reset();
  direction_.start(backend_.reporter());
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
  direction_.stop();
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
  Owned<GstCaps> caps(asks_for_deep_rgb(element_->sinkpad, allowed)
                          ? gst_pad_get_pad_template_caps(element_->sinkpad)
                          : gst_caps_ref(usual_caps_.get()));
  if (!backend_.readiness().takes_cuda_memory) {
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
                        backend_.readiness().has_started);
}

Owned<GstEvent> TensorSink::plan_for(Owned<GstCaps> input) {
  plan_.reset();
  const VideoStream in = VideoStream::from_caps(input.get());
  const Orientation turn = direction_.turns().done;
  const Owned<GstCaps> output(gst_caps_copy(input.get()));
  if (turn != Orientation{}) {
    Owned<GstStructure> turned =
        described_after_turn(gst_caps_get_structure(input.get(), 0), in, turn);
    gst_caps_remove_structure(output.get(), 0);
    gst_caps_append_structure_full(output.get(), turned.release(),
                                   gst_caps_features_copy(gst_caps_get_features(input.get(), 0)));
  }
  const VideoStream out = VideoStream::from_caps(output.get());
  TensorShape shape = tensor_shape(out.picture);
  if (floats_) {
    shape.sample_bytes = floats_->float_bytes;
    shape.has_floats = true;
    gst_caps_set_simple(output.get(), "dtype", G_TYPE_STRING,
                        shape.sample_bytes == 2 ? "float16" : "float32", nullptr);
  }
  GST_INFO_OBJECT(element_, "%" GST_PTR_FORMAT, static_cast<const void*>(output.get()));
  plan_.emplace(std::move(input), turn, in, out, shape,
                shared(floats_ ? float_operation(in.picture, turn, *floats_)
                               : flip_operation(in.picture, turn)));
  return Owned<GstEvent>(gst_event_new_caps(output.get()));
}

Owned<GstEvent> TensorSink::downstream_event(Owned<GstEvent> event) {
  event = direction_.pass(std::move(event));
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event.get(), &caps);
    return plan_for(Owned<GstCaps>(gst_caps_ref(caps)));
  }
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_EOS) {
    backend_.guard([this] { backend_.finish(); });
  } else if (GST_EVENT_TYPE(event.get()) == GST_EVENT_FLUSH_STOP) {
    backend_.reporter().recovered();
    was_flushed_ = true;
  }
  return event;
}

std::vector<Owned<GstEvent>> TensorSink::follow_direction() {
  std::vector<Owned<GstEvent>> events = direction_.corrected_tags();
  // After a flush, appsink goes by its pad's caps, which are the input's.
  const bool forgot_caps = std::exchange(was_flushed_, false);
  if (plan_ && (plan_->turn != direction_.turns().done ||
                (forgot_caps && (plan_->turn != Orientation{} || floats_)))) {
    events.push_back(plan_for(std::move(plan_->input_caps)));
  }
  return events;
}

Owned<GstBuffer> TensorSink::convert(GstBuffer* input) {
  if (!plan_) {
    refuse_input("A buffer came before its caps");
  }
  const VideoStream& stream = plan_->in;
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

  auto tensor = std::make_shared<Tensor>(stopover_ ? stopover_ : store_, plan_->shape);
  held_input_.emplace(
      backend_.run_into(plan_->copy, {input, stream}, tensor->endpoint(plan_->copy->output)));
  tensor->end_write();
  Owned<GstBuffer> output =
      wrap_tensor(stopover_ ? tensor->copy_to(store_) : std::move(tensor), plan_->out);
  carry_metadata(input, stream, output.get(), plan_->out,
                 {.orientation = plan_->turn, .changes_colours = false});
  return output;
}

void TensorSink::after_buffer() {
  if (std::optional<HeldInput> input = std::exchange(held_input_, std::nullopt)) {
    backend_.release(std::move(*input));
  }
}

}  // namespace cudafilters
