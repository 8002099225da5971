#include "gst/base/filter_stream.hpp"

#include <utility>

#include "gst/base/navigation.hpp"
#include "gst/base/repack.hpp"
#include "gst/common/debug.hpp"
#include "gst/device/buffer_layout.hpp"
#include "gst/metas/metas.hpp"

namespace cudafilters {

using Moment = Negotiator::Moment;

namespace {

/// Whether the frames after an event do not follow on from those before. `caps` may be null.
bool parts_frames(GstEvent* event, const GstCaps* caps) {
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS: {
      GstCaps* next = nullptr;
      gst_event_parse_caps(event, &next);
      return caps == nullptr || gst_caps_is_equal(caps, next) == FALSE;
    }
    case GST_EVENT_STREAM_START:
    case GST_EVENT_STREAM_GROUP_DONE:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_GAP:
    case GST_EVENT_EOS:
      return true;
    default:
      return gst_video_event_parse_still_frame(event, nullptr) != FALSE;
  }
}

}  // namespace

FilterStream::FilterStream(GstBaseTransform* element, std::unique_ptr<Filter> filter)
    : element_(element),
      backend_(GST_ELEMENT(element)),
      filter_(std::move(filter)),
      properties_(dynamic_cast<OwnProperties*>(filter_.get())),
      negotiator_(element, *filter_, backend_.reporter(), [this] { return backend_.readiness(); }) {
}

void FilterStream::start() {
  frame_number_ = 0;
  has_cropped_ = false;
  backend_.start(filter_->needs_gpu());
  try {
    filter_->start(backend_);
  } catch (...) {
    stop();  // The base class only stops what has started.
    throw;
  }
}

void FilterStream::stop() noexcept {
  held_input_.reset();
  if (Backlog* backlog = std::exchange(backlog_, nullptr)) {
    backlog->clear();
  }
  latency_ = 0;
  plan_.reset();
  input_caps_.reset();
  filter_->stop();
  negotiator_.reset();
  backend_.stop();
}

void FilterStream::set_caps(const GstCaps* input, const GstCaps* output) {
  plan_.reset();
  input_caps_.reset();
  in_ = VideoStream::from_caps(input);
  out_ = VideoStream::from_caps(output);
  GST_INFO_OBJECT(element_, "%" GST_PTR_FORMAT " to %" GST_PTR_FORMAT,
                  static_cast<const void*>(input), static_cast<const void*>(output));
  filter_->configure(in_);
  input_caps_.reset(gst_caps_copy(input));
  update_passthrough();
}

bool FilterStream::answer(GstPadDirection side, GstQuery* query) {
  if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY && side == GST_PAD_SRC) {
    return answer_latency(query);
  }
  if (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN && side == GST_PAD_SINK) {
    drain();
  }
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) {
    return backend_.answer_context_query(query);
  }
  GstCaps* wanted = nullptr;
  gst_query_parse_caps(query, &wanted);
  gst_query_set_caps_result(query, negotiator_.query_caps(side, wanted).get());
  return true;
}

bool FilterStream::answer_latency(GstQuery* query) {
  const GstClockTime own = latency_;
  if (own == 0 || gst_pad_peer_query(element_->sinkpad, query) == FALSE) {
    return false;
  }
  gboolean live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = GST_CLOCK_TIME_NONE;
  gst_query_parse_latency(query, &live, &least, &most);
  gst_query_set_latency(query, live, least + own,
                        GST_CLOCK_TIME_IS_VALID(most) ? most + own : most);
  return true;
}

void FilterStream::update_passthrough() {
  downstream_reads_.reset();
  const bool keeps_pixels = input_caps_ && filter_->keeps_pixels(in_, out_, negotiator_.effect());
  const bool passes =
      keeps_pixels && in_.cuda_memory == out_.cuda_memory && !(in_.cuda_memory && has_cropped_);
  GST_DEBUG_OBJECT(element_, "passthrough: %s", passes ? "yes, as no pixel changes" : "no");
  gst_base_transform_set_passthrough(element_, passes ? TRUE : FALSE);
  if (passes) {
    backend_.forget_allocation();
  }
  backlog_ = keeps_pixels ? nullptr : filter_->backlog();
  const GstClockTime latency = backlog_ != nullptr ? backlog_->latency(in_) : 0;
  if (latency_.exchange(latency) != latency) {
    gst_element_post_message(GST_ELEMENT(element_), gst_message_new_latency(GST_OBJECT(element_)));
  }
}

