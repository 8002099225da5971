/**
 * SECTION:element-cudavideoconvert
 * @title: cudavideoconvert
 *
 * Stands video upright, and crops, scales and converts it in one pass, with borders to keep its
 * shape. It takes the place of `videocrop ! videoflip ! videoconvertscale`.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudavideoconvert !
 * video/x-raw,width=640,height=640,pixel-aspect-ratio=1/1 ! autovideosink
 * ]|
 *
 * Since: 0.1
 */
#include <array>
#include <atomic>
#include <utility>

#include "core/ops/convert.hpp"
#include "gst/base/properties.hpp"
#include "gst/base/turning_filter.hpp"
#include "gst/caps/converted_caps.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

enum Property : guint {
  kDirection = Backend::kFirstOwnProperty,
  kMethod,
  kAddBorders,
  kBorderColor,
  kLeft,
  kRight,
  kTop,
  kBottom,
};

constexpr ConvertSettings kDefaults;

class Convert final : public TurningFilter {
 public:
  // Fields wait for a deinterlacer, which often stands behind a converter.
  Convert()
      : TurningFilter(GST_VIDEO_ORIENTATION_AUTO, VideoDirection::SidewaysFields::leave_with_tag) {}

  const char* set_property(guint id, const GValue* value) override {
    switch (id) {
      case kDirection:
        direction().set(value);
        break;
      case kMethod:
        method_ = static_cast<Method>(g_value_get_enum(value));
        break;
      case kAddBorders:
        adds_borders_ = g_value_get_boolean(value) != FALSE;
        break;
      case kBorderColor:
        border_argb_ = g_value_get_uint(value);
        break;
      default:
        crop_.at(id - kLeft) = g_value_get_int(value);
    }
    return nullptr;
  }

  void get_property(guint id, GValue* value) const override {
    switch (id) {
      case kDirection:
        return direction().get(value);
      case kMethod:
        return g_value_set_enum(value, static_cast<int>(method_.load()));
      case kAddBorders:
        return g_value_set_boolean(value, adds_borders_ ? TRUE : FALSE);
      case kBorderColor:
        return g_value_set_uint(value, border_argb_);
      default:
        return g_value_set_int(value, crop_.at(id - kLeft));
    }
  }

  /// Any caps will do for any turn, but a crop may only fit the picture once it is upright.
  [[nodiscard]] std::optional<Effect> foreseen_effect() const override {
    return effect().crop != Margins{} ? TurningFilter::foreseen_effect() : std::nullopt;
  }

  [[nodiscard]] Owned<GstCaps> other_side(GstPadDirection /*side*/, const GstStructure* structure,
                                          const Effect& effect, Labels labels) const override {
    return caps_of(possible_after_conversion(structure, effect.orientation, labels));
  }

  [[nodiscard]] std::vector<Output> outputs(const Input& input) const override {
    std::vector<Output> any;
    any.emplace_back(
        possible_after_conversion(input.structure, input.effect.orientation, Labels::any));
    return any;
  }

  [[nodiscard]] Owned<GstCaps> fixate(const Input& input, Owned<GstCaps> possible) const override {
    return closest_conversion(input, std::move(possible));
  }

  [[nodiscard]] bool keeps_pixels(const VideoStream& in, const VideoStream& out,
                                  const Effect& effect) const override {
    return changes_nothing(in, out, effect);
  }

  Operation operation(const FrameInfo& frame) override {
    refuse_sideways_fields(frame);
    return convert_operation(frame.in.picture, frame.out.picture,
                             {.placement = frame.placement,
                              .method = method_,
                              .border_argb = border_argb_,
                              .interlaced = frame.interlaced});
  }

 private:
  [[nodiscard]] Effect effect_of(VideoDirection::Turns turns) const override {
    return {.orientation = turns.done,
            .crop = {crop_[0], crop_[1], crop_[2], crop_[3]},
            .upright = turns.upright,
            .adds_borders = adds_borders_,
            .takes_any_size = true,
            .can_trim = true};
  }

  std::atomic<Method> method_ = kDefaults.method;
  std::atomic<bool> adds_borders_ = true;
  std::atomic<guint> border_argb_ = kDefaults.border_argb;
  std::array<std::atomic<int>, 4> crop_{};
};

void install_properties(GObjectClass* object_class) {
  static constexpr std::array<GEnumValue, 6> kMethods{{
      {static_cast<int>(Method::nearest), "The closest sample", "nearest"},
      {static_cast<int>(Method::area), "The mean of the area that a sample covers", "area"},
      {static_cast<int>(Method::bilinear), "Linear", "bilinear"},
      {static_cast<int>(Method::bicubic), "Cubic (Catmull-Rom)", "bicubic"},
      {static_cast<int>(Method::lanczos), "Lanczos, with three lobes", "lanczos"},
  }};
  g_object_class_install_property(object_class, kDirection, automatic_direction_property());
  g_object_class_install_property(
      object_class, kMethod,
      g_param_spec_enum("method", "Method", "How to scale. All but nearest are antialiased",
                        register_enum("GstCudaVideoConvertMethod", kMethods.data()),
                        static_cast<int>(kDefaults.method), kControllable));
  g_object_class_install_property(
      object_class, kAddBorders,
      g_param_spec_boolean("add-borders", "Add borders",
                           "Add borders where needed to keep the display aspect ratio", TRUE,
                           kControllable));
  g_object_class_install_property(
      object_class, kBorderColor,
      g_param_spec_uint("border-color", "Border color", "The borders' color, as 0xAARRGGBB", 0,
                        G_MAXUINT32, kDefaults.border_argb, kControllable));
  const auto install_crop = [&](Property id, const char* name, const char* nick,
                                const char* blurb) {
    g_object_class_install_property(
        object_class, id, g_param_spec_int(name, nick, blurb, 0, G_MAXINT, 0, kControllable));
  };
  install_crop(kLeft, "left", "Left", "Pixels to crop at the left");
  install_crop(kRight, "right", "Right", "Pixels to crop at the right");
  install_crop(kTop, "top", "Top", "Pixels to crop at the top");
  install_crop(kBottom, "bottom", "Bottom", "Pixels to crop at the bottom");
}

constexpr FilterClass kConvert{
    .type_name = "GstCudaVideoConvert",
    .long_name = "CUDA video converter and scaler",
    // Not "Converter", or autovideoconvert would start to use it in pipelines that never asked.
    .classification = "Filter/Colorspace/Scaler/Video/Hardware",
    .description = "Crops, turns, scales and converts video",
    .takes = any_format,
    .create = make_filter<Convert>,
    .install_properties = install_properties,
};

}  // namespace

GType register_convert() {
  return with_video_direction(register_filter_type(kConvert));
}

}  // namespace cudafilters
