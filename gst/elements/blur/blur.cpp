/**
 * SECTION:element-cudablur
 * @title: cudablur
 *
 * Blurs, sharpens, pixelates or fills a picture, or only what is inside or outside some boxes. The
 * boxes are fixed, or come with each buffer from a detector.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudablur mode=pixelate boxes="40,40,120,90" !
 * cudavideoconvert ! autovideosink
 * ]|
 *
 * Since: 0.1
 */
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/files/box_list.hpp"
#include "core/ops/blur.hpp"
#include "gst/base/stream_identity.hpp"
#include "gst/base/tuned_filter.hpp"
#include "gst/elements/blur/blur_properties.hpp"
#include "gst/elements/elements.hpp"
#include "gst/metas/held_boxes.hpp"
#include "gst/metas/sightings.hpp"

namespace cudafilters {
namespace {

using blur_properties::RegionChoice;
using blur_properties::Settings;

constexpr std::size_t kMostBoxes = 4096;
constexpr double kLeastStrength = 8;

/// What one frame gets.
struct Treatment {
  BlurRegion region = BlurRegion::all;
  std::vector<Rect> boxes;
  /// For a sigma or a block size that is to be chosen. 0 is the light default.
  double strength = 0;

  bool operator==(const Treatment&) const = default;
};

double strength_inside(const Box& box) {
  return std::max(static_cast<double>(std::max(box.width, box.height)) / 4, kLeastStrength);
}

double strength_outside(const Picture& picture) {
  return std::max(std::max(picture.width, picture.height) / 32.0, kLeastStrength);
}

Box with_margin(const Box& box, double margin) {
  const auto share_of = [&](std::int64_t side) {
    constexpr double kSlack = 1e-6;  // Or a tenth of 30 would be rounded up to 4.
    constexpr double kPastAnyPicture = 1e10;
    return static_cast<std::int64_t>(
        std::ceil(std::min(margin * static_cast<double>(side), kPastAnyPicture) - kSlack));
  };
  return box.grown(share_of(box.width), share_of(box.height));
}

/// What a frame's own detections ask to have hidden.
std::vector<HiddenBox> boxes_to_hide(const Sightings& sightings, const Picture& picture,
                                     double margin) {
  std::vector<HiddenBox> boxes;
  for (const auto& [label, outline, shown] : sightings.all) {
    const Box box = outline ? outline->bounds() : Box::of(shown);
    const Rect pixels =
        joined(shown, with_margin(box, outline ? margin : 0).within(picture.bounds()));
    if (!is_empty(pixels)) {
      boxes.push_back({pixels, strength_inside(box)});
    }
  }
  if (sightings.has_unread) {
    boxes.push_back({picture.bounds(), strength_outside(picture)});
  }
  return boxes;
}

BlurSettings blur_settings(const Settings& settings, const Treatment& treatment) {
  BlurSettings blur{.mode = settings.mode,
                    .amount = settings.amount,
                    .fill_argb = settings.fill_argb,
                    .region = treatment.region};
  if (settings.chooses_strength() && treatment.strength > 0) {
    blur.sigma = treatment.strength;
    blur.block_size = static_cast<int>(std::ceil(std::min<double>(treatment.strength, kMaxSide)));
  }
  blur.sigma = settings.sigma >= 0 ? settings.sigma : blur.sigma;
  blur.block_size = settings.block_size > 0 ? settings.block_size : blur.block_size;
  return blur;
}

class BlurFilter final : public TunedFilter<Settings, blur_properties::kProperties> {
 public:
  void stop() noexcept override {
    stream_.reset();
    forget_boxes();
    told_ = {};
    has_hidden_ = false;
  }

  void configure(const VideoStream& in) override {
    TunedFilter::configure(in);
    if (stream_ && stream_->picture.bounds() != in.picture.bounds()) {
      forget_boxes();
    }
    stream_ = in;
  }

