#include "gst/caps/converted_caps.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "gst/caps/colour.hpp"
#include "gst/caps/converted_size.hpp"
#include "gst/caps/turned_caps.hpp"

namespace cudafilters {
namespace {

Owned<GstStructure> no_fields() {
  return Owned<GstStructure>(gst_structure_new_empty("video/x-raw"));
}

/// The texts that a field allows, in its order.
std::vector<const gchar*> texts_of(const GstStructure* structure, const char* field) {
  const GValue* value = gst_structure_get_value(structure, field);
  const bool is_list = value != nullptr && GST_VALUE_HOLDS_LIST(value);
  std::vector<const gchar*> texts;
  for (guint index = 0; index < (is_list ? gst_value_list_get_size(value) : 1); ++index) {
    const GValue* each = is_list ? gst_value_list_get_value(value, index) : value;
    if (each != nullptr && G_VALUE_HOLDS_STRING(each)) {
      texts.push_back(g_value_get_string(each));
    }
  }
  return texts;
}

/// Goes by videoconvert's order of harm, in which any change counts a little and a loss far more.
/// That takes P010 to have 16 bits, so its ties go to the format that loses fewer true ones.
std::pair<int, int> loss(const Format& in, const Format& out) {
  const auto facts = [](const Format& format) {
    return gst_video_format_get_info(
        gst_video_format_from_string(std::string(format.name).c_str()));
  };
  const auto bits = [&](const Format& format) { return static_cast<int>(facts(format)->bits); };
  const auto alpha = [&](const Format& format) {
    return GST_VIDEO_FORMAT_INFO_HAS_ALPHA(facts(format)) ? 1 : 0;
  };
  const auto cost = [](int had, int has, int of_losing) {
    return (had != has ? 1 : 0) + (has < had ? of_losing : 0);
  };
  const bool new_family = in.family() != out.family();
  return {(&in != &out ? 1 : 0) + (new_family ? 2 : 0) + cost(bits(in), bits(out), 4) +
              cost(alpha(in), alpha(out), 8) + cost(-in.chroma.x, -out.chroma.x, 16) +
              cost(-in.chroma.y, -out.chroma.y, 32) +
              (new_family && out.family() == Family::gray ? 128 : 0),
          std::max(in.depth - out.depth, 0)};
}

/// Among equals, the one that downstream names first. Null if there is none.
const Format* least_lossy(const Format& in, const GstCaps* possible) {
  const Format* best = nullptr;
  for (guint index = 0; index < gst_caps_get_size(possible); ++index) {
    const GstStructure* structure = gst_caps_get_structure(possible, index);
    if (gst_structure_has_field(structure, "format") == FALSE) {
      return &in;
    }
    for (const gchar* name : texts_of(structure, "format")) {
      const Format* format = find_format(name);
      if (format != nullptr && (best == nullptr || loss(in, *format) < loss(in, *best))) {
        best = format;
      }
    }
  }
  return best;
}

/// Whether HDR or a wide gamut should become SDR BT.709 in this format, if downstream allows.
bool leaves_its_light(const CapsRules::Input& input, const Format& format) {
  const Picture& in = input.stream.picture;
  return input.effect.converts_light && !in.light.codes_like({}) &&
         (input.audience.wants_standard_light || (format.depth <= 8 && &format != in.format));
}

GstVideoColorimetry free_colorimetry(const CapsRules::Input& input, const Format& format,
                                     int height) {
  const Family family = format.family();
  const Family from = input.stream.picture.format->family();
  GstVideoColorimetry colorimetry = input.stream.info.colorimetry;
  if (family != from) {
    colorimetry.range =
        family == Family::yuv ? GST_VIDEO_COLOR_RANGE_16_235 : GST_VIDEO_COLOR_RANGE_0_255;
    if (family == Family::yuv) {
      colorimetry.matrix = default_yuv_matrix(height);
    } else if (family == Family::rgb) {
      colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_RGB;
    } else if (from == Family::rgb) {
      colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
    }
  }
  if (leaves_its_light(input, format)) {
    colorimetry.primaries = GST_VIDEO_COLOR_PRIMARIES_BT709;
    colorimetry.transfer =
        family == Family::rgb ? GST_VIDEO_TRANSFER_SRGB : GST_VIDEO_TRANSFER_BT709;
    if (family == Family::yuv || (family == Family::gray && from == Family::yuv)) {
      colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT709;
    }
  }
  return input.audience.better_colorimetry(colorimetry, family,
                                           from == Family::gray || family == Family::gray);
}

/// The one that is wanted, unless downstream lists others. Then it is the first of those that has
/// the same light, and if it can the same range and matrix. Returns what it has chosen.
GstVideoColorimetry prefer_colorimetry(GstStructure* preferred, const CapsRules::Input& input,
                                       const GstStructure* allowed,
                                       const GstVideoColorimetry& wanted) {
  set_colorimetry(preferred, wanted);
  const auto distance = [&](const GstVideoColorimetry& listed) {
    return std::tuple(
        input.effect.converts_light && !light_of(listed).codes_like(light_of(wanted)),
        listed.range != wanted.range || listed.matrix != wanted.matrix,
        gst_video_colorimetry_is_equal(&listed, &wanted) == FALSE,
        gst_video_colorimetry_is_equal(&listed, &input.stream.info.colorimetry) == FALSE);
  };
  std::optional<GstVideoColorimetry> best;
  for (const gchar* text : texts_of(allowed, "colorimetry")) {
    GstVideoColorimetry listed{};
    if (gst_video_colorimetry_from_string(&listed, text) != FALSE &&
        (!best || distance(listed) < distance(*best))) {
      best = listed;
      gst_structure_set(preferred, "colorimetry", G_TYPE_STRING, text, nullptr);
    }
  }
  return best.value_or(wanted);
}

/// What is left to say of an output whose format and size are fixed in `sized`.
Owned<GstStructure> description(const CapsRules::Input& input, const GstCaps* sized) {
  const VideoStream& in = input.stream;
  const Orientation turn = input.effect.orientation;
  const VideoStream out = VideoStream::from_caps(fixate_first(sized, in.info).get());
  const Family family = out.picture.format->family();

  Owned<GstStructure> preferred = no_fields();
  const GstVideoColorimetry colorimetry =
      prefer_colorimetry(preferred.get(), input, gst_caps_get_structure(sized, 0),
                         free_colorimetry(input, *out.picture.format, out.picture.height));
  for (const char* field : kLightFields) {
    const GValue* value = gst_structure_get_value(input.structure, field);
    if (value != nullptr && light_of(colorimetry).transfer == in.picture.light.transfer) {
      gst_structure_set_value(preferred.get(), field, value);
    }
  }
  if (family == Family::yuv) {
    const GstVideoChromaSite new_site = input.audience.encoder == Audience::Encoder::jpeg
                                            ? GST_VIDEO_CHROMA_SITE_JPEG
                                            : default_chroma_site(out.picture.height);
    set_chroma_site(preferred.get(), in.picture.format->family() == Family::yuv
                                         ? turned_chroma_site(in, turn)
                                         : new_site);
  }
  const Owned<GstStructure> turned = described_after_turn(input.structure, in, turn);
  for (const auto& [field, from] :
       {std::pair<const char*, const GstStructure*>{"field-order", input.structure},
        {"multiview-mode", turned.get()},
        {"multiview-flags", turned.get()}}) {
    if (const GValue* value = gst_structure_get_value(from, field)) {
      gst_structure_set_value(preferred.get(), field, value);
    }
  }
  if (input.effect.place(in, out).swaps_fields()) {
    swap_field_order(preferred.get());
  }
  return preferred;
}

/// The input's own caps, if they are possible and need no work. Or null.
Owned<GstCaps> unchanged(const CapsRules::Input& input, const GstCaps* possible) {
  const VideoStream& in = input.stream;
  const Owned<GstCaps> same = intersect(caps_of(copy_of(input.structure)).get(), possible);
  const GstVideoColorimetry wanted = free_colorimetry(input, *in.picture.format, in.picture.height);
  if (gst_caps_is_empty(same.get()) != FALSE ||
      gst_video_colorimetry_is_equal(&wanted, &in.info.colorimetry) == FALSE) {
    return nullptr;
  }
  Owned<GstCaps> fixed = fixate_first(same.get(), in.info);
  const VideoStream out = VideoStream::from_caps(fixed.get());
  const bool same_pixels = in.info.par_n == out.info.par_n && in.info.par_d == out.info.par_d;
  return same_pixels && changes_nothing(in, out, input.effect) ? std::move(fixed) : nullptr;
}

bool all_name(const GstCaps* caps, const char* field) {
  for (guint index = 0; index < gst_caps_get_size(caps); ++index) {
    if (!is_named(gst_caps_get_structure(caps, index), field)) {
      return false;
    }
  }
  return true;
}

/// Oblong pixels are true in caps, and stretched in a tensor or a PNG. So they are given only where
/// downstream names both sides, and even then not to squeeze a portrait into a landscape's size,
/// nor in place of a crop that fills it. A side that a crop of -1 takes up is not scaled at all.
Owned<GstCaps> with_square_pixels_if_due(const Effect& effect, Owned<GstCaps> possible) {
  const bool stands_on_side = effect.upright.transpose && effect.orientation.transpose;
  const int named =
      (all_name(possible.get(), "width") ? 1 : 0) + (all_name(possible.get(), "height") ? 1 : 0);
  const bool keeps_shape = effect.crops_to_fill || (stands_on_side && effect.adds_borders);
  if ((named == 1 && effect.asked == AskedSize{}) || (named == 2 && keeps_shape)) {
    const Owned<GstStructure> square = no_fields();
    gst_structure_set(square.get(), "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, nullptr);
    return narrow_to(std::move(possible), square.get());
  }
  return possible;
}

}  // namespace

Owned<GstStructure> possible_after_conversion(const GstStructure* structure, Orientation turn,
                                              Labels labels) {
  Owned<GstStructure> other = possible_after_turn(structure, turn, labels);
  gst_structure_remove_fields(other.get(), "format", "colorimetry", "chroma-site", "width",
                              "height", "pixel-aspect-ratio", kLightFields[0], kLightFields[1],
                              nullptr);
  // Whether the fields swap goes by the crop and the borders too.
  const Owned<GstStructure> swapped = copy_of(other.get());
  swap_field_order(swapped.get());
  allow_also(other.get(), "field-order", gst_structure_get_value(swapped.get(), "field-order"));
  return other;
}

bool changes_nothing(const VideoStream& in_stream, const VideoStream& out_stream,
                     const Effect& effect) {
  const Picture& in = in_stream.picture;
  const Picture& out = out_stream.picture;
  const Subsampling chroma = in.format->chroma;
  const Placement whole{in.bounds(), {}, in.bounds()};
  return in.format == out.format && in.bounds() == out.bounds() && in.range == out.range &&
         (!effect.converts_light || in.light.codes_like(out.light)) &&
         (in.format->family() != Family::yuv || in.matrix == out.matrix) &&
         (chroma.x == 0 || in.siting.cosited_x == out.siting.cosited_x) &&
         (chroma.y == 0 || in.siting.cosited_y == out.siting.cosited_y) &&
         effect.place(in_stream, out_stream) == whole;
}

Owned<GstCaps> closest_conversion(const CapsRules::Input& input, Owned<GstCaps> possible) {
  const VideoStream& in = input.stream;
  possible = narrow_to(std::move(possible), input.audience.better_formats(*in.picture.format));
  possible = with_square_pixels_if_due(input.effect, std::move(possible));
  if (Owned<GstCaps> same = unchanged(input, possible.get())) {
    return same;
  }
  const Format* format = least_lossy(*in.picture.format, possible.get());
  if (format == nullptr) {
    return Owned<GstCaps>(gst_caps_new_empty());
  }
  possible = intersect(possible.get(), caps_with_format(*format).get());

  const Owned<GstStructure> ideal = no_fields();
  const Rect size =
      Placement{input.effect.crop_of(in.picture), input.effect.orientation}.turned_crop();
  const Fraction pixel = input.effect.pixel_shape(in);
  fixate_size(ideal.get(), size.width, size.height, pixel);
  const Owned<GstCaps> unscaled = intersect(possible.get(), caps_of(copy_of(ideal.get())).get());
  Owned<GstStructure> chosen = copy_of(gst_caps_get_structure(
      gst_caps_is_empty(unscaled.get()) != FALSE ? possible.get() : unscaled.get(), 0));
  fixate_size(chosen.get(), size.width, size.height, pixel);

  Owned<GstCaps> sized = caps_of(std::move(chosen));
  const Owned<GstStructure> preferred = description(input, sized.get());
  return fixate_first(narrow_to(std::move(sized), preferred.get()).get(), in.info);
}

}  // namespace cudafilters