void FilterStream::apply_changes(const GstCaps* input, Moment moment) {
  const bool filter_changed = filter_->apply_changes(element_->srcpad);
  const bool effect_changed = input != nullptr && negotiator_.follow_settings(input, moment);
  if ((!filter_changed && !effect_changed) || !input_caps_) {
    return;
  }
  drain();
  // The base class does not call set_caps if the caps stay the same.
  const gboolean passed = gst_base_transform_is_passthrough(element_);
  update_passthrough();
  gst_base_transform_reconfigure_src(element_);
  if (passed != gst_base_transform_is_passthrough(element_)) {
    gst_base_transform_reconfigure_sink(element_);  // Upstream's pool is now ours to offer, or not.
  }
}

Owned<GstEvent> FilterStream::downstream_event(Owned<GstEvent> event) {
  if ((gst_event_type_get_flags(GST_EVENT_TYPE(event.get())) & GST_EVENT_TYPE_SERIALIZED) == 0) {
    return event;  // It may come on any thread, and all below is the streaming thread's.
  }
  if (parts_frames(event.get(), input_caps_.get())) {
    backend_.guard([this] { drain(); });  // The event goes on, whatever becomes of the frames.
  }
  const Effect before = filter_->effect();
  event = filter_->downstream_event(std::move(event));
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event.get(), &caps);
    VideoStream::from_caps(caps);  // Names a limit before downstream can merely refuse.
    apply_changes(caps, Moment::event);
  } else if (type == GST_EVENT_TAG && filter_->effect() != before) {
    apply_changes(input_caps_.get(), Moment::event);  // Now, while upstream has made no frame yet.
  } else if (type == GST_EVENT_EOS) {
    backend_.guard([this] { backend_.finish(); });
  } else if (type == GST_EVENT_FLUSH_STOP) {
    backend_.reporter().recovered();
    if (backlog_ != nullptr) {
      backlog_->clear();
    }
  }
  return event;
}

Owned<GstEvent> FilterStream::upstream_event(Owned<GstEvent> event) {
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_RECONFIGURE) {
    downstream_changed_ = true;
  }
  return follow_pointer(std::move(event), element_, negotiator_.effect(), *filter_);
}

GstClockTime FilterStream::stream_time(GstBuffer* buffer) const {
  return element_->segment.format == GST_FORMAT_TIME
             ? gst_segment_to_stream_time(&element_->segment, GST_FORMAT_TIME,
                                          GST_BUFFER_PTS(buffer))
             : GST_CLOCK_TIME_NONE;
}

GstClockTime FilterStream::running_time(GstBuffer* buffer) const {
  return element_->segment.format == GST_FORMAT_TIME
             ? gst_segment_to_running_time(&element_->segment, GST_FORMAT_TIME,
                                           GST_BUFFER_PTS(buffer))
             : GST_CLOCK_TIME_NONE;
}

GstFlowReturn FilterStream::before_buffer(GstBuffer* input) {
  if (const GstClockTime time = stream_time(input); GST_CLOCK_TIME_IS_VALID(time)) {
    gst_object_sync_values(GST_OBJECT(element_), time);
  }
  const GstFlowReturn result = GST_BUFFER_IS_DISCONT(input) ? drain() : GST_FLOW_OK;
  if (backend_.follow_context(input, [this] { drain(); })) {
    gst_base_transform_reconfigure_src(element_);
  }
  apply_changes(input_caps_.get(), Moment::frame);
  filter_->note_arrival(input, running_time(input));
  return result;
}

