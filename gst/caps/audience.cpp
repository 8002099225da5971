#include "gst/caps/audience.hpp"

#include <gst/video/gstvideoaggregator.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/ops/convert.hpp"
#include "gst/caps/colour.hpp"
#include "gst/caps/graph.hpp"

namespace cudafilters {
namespace {

using Role = Neighbour::Role;

constexpr const char* kRawVideo = "video/x-raw";
constexpr std::array kVideoCodecs{"video/x-h264", "video/x-h265", "video/x-vp8", "video/x-vp9",
                                  "video/x-av1"};

bool chooses_its_format(const Neighbour& neighbour) {
  gboolean keeps_format = FALSE;
  const bool is_gray = neighbour.is_from(PACKAGE, "cudagray");
  if (is_gray) {
    g_object_get(neighbour.element.get(), "keep-format", &keeps_format, nullptr);
  }
  return (is_gray && keeps_format == FALSE) || neighbour.is_from(PACKAGE, "cudavideoconvert");
}

int mixed_streams(const Neighbour& neighbour) {
  GstElement* element = neighbour.element.get();
  if (!GST_IS_VIDEO_AGGREGATOR(element)) {
    return 0;
  }
  GST_OBJECT_LOCK(element);
  const int count = element->numsinkpads;
  GST_OBJECT_UNLOCK(element);
  return count;
}

bool has_alpha_formats(const Neighbour& neighbour) {
  const Owned<GstCaps> taken(gst_pad_get_pad_template_caps(neighbour.pad.get()));
  const Owned<GstCaps> with_alpha =
      caps_with_formats([](const Format& format) { return format.find('A').has_value(); });
  return gst_caps_can_intersect(taken.get(), with_alpha.get()) != FALSE;
}

bool blends_alpha(const Neighbour& neighbour) {
  gint mode = 0;
  const bool converts = neighbour.is_from(PACKAGE, "cudavideoconvert");
  if (converts) {
    g_object_get(neighbour.element.get(), "alpha-mode", &mode, nullptr);
  }
  return converts && static_cast<AlphaMode>(mode) == AlphaMode::blend;
}

bool passes_raw_video(const Neighbour& neighbour) {
  return neighbour.far_side_has(kRawVideo);
}

/// Whether the frames get to an encoder of a kind, with nothing that `undoes` a wish on their way.
bool reaches(GstPad* source_pad, const NeighbourTest& is_of_kind, const NeighbourTest& undoes) {
  return meets(
      source_pad,
      [&](const Neighbour& each) { return !passes_raw_video(each) && is_of_kind(each); },
      [&](const Neighbour& each) {
        return passes_raw_video(each) && !chooses_its_format(each) && !undoes(each);
      });
}

NeighbourTest makes(const char* media_type) {
  return [media_type](const Neighbour& neighbour) { return neighbour.far_side_has(media_type); };
}

bool encodes_video(const Neighbour& neighbour) {
  return std::ranges::any_of(kVideoCodecs,
                             [&](const char* codec) { return neighbour.far_side_has(codec); });
}

bool encodes_pictures(const Neighbour& neighbour) {
  return neighbour.has_class("Encoder/Image");
}

bool encodes_standard_light(const Neighbour& neighbour) {
  return !passes_raw_video(neighbour) &&
         std::ranges::any_of(std::array{"video/x-h264", "video/x-vp8", "image/jpeg", "image/png"},
                             [&](const char* codec) { return neighbour.far_side_has(codec); });
}

/// It ends at the next converter, but not at cudagray, which cannot change the light.
bool reaches_standard_light(GstPad* source_pad) {
  const auto names_other_light = [](const Neighbour& neighbour) {
    const Owned<GstCaps> named = neighbour.filter_caps();
    return named && gst_caps_get_size(named.get()) > 0 &&
           !stated_light(gst_caps_get_structure(named.get(), 0)).codes_like({});
  };
  return meets(source_pad, encodes_standard_light, [&](const Neighbour& each) {
    return passes_raw_video(each) && !each.is_from(PACKAGE, "cudavideoconvert") &&
           !names_other_light(each);
  });
}

FormatFilter plain_420(int deepest) {
  return [deepest](const Format& format) {
    return format.chroma == Subsampling{1, 1} && !format.find('A') && format.depth <= deepest;
  };
}

NeighbourTest rules_out(FormatFilter formats) {
  return [formats = std::move(formats)](const Neighbour& neighbour) {
    const Owned<GstCaps> named = neighbour.filter_caps();
    return named && gst_caps_is_any(named.get()) == FALSE &&
           gst_caps_can_intersect(without_features(named.get()).get(),
                                  caps_with_formats(formats).get()) == FALSE;
  };
}

bool names_a_colorimetry(const Neighbour& neighbour) {
  const Owned<GstCaps> named = neighbour.filter_caps();
  return named && gst_caps_get_size(named.get()) > 0 &&
         is_named(gst_caps_get_structure(named.get(), 0), "colorimetry");
}

bool crops(const Neighbour& neighbour) {
  return neighbour.is_from("videocrop", "videocrop") || neighbour.is_from("videobox");
}

Audience::Encoder encoder_beyond(GstPad* source_pad) {
  using Encoder = Audience::Encoder;
  if (reaches(source_pad, encodes_video, names_a_colorimetry)) {
    return Encoder::video;
  }
  if (reaches(source_pad, makes("image/jpeg"), names_a_colorimetry)) {
    return Encoder::jpeg;
  }
  return reaches(source_pad, encodes_pictures, names_a_colorimetry) ? Encoder::picture
                                                                    : Encoder::none;
}

/// The part of a pad's caps that is in a family's formats, in whatever memory.
Owned<GstCaps> in_family(const Owned<GstCaps>& caps, Family family) {
  Owned<GstCaps> formats =
      caps_with_formats([&](const Format& format) { return format.family() == family; });
  return gst_caps_is_any(caps.get()) != FALSE
             ? std::move(formats)
             : intersect(without_features(caps.get()).get(), formats.get());
}

Audience::YuvFromGray describe_yuv(const GstCaps* taken) {
  Audience::YuvFromGray yuv;
  for (const Format& format : all_formats()) {
    if (gst_caps_can_intersect(taken, caps_with_format(format).get()) != FALSE) {
      yuv.formats.push_back(&format);
    }
  }
  const Owned<GstStructure> first = copy_of(gst_caps_get_structure(taken, 0));
  gst_structure_fixate_field(first.get(), "colorimetry");
  const gchar* text = gst_structure_get_string(first.get(), "colorimetry");
  if (GstVideoColorimetry named{}; text != nullptr &&
                                   gst_video_colorimetry_from_string(&named, text) != FALSE &&
                                   named.range == GST_VIDEO_COLOR_RANGE_0_255) {
    yuv.range = named.range;
  }
  return yuv;
}

/// Follows gray frames down each branch, to where they become something else.
std::optional<Audience::YuvFromGray> find_yuv_from_gray(GstPad* source_pad) {
  std::optional<Audience::YuvFromGray> yuv;
  bool stays_gray = false;
  walk(source_pad, [&](const Neighbour& neighbour) {
    if (neighbour.role == Role::unlinked || chooses_its_format(neighbour)) {
      return false;
    }
    if (!passes_raw_video(neighbour)) {
      stays_gray = true;
      return false;
    }
    if (neighbour.role == Role::ours || neighbour.role == Role::carrier) {
      return true;
    }
    const Owned<GstCaps> before(gst_pad_query_caps(neighbour.pad.get(), nullptr));
    if (gst_caps_is_empty(in_family(before, Family::gray).get()) != FALSE) {
      return false;
    }
    // A mixer converts each input to the format that suits them all.
    const Owned<GstCaps> after(gst_pad_peer_query_caps(neighbour.far_pads[0].get(), nullptr));
    if (mixed_streams(neighbour) < 2 &&
        gst_caps_is_empty(in_family(after, Family::gray).get()) == FALSE) {
      return true;
    }
    if (const Owned<GstCaps> taken = in_family(after, Family::yuv);
        !yuv && gst_caps_is_empty(taken.get()) == FALSE) {
      yuv = describe_yuv(taken.get());
    }
    return false;
  });
  if (yuv) {
    yuv->on_every_branch = !stays_gray;
  }
  return yuv;
}

}  // namespace

Audience Audience::of(GstPad* source_pad) {
  const auto mixes = [](const Neighbour& each) { return mixed_streams(each) > 0; };
  const auto uses_alpha = [](const Neighbour& each) {
    return (encodes_pictures(each) && has_alpha_formats(each)) || blends_alpha(each);
  };
  return {.wants_420 = reaches(source_pad, encodes_video, rules_out(plain_420(16))),
          .wants_8_bits = reaches(source_pad, makes("video/x-h264"), rules_out(plain_420(8))),
          .wants_even_size = reaches(source_pad, encodes_video, crops),
          .wants_standard_light = reaches_standard_light(source_pad),
          .encoder = encoder_beyond(source_pad),
          .has_mixer = meets(source_pad, mixes, passes_raw_video),
          .may_use_alpha = meets(source_pad, uses_alpha, passes_raw_video),
          .yuv_from_gray = find_yuv_from_gray(source_pad)};
}

std::vector<FormatFilter> Audience::better_formats(const Format& usual) const {
  std::vector<FormatFilter> better;
  // A mixer needs a layer's alpha, whatever becomes of the whole.
  if (wants_420 && !(has_mixer && usual.find('A'))) {
    better.push_back(plain_420(wants_8_bits ? 8 : 16));
  }
  if (yuv_from_gray && usual.family() == Family::gray) {
    better.emplace_back([formats = yuv_from_gray->formats](const Format& format) {
      return std::ranges::find(formats, &format) != formats.end();
    });
    better.emplace_back([](const Format& format) { return format.family() != Family::gray; });
  }
  return better;
}

GstVideoColorimetry Audience::better_colorimetry(GstVideoColorimetry usual, Family family,
                                                 bool is_colourless) const {
  const bool is_converted = is_colourless && yuv_from_gray;
  if (family != Family::yuv) {
    if (family == Family::gray && is_converted && yuv_from_gray->on_every_branch) {
      usual.range = yuv_from_gray->range;
    } else if (encoder != Encoder::none) {
      usual.range = GST_VIDEO_COLOR_RANGE_0_255;
    }
  } else if (encoder == Encoder::video) {
    usual.range = GST_VIDEO_COLOR_RANGE_16_235;
  } else if (encoder == Encoder::jpeg) {
    usual.range = GST_VIDEO_COLOR_RANGE_0_255;
    usual.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
  } else if (is_converted) {
    usual.range = yuv_from_gray->range;
  }
  return usual;
}

bool is_being_muxed(GstPad* source_pad) {
  return meets(source_pad, [](const Neighbour& each) {
    return each.has_class("Muxer") && gst_pad_has_current_caps(each.pad.get()) != FALSE;
  });
}

bool is_size_bound(GstPad* source_pad, bool has_sent_frames) {
  // Before the first frame an encoder has passed on no caps, and only qtmux's kin hold to theirs.
  const auto binds = [&](const Neighbour& each) {
    return each.has_class("Muxer") && (has_sent_frames || each.is_from("isomp4"));
  };
  return meets(source_pad, binds, has_sent_frames ? nullptr : passes_raw_video);
}

}  // namespace cudafilters
