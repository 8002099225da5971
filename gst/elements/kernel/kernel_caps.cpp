#include "gst/elements/kernel/kernel_caps.hpp"

#include <utility>

#include "core/files/origin.hpp"

namespace cudafilters {

const Format* output_format_named(const std::string& name) {
  if (name.empty()) {
    return nullptr;
  }
  const Format* format = find_format(name);
  if (format == nullptr || !is_common(*format) ||
      gst_video_format_from_string(name.c_str()) == GST_VIDEO_FORMAT_UNKNOWN) {
    Origin("output-format=" + name)
        .refuse("it must be one of the element's formats, spelt as in caps, such as BGRx");
  }
  return format;
}

Owned<GstCaps> across_fixed_output(GstPadDirection side, const GstStructure* structure,
                                   const FixedOutput& output) {
  const Owned<GstStructure> fixed(gst_structure_new_empty(gst_structure_get_name(structure)));
  Owned<GstStructure> other = copy_of(structure);
  for (const auto& [field, pixels] :
       {std::pair{"width", output.width}, {"height", output.height}}) {
    if (pixels != 0) {
      gst_structure_set(fixed.get(), field, G_TYPE_INT, pixels, nullptr);
      gst_structure_remove_field(other.get(), field);
    }
  }
  if (output.format != nullptr) {
    gst_structure_set(fixed.get(), "format", G_TYPE_STRING,
                      std::string(output.format->name).c_str(), nullptr);
    gst_structure_remove_field(other.get(), "format");
  }
  if (output != FixedOutput{}) {
    gst_structure_remove_fields(other.get(), "colorimetry", "chroma-site", nullptr);
  }

  if (side == GST_PAD_SINK) {
    return caps_of(Owned<GstStructure>(gst_structure_intersect(other.get(), fixed.get())));
  }
  return gst_structure_can_intersect(structure, fixed.get()) != FALSE
             ? caps_of(std::move(other))
             : Owned<GstCaps>(gst_caps_new_empty());
}

Owned<GstStructure> required_output(const CapsRules::Input& input) {
  const FixedOutput& output = input.effect.output;
  Owned<GstStructure> required = copy_of(
      gst_caps_get_structure(across_fixed_output(GST_PAD_SINK, input.structure, output).get(), 0));
  if (output != FixedOutput{}) {
    const Fraction pixel = input.effect.pixel_shape(input.stream);
    gst_structure_set(required.get(), "pixel-aspect-ratio", GST_TYPE_FRACTION, pixel.numerator,
                      pixel.denominator, nullptr);
  }
  return required;
}

}  // namespace cudafilters
