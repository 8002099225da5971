#include "gst/transform.hpp"

#include <utility>

#include "core/operations.hpp"
#include "cpu/backend.hpp"
#include "gst/buffer_access.hpp"
#include "gst/buffer_layout.hpp"
#include "gst/debug.hpp"

namespace cudafilters {
namespace {

Owned<GstBuffer> repack(GstBuffer* input, const VideoStream& stream) {
  Owned<GstBuffer> output(gst_buffer_new_allocate(nullptr, stream.info.size, nullptr));
  if (!output) {
    throw std::bad_alloc();
  }
  gst_buffer_memset(output.get(), 0, 0, stream.info.size);
  const BufferAccess from(input, stream, GST_MAP_READ, nullptr);
  const BufferAccess to(output.get(), stream, GST_MAP_WRITE, nullptr);
  cpu::Workers none;
  cpu::run(flip_operation(stream.picture, {}), read_only(from.endpoint().planes),
           to.endpoint().planes, none, 1);
  carry_metadata(input, stream, output.get(), stream, {.changes_colours = false});
  return output;
}

}  // namespace

thread_local const Transform::CapsQuery* Transform::CapsQuery::innermost = nullptr;

Transform::CapsQuery::CapsQuery(const Transform& transform)
    : transform_(transform),
      effect_(transform.filter_->effect()),
      outer_(std::exchange(innermost, this)) {}

Transform::CapsQuery::~CapsQuery() {
  innermost = outer_;
}

Effect Transform::CapsQuery::effect_for(const Transform& transform) {
  const bool is_asked = innermost != nullptr && &innermost->transform_ == &transform;
  return is_asked ? innermost->effect_ : transform.filter_->effect();
}

Transform::Transform(GstBaseTransform* element, std::unique_ptr<Filter> filter)
    : element_(element), processor_(GST_ELEMENT(element)), filter_(std::move(filter)) {}

void Transform::start() {
  negotiated_ = false;
  frame_number_ = 0;
  processor_.start(filter_->needs_gpu());
  try {
    filter_->start(processor_);
  } catch (...) {
    stop();
    throw;
  }
}

void Transform::stop() noexcept {
  filter_->stop();
  processor_.stop();
}

Owned<GstCaps> Transform::transform_caps(GstPadDirection side, const GstCaps* caps,
                                         const GstCaps* wanted) const {
  const bool with_cuda = processor_.offers_cuda_memory();
  const Effect effect = CapsQuery::effect_for(*this);
  Owned<GstCaps> others(gst_caps_new_empty());
  for (guint index = 0; index < gst_caps_get_size(caps); ++index) {
    if (with_cuda || !names_cuda_memory(caps, index)) {
      Owned<GstCaps> more = filter_->other_side(side, gst_caps_get_structure(caps, index), effect);
      others.reset(gst_caps_merge(others.release(), more.release()));
    }
  }
  others = in_each_memory(others.get(), with_cuda);
  return wanted != nullptr ? intersect(wanted, others.get()) : std::move(others);
}

Owned<GstCaps> Transform::fixate_output(const GstCaps* input, const GstCaps* allowed) const {
  const VideoStream in = VideoStream::from_caps(input);
  const Owned<GstCaps> in_any_memory = without_features(allowed);
  for (Owned<GstStructure>& output : filter_->outputs(gst_caps_get_structure(input, 0), in)) {
    const Owned<GstCaps> possible =
        intersect(caps_of(std::move(output)).get(), in_any_memory.get());
    if (gst_caps_is_empty(possible.get()) == FALSE) {
      Owned<GstCaps> fixed = fixate_first(possible.get(), in.info);
      // An upload is not worth giving up passthrough for.
      const bool could_pass =
          !in.cuda_memory &&
          filter_->keeps_pixels(in.picture, VideoStream::from_caps(fixed.get()).picture);
      return choose_memory(std::move(fixed), allowed, element_->srcpad, could_pass);
    }
  }
  return Owned<GstCaps>(gst_caps_new_empty());
}

void Transform::put_preferred_inputs_first(GstQuery* query) const {
  if (const Owned<GstCaps> preferred = filter_->preferred_inputs()) {
    GstCaps* answer = nullptr;
    gst_query_parse_caps_result(query, &answer);
    Owned<GstCaps> first = intersect(in_each_memory(preferred.get(), true).get(), answer);
    const Owned<GstCaps> ordered(gst_caps_merge(first.release(), gst_caps_ref(answer)));
    gst_query_set_caps_result(query, ordered.get());
  }
}

void Transform::set_caps(const GstCaps* input, const GstCaps* output) {
  negotiated_ = false;
  in_ = VideoStream::from_caps(input);
  out_ = VideoStream::from_caps(output);
  GST_INFO_OBJECT(element_, "%" GST_PTR_FORMAT " to %" GST_PTR_FORMAT,
                  static_cast<const void*>(input), static_cast<const void*>(output));
  filter_->configure(in_);
  negotiated_ = true;
  update_passthrough();
  if (gst_base_transform_is_passthrough(element_) == FALSE) {
    processor_.prepare_input(in_);
  }
}

void Transform::update_passthrough() {
  downstream_reads_video_meta_.reset();
  const bool passes = negotiated_ && in_.cuda_memory == out_.cuda_memory &&
                      filter_->keeps_pixels(in_.picture, out_.picture);
  gst_base_transform_set_passthrough(element_, passes ? TRUE : FALSE);
}

void Transform::apply_changes() {
  if (!filter_->apply_changes(element_->srcpad) || !negotiated_) {
    return;
  }
  // The base class does not call set_caps if the caps stay the same.
  const gboolean passed = gst_base_transform_is_passthrough(element_);
  update_passthrough();
  gst_base_transform_reconfigure_src(element_);
  if (passed != gst_base_transform_is_passthrough(element_)) {
    gst_base_transform_reconfigure_sink(element_);  // Upstream's pool is now ours to offer, or not.
  }
}

Owned<GstEvent> Transform::downstream_event(Owned<GstEvent> event) {
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event.get(), &caps);
    VideoStream::from_caps(caps);  // Names a limit before downstream can merely refuse.
    apply_changes();
  } else if (GST_EVENT_TYPE(event.get()) == GST_EVENT_EOS) {
    processor_.reporter().guard([this] { processor_.finish(); });
  }
  return filter_->downstream_event(std::move(event));
}

