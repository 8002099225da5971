#include "gst/elements/gray/gray_caps.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <string>

#include "gst/caps/colour.hpp"

namespace cudafilters {
namespace {

using Input = CapsRules::Input;
using Output = CapsRules::Output;

constexpr GstVideoColorimetry kDefaultGrayColorimetry{
    GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_MATRIX_BT601, GST_VIDEO_TRANSFER_UNKNOWN,
    GST_VIDEO_COLOR_PRIMARIES_UNKNOWN};

/// Whether every input can become this format.
bool is_common_output(const Format& format) {
  return format.family() == Family::gray || format.name == "NV12" || format.name == "I420";
}

/// The structure with other formats, and nothing left that describes colour.
Owned<GstStructure> with_formats(const GstStructure* structure, const FormatFilter& wanted) {
  Owned<GstStructure> other = copy_of(structure);
  gst_structure_remove_fields(other.get(), "colorimetry", "chroma-site", nullptr);
  set_formats(other.get(), wanted);
  return other;
}

using Formats = std::vector<const Format*>;

Formats grays_for(const Format& in) {
  const Formats deep_first{find_format("GRAY16_LE"), find_format("GRAY16_BE"),
                           find_format("GRAY8")};
  return in.depth > 8 ? deep_first : Formats{deep_first[2], deep_first[0], deep_first[1]};
}

/// Those that suit the audience better than gray does, best first.
Formats better_than_gray(const Input& input) {
  const Format& in = *input.stream.picture.format;
  const Audience& audience = input.audience;
  Formats better;
  if (in.find('A') && (audience.has_mixer || (audience.may_use_alpha && !audience.wants_420))) {
    better.push_back(&in);
  }
  for (const FormatFilter& suits : audience.better_formats(*find_format("GRAY8"))) {
    std::ranges::copy_if(std::array{&in, find_format("NV12"), find_format("I420")},
                         std::back_inserter(better),
                         [&](const Format* format) { return suits(*format); });
  }
  // No one range of gray suits both a stock converter and a branch that takes gray as it is.
  if (audience.yuv_from_gray && !audience.yuv_from_gray->on_every_branch &&
      in.family() != Family::rgb) {
    better.push_back(find_format("RGB"));
  }
  return better;
}

GstVideoColorimetry free_colorimetry(const Input& input, const Format& out,
                                     GstVideoColorMatrix weights) {
  const VideoStream& in = input.stream;
  const Family from = in.picture.format->family();
  GstVideoColorimetry colorimetry = in.info.colorimetry;
  if (out.family() == Family::gray) {
    colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    colorimetry.matrix = from == Family::rgb ? weights : colorimetry.matrix;
  } else if (out.family() == Family::rgb && from != Family::rgb) {
    colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_RGB;
  } else if (out.family() != from) {
    colorimetry.range = GST_VIDEO_COLOR_RANGE_16_235;
    colorimetry.matrix = default_yuv_matrix(in.picture.height);
  }
  return input.audience.better_colorimetry(colorimetry, out.family(), true);
}

/// With no `colorimetry`, downstream names one.
Output output_in(const Input& input, const Format& format, const GstVideoColorimetry& colorimetry) {
  const VideoStream& in = input.stream;
  Output output{copy_of(input.structure)};
  if (&format == in.picture.format && format.family() != Family::gray) {
    output.preferred = copy_of(input.structure);
    state_colour(output.preferred.get(), in.info.colorimetry, in.info.chroma_site);
  } else {
    gst_structure_remove_field(output.required.get(), "chroma-site");
    gst_structure_set(output.required.get(), "format", G_TYPE_STRING,
                      std::string(format.name).c_str(), nullptr);
    if (format.family() == Family::yuv) {
      output.preferred.reset(gst_structure_new_empty("video/x-raw"));
      set_chroma_site(output.preferred.get(), GST_VIDEO_CHROMA_SITE_JPEG);  // Any is true.
    }
  }
  set_colorimetry(output.required.get(), colorimetry);
  return output;
}

}  // namespace

Owned<GstCaps> across_gray(GstPadDirection side, const GstStructure* structure) {
  Owned<GstStructure> common = with_formats(structure, is_common_output);
  Owned<GstCaps> caps(gst_caps_new_empty());
  if (side == GST_PAD_SINK) {
    gst_caps_append_structure(caps.get(), common.release());
  } else if (gst_structure_can_intersect(common.get(), structure) != FALSE) {
    gst_caps_append_structure(caps.get(), with_formats(structure, is_common).release());
  }
  return Owned<GstCaps>(gst_caps_merge_structure(caps.release(), gst_structure_copy(structure)));
}

std::vector<Output> gray_outputs(const Input& input, GstVideoColorMatrix weights) {
  const Format& own = *input.stream.picture.format;
  const Formats grays = grays_for(own);
  const Formats yuv{find_format("NV12"), find_format("I420")};
  std::vector<Output> outputs;
  const auto add = [&](const Format* format, const GstVideoColorimetry& colorimetry) {
    outputs.push_back(output_in(input, *format, colorimetry));
  };
  const auto add_free = [&](const Format* format) {
    add(format, free_colorimetry(input, *format, weights));
  };

  std::ranges::for_each(better_than_gray(input), add_free);
  for (const Format* gray : grays) {
    add_free(gray);
    add(gray, kDefaultGrayColorimetry);
  }
  add_free(&own);
  add(&own, input.stream.info.colorimetry);
  std::ranges::for_each(yuv, add_free);

  // If downstream insists on another colorimetry, it gets the range that that states.
  outputs.emplace_back(copy_of(input.structure));
  for (const Formats& formats : {yuv, grays}) {
    for (const Format* format : formats) {
      add(format, {});
    }
  }
  return outputs;
}

}  // namespace cudafilters
