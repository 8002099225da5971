/**
 * SECTION:element-cudagray
 * @title: cudagray
 *
 * Turns colour video gray. Downstream chooses the output: a full-range gray format, the input's
 * own format, or NV12 or I420 for an encoder.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudagray ! videoconvert ! autovideosink
 * ]|
 *
 * Since: 0.1
 */
#include <array>
#include <atomic>
#include <utility>

#include "core/operations.hpp"
#include "gst/elements.hpp"
#include "gst/filter.hpp"
#include "gst/properties.hpp"

namespace cudafilters {
namespace {

constexpr guint kMatrixProperty = Processor::kFirstOwnProperty;
constexpr std::array kWeights{kBt601Weights, kBt709Weights, kBt2020Weights};

constexpr GstVideoColorimetry kDefaultGrayColorimetry{
    GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_MATRIX_BT601, GST_VIDEO_TRANSFER_UNKNOWN,
    GST_VIDEO_COLOR_PRIMARIES_UNKNOWN};

bool is_gray(const Format& format) {
  return format.family() == Family::gray;
}

/// Whether every input can become this format.
bool is_common_output(const Format& format) {
  return is_gray(format) || format.name == "NV12" || format.name == "I420";
}

/// The structure with other formats, and nothing left that describes colour.
Owned<GstStructure> with_formats(const GstStructure* structure, const FormatFilter& wanted) {
  Owned<GstStructure> other = copy_of(structure);
  gst_structure_remove_fields(other.get(), "colorimetry", "chroma-site", nullptr);
  set_formats(other.get(), wanted);
  return other;
}

GstVideoColorimetry colorimetry_of(const Format& output, const VideoStream& in) {
  GstVideoColorimetry colorimetry = in.info.colorimetry;
  const bool from_yuv = in.picture.format->family() == Family::yuv;
  const bool full = is_gray(output) || (from_yuv && in.picture.range == Range::full);
  colorimetry.range = full ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235;
  // With no colour, every matrix decodes alike.
  if (is_gray(output) && !is_gray(*in.picture.format)) {
    // One that no YUV has by default: between equal matrices, videoconvert copies the plane and
    // leaves its range wrong.
    colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_FCC;
  } else if (!is_gray(output) && !from_yuv) {
    constexpr int kLastStandardDefinitionRow = 576;
    colorimetry.matrix = in.picture.height > kLastStandardDefinitionRow
                             ? GST_VIDEO_COLOR_MATRIX_BT709
                             : GST_VIDEO_COLOR_MATRIX_BT601;
  }
  return colorimetry;
}

class Gray final : public Filter {
 public:
  void set_property(guint /*id*/, const GValue* value) override {
    matrix_ = g_value_get_enum(value);
  }
  void get_property(guint /*id*/, GValue* value) const override {
    g_value_set_enum(value, matrix_);
  }

  [[nodiscard]] Owned<GstCaps> other_side(GstPadDirection side, const GstStructure* structure,
                                          const Effect& /*effect*/) const override {
    Owned<GstStructure> common = with_formats(structure, is_common_output);
    Owned<GstCaps> caps(gst_caps_new_empty());
    if (side == GST_PAD_SINK) {
      gst_caps_append_structure(caps.get(), common.release());
    } else if (gst_structure_can_intersect(common.get(), structure) != FALSE) {
      gst_caps_append_structure(caps.get(), with_formats(structure, any_format).release());
    }
    return Owned<GstCaps>(gst_caps_merge_structure(caps.release(), gst_structure_copy(structure)));
  }

  /// A source that makes its own gray would leave `matrix` nothing to do.
  [[nodiscard]] Owned<GstCaps> preferred_inputs() const override {
    Owned<GstStructure> colour(gst_structure_new_empty("video/x-raw"));
    set_formats(colour.get(), [](const Format& format) { return !is_gray(format); });
    return caps_of(std::move(colour));
  }

  [[nodiscard]] std::vector<Owned<GstStructure>> outputs(const GstStructure* structure,
                                                         const VideoStream& in) const override {
    std::vector<Owned<GstStructure>> outputs;
    const auto add = [&](const char* name, const GstVideoColorimetry& colorimetry) {
      outputs.push_back(copy_of(structure));
      gst_structure_remove_field(outputs.back().get(), "chroma-site");
      gst_structure_set(outputs.back().get(), "format", G_TYPE_STRING, name, nullptr);
      set_colorimetry(outputs.back().get(), colorimetry);
    };
    const auto grays = in.picture.format->depth > 8 ? std::array{"GRAY16_LE", "GRAY16_BE", "GRAY8"}
                                                    : std::array{"GRAY8", "GRAY16_LE", "GRAY16_BE"};
    for (const char* name : grays) {
      add(name, colorimetry_of(*find_format(name), in));
      add(name, kDefaultGrayColorimetry);
    }
    outputs.push_back(copy_of(structure));
    set_colorimetry(outputs.back().get(), in.info.colorimetry);
    for (const char* name : {"NV12", "I420"}) {
      add(name, colorimetry_of(*find_format(name), in));
    }
    // If downstream insists on another colorimetry, it gets the range that that states.
    outputs.push_back(copy_of(structure));
    for (const char* name : {"NV12", "I420", grays[0], grays[1], grays[2]}) {
      add(name, {});
    }
    return outputs;
  }

  [[nodiscard]] bool keeps_pixels(const Picture& in, const Picture& out) const override {
    return is_gray(*in.format) && in.format == out.format && in.range == out.range;
  }

  Operation operation(const FrameInfo& frame) override {
    return gray_operation(frame.in.picture, frame.out.picture, kWeights.at(matrix_));
  }

 private:
  std::atomic<int> matrix_ = 0;
};

void install_properties(GObjectClass* object_class) {
  static constexpr std::array<GEnumValue, kWeights.size() + 1> kMatrices{{
      {0, "ITU-R BT.601 (0.299, 0.587, 0.114)", "bt601"},
      {1, "ITU-R BT.709 (0.2126, 0.7152, 0.0722)", "bt709"},
      {2, "ITU-R BT.2020 (0.2627, 0.678, 0.0593)", "bt2020"},
  }};
  g_object_class_install_property(
      object_class, kMatrixProperty,
      g_param_spec_enum("matrix", "Matrix", "The weights of red, green and blue, for RGB input",
                        register_enum("GstCudaGrayMatrix", kMatrices.data()), 0, kSetAnyTime));
}

constexpr FilterClass kGray{
    .type_name = "GstCudaGray",
    .long_name = "CUDA video to gray",
    .classification = "Filter/Effect/Converter/Video/Hardware",
    .description = "Turns colour video gray",
    .create = make_filter<Gray>,
    .install_properties = install_properties,
};

}  // namespace

GType register_gray() {
  return register_filter_type(kGray);
}

}  // namespace cudafilters
