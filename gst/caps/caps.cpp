#include "gst/caps/caps.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "gst/caps/neighbours.hpp"
#include "gst/common/debug.hpp"

namespace cudafilters {
namespace {

constexpr const char* kCudaMemoryFeature = "memory:CUDAMemory";
constexpr const char* kOverlayFeature = GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION;

bool cuda_memory_can_hold(const Format& format) {
  // GStreamer has no way to ask. It goes by the version of the library.
  constexpr auto kNames = std::to_array<std::string_view>({
      "I420",      "YV12",      "NV12",      "NV21",      "Y42B",      "Y444",       "YUY2",
      "UYVY",      "P010_10LE", "P012_LE",   "P016_LE",   "I420_10LE", "I420_12LE",  "I422_10LE",
      "I422_12LE", "Y444_10LE", "Y444_12LE", "Y444_16LE", "RGBA",      "BGRA",       "RGBx",
      "BGRx",      "ARGB",      "ABGR",      "RGB",       "BGR",       "RGB10A2_LE", "BGR10A2_LE",
      "RGBP",      "BGRP",      "GBR",       "GBRA",      "GBR_10LE",  "GBR_12LE",   "GBR_16LE",
  });
  return std::ranges::find(kNames, format.name) != kNames.end() ||
         (format.name == "VUYA" && GST_CHECK_VERSION(1, 26, 0)) ||
         (format.name == "ARGB64" && GST_CHECK_VERSION(1, 28, 0));
}

Owned<GstCaps> in_cuda_memory(const GstCaps* system_caps) {
  Owned<GstCaps> caps(gst_caps_copy(system_caps));
  gst_caps_set_features_simple(caps.get(), gst_caps_features_new(kCudaMemoryFeature, nullptr));
  return caps;
}

/// The structures of `caps` whose place in it passes.
template <class Wanted>
Owned<GstCaps> select(const GstCaps* caps, const Wanted& wanted) {
  Owned<GstCaps> selected(gst_caps_new_empty());
  for (guint index = 0; index < gst_caps_get_size(caps); ++index) {
    if (wanted(index)) {
      gst_caps_append(selected.get(), gst_caps_copy_nth(caps, index));
    }
  }
  return selected;
}

/// Null if upstream is to be offered it.
const char* reason_to_withhold_cuda_memory(const GstCaps* wanted, GstPad* sink_pad,
                                           bool has_started) {
  const Supply supply = upstream_supply(sink_pad);
  if (supply == Supply::cuda_only || (wanted != nullptr && has_only_cuda_memory(wanted))) {
    return nullptr;
  }
  // A query with no filter checks a link or looks around. It is one with a filter that chooses.
  const bool chooses = wanted != nullptr;
  if (!has_started) {
    return chooses ? "the backend is not known yet" : nullptr;
  }
  switch (supply) {
    case Supply::our_frames:
      return "frames from our own elements stay on the GPU without it";
    case Supply::junction:
      return chooses ? "a tee or a selector upstream may lead to an element that lacks it"
                     : nullptr;
    case Supply::cpu_filter:
      return "an element upstream works on the CPU";
    default:
      return nullptr;
  }
}

}  // namespace

bool any_format(const Format& /*format*/) {
  return true;
}

void set_formats(GstStructure* structure, const FormatFilter& wanted) {
  GValue list = G_VALUE_INIT;
  g_value_init(&list, GST_TYPE_LIST);
  for (const Format& format : all_formats()) {
    const std::string name(format.name);
    if (wanted(format) && gst_video_format_from_string(name.c_str()) != GST_VIDEO_FORMAT_UNKNOWN) {
      GValue value = G_VALUE_INIT;
      g_value_set_string(g_value_init(&value, G_TYPE_STRING), name.c_str());
      gst_value_list_append_and_take_value(&list, &value);
    }
  }
  if (gst_value_list_get_size(&list) > 0) {
    gst_structure_set_value(structure, "format", &list);
  }
  g_value_unset(&list);
}

Owned<GstCaps> caps_with_formats(const FormatFilter& wanted) {
  Owned<GstStructure> structure(gst_structure_new_empty("video/x-raw"));
  set_formats(structure.get(), wanted);
  return gst_structure_has_field(structure.get(), "format") != FALSE
             ? caps_of(std::move(structure))
             : Owned<GstCaps>(gst_caps_new_empty());
}

Owned<GstCaps> caps_with_format(const Format& format) {
  return Owned<GstCaps>(gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING,
                                            std::string(format.name).c_str(), nullptr));
}

Owned<GstCaps> caps_of(Owned<GstStructure> structure) {
  return Owned<GstCaps>(gst_caps_new_full(structure.release(), nullptr));
}

Owned<GstStructure> copy_of(const GstStructure* structure) {
  return Owned<GstStructure>(gst_structure_copy(structure));
}