  [[nodiscard]] Owned<GstEvent> downstream_event(Owned<GstEvent> event) override {
    const GstEventType type = GST_EVENT_TYPE(event.get());
    if (type == GST_EVENT_FLUSH_STOP) {
      forget_boxes();
    } else if (identity_.changes_with(event.get())) {
      forget_boxes();
      has_hidden_ = told_.nothing_hidden = false;
    } else if (type == GST_EVENT_EOS && settings().region_in_use() == BlurRegion::inside &&
               !has_hidden_) {
      warn_once(told_.nothing_hidden,
                "The stream has ended and nothing was hidden. Check the detector, the elements "
                "after it, roi-type, boxes and sigma");
    }
    return event;
  }

  /// A frame that is dropped for being late is never treated, and its boxes must still be held.
  void note_arrival(GstBuffer* buffer, GstClockTime time) override {
    const std::optional<Arrival> dropped = std::exchange(untreated_, std::nullopt);
    if (!stream_ || settings().region_in_use() != BlurRegion::inside) {
      return;
    }
    if (dropped) {
      hold(boxes_to_hide(picked(dropped->sightings), stream_->picture, settings().margin),
           dropped->time);
    }
    untreated_ = {Sightings::of(buffer, *stream_), time};
  }

  [[nodiscard]] bool needs_new_plan(const FrameInfo& frame) override {
    return treat(frame) || TunedFilter::needs_new_plan(frame);
  }

  /// Filtering a whole frame spreads a face too, which a later cudablur must know.
  void before_push(const FrameInfo& frame, GstBuffer* output) override {
    if (is_neutral() || treatment_.region != BlurRegion::all || settings().mode == BlurMode::fill) {
      return;
    }
    const Picture& picture = frame.out.picture;
    const int reach = blur_reach(blur_settings(settings(), treatment_));
    Sightings sightings = Sightings::of(output, frame.out);
    for (Sighting& sighting : sightings.all) {
      if (!is_empty(sighting.shown)) {
        sighting.shown = Box::of(sighting.shown).grown(reach, reach).within(picture.bounds());
      }
    }
    sightings.note_on(output, picture);
  }

 private:
  /// What has been warned of already.
  struct Told {
    bool too_many = false;
    bool unread = false;
    bool too_light = false;
    bool nothing_hidden = false;
  };

  struct Arrival {
    Sightings sightings;
    GstClockTime time = GST_CLOCK_TIME_NONE;
  };

  const char* after_setting(std::string_view name, Settings& wanted) override {
    if (name == "boxes") {
      wanted.boxes_fault =
          fault_of([&] { wanted.last_good_boxes = read_boxes(wanted.boxes.value_or("")); });
    } else if (name == "roi-type") {
      wanted.labels = LabelFilter(wanted.roi_type.value_or(""));
    }
    return nullptr;
  }

  void adopt(Settings& next) override { complain_of(next.boxes_fault); }

  [[nodiscard]] bool is_neutral() const override {
    const Settings& now = settings();
    return (now.mode == BlurMode::gaussian && now.sigma == 0) ||
           (now.mode == BlurMode::sharpen && (now.sigma == 0 || now.amount == 0));
  }

  Operation plan(const FrameInfo& frame) override {
    return blur_operation(frame.in.picture, blur_settings(settings(), treatment_), treatment_.boxes,
                          frame.interlaced);
  }

  /// Decides the frame's treatment, and says whether that is another than the last frame's.
  bool treat(const FrameInfo& frame) {
    if (is_neutral()) {
      return false;
    }
    untreated_.reset();
    Treatment next = treatment_for(frame);
    if (!settings().chooses_strength()) {
      next.strength = 0;
    }
    return std::exchange(treatment_, std::move(next)) != treatment_;
  }

