/**
 * SECTION:element-cudagray
 * @title: cudagray
 *
 * Turns colour video gray. Downstream chooses the output: a full-range gray format, the input's
 * own format, or NV12 or I420 for an encoder. With `keep-format` it is always the input's.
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

#include "core/ops/operations.hpp"
#include "gst/base/colour.hpp"
#include "gst/base/filter.hpp"
#include "gst/base/properties.hpp"
#include "gst/elements/elements.hpp"
#include "gst/elements/gray_label.hpp"

namespace cudafilters {
namespace {

enum Property : guint { kMatrix = Backend::kFirstOwnProperty, kKeepFormat };

constexpr std::array kWeights{kBt601Weights, kBt709Weights, kBt2020Weights};
constexpr std::array kMatrices{GST_VIDEO_COLOR_MATRIX_BT601, GST_VIDEO_COLOR_MATRIX_BT709,
                               GST_VIDEO_COLOR_MATRIX_BT2020};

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

GstVideoColorimetry gray_colorimetry(const Filter::Input& input, GstVideoColorMatrix weights) {
  GstVideoColorimetry colorimetry = input.stream.info.colorimetry;
  const bool from_rgb = input.stream.picture.format->family() == Family::rgb;
  colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
  colorimetry.matrix = matrix_of_gray(input.source_pad, input.stream.picture.height,
                                      from_rgb ? weights : colorimetry.matrix);
  return colorimetry;
}

GstVideoColorimetry yuv_colorimetry(const VideoStream& in) {
  GstVideoColorimetry colorimetry = in.info.colorimetry;
  if (in.picture.format->family() != Family::yuv) {
    colorimetry.range = GST_VIDEO_COLOR_RANGE_16_235;
    colorimetry.matrix = default_yuv_matrix(in.picture.height);
  }
  return colorimetry;
}

class Gray final : public Filter {
 public:
  const char* set_property(guint id, const GValue* value) override {
    if (id == kMatrix) {
      matrix_ = g_value_get_enum(value);
    } else {
      keep_format_ = g_value_get_boolean(value) != FALSE;
    }
    return nullptr;
  }

  void get_property(guint id, GValue* value) const override {
    if (id == kMatrix) {
      g_value_set_enum(value, matrix_);
    } else {
      g_value_set_boolean(value, keep_format_ ? TRUE : FALSE);
    }
  }

  [[nodiscard]] Effect effect() const override { return {.keeps_format = keep_format_}; }

  void start(Backend& /*backend*/) override { matrix_at_start_ = kMatrices.at(matrix_); }

  [[nodiscard]] Owned<GstCaps> other_side(GstPadDirection side, const GstStructure* structure,
                                          const Effect& effect, Labels labels) const override {
    if (effect.keeps_format) {
      return Filter::other_side(side, structure, effect, labels);
    }
    Owned<GstStructure> common = with_formats(structure, is_common_output);
    Owned<GstCaps> caps(gst_caps_new_empty());
    if (side == GST_PAD_SINK) {
      gst_caps_append_structure(caps.get(), common.release());
    } else if (gst_structure_can_intersect(common.get(), structure) != FALSE) {
      gst_caps_append_structure(caps.get(), with_formats(structure, is_common).release());
    }
    return Owned<GstCaps>(gst_caps_merge_structure(caps.release(), gst_structure_copy(structure)));
  }

  /// A source that makes its own gray would leave `matrix` nothing to do.
  [[nodiscard]] Owned<GstCaps> preferred_inputs() const override {
    Owned<GstStructure> colour(gst_structure_new_empty("video/x-raw"));
    set_formats(colour.get(),
                [](const Format& format) { return is_common(format) && !is_gray(format); });
    return caps_of(std::move(colour));
  }

  [[nodiscard]] std::vector<Output> outputs(const Input& input) const override {
    if (input.effect.keeps_format) {
      return Filter::outputs(input);
    }
    const VideoStream& in = input.stream;
    std::vector<Output> outputs;
    const auto add = [&](const char* name, const GstVideoColorimetry& colorimetry) {
      Output& output = outputs.emplace_back(copy_of(input.structure));
      gst_structure_remove_field(output.required.get(), "chroma-site");
      gst_structure_set(output.required.get(), "format", G_TYPE_STRING, name, nullptr);
      set_colorimetry(output.required.get(), colorimetry);
      if (!is_gray(*find_format(name))) {
        output.preferred.reset(gst_structure_new_empty("video/x-raw"));
        set_chroma_site(output.preferred.get(), GST_VIDEO_CHROMA_SITE_JPEG);  // Any is true.
      }
    };
    const auto grays = in.picture.format->depth > 8 ? std::array{"GRAY16_LE", "GRAY16_BE", "GRAY8"}
                                                    : std::array{"GRAY8", "GRAY16_LE", "GRAY16_BE"};
    const GstVideoColorimetry of_gray = gray_colorimetry(input, matrix_at_start_);
    for (const char* name : grays) {
      add(name, of_gray);
      add(name, kDefaultGrayColorimetry);
    }
    Output& same = outputs.emplace_back(copy_of(input.structure), copy_of(input.structure));
    state_colour(same.preferred.get(), in.info.colorimetry, in.info.chroma_site);
    set_colorimetry(same.required.get(), in.info.colorimetry);
    for (const char* name : {"NV12", "I420"}) {
      add(name, yuv_colorimetry(in));
    }
    // If downstream insists on another colorimetry, it gets the range that that states.
    outputs.emplace_back(copy_of(input.structure));
    for (const char* name : {"NV12", "I420", grays[0], grays[1], grays[2]}) {
      add(name, {});
    }
    return outputs;
  }

  [[nodiscard]] bool keeps_pixels(const VideoStream& in, const VideoStream& out,
                                  const Effect& /*effect*/) const override {
    return is_gray(*in.picture.format) && in.picture.format == out.picture.format &&
           in.picture.range == out.picture.range;
  }

  Operation operation(const FrameInfo& frame) override {
    return gray_operation(frame.in.picture, frame.out.picture, kWeights.at(matrix_));
  }

 private:
  std::atomic<int> matrix_ = 0;
  std::atomic<bool> keep_format_ = false;
  // What the caps say. A later change does not show in them, since muxers refuse new caps.
  GstVideoColorMatrix matrix_at_start_ = kMatrices[0];
};

void install_properties(GObjectClass* object_class) {
  static constexpr std::array<GEnumValue, kWeights.size() + 1> kNames{{
      {0, "ITU-R BT.601 (0.299, 0.587, 0.114)", "bt601"},
      {1, "ITU-R BT.709 (0.2126, 0.7152, 0.0722)", "bt709"},
      {2, "ITU-R BT.2020 (0.2627, 0.678, 0.0593)", "bt2020"},
  }};
  g_object_class_install_property(
      object_class, kMatrix,
      g_param_spec_enum("matrix", "Matrix", "The weights of red, green and blue, for RGB input",
                        register_enum("GstCudaGrayMatrix", kNames.data()), 0, kSetAnyTime));
  g_object_class_install_property(
      object_class, kKeepFormat,
      g_param_spec_boolean("keep-format", "Keep format",
                           "Give the output the input's caps, whatever else downstream takes",
                           FALSE, kSetAnyTime));
}

constexpr FilterClass kGray{
    .type_name = "GstCudaGray",
    .long_name = "CUDA video to gray",
    // Not "Converter", which would make autovideoconvert try it.
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Turns colour video gray",
    .create = make_filter<Gray>,
    .install_properties = install_properties,
};

}  // namespace

GType register_gray() {
  return register_filter_type(kGray);
}

}  // namespace cudafilters