GstClockTime Transform::stream_time(GstBuffer* buffer) const {
  return element_->segment.format == GST_FORMAT_TIME
             ? gst_segment_to_stream_time(&element_->segment, GST_FORMAT_TIME,
                                          GST_BUFFER_PTS(buffer))
             : GST_CLOCK_TIME_NONE;
}

void Transform::before_buffer(GstBuffer* input) {
  if (const GstClockTime time = stream_time(input); GST_CLOCK_TIME_IS_VALID(time)) {
    gst_object_sync_values(GST_OBJECT(element_), time);
  }
  if (processor_.follow_context(input)) {
    gst_base_transform_reconfigure_src(element_);
  }
  apply_changes();
}

void Transform::transform(GstBuffer* input, GstBuffer* output) {
  const Filter::FrameInfo frame{in_, out_, input, stream_time(input), frame_number_++};
  processor_.run(filter_->operation(frame), Processor::Video{input, in_}, {output, out_});
  carry_metadata(input, in_, output, out_, filter_->effect());
  filter_->amend_flags(frame, output);
}

GstBuffer* Transform::pass_through(GstBuffer* input) {
  if (!negotiated_) {
    throw Error(Error::Kind::bad_input, "A buffer came before its caps");
  }
  // Upstream may go by what we told it before passthrough began, or not have asked at all.
  const bool readable = is_default_layout(locate_planes(input, in_, in_.info), in_.info) ||
                        in_.cuda_memory || downstream_reads_video_meta();
  GstBuffer* output = readable ? input : repack(input, in_).release();
  ++frame_number_;
  processor_.count_frame();
  return output;
}

bool Transform::downstream_reads_video_meta() {
  if (!downstream_reads_video_meta_) {
    const Owned<GstCaps> caps(gst_pad_get_current_caps(element_->srcpad));
    const Owned<GstQuery> query(gst_query_new_allocation(caps.get(), FALSE));
    downstream_reads_video_meta_ =
        caps && gst_pad_peer_query(element_->srcpad, query.get()) != FALSE &&
        gst_query_find_allocation_meta(query.get(), GST_VIDEO_META_API_TYPE, nullptr) != FALSE;
  }
  return *downstream_reads_video_meta_;
}

}  // namespace cudafilters
