/**
 * SECTION:element-cudalens
 * @title: cudalens
 *
 * Undoes a lens's distortion, by a calibration from ROS, OpenCV or Kalibr.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 v4l2src ! cudalens location=camera.yaml ! cudavideoconvert ! autovideosink
 * ]|
 *
 * Since: 0.1
 */
#include "core/ops/lens.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "gst/base/loader.hpp"
#include "gst/base/warping_filter.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

/// A calibration that the properties asked for, or none at all. Later choices have higher numbers.
struct Choice {
  std::uint64_t number = 0;
  std::optional<Calibration> calibration;
};

/// At most one of `location` and `intrinsics` is set.
struct LensSettings {
  OptionalText location;
  int camera = 0;
  OptionalText intrinsics;
  OptionalText distortion;
  LensModel model = LensModel::brown;
  double zoom = 1;
  std::uint32_t border_argb = 0xff000000;

  std::uint64_t choices = 0;
  /// The last good choice that needs no file. A bad one may follow before a frame sees it.
  Choice typed;

  [[nodiscard]] std::optional<Calibration> typed_calibration() const {
    if (!intrinsics) {
      return std::nullopt;
    }
    return Calibration::from_lists(*intrinsics, distortion.value_or(""), model);
  }
};
using LensRow = Property<LensSettings>;

constexpr std::array<GEnumValue, 3> kModels{
    choice(LensModel::brown, "brown", "Brown-Conrady, as OpenCV's usual model"),
    choice(LensModel::fisheye, "fisheye", "Equidistant, as OpenCV's fisheye")};

constexpr std::array kLensProperties{
    LensRow::of<&LensSettings::location>(
        {"location", "Location", "A calibration file from ROS, OpenCV or Kalibr"}),
    LensRow::of<&LensSettings::camera>(
        {"camera", "Camera", "Which of the file's cameras, from 0", 0, G_MAXINT}),
    LensRow::of<&LensSettings::intrinsics>(
        {"intrinsics", "Intrinsics", "fx,fy,cx,cy in pixels, in place of a file"}),
    LensRow::of<&LensSettings::distortion>(
        {"distortion", "Distortion",
         "With intrinsics: k1,k2,p1,p2,k3,... or a fisheye's k1 to k4"}),
    LensRow::of<&LensSettings::model>(
        {.name = "model",
         .nick = "Model",
         .blurb = "What the distortion's numbers mean, unless a file says",
         .type_name = "GstCudaLensModel",
         .values = kModels.data()}),
    LensRow::of<&LensSettings::zoom>({"zoom", "Zoom", "Multiplies the new focal lengths", 0.1, 10}),
    LensRow::of<&LensSettings::border_argb>(
        {"border-color", "Border color", "Of what the camera did not see, as 0xAARRGGBB"}),
};

class Undistort final : public WarpingFilter<LensSettings, kLensProperties> {
 public:
  void start(Backend& backend) override {
    WarpingFilter::start(backend);
    // Not while playing, when the intrinsics may be the next property set.
    if (settings().distortion && !settings().intrinsics && !settings().location) {
      reporter().warn(Error(Error::Kind::bad_setting,
                            "The distortion has no effect until intrinsics is set too"));
    }
  }

  void configure(const VideoStream& in) override {
    picture_ = in.picture;
    // A file may come ahead of the caps that it is for.
    if (fits(latest_)) {
      use(latest_, settings().model);
    }
    if (in_use_) {
      require_fit(*in_use_, in.picture);
    }
    WarpingFilter::configure(in);
    loader_.play(reporter());
  }

  void stop() noexcept override {
    loader_.stop();
    picture_.reset();
    latest_ = {};
    chosen_ = {};
    in_use_.reset();
  }

 private:
  const char* after_setting(std::string_view name, LensSettings& wanted) override {
    const char* cleared = nullptr;
    if (wanted.location && wanted.intrinsics) {
      cleared = name == "location" ? "intrinsics" : "location";
      (name == "location" ? wanted.intrinsics : wanted.location).reset();
    }
    if (!wanted.location) {
      choose_typed(wanted);
    } else if (name == "location" || name == "camera") {
      loader_.load([number = ++wanted.choices, path = *wanted.location, camera = wanted.camera] {
        return Choice{number, Calibration::from_file(path, camera)};
      });
    }
    return cleared;
  }

  void choose_typed(LensSettings& wanted) {
    try {
      wanted.typed = {++wanted.choices, wanted.typed_calibration()};
    } catch (const Error&) {
      return;  // `adopt` reports it, unless the next property mends it.
    }
    loader_.cancel();
  }

  void adopt(LensSettings& next) override {
    if (next.typed.number > chosen_.number) {
      use(next.typed, next.model);
    }
    // The model may be meant for a file that is still on its way.
    const bool awaits_file = next.choices > std::max(settings().choices, latest_.number);
    if (next.intrinsics) {
      attempt([&] { static_cast<void>(next.typed_calibration()); });
    } else if (next.model != settings().model && !awaits_file) {
      use(fits(latest_) ? latest_ : chosen_, next.model);
    }
  }

  bool adopt_file() override {
    return loader_.take_if([&](const Choice& loaded) { return use(loaded, settings().model); });
  }

  [[nodiscard]] bool fits(const Choice& choice) const {
    return choice.calibration && picture_ && is_made_for(*choice.calibration, *picture_);
  }

  /// Says whether the choice suits the model and the caps. If not, the one in use goes on.
  bool use(const Choice& choice, LensModel model) {
    if (choice.number > latest_.number) {
      latest_ = choice;
    }
    return attempt([&] {
      if (choice.calibration && picture_) {
        require_fit(*choice.calibration, *picture_);
      }
      in_use_ = choice.calibration ? std::optional(choice.calibration->with_default_model(model))
                                   : std::nullopt;
      chosen_ = choice;
    });
  }

  [[nodiscard]] bool is_neutral() const override { return !in_use_; }

  Operation plan(const FrameInfo& frame) override {
    if (frame.interlaced) {
      refuse_input("An interlaced frame cannot be undistorted: put cudavideodeinterlace first");
    }
    return warp(undistortion(in_use_.value_or(Calibration{}), frame.in.picture, settings().zoom),
                settings().border_argb);
  }

  Loader<Choice> loader_;
  std::optional<Picture> picture_;
  Choice latest_;  // It may be waiting for other caps, or another model.
  Choice chosen_;
  std::optional<Calibration> in_use_;  // That of `chosen_`, with its model.
};

constexpr FilterClass kLens{
    .type_name = "GstCudaLens",
    .long_name = "CUDA lens correction",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Undoes a lens's distortion, by a camera's calibration",
};

}  // namespace

GType register_lens() {
  return register_filter<Undistort>(kLens);
}

}  // namespace cudafilters
