/**
 * SECTION:element-cudagray
 * @title: cudagray
 *
 * Turns colour video gray. Downstream chooses the output: a full-range gray format, the input's
 * own format, or NV12 or I420 for a video encoder. With `keep-format` it is always the input's.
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

#include "core/ops/gray.hpp"
#include "gst/base/filter.hpp"
#include "gst/base/properties.hpp"
#include "gst/elements/elements.hpp"
#include "gst/elements/gray/gray_caps.hpp"

namespace cudafilters {
namespace {

enum Property : guint { kMatrix = Backend::kFirstOwnProperty, kKeepFormat };

constexpr std::array kWeights{kBt601Weights, kBt709Weights, kBt2020Weights};
constexpr std::array kMatrices{GST_VIDEO_COLOR_MATRIX_BT601, GST_VIDEO_COLOR_MATRIX_BT709,
                               GST_VIDEO_COLOR_MATRIX_BT2020};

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

  [[nodiscard]] Effect effect() const override {
    const bool keeps_format = keep_format_;
    return {.keeps_format = keeps_format, .can_trim = !keeps_format};
  }

  void start(Backend& /*backend*/) override { labelled_matrix_ = matrix_; }

  /// Every matrix decodes gray alike, so a new label is not worth ending a recording for.
  bool apply_changes(GstPad* source_pad) override {
    const int matrix = matrix_;
    if (matrix == labelled_matrix_ || is_being_muxed(source_pad)) {
      return false;
    }
    labelled_matrix_ = matrix;
    return true;
  }

  [[nodiscard]] Owned<GstCaps> other_side(GstPadDirection side, const GstStructure* structure,
                                          const Effect& effect, Labels labels) const override {
    return effect.keeps_format ? Filter::other_side(side, structure, effect, labels)
                               : across_gray(side, structure);
  }

  /// A source that makes its own gray would leave `matrix` nothing to do.
  [[nodiscard]] Owned<GstCaps> preferred_inputs() const override {
    return caps_with_formats(
        [](const Format& format) { return is_common(format) && format.family() != Family::gray; });
  }

  [[nodiscard]] std::vector<Output> outputs(const Input& input) const override {
    return input.effect.keeps_format ? Filter::outputs(input)
                                     : gray_outputs(input, kMatrices.at(labelled_matrix_));
  }

  [[nodiscard]] bool keeps_pixels(const VideoStream& in, const VideoStream& out,
                                  const Effect& /*effect*/) const override {
    return in.picture.format->family() == Family::gray && in.picture.format == out.picture.format &&
           in.picture.range == out.picture.range && in.picture.bounds() == out.picture.bounds();
  }

  Operation operation(const FrameInfo& frame) override {
    return gray_operation(frame.in.picture, frame.out.picture, kWeights.at(matrix_));
  }

 private:
  std::atomic<int> matrix_ = 0;
  std::atomic<bool> keep_format_ = false;
  int labelled_matrix_ = 0;  // For the streaming thread.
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