GstFlowReturn FilterStream::next_output(Owned<GstBuffer>& output) {
  Owned<GstBuffer> input(std::exchange(element_->queued_buf, nullptr));
  if (!input) {
    return next_from_backlog(output);
  }
  if (input_caps_ && has_excuse_for_no_picture(
                         input.get(), backlog_ != nullptr ? backlog_->stored_as(in_) : in_)) {
    if (const GstFlowReturn result = drain(); result != GST_FLOW_OK) {
      return result;
    }
    output = without_picture(input.get());
    return output ? GST_FLOW_OK : GST_BASE_TRANSFORM_FLOW_DROPPED;
  }
  if (passes_through(input.get())) {
    output = pass_through(std::move(input));
    return GST_FLOW_OK;
  }
  if (backlog_ != nullptr) {
    render(input.get(), nullptr);
    return next_from_backlog(output);
  }
  if (const GstFlowReturn result = acquire_output(input.get(), output); result != GST_FLOW_OK) {
    return result;
  }
  try {
    render(input.get(), output.get());
    return GST_FLOW_OK;
  } catch (const FrameRules::Stopping&) {
    return GST_FLOW_FLUSHING;
  }
}

bool FilterStream::passes_through(GstBuffer* input) const {
  return gst_base_transform_is_passthrough(element_) != FALSE ||
         (input_caps_ && filter_->leaves_alone(input) && in_.cuda_memory == out_.cuda_memory &&
          picture_window(input, in_.picture) == nullptr);
}

void FilterStream::keep(const Filter::FrameInfo& frame, const Effect& effect) {
  Owned<GstBuffer> notes(gst_buffer_new());
  carry_metadata(frame.input, in_, notes.get(), out_, effect);
  try {
    held_input_.emplace(backend_.run_into(backlog_->take(frame, std::move(notes)),
                                          {frame.input, backlog_->stored_as(in_)}, {}));
  } catch (...) {
    backlog_->clear();  // It no longer knows what the history holds.
    throw;
  }
}

GstFlowReturn FilterStream::next_from_backlog(Owned<GstBuffer>& output) {
  GstBuffer* notes = backlog_ != nullptr ? backlog_->due() : nullptr;
  if (notes == nullptr) {
    return GST_FLOW_OK;
  }
  if (const GstFlowReturn result = acquire_output(notes, output); result != GST_FLOW_OK) {
    return result;
  }
  carry_metadata(notes, out_, output.get(), out_, {.changes_colours = false});
  backend_.run(shared(backlog_->give(output.get())), std::nullopt, {output.get(), out_});
  return GST_FLOW_OK;
}

GstFlowReturn FilterStream::drain() {
  if (backlog_ == nullptr) {
    return GST_FLOW_OK;
  }
  // Whatever happens, nothing is left for later.
  const std::unique_ptr<Backlog, void (*)(Backlog*)> backlog(backlog_,
                                                             [](Backlog* own) { own->clear(); });
  backlog->close();
  const bool can_push = input_caps_ && GST_PAD_MODE(element_->srcpad) == GST_PAD_MODE_PUSH;
  GstFlowReturn result = GST_FLOW_OK;
  while (can_push && result == GST_FLOW_OK && backlog->due() != nullptr) {
    Owned<GstBuffer> output;
    result = next_from_backlog(output);
    if (result == GST_FLOW_OK) {
      result = gst_pad_push(element_->srcpad, output.release());
    }
  }
  return result;
}

Owned<GstBuffer> FilterStream::without_picture(GstBuffer* input) {
  if (!GST_BUFFER_FLAG_IS_SET(input, GST_BUFFER_FLAG_GAP)) {
    GST_WARNING_OBJECT(element_, "dropping %" GST_PTR_FORMAT ", which has no whole picture",
                       static_cast<void*>(input));
    return nullptr;
  }
  Owned<GstBuffer> gap(gst_buffer_new());
  carry_metadata(input, in_, gap.get(), out_, negotiator_.effect());
  return gap;
}

