#include "gst/elements/deinterlace/field_backlog.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "gst/device/buffer_layout.hpp"

namespace cudafilters {
namespace {

/// Subsampled chroma rows keep their fields only if a picture moves by a multiple of this.
constexpr int kRowsOfPattern = 4;

bool is_flagged(GstBuffer* buffer, guint flag) {
  return GST_BUFFER_FLAG_IS_SET(buffer, flag);
}

FieldStore store_for(const VideoStream& in) {
  return {in.picture, in.info.interlace_mode != GST_VIDEO_INTERLACE_MODE_ALTERNATE};
}

/// None if the rate is not fixed.
GstClockTime time_of_fields(const GstVideoInfo& info, int count) {
  return info.fps_n > 0 ? gst_util_uint64_scale_int(count * GST_SECOND / 2, info.fps_d, info.fps_n)
                        : GST_CLOCK_TIME_NONE;
}

/// The order that the property or else the caps give, if either does.
FieldOrder stated_order(FieldOrder property, const GstVideoInfo& info) {
  if (property != FieldOrder::automatic) {
    return property;
  }
  switch (GST_VIDEO_INFO_FIELD_ORDER(&info)) {
    case GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST:
      return FieldOrder::top;
    case GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST:
      return FieldOrder::bottom;
    default:
      return FieldOrder::automatic;
  }
}

}  // namespace

FieldBacklog::Arrival FieldBacklog::read(const FrameRules::FrameInfo& frame) const {
  GstBuffer* buffer = frame.input;
  const FieldOrder order = stated_order(order_(), frame.in.info);
  const int flagged_parity = is_flagged(buffer, GST_VIDEO_BUFFER_FLAG_TFF) ? 0 : 1;
  const int stated_parity = order == FieldOrder::bottom ? 1 : 0;
  const Rect window = window_of(buffer, frame.in.picture);
  Arrival arrival{.interlaced = frame.interlaced || frame.fields.ignores_labels,
                  .first_row = window.y % kRowsOfPattern,
                  .flagged_parity = flagged_parity,
                  .backwards = frame.backwards,
                  .at_field_rate = frame.fields.doubles_rate,
                  .time = GST_BUFFER_PTS(buffer)};
  if (store_.woven) {
    arrival.first_parity =
        order == FieldOrder::automatic && frame.interlaced ? flagged_parity : stated_parity;
    if (is_flagged(buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD)) {
      arrival.field_count = 1;
    } else if (is_flagged(buffer, GST_VIDEO_BUFFER_FLAG_RFF)) {
      arrival.field_count = 3;
      const GstClockTime three_fields = time_of_fields(frame.in.info, 3);
      arrival.may_not_repeat = frame.interlaced && GST_BUFFER_DURATION_IS_VALID(buffer) &&
                               GST_BUFFER_DURATION(buffer) < three_fields - (three_fields / 6);
    }
    arrival.outputs = arrival.at_field_rate ? arrival.field_count : 1;
  } else {
    if (window != frame.in.picture.bounds()) {
      refuse_input(
          "A field that comes by itself (interlace-mode=alternate) cannot have a crop meta");
    }
    arrival.first_parity = flagged_parity;
    arrival.field_count = 1;
    arrival.outputs = arrival.at_field_rate || flagged_parity == stated_parity ? 1 : 0;
  }
  arrival.duration = GST_BUFFER_DURATION_IS_VALID(buffer)
                         ? GST_BUFFER_DURATION(buffer)
                         : time_of_fields(frame.in.info, arrival.field_count);
  return arrival;
}

VideoStream FieldBacklog::stored_as(const VideoStream& in) const {
  VideoStream stored = in;
  stored.picture = store_for(in).input();
  stored.info.height = stored.picture.height;
  return stored;
}

SharedOperation FieldBacklog::take(const FrameRules::FrameInfo& frame, Owned<GstBuffer> notes) {
  if (arrivals_.empty()) {
    store_ = store_for(frame.in);
    keep_ = shared(store_.keep());
  }
  arrivals_.push_front(read(frame));
  arrivals_.front().notes = std::move(notes);
  if (std::ssize(arrivals_) > store_.depth()) {
    arrivals_.pop_back();
  }
  if (arrivals_.size() > 1) {
    store_.woven ? drop_false_repeats() : part_shared_times();
  }
  return keep_;
}

/// `interlace` gives each of a frame's separate fields the time and the duration of that frame.
void FieldBacklog::part_shared_times() {
  Arrival& later = arrivals_[0];
  Arrival& earlier = arrivals_[1];
  if (later.time == earlier.time && GST_CLOCK_TIME_IS_VALID(later.time) &&
      GST_BUFFER_DURATION_IS_VALID(earlier.notes.get())) {
    const GstClockTime whole = earlier.duration;
    earlier.duration = whole / 2;
    later.duration = whole - earlier.duration;
    later.time += earlier.duration;
  }
}

/// GStreamer 1.22's NVDEC elements flag every interlaced frame so. After a true repeat, the next
/// frame starts with the other field.
void FieldBacklog::drop_false_repeats() {
  if (arrivals_[0].may_not_repeat && arrivals_[1].may_not_repeat &&
      arrivals_[0].flagged_parity == arrivals_[1].flagged_parity) {
    for (const int age : {0, 1}) {
      arrivals_[age].field_count = 2;
      arrivals_[age].outputs = std::min(arrivals_[age].outputs, 2);
    }
  }
}

void FieldBacklog::clear() noexcept {
  arrivals_.clear();
  is_closed_ = false;
}

GstClockTime FieldBacklog::latency(const VideoStream& in) const {
  constexpr GstClockTime kSlowestBroadcast = GST_SECOND / 25;
  const GstClockTime frame = time_of_fields(in.info, 2);
  return GST_CLOCK_TIME_IS_VALID(frame) ? frame : kSlowestBroadcast;
}

int FieldBacklog::due_age() const {
  const int wait = store_.inputs_a_frame();
  for (int age = std::min(wait, static_cast<int>(arrivals_.size()) - 1);
       age >= (is_closed_ ? 0 : wait); --age) {
    if (arrivals_[age].given < arrivals_[age].outputs) {
      return age;
    }
  }
  return -1;
}

GstBuffer* FieldBacklog::due() const {
  const int age = due_age();
  return age >= 0 ? arrivals_[age].notes.get() : nullptr;
}

Operation FieldBacklog::give(GstBuffer* output) {
  const int age = due_age();
  Arrival& arrival = arrivals_[age];
  const int index = arrival.at_field_rate ? arrival.given : arrival.in_time(0);
  stamp(output, age, index);
  ++arrival.given;
  return arrival.interlaced ? store_.deinterlace(run_around(age, index)) : store_.recall(age);
}

FieldRun FieldBacklog::run_around(int age, int index) const {
  const Arrival& own = arrivals_[age];
  FieldRun run{.ages = {age}, .parity = own.parity_of(index), .first_row = own.first_row};
  for (const int direction : {-1, 1}) {
    int at = age;
    int field = index;
    for (int parity = 1 - run.parity;; parity = 1 - parity) {
      field += direction;
      if (field < 0 || field == arrivals_[at].field_count) {
        at -= direction;
        if (at < 0 || at == std::ssize(arrivals_)) {
          break;
        }
        field = direction > 0 ? 0 : arrivals_[at].field_count - 1;
      }
      // A progressive frame has both fields at all times.
      const Arrival& other = arrivals_[at];
      if ((other.interlaced && other.parity_of(field) != parity) ||
          other.first_row != own.first_row) {
        break;
      }
      run.ages.insert(direction > 0 ? run.ages.end() : run.ages.begin(), at);
      run.own += direction > 0 ? 0 : 1;
    }
  }
  return run;
}

GstClockTime FieldBacklog::duration_at(int age) const {
  const Arrival& own = arrivals_[age];
  if (GST_CLOCK_TIME_IS_VALID(own.duration)) {
    return own.duration;
  }
  // The time to the frame that is later in the stream, or else from the one before.
  const int later = own.backwards ? 1 : -1;
  for (const int other : {age + later, age - later}) {
    if (other >= 0 && other < std::ssize(arrivals_) && GST_CLOCK_TIME_IS_VALID(own.time) &&
        GST_CLOCK_TIME_IS_VALID(arrivals_[other].time)) {
      const GstClockTime others = arrivals_[other].time;
      return std::max(own.time, others) - std::min(own.time, others);
    }
  }
  return GST_CLOCK_TIME_NONE;
}

void FieldBacklog::stamp(GstBuffer* output, int age, int index) const {
  const Arrival& arrival = arrivals_[age];
  const GstClockTime duration = duration_at(age);
  const int place = arrival.at_field_rate ? arrival.in_time(index) : 0;
  if (GST_CLOCK_TIME_IS_VALID(duration)) {
    // At frame rate, a field that came by itself stands for the next one too.
    const int inputs = arrival.at_field_rate ? 1 : store_.inputs_a_frame();
    const auto start_of = [&](int part) {
      return gst_util_uint64_scale_int(duration, part * inputs, arrival.outputs);
    };
    GST_BUFFER_DURATION(output) = start_of(place + 1) - start_of(place);
    if (GST_CLOCK_TIME_IS_VALID(arrival.time)) {
      GST_BUFFER_PTS(output) = arrival.time + start_of(place);
    }
  } else if (place > 0) {
    GST_BUFFER_PTS(output) = GST_CLOCK_TIME_NONE;
  }
  GST_BUFFER_DTS(output) = GST_CLOCK_TIME_NONE;
  GST_BUFFER_OFFSET(output) = GST_BUFFER_OFFSET_NONE;
  GST_BUFFER_OFFSET_END(output) = GST_BUFFER_OFFSET_NONE;

  GST_BUFFER_FLAG_UNSET(output, GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF |
                                    GST_VIDEO_BUFFER_FLAG_RFF | GST_VIDEO_BUFFER_FLAG_ONEFIELD);
  if (arrival.given > 0) {
    GST_BUFFER_FLAG_UNSET(output, GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_RESYNC);
  }
}

}  // namespace cudafilters
