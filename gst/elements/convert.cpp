/**
 * SECTION:element-cudavideoconvert
 * @title: cudavideoconvert
 *
 * Stands video upright, and crops, scales and converts it, with borders to keep its shape. HDR
 * becomes SDR where the output has 8 bits. It takes the place of `videocrop ! videoflip !
 * videoconvertscale`.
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
#include <cstdint>
#include <string_view>
#include <utility>

#include "core/ops/convert.hpp"
#include "gst/base/turning_filter.hpp"
#include "gst/caps/converted_caps.hpp"
#include "gst/elements/elements.hpp"
#include "gst/metas/notes.hpp"

namespace cudafilters {
namespace {

struct ConvertOptions : Margins {
  VideoDirection::Method direction = GST_VIDEO_ORIENTATION_AUTO;
  Method method = ConvertSettings{}.method;
  bool adds_borders = true;
  bool crops_to_fill = false;
  std::uint32_t border_argb = ConvertSettings{}.border_argb;
  AlphaMode alpha_mode = ConvertSettings{}.alpha_mode;
  LightMode light_mode = ConvertSettings{}.light_mode;
  bool notes_placement = false;
};
using ConvertRow = Property<ConvertOptions>;

constexpr std::array<GEnumValue, 6> kScalingMethods{
    choice(Method::nearest, "nearest", "The closest sample"),
    choice(Method::area, "area", "The mean of the area that a sample covers"),
    choice(Method::bilinear, "bilinear", "Linear"),
    choice(Method::bicubic, "bicubic", "Cubic (Catmull-Rom)"),
    choice(Method::lanczos, "lanczos", "Lanczos, with three lobes")};

constexpr std::array<GEnumValue, 3> kAlphaModes{
    choice(AlphaMode::drop, "drop", "Show every pixel as it is"),
    choice(AlphaMode::blend, "blend", "Lay the picture over the border color")};

constexpr std::array<GEnumValue, 3> kLightModes{
    choice(LightMode::convert, "convert", "Convert transfer and primaries, and map HDR's tones"),
    choice(LightMode::relabel, "relabel", "Change only their labels")};

constexpr std::array kConvertProperties{
    ConvertRow::of<&ConvertOptions::direction>(kAutomaticDirectionProperty),
    ConvertRow::of<&ConvertOptions::method>(
        {.name = "method",
         .nick = "Method",
         .blurb = "How to scale. All but nearest are antialiased",
         .type_name = "GstCudaVideoConvertMethod",
         .values = kScalingMethods.data()}),
    ConvertRow::of<&ConvertOptions::adds_borders>(
        {"add-borders", "Add borders",
         "Add borders where needed to keep the display aspect ratio"}),
    ConvertRow::of<&ConvertOptions::crops_to_fill>(
        {"crop-to-fill", "Crop to fill",
         "Cut the middle of the picture to the output's shape, in place of borders"}),
    ConvertRow::of<&ConvertOptions::border_argb>(
        {"border-color", "Border color", "The borders' color, as 0xAARRGGBB"}),
    ConvertRow::of<&ConvertOptions::alpha_mode>(
        {.name = "alpha-mode",
         .nick = "Alpha mode",
         .blurb = "What becomes of alpha if the output has none",
         .type_name = "GstCudaVideoConvertAlphaMode",
         .values = kAlphaModes.data()}),
    ConvertRow::of<&ConvertOptions::light_mode>(
        {.name = "color-mode",
         .nick = "Color mode",
         .blurb = "What to do where the two sides' transfer or primaries differ",
         .type_name = "GstCudaVideoConvertColorMode",
         .values = kLightModes.data()}),
    ConvertRow::of<&ConvertOptions::notes_placement>(
        {.name = "note-placement",
         .nick = "Note placement",
         .blurb = "Note on each frame the way back from its pixels to the input's",
         .flags = kSetAnyTime}),
    ConvertRow::of<&Margins::left>(
        {"left", "Left", "Pixels to crop at the left, or -1 for what the output's size asks", -1,
         G_MAXINT}),
    ConvertRow::of<&Margins::right>(
        {"right", "Right", "Pixels to crop at the right, or -1 for what the output's size asks", -1,
         G_MAXINT}),
    ConvertRow::of<&Margins::top>(
        {"top", "Top", "Pixels to crop at the top, or -1 for what the output's size asks", -1,
         G_MAXINT}),
    ConvertRow::of<&Margins::bottom>(
        {"bottom", "Bottom", "Pixels to crop at the bottom, or -1 for what the output's size asks",
         -1, G_MAXINT}),
};

class Convert final : public TurningFilter,
                      public PropertyTable<ConvertOptions, kConvertProperties> {
 public:
  // Fields wait for a deinterlacer, which often stands behind a converter.
  Convert()
      : TurningFilter(ConvertOptions{}.direction, VideoDirection::SidewaysFields::leave_with_tag) {}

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
    const ConvertOptions options = wanted();
    notes_placement_ = options.notes_placement;
    return convert_operation(frame.in.picture, frame.out.picture,
                             {.placement = frame.placement,
                              .method = options.method,
                              .border_argb = options.border_argb,
                              .interlaced = frame.interlaced,
                              .alpha_mode = options.alpha_mode,
                              .light_mode = options.light_mode});
  }

  void before_push(const FrameInfo& frame, GstBuffer* output) override {
    TurningFilter::before_push(frame, output);
    if (notes_placement_) {
      note_placement(output, frame.in.picture, frame.placement);
    }
  }

 private:
  const char* after_setting(std::string_view /*name*/, ConvertOptions& options) override {
    direction().set(options.direction);
    return nullptr;
  }

  [[nodiscard]] Effect effect_of(VideoDirection::Turns turns) const override {
    const ConvertOptions options = wanted();
    return {.orientation = turns.done,
            .crop = {options.left, options.right, options.top, options.bottom},
            .upright = turns.upright,
            .adds_borders = options.adds_borders,
            .crops_to_fill = options.crops_to_fill,
            .converts_light = options.light_mode == LightMode::convert,
            .takes_any_size = true,
            .can_trim = true};
  }

  bool notes_placement_ = false;  // For the streaming thread.
};

constexpr FilterClass kConvert{
    .type_name = "GstCudaVideoConvert",
    .long_name = "CUDA video converter and scaler",
    // Not "Converter", or autovideoconvert would start to use it in pipelines that never asked.
    .classification = "Filter/Colorspace/Scaler/Video/Hardware",
    .description = "Crops, turns, scales and converts video",
    .takes = any_format,
};

}  // namespace

GType register_convert() {
  return with_video_direction(register_filter<Convert>(kConvert));
}

}  // namespace cudafilters