GstFlowReturn FilterStream::acquire_output(GstBuffer* input, Owned<GstBuffer>& output) {
  GstBuffer* buffer = nullptr;
  const GstFlowReturn result =
      GST_BASE_TRANSFORM_GET_CLASS(element_)->prepare_output_buffer(element_, input, &buffer);
  output.reset(buffer);
  if (result == GST_FLOW_ERROR) {
    const ObjectPtr<GstBufferPool> pool(gst_base_transform_get_buffer_pool(element_));
    backend_.explain_missing_output(pool.get(), out_);
  }
  return result;
}

const SharedOperation& FilterStream::plan_for(const Filter::FrameInfo& frame) {
  const std::uint64_t version = properties_ != nullptr ? properties_->version() : 0;
  const bool is_due = !plan_ || plan_->properties_version != version ||
                      plan_->placement != frame.placement || plan_->interlaced != frame.interlaced;
  if (filter_->needs_new_plan(frame) || is_due) {
    plan_.reset();
    plan_.emplace(shared(filter_->operation(frame)), frame.placement, frame.interlaced, version);
  }
  if (is_due) {
    GST_DEBUG_OBJECT(element_, "plan: %s", plan_->operation->describe().c_str());
  }
  return plan_->operation;
}

void FilterStream::render(GstBuffer* input, GstBuffer* output) {
  after_buffer();
  const bool has_window = picture_window(input, in_.picture) != nullptr;
  has_cropped_ = has_cropped_ || has_window;
  const Owned<GstBuffer> repacked =
      has_window && crop_splits_texels(input, in_.picture) ? repack(input, in_) : nullptr;
  GstBuffer* picture = repacked ? repacked.get() : input;
  const Effect effect = negotiator_.effect();
  const Filter::FrameInfo frame{.in = in_,
                                .out = out_,
                                .placement = effect.place(in_, out_),
                                .interlaced = in_.is_interlaced(picture),
                                .input = picture,
                                .stream_time = stream_time(input),
                                .running_time = running_time(input),
                                .number = frame_number_++,
                                .fields = effect.fields,
                                .backwards = element_->segment.rate < 0};
  if (output == nullptr) {
    keep(frame, effect);
    return;
  }
  const VideoStream stored = filter_->stored_as(in_, picture);
  held_input_.emplace(
      backend_.run(plan_for(frame), Backend::Video{picture, stored}, {output, out_}));
  carry_metadata(picture, in_, output, out_, effect, filter_->bending());
  filter_->before_push(frame, output);
}

void FilterStream::after_buffer() {
  if (std::optional<HeldInput> input = std::exchange(held_input_, std::nullopt)) {
    backend_.release(std::move(*input));
  }
}

Owned<GstBuffer> FilterStream::pass_through(Owned<GstBuffer> input) {
  if (!input_caps_) {
    refuse_input("A buffer came before its caps");
  }
  Owned<GstBuffer> output =
      downstream_can_read(input.get()) ? std::move(input) : repack(input.get(), in_);
  ++frame_number_;
  backend_.count_frame();
  return output;
}

// Upstream may go by what we told it before passthrough began, or by an earlier downstream, or not
// have asked at all.
bool FilterStream::downstream_can_read(GstBuffer* input) {
  if (has_default_layout(input, in_) || in_.cuda_memory) {
    return true;
  }
  if (downstream_changed_.exchange(false) || !downstream_reads_) {
    const Owned<GstCaps> caps(gst_pad_get_current_caps(element_->srcpad));
    const Owned<GstQuery> query(gst_query_new_allocation(caps.get(), FALSE));
    const bool answered = caps && gst_pad_peer_query(element_->srcpad, query.get()) != FALSE;
    const auto reads = [&](GType api) {
      return answered && gst_query_find_allocation_meta(query.get(), api, nullptr) != FALSE;
    };
    downstream_reads_ = {reads(GST_VIDEO_META_API_TYPE), reads(GST_VIDEO_CROP_META_API_TYPE)};
  }
  return downstream_reads_->layout &&
         (downstream_reads_->crop || picture_window(input, in_.picture) == nullptr);
}

}  // namespace cudafilters