Owned<GstCaps> intersect(const GstCaps* preferred_order, const GstCaps* other) {
  // NOLINTBEGIN(cppcoreguidelines-pro-type-const-cast): it only adds references to them.
  return Owned<GstCaps>(gst_caps_intersect_full(const_cast<GstCaps*>(preferred_order),
                                                const_cast<GstCaps*>(other),
                                                GST_CAPS_INTERSECT_FIRST));
  // NOLINTEND(cppcoreguidelines-pro-type-const-cast)
}

Owned<GstCaps> template_caps(const FormatFilter& wanted) {
  const Owned<GstCaps> system = caps_with_formats(wanted);
  gst_caps_set_simple(system.get(), "width", GST_TYPE_INT_RANGE, 1, G_MAXINT, "height",
                      GST_TYPE_INT_RANGE, 1, G_MAXINT, "framerate", GST_TYPE_FRACTION_RANGE, 0, 1,
                      G_MAXINT, 1, nullptr);
  Owned<GstCaps> caps = in_each_memory(system.get(), true);
  GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  return caps;
}

Owned<GstCaps> in_each_memory(const GstCaps* system_caps, bool with_cuda) {
  Owned<GstCaps> caps(gst_caps_copy(system_caps));
  if (with_cuda && BUILT_WITH_CUDA_MEMORY) {
    static const GstCaps* const formats = [] {
      Owned<GstCaps> made = caps_with_formats(cuda_memory_can_hold);
      GST_MINI_OBJECT_FLAG_SET(made.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
      return made.release();
    }();
    const Owned<GstCaps> possible = intersect(system_caps, formats);
    gst_caps_append(caps.get(), in_cuda_memory(possible.get()).release());
  }
  return caps;
}

Owned<GstCaps> also_with_overlays(const GstCaps* caps) {
  Owned<GstCaps> both(gst_caps_copy(caps));
  for (guint index = 0; index < gst_caps_get_size(caps); ++index) {
    GstCapsFeatures* features = gst_caps_features_copy(gst_caps_get_features(caps, index));
    gst_caps_features_add(features, kOverlayFeature);
    gst_caps_append_structure_full(
        both.get(), gst_structure_copy(gst_caps_get_structure(caps, index)), features);
  }
  return both;
}

Owned<GstCaps> without_overlays(const GstCaps* caps) {
  Owned<GstCaps> plain(gst_caps_copy(caps));
  for (guint index = 0; index < gst_caps_get_size(caps); ++index) {
    gst_caps_features_remove(gst_caps_get_features(plain.get(), index), kOverlayFeature);
  }
  return plain;
}

bool takes_overlays(GstPad* sink_pad) {
  const Owned<GstCaps> caps(gst_pad_get_pad_template_caps(sink_pad));
  const guint last = gst_caps_get_size(caps.get()) - 1;
  return gst_caps_features_contains(gst_caps_get_features(caps.get(), last), kOverlayFeature) !=
         FALSE;
}

bool names_cuda_memory(const GstCaps* caps, guint index) {
  const GstCapsFeatures* features = gst_caps_get_features(caps, index);
  return gst_caps_features_is_any(features) == FALSE &&
         gst_caps_features_contains(features, kCudaMemoryFeature) != FALSE;
}

Owned<GstCaps> only_cuda_memory(const GstCaps* caps) {
  return select(caps, [&](guint index) { return names_cuda_memory(caps, index); });
}

Owned<GstCaps> only_system_memory(const GstCaps* caps) {
  return select(caps, [&](guint index) { return !names_cuda_memory(caps, index); });
}

bool has_only_cuda_memory(const GstCaps* caps) {
  const Owned<GstCaps> plain(gst_caps_new_empty_simple("video/x-raw"));
  return gst_caps_can_intersect(caps, plain.get()) == FALSE;
}

bool is_named(const GstStructure* structure, const char* field) {
  const GValue* value = gst_structure_get_value(structure, field);
  return value != nullptr && gst_value_is_fixed(value) != FALSE;
}

void allow_also(GstStructure* structure, const char* field, const GValue* value) {
  const GValue* present = gst_structure_get_value(structure, field);
  if (present != nullptr && value != nullptr) {
    GValue either = G_VALUE_INIT;
    gst_value_list_merge(&either, present, value);
    gst_structure_take_value(structure, field, &either);
  }
}

int nearest_allowed(const GstStructure* structure, const char* field, int wanted) {
  const Owned<GstStructure> trial = copy_of(structure);
  if (gst_structure_has_field(trial.get(), field) != FALSE) {
    gst_structure_fixate_field_nearest_int(trial.get(), field, wanted);
    gst_structure_get_int(trial.get(), field, &wanted);
  }
  return wanted;
}

Owned<GstCaps> narrow_to(Owned<GstCaps> caps, const GstStructure* preferred) {
  for (int index = 0; index < gst_structure_n_fields(preferred); ++index) {
    const gchar* field = gst_structure_nth_field_name(preferred, index);
    const Owned<GstCaps> one(gst_caps_new_empty_simple("video/x-raw"));
    gst_caps_set_value(one.get(), field, gst_structure_get_value(preferred, field));
    if (gst_caps_can_intersect(caps.get(), one.get()) != FALSE) {
      caps = intersect(caps.get(), one.get());
    }
  }
  return caps;
}

Owned<GstCaps> narrow_to(Owned<GstCaps> caps, const std::vector<FormatFilter>& formats) {
  for (const FormatFilter& wanted : formats) {
    Owned<GstCaps> narrowed = intersect(caps.get(), caps_with_formats(wanted).get());
    if (gst_caps_is_empty(narrowed.get()) == FALSE) {
      return narrowed;
    }
  }
  return caps;
}

Owned<GstCaps> fixate_first(const GstCaps* caps, const GstVideoInfo& like) {
  Owned<GstStructure> structure = copy_of(gst_caps_get_structure(caps, 0));
  // Fields that only downstream mentions would otherwise be fixed to the first value that it lists.
  const auto prefer = [&](const char* field, const char* value) {
    if (value != nullptr && gst_structure_has_field(structure.get(), field) != FALSE) {
      gst_structure_fixate_field_string(structure.get(), field, value);
    }
  };
  const auto prefer_fraction = [&](const char* field, int numerator, int denominator) {
    if (gst_structure_has_field(structure.get(), field) != FALSE) {
      gst_structure_fixate_field_nearest_fraction(structure.get(), field, numerator, denominator);
    }
  };
  prefer("interlace-mode", gst_video_interlace_mode_to_string(like.interlace_mode));
  prefer("colorimetry", Owned<gchar>(gst_video_colorimetry_to_string(&like.colorimetry)).get());
  prefer("chroma-site", Owned<gchar>(gst_video_chroma_site_to_string(like.chroma_site)).get());
  prefer("multiview-mode", "mono");
  prefer_fraction("pixel-aspect-ratio", like.par_n, like.par_d);
  prefer_fraction("framerate", like.fps_n, like.fps_d);
  return Owned<GstCaps>(gst_caps_fixate(caps_of(std::move(structure)).release()));
}

Owned<GstCaps> choose_memory(Owned<GstCaps> fixed, const GstCaps* allowed, GstPad* source_pad,
                             Passthrough passthrough) {
  Owned<GstCaps> cuda = in_cuda_memory(fixed.get());
  const auto choose = [&](Owned<GstCaps>& caps, const char* why) {
    GST_DEBUG_OBJECT(source_pad, "memory out: %s", why);
    return std::move(caps);
  };
  // Ours offer it to each other only when they are asked for nothing else.
  if (passthrough == Passthrough::cuda_memory && only_ours_are_next(source_pad) &&
      gst_caps_is_empty(Owned<GstCaps>(gst_pad_peer_query_caps(source_pad, cuda.get())).get()) ==
          FALSE) {
    return choose(cuda, "CUDAMemory, which keeps passthrough");
  }
  if (gst_caps_can_intersect(cuda.get(), allowed) == FALSE) {
    return choose(fixed, "plain, since CUDAMemory is not possible for these caps");
  }
  if (gst_caps_can_intersect(fixed.get(), allowed) == FALSE) {
    return choose(cuda, "CUDAMemory, since downstream takes nothing else");
  }
  if (passthrough == Passthrough::plain) {
    return choose(fixed, "plain, which keeps passthrough");
  }
  const GstStructure* structure = gst_caps_get_structure(fixed.get(), 0);
  int height = 0;
  gst_structure_get_int(structure, "height", &height);
  if (height % 2 == 1 && g_strcmp0(gst_structure_get_string(structure, "format"), "NV21") == 0) {
    return choose(fixed, "plain, since GStreamer allocates odd NV21 a row short in CUDAMemory");
  }
  return downstream_asks_for_cuda_memory(source_pad, cuda.get())
             ? choose(cuda, "CUDAMemory, since downstream asks for it")
             : choose(fixed, "plain, since not every branch asks for CUDAMemory and can carry it");
}

Owned<GstCaps> offer_upstream(Owned<GstCaps> caps, const GstCaps* wanted, GstPad* sink_pad,
                              bool has_started) {
  if (gst_caps_is_empty(only_cuda_memory(caps.get()).get()) == FALSE) {
    if (const char* reason = reason_to_withhold_cuda_memory(wanted, sink_pad, has_started)) {
      GST_DEBUG_OBJECT(sink_pad, "memory in: CUDAMemory is not offered, since %s", reason);
      return only_system_memory(caps.get());
    }
  }
  return caps;
}

Owned<GstCaps> without_features(const GstCaps* caps) {
  GstCaps* system = gst_caps_new_empty();
  for (guint index = 0; index < gst_caps_get_size(caps); ++index) {
    system =
        gst_caps_merge_structure(system, gst_structure_copy(gst_caps_get_structure(caps, index)));
  }
  return Owned<GstCaps>(system);
}

}  // namespace cudafilters
