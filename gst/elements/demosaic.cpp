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
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/ops/auto_white_balance.hpp"
#include "core/ops/demosaic.hpp"
#include "gst/base/following_filter.hpp"
#include "gst/caps/bayer_caps.hpp"
#include "gst/device/buffer_layout.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

struct DemosaicOptions : DemosaicSettings, FollowingSettings {
  int stride = 0;

  [[nodiscard]] Follower::Values fixed() const { return {red_gain, blue_gain}; }
  [[nodiscard]] double current_red_gain() const { return found.value_or(fixed())[0]; }
  [[nodiscard]] double current_blue_gain() const { return found.value_or(fixed())[1]; }
};
using DemosaicRow = Property<DemosaicOptions>;

constexpr std::array<GEnumValue, 3> kDemosaicings{
    choice(Demosaicing::malvar, "malvar", "The 5x5 filters of Malvar, He and Cutler"),
    choice(Demosaicing::bilinear, "bilinear", "The mean of the nearest samples")};
constexpr std::array<GEnumValue, 3> kTransfers{
    choice(Transfer::none, "none", "Keep the sensor's values"),
    choice(Transfer::srgb, "srgb", "Encode linear light as sRGB, for display")};

constexpr std::array kDemosaicProperties{
    DemosaicRow::of<&DemosaicOptions::black_level>(
        {"black-level", "Black level", "The sample that means no light", 0, 65535}),
    DemosaicRow::of<&DemosaicOptions::red_gain>(
        {"red-gain", "Red gain", "Multiplies red", 0, DemosaicSettings::kMostGain}),
    DemosaicRow::of<&DemosaicOptions::green_gain>(
        {"green-gain", "Green gain", "Multiplies green", 0, DemosaicSettings::kMostGain}),
    DemosaicRow::of<&DemosaicOptions::blue_gain>(
        {"blue-gain", "Blue gain", "Multiplies blue", 0, DemosaicSettings::kMostGain}),
    DemosaicRow::of<&DemosaicOptions::method>({.name = "method",
                                               .nick = "Method",
                                               .blurb = "How to find a pixel's other two colors",
                                               .type_name = "GstCudaDemosaicMethod",
                                               .values = kDemosaicings.data()}),
    DemosaicRow::of<&DemosaicOptions::transfer>({.name = "transfer",
                                                 .nick = "Transfer",
                                                 .blurb = "The curve that the result goes through",
                                                 .type_name = "GstCudaDemosaicTransfer",
                                                 .values = kTransfers.data()}),
    DemosaicRow::of<&DemosaicOptions::stride>(
        {"stride", "Stride",
         "Bytes from row to row, if no video meta says (0 = by the buffer's size)", 0, G_MAXINT}),
    DemosaicRow::of<&DemosaicOptions::follows>(
        {"auto-white-balance", "Automatic white balance",
         "Find the red and the blue gain that make the picture gray on average"}),
    DemosaicRow::of<&DemosaicOptions::follow_seconds>(kAutoTime),
    DemosaicRow::of<&DemosaicOptions::current_red_gain>({.name = "current-red-gain",
                                                         .nick = "Current red gain",
                                                         .blurb = "The red gain in use",
                                                         .flags = kReadOnly}),
    DemosaicRow::of<&DemosaicOptions::current_blue_gain>({.name = "current-blue-gain",
                                                          .nick = "Current blue gain",
                                                          .blurb = "The blue gain in use",
                                                          .flags = kReadOnly}),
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

/// Drivers pad rows to a power of two, and v4l2src and libcamerasrc do not say to which.
std::optional<gsize> padded_stride(const Extent& rows, gsize buffer_bytes) {
  for (int alignment = 16; alignment <= 512; alignment *= 2) {
    if (const gsize stride = round_up(rows.row_bytes, alignment);
        stride * rows.rows == buffer_bytes) {
      return stride;
    }
  }
  return std::nullopt;
}

VideoStream with_stride(VideoStream stream, gsize stride) {
  const Extent rows = stream.picture.extent(0);
  stream.info.stride[0] = static_cast<gint>(stride);
  stream.info.size = (stride * (rows.rows - 1)) + rows.row_bytes;
  return stream;
}

class Demosaic final : public FollowingFilter<DemosaicOptions, kDemosaicProperties> {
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

  void stop() noexcept override { has_warned_ = false; }

  [[nodiscard]] VideoStream stored_as(const VideoStream& in, GstBuffer* input) override {
    if (layout_meta(input, in) != nullptr) {
      return in;
    }
    const Extent rows = in.picture.extent(0);
    if (const int stride = settings().stride; stride != 0) {
      if (stride < rows.row_bytes) {
        throw Error(Error::Kind::bad_setting, "stride is " + std::to_string(stride) +
                                                  ", and a row of " + in.describe() + " has " +
                                                  std::to_string(rows.row_bytes) + " bytes");
      }
      return with_stride(in, stride);
    }
    const gsize size = gst_buffer_get_size(input);
    if (const std::optional<gsize> stride = padded_stride(rows, size)) {
      return with_stride(in, *stride);
    }
    if (!has_warned_ && size >= in.info.size + rows.row_bytes) {
      warn_once(has_warned_, "The buffer has " + std::to_string(size) + " bytes, and " +
                                 in.describe() + " needs " + std::to_string(in.info.size) +
                                 ". If its rows are padded, set stride");
    }
    return in;
  }

 private:
  [[nodiscard]] Measurement measurement(const FrameInfo& frame) const override {
    return measure_white_balance(frame.in.picture, frame.in.bayer.value_or(Bayer{}), settings());
  }

  [[nodiscard]] Operation plan_with(const Follower::Values& gains,
                                    const FrameInfo& frame) const override {
    DemosaicOptions own = settings();
    own.red_gain = gains[0];
    own.blue_gain = gains[1];
    return demosaic_operation(frame.in.picture, frame.in.bayer.value_or(Bayer{}), frame.out.picture,
                              own);
  }

  bool has_warned_ = false;
};

constexpr FilterClass kDemosaic{
    .type_name = "GstCudaDemosaic",
    .long_name = "CUDA Bayer to RGB",
    .classification = "Filter/Colorspace/Video/Hardware",
    .description = "Makes RGB of a sensor's Bayer mosaic",
    .takes = is_rgb,
    .input_caps = bayer_caps,
};

}  // namespace

GType register_demosaic() {
  return register_filter<Demosaic>(kDemosaic);
}

}  // namespace cudafilters
