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

#include <array>
#include <optional>

#include "gst/base/loader.hpp"
#include "gst/base/tuned_filter.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

/// At most one of `location` and `intrinsics` is set.
struct Settings {
  OptionalText location;
  int camera = 0;
  OptionalText intrinsics;
  OptionalText distortion;
  LensModel model = LensModel::brown;
  double zoom = 1;
  std::uint32_t border_argb = 0xff000000;
};
using Row = Property<Settings>;

constexpr std::array<GEnumValue, 3> kModels{
    choice(LensModel::brown, "brown", "Brown-Conrady, as OpenCV's usual model"),
    choice(LensModel::fisheye, "fisheye", "Equidistant, as OpenCV's fisheye")};

constexpr std::array kProperties{
    Row::of<&Settings::location>(
        {"location", "Location", "A YAML calibration from ROS, OpenCV or Kalibr"}),
    Row::of<&Settings::camera>(
        {"camera", "Camera", "Which of the file's cameras, from 0", 0, G_MAXINT}),
    Row::of<&Settings::intrinsics>(
        {"intrinsics", "Intrinsics", "fx,fy,cx,cy in pixels, in place of a file"}),
    Row::of<&Settings::distortion>({"distortion", "Distortion",
                                    "With intrinsics: k1,k2,p1,p2,k3,... or a fisheye's k1 to k4"}),
    Row::of<&Settings::model>({.name = "model",
                               .nick = "Model",
                               .blurb = "With intrinsics: what the distortion's numbers mean",
                               .type_name = "GstCudaLensModel",
                               .values = kModels.data()}),
    Row::of<&Settings::zoom>({"zoom", "Zoom", "Multiplies the new focal lengths", 0.1, 10}),
    Row::of<&Settings::border_argb>(
        {"border-color", "Border color", "Of what the camera did not see, as 0xAARRGGBB"}),
};

class Undistort final : public TunedFilter<Settings, kProperties> {
 public:
  [[nodiscard]] Effect effect() const override { return {.changes_colours = false}; }

  void start(Backend& backend) override {
    TunedFilter::start(backend);
    // Not while playing, when the intrinsics may be the next property set.
    if (settings().distortion && !settings().intrinsics && !settings().location) {
      reporter().warn(Error(Error::Kind::bad_setting,
                            "The distortion has no effect until intrinsics is set too"));
    }
  }

  void configure(const VideoStream& in) override {
    picture_ = in.picture;
    // A file may come ahead of the caps that it is for.
    if (latest_ && Lens::fits(*latest_, in.picture)) {
      in_use_ = latest_;
    }
    if (in_use_) {
      Lens::require_fit(*in_use_, in.picture);
    }
    TunedFilter::configure(in);
    loader_.play(reporter());
  }

  void stop() noexcept override {
    loader_.stop();
    picture_.reset();
  }

  [[nodiscard]] Bending bending() const override {
    return in_use_ && lens_ ? Bending([&lens = *lens_](const Rect& box) { return lens.move(box); })
                            : nullptr;
  }

 private:
  const char* after_setting(std::string_view name, Settings& wanted) override {
    const char* cleared = nullptr;
    if (wanted.location && wanted.intrinsics) {
      cleared = name == "location" ? "intrinsics" : "location";
      (name == "location" ? wanted.intrinsics : wanted.location).reset();
    }
    if (!wanted.location) {
      loader_.cancel();
    } else if (name == "location" || name == "camera") {
      loader_.load([path = *wanted.location, camera = wanted.camera] {
        return Calibration::from_file(path, camera);
      });
    }
    return cleared;
  }

  void adopt(Settings& next) override {
    if (next.intrinsics) {
      attempt([&] {
        use(Calibration::from_lists(next.intrinsics.value_or(""), next.distortion.value_or(""),
                                    next.model));
      });
    } else if (!next.location) {
      use(std::nullopt);
    }
  }

  bool adopt_file() override {
    const std::optional<Calibration> loaded = loader_.take();
    return loaded && attempt([&] { use(loaded); });
  }

  void use(const std::optional<Calibration>& calibration) {
    latest_ = calibration;
    if (calibration && picture_) {
      Lens::require_fit(*calibration, *picture_);
    }
    in_use_ = calibration;
  }

  [[nodiscard]] bool is_neutral() const override { return !in_use_; }

  Operation plan(const FrameInfo& frame) override {
    if (frame.interlaced) {
      refuse_input("An interlaced frame cannot be undistorted: deinterlace first");
    }
    return lens_.emplace(in_use_.value_or(Calibration{}), frame.in.picture, settings().zoom)
        .operation(settings().border_argb);
  }

  Loader<Calibration> loader_;
  std::optional<Picture> picture_;
  std::optional<Calibration> latest_;
  std::optional<Calibration> in_use_;
  std::optional<Lens> lens_;
};

constexpr FilterClass kLens{
    .type_name = "GstCudaLens",
    .long_name = "CUDA lens correction",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Undoes a lens's distortion, by a camera's calibration",
    .create = make_filter<Undistort>,
    .install_properties = Undistort::install_properties,
};

}  // namespace

GType register_lens() {
  return register_filter_type(kLens);
}

}  // namespace cudafilters
