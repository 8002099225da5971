/**
 * SECTION:element-cudademosaic
 * @title: cudademosaic
 *
 * Makes RGB of a sensor's Bayer mosaic of 8 to 16 bits, with a black level and white balance. It
 * takes the place of `bayer2rgb`.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudademosaic red-gain=1.8 ! cudavideoconvert ! autovideosink
 * ]|
 *
 * Since: 0.1
 */
#include <array>
#include <utility>
#include <vector>

#include "gst/base/bayer_caps.hpp"
#include "gst/base/tuned_filter.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

using Settings = DemosaicSettings;
using Row = Property<Settings>;

constexpr std::array<GEnumValue, 3> kMethods{
    choice(Demosaicing::malvar, "malvar", "The 5x5 filters of Malvar, He and Cutler"),
    choice(Demosaicing::bilinear, "bilinear", "The mean of the nearest samples")};
constexpr std::array<GEnumValue, 3> kTransfers{
    choice(Transfer::none, "none", "Keep the sensor's values"),
    choice(Transfer::srgb, "srgb", "Encode linear light as sRGB, for display")};

constexpr std::array kProperties{
    Row::of<&Settings::black_level>(
        {"black-level", "Black level", "The sample that means no light", 0, 65535}),
    Row::of<&Settings::red_gain>({"red-gain", "Red gain", "Multiplies red", 0, 16}),
    Row::of<&Settings::green_gain>({"green-gain", "Green gain", "Multiplies green", 0, 16}),
    Row::of<&Settings::blue_gain>({"blue-gain", "Blue gain", "Multiplies blue", 0, 16}),
    Row::of<&Settings::method>({.name = "method",
                                .nick = "Method",
                                .blurb = "How to find a pixel's other two colors",
                                .type_name = "GstCudaDemosaicMethod",
                                .values = kMethods.data()}),
    Row::of<&Settings::transfer>({.name = "transfer",
                                  .nick = "Transfer",
                                  .blurb = "The curve that the result goes through",
                                  .type_name = "GstCudaDemosaicTransfer",
                                  .values = kTransfers.data()}),
};

bool is_rgb(const Format& format) {
  return is_common(format) && format.family() == Family::rgb;
}

/// What stays the same between a mosaic and its picture.
Owned<GstStructure> renamed(const GstStructure* structure, const char* media_type) {
  Owned<GstStructure> other = copy_of(structure);
  gst_structure_set_name(other.get(), media_type);
  gst_structure_remove_fields(other.get(), "format", "colorimetry", "chroma-site", nullptr);
  return other;
}

class Demosaic final : public TunedFilter<Settings, kProperties> {
 public:
  [[nodiscard]] Effect effect() const override { return {.keeps_format = false}; }

  [[nodiscard]] Owned<GstCaps> other_side(GstPadDirection side, const GstStructure* structure,
                                          const Effect& /*effect*/,
                                          Labels /*labels*/) const override {
    return caps_of(renamed(structure, side == GST_PAD_SINK ? "video/x-raw" : kBayerMediaType));
  }

  /// A depth like the sensor's, and failing that any.
  [[nodiscard]] std::vector<Output> outputs(const Input& input) const override {
    const bool deep = input.stream.picture.format->depth > 8;
    std::vector<Output> outputs;
    for (const bool gives_deep : {deep, !deep}) {
      Owned<GstStructure> rgb = renamed(input.structure, "video/x-raw");
      set_formats(rgb.get(), [&](const Format& format) {
        return is_rgb(format) && (format.depth > 8) == gives_deep;
      });
      outputs.emplace_back(std::move(rgb), Owned<GstStructure>(gst_structure_new(
                                               "video/x-raw", "format", G_TYPE_STRING,
                                               gives_deep ? "ARGB64" : "RGBx", nullptr)));
    }
    return outputs;
  }

 private:
  Operation plan(const FrameInfo& frame) override {
    return demosaic_operation(frame.in.picture, frame.in.bayer.value_or(Bayer{}), frame.out.picture,
                              settings());
  }
};

constexpr FilterClass kDemosaic{
    .type_name = "GstCudaDemosaic",
    .long_name = "CUDA Bayer to RGB",
    .classification = "Filter/Colorspace/Video/Hardware",
    .description = "Makes RGB of a sensor's Bayer mosaic",
    .takes = is_rgb,
    .input_caps = bayer_caps,
    .create = make_filter<Demosaic>,
    .install_properties = Demosaic::install_properties,
};

}  // namespace

GType register_demosaic() {
  return register_filter_type(kDemosaic);
}

}  // namespace cudafilters
