/**
 * SECTION:element-cudaoverlay
 * @title: cudaoverlay
 *
 * Draws a PNG, a detector's boxes, and the text of elements such as `timeoverlay` before it.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! timeoverlay ! cudaoverlay location=logo.png x=-17 y=16 !
 * cudavideoconvert ! autovideosink
 * ]|
 *
 * Since: 0.2
 */
#include "core/ops/overlay.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gst/base/loader.hpp"
#include "gst/base/tuned_filter.hpp"
#include "gst/elements/elements.hpp"
#include "gst/elements/overlay/box_marker.hpp"
#include "gst/elements/overlay/compositions.hpp"
#include "gst/metas/analytics.hpp"

namespace cudafilters {
namespace {

constexpr std::size_t kMostDrawnBoxes = 4096;

struct OverlaySettings : BoxStyle {
  OptionalText location;
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
  double alpha = 1;
  bool draws_boxes = true;

  [[nodiscard]] Box place_of(const Sprite& sprite, const Picture& picture) const {
    const auto side = [](int wanted, int own, int other_wanted, int other_own) -> std::int64_t {
      if (wanted > 0 || other_wanted == 0) {
        return wanted > 0 ? wanted : own;
      }
      return std::max(std::lround(static_cast<double>(own) * other_wanted / other_own), 1L);
    };
    const std::int64_t across = side(width, sprite.width, height, sprite.height);
    const std::int64_t down = side(height, sprite.height, width, sprite.width);
    return {x >= 0 ? x : picture.width - across + x + 1, y >= 0 ? y : picture.height - down + y + 1,
            across, down};
  }
};
using OverlayRow = Property<OverlaySettings>;

constexpr std::array kOverlayProperties{
    OverlayRow::of<&OverlaySettings::location>({"location", "Location", "A PNG file to draw"}),
    OverlayRow::of<&OverlaySettings::x>(
        {"x", "X", "Of the picture, from the left. If negative from the right, which -1 touches",
         -kMaxSide, kMaxSide}),
    OverlayRow::of<&OverlaySettings::y>(
        {"y", "Y", "Of the picture, from the top. If negative from the bottom, which -1 touches",
         -kMaxSide, kMaxSide}),
    OverlayRow::of<&OverlaySettings::width>(
        {"width", "Width", "Of the picture (0 = its own, or by the height)", 0, kMaxSide}),
    OverlayRow::of<&OverlaySettings::height>(
        {"height", "Height", "Of the picture (0 = its own, or by the width)", 0, kMaxSide}),
    OverlayRow::of<&OverlaySettings::alpha>({"alpha", "Alpha", "Fades the picture", 0, 1}),
    OverlayRow::of<&OverlaySettings::draws_boxes>(
        {"draw-boxes", "Draw boxes", "Outline regions of interest and analytics boxes"}),
    OverlayRow::of<&OverlaySettings::line_width>(
        {"line-width", "Line width", "Of a box's outline, in pixels", 0, kMaxSide}),
    OverlayRow::of<&OverlaySettings::draws_labels>(
        {"draw-labels", "Draw labels", "Write each box's type and confidence on it"}),
};

class OverlayFilter final : public TunedFilter<OverlaySettings, kOverlayProperties> {
 public:
  [[nodiscard]] Effect effect() const override { return {.changes_colours = false}; }

  void configure(const VideoStream& in) override {
    TunedFilter::configure(in);
    picture_ = in.picture;
    overlay_.emplace(in.picture);
    loader_.play(reporter());
  }

  void stop() noexcept override {
    loader_.stop();
    logo_.reset();
    overlay_.reset();
    boxes_ = {};
    compositions_ = {};
    marks_.clear();
    has_warned_ = false;
  }

  /// Downstream holds upstream's own buffers while there is nothing to draw.
  void add_to_proposal(GstQuery* query, GstQuery* decided) override {
    gst_query_add_allocation_meta(query, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, nullptr);
    add_held_buffers(query, decided);
  }

  [[nodiscard]] bool leaves_alone(GstBuffer* input) const override {
    const auto shows = [&](const Sprite& sprite) {
      const Box place = settings().place_of(sprite, picture_);
      return shows_in(PlacedSprite{sprite, place, logo_opacity()}, picture_);
    };
    const bool has_logo = logo_ && shows(logo_->whole());
    return !has_logo && gst_buffer_get_video_overlay_composition_meta(input) == nullptr &&
           (!settings().draws_boxes ||
            (detections_of(input).empty() && !analytics::is_unread_in(input)));
  }

  [[nodiscard]] bool needs_new_plan(const FrameInfo& frame) override {
    std::vector<Mark> marks;
    marks.reserve(marks_.size());
    if (logo_) {
      marks.emplace_back(logo_->at(settings().place_of(logo_->whole(), picture_), logo_opacity()));
    }
    if (settings().draws_boxes) {
      boxes_.mark(detections_in(frame.input), settings(), picture_, marks);
    }
    compositions_.mark(frame.input, marks);
    return std::exchange(marks_, std::move(marks)) != marks_;
  }

  void before_push(const FrameInfo& /*frame*/, GstBuffer* output) override {
    Compositions::remove_from(output);
  }

 private:
  const char* after_setting(std::string_view name, OverlaySettings& wanted) override {
    if (name == "location") {
      loader_.load([path = wanted.location] { return path ? read_png(*path) : Sprite{}; });
    }
    return nullptr;
  }

  bool adopt_file() override {
    const std::optional<Sprite> loaded = loader_.take();
    if (loaded) {
      logo_ = loaded->pixels ? std::optional(ScalableSprite(*loaded)) : std::nullopt;
    }
    return loaded.has_value();
  }

  Operation plan(const FrameInfo& frame) override {
    // NOLINTNEXTLINE(*-unchecked-optional-access): no frame comes before its caps.
    return overlay_->operation(marks_, frame.interlaced);
  }

  [[nodiscard]] float logo_opacity() const { return static_cast<float>(settings().alpha); }

  std::vector<Detection> detections_in(GstBuffer* frame) {
    std::vector<Detection> detections = detections_of(frame);
    if (detections.size() > kMostDrawnBoxes) {
      detections.resize(kMostDrawnBoxes);
      warn_once(has_warned_, "A frame has more than " + std::to_string(kMostDrawnBoxes) +
                                 " boxes. Only that many are drawn");
    } else if (analytics::is_unread_in(frame)) {
      warn_once(has_warned_,
                "A frame has an analytics meta, whose boxes this build cannot draw. Build with "
                "gstreamer-analytics-1.0");
    }
    const Rect window = window_of(frame, picture_);
    for (Detection& detection : detections) {
      detection.outline.box.x -= window.x;
      detection.outline.box.y -= window.y;
    }
    return detections;
  }

  Loader<Sprite> loader_;
  std::optional<ScalableSprite> logo_;
  Picture picture_;
  std::optional<Overlay> overlay_;
  BoxMarker boxes_;
  Compositions compositions_;
  std::vector<Mark> marks_;  // Of the last frame that did not pass through.
  bool has_warned_ = false;
};

constexpr FilterClass kOverlay{
    .type_name = "GstCudaOverlay",
    .long_name = "CUDA overlay",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Draws a picture, detected boxes and attached text on video",
    .takes_overlays = true,
};

}  // namespace

GType register_overlay() {
  return register_filter<OverlayFilter>(kOverlay);
}

}  // namespace cudafilters
