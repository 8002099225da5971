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
#include <cstddef>

#include "core/ops/gray.hpp"
#include "gst/base/filter.hpp"
#include "gst/elements/elements.hpp"
#include "gst/elements/gray/gray_caps.hpp"

namespace cudafilters {
namespace {

enum class Matrix { bt601, bt709, bt2020 };

constexpr std::array kWeights{kBt601Weights, kBt709Weights, kBt2020Weights};
constexpr std::array kMatrices{GST_VIDEO_COLOR_MATRIX_BT601, GST_VIDEO_COLOR_MATRIX_BT709,
                               GST_VIDEO_COLOR_MATRIX_BT2020};

struct Settings {
  Matrix matrix = Matrix::bt601;
  bool keeps_format = false;
};
using Row = Property<Settings>;

constexpr std::array<GEnumValue, 4> kMatrixNames{
    choice(Matrix::bt601, "bt601", "ITU-R BT.601 (0.299, 0.587, 0.114)"),
    choice(Matrix::bt709, "bt709", "ITU-R BT.709 (0.2126, 0.7152, 0.0722)"),
    choice(Matrix::bt2020, "bt2020", "ITU-R BT.2020 (0.2627, 0.678, 0.0593)")};

constexpr std::array kProperties{
    Row::of<&Settings::matrix>({.name = "matrix",
                                .nick = "Matrix",
                                .blurb = "The weights of red, green and blue, for RGB input",
                                .type_name = "GstCudaGrayMatrix",
                                .values = kMatrixNames.data(),
                                .flags = kSetAnyTime}),
    Row::of<&Settings::keeps_format>(
        {.name = "keep-format",
         .nick = "Keep format",
         .blurb = "Give the output the input's caps, whatever else downstream takes",
         .flags = kSetAnyTime}),
};

class Gray final : public Filter, public PropertyTable<Settings, kProperties> {
 public:
  [[nodiscard]] Effect effect() const override {
    const bool keeps_format = wanted().keeps_format;
    return {.keeps_format = keeps_format, .can_trim = !keeps_format};
  }

  void start(Backend& /*backend*/) override { labelled_matrix_ = matrix_index(); }

  /// Every matrix decodes gray alike, so a new label is not worth ending a recording for.
  bool apply_changes(GstPad* source_pad) override {
    const std::size_t matrix = matrix_index();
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
    return gray_operation(frame.in.picture, frame.out.picture, kWeights.at(matrix_index()));
  }

 private:
  [[nodiscard]] std::size_t matrix_index() const {
    return static_cast<std::size_t>(wanted().matrix);
  }

  std::size_t labelled_matrix_ = 0;  // For the streaming thread.
};

constexpr FilterClass kGray{
    .type_name = "GstCudaGray",
    .long_name = "CUDA video to gray",
    // Not "Converter", which would make autovideoconvert try it.
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Turns colour video gray",
};

}  // namespace

GType register_gray() {
  return register_filter<Gray>(kGray);
}

}  // namespace cudafilters