  Treatment treatment_for(const FrameInfo& frame) {
    const Settings& now = settings();
    const Picture& picture = frame.in.picture;
    const Sightings sightings = picked(Sightings::of(frame.input, frame.in));
    if (now.region_in_use() == BlurRegion::all) {
      if (now.region == RegionChoice::automatic && now.chooses_strength() &&
          (sightings.has_unread || !sightings.all.empty())) {
        warn_once(told_.too_light,
                  "Frames have detected boxes, but are treated whole and too lightly to hide "
                  "anything. Set region=inside to hide the boxes");
      }
      return {};
    }
    Treatment treatment = now.region_in_use() == BlurRegion::inside
                              ? inside(sightings, picture, frame.running_time)
                              : outside(sightings, picture);
    if (needs_whole_frame(sightings)) {
      treatment = {BlurRegion::inside,
                   {picture.bounds()},
                   std::max(treatment.strength, strength_outside(picture))};
    }
    has_hidden_ = has_hidden_ || !treatment.boxes.empty();
    return treatment;
  }

  Treatment inside(const Sightings& sightings, const Picture& picture, GstClockTime time) {
    std::vector<HiddenBox> boxes = boxes_to_hide(sightings, picture, settings().margin);
    if (hold(boxes, time)) {
      boxes.clear();
      held_.append_to(boxes);
    }
    for (const Box& box : settings().last_good_boxes) {
      boxes.push_back({box.within(picture.bounds()), strength_inside(box)});
    }
    Treatment treatment{.region = BlurRegion::inside};
    for (const auto& [pixels, strength] : boxes) {
      if (const Rect part = shared_part(pixels, picture.bounds()); !is_empty(part)) {
        treatment.boxes.push_back(part);
        treatment.strength = std::max(treatment.strength, strength);
      }
    }
    return treatment;
  }

  [[nodiscard]] Treatment outside(const Sightings& sightings, const Picture& picture) const {
    Treatment treatment{.region = BlurRegion::outside, .strength = strength_outside(picture)};
    for (const Sighting& sighting : sightings.all) {
      if (sighting.outline) {
        treatment.boxes.push_back(sighting.outline->bounds().within(picture.bounds()));
      }
    }
    for (const Box& box : settings().last_good_boxes) {
      treatment.boxes.push_back(box.within(picture.bounds()));
    }
    return treatment;
  }

  bool needs_whole_frame(const Sightings& sightings) {
    if (sightings.has_unread) {
      warn_once(told_.unread,
                "A frame has an analytics meta, which this build cannot read. Each such frame is "
                "treated as a whole. Build with gstreamer-analytics-1.0");
      return true;
    }
    if (sightings.all.size() + settings().last_good_boxes.size() > kMostBoxes) {
      warn_once(told_.too_many, "A frame has more than " + std::to_string(kMostBoxes) +
                                    " boxes. Each such frame is treated as a whole");
      return true;
    }
    return false;
  }

  [[nodiscard]] Sightings picked(Sightings sightings) const {
    std::erase_if(sightings.all, [&](const Sighting& sighting) {
      return !settings().labels.picks(sighting.label);
    });
    return sightings;
  }

  /// Says whether a frame of this time holds boxes at all.
  bool hold(const std::vector<HiddenBox>& boxes, GstClockTime time) {
    if (!GST_CLOCK_TIME_IS_VALID(time) || settings().hold == 0) {
      return false;
    }
    held_.expire(time, settings().hold);
    held_.add(boxes, time);
    return true;
  }

  void forget_boxes() {
    held_.clear();
    untreated_.reset();
  }

  StreamIdentity identity_;
  std::optional<VideoStream> stream_;
  std::optional<Arrival> untreated_;  // The last buffer, until it is treated.
  HeldBoxes held_;
  Treatment treatment_;
  Told told_;
  bool has_hidden_ = false;
};

constexpr FilterClass kBlur{
    .type_name = "GstCudaBlur",
    .long_name = "CUDA blur",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Blurs, sharpens, pixelates or fills video, or regions of it",
};

}  // namespace

GType register_blur() {
  return register_filter<BlurFilter>(kBlur);
}

}  // namespace cudafilters
