#include "gst/media/write/steady_stream.hpp"

#include <array>
#include <memory>
#include <optional>

#include "gst/media/common/elements.hpp"
#include "gst/media/common/libav.hpp"

namespace cudafilters::media {
namespace {

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

Size size_in(const GstCaps* caps) {
  Size size;
  gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &size.width, "height",
                    G_TYPE_INT, &size.height, nullptr);
  return size;
}

/// What the converter has cut off an odd size by itself. Told the even size, it would scale.
Size trimmed(Size input, Size output) {
  for (const Size upright : {input, Size{input.height, input.width}}) {
    if (Size{upright.width & ~1, upright.height & ~1} == output) {
      return {upright.width & 1, upright.height & 1};
    }
  }
  return {};
}

Owned<GstCaps> what_pixels_are(const GstCaps* caps) {
  Owned<GstCaps> part(gst_caps_copy(caps));
  gst_structure_filter_and_map_in_place(
      gst_caps_get_structure(part.get(), 0),
      [](GQuark field, GValue* /*value*/, gpointer /*data*/) -> gboolean {
        constexpr std::array<const char*, 7> kNames{
            "format", "width", "height", "pixel-aspect-ratio", "colorimetry", "chroma-site"};
        return g_strv_contains(kNames.data(), g_quark_to_string(field));
      },
      nullptr);
  return part;
}

}  // namespace

void hold_to_first_frame(GstElement* converter, GstElement* filter) {
  const auto held = std::make_shared<std::optional<Size>>();
  const auto trim_for = [converter, held](const GstCaps* input) {
    const Size trim = trimmed(size_in(input), **held);
    g_object_set(converter, "right", trim.width, "bottom", trim.height, nullptr);
  };
  const ObjectPtr<GstPad> inlet = pad_of(converter, "sink");
  const ObjectPtr<GstPad> outlet = pad_of(filter, "src");
  add_probe(inlet.get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [=](GstPadProbeInfo* info) {
    if (const GstCaps* input = caps_in(info); input != nullptr && *held) {
      trim_for(input);
    }
    return GST_PAD_PROBE_OK;
  });
  add_probe(outlet.get(), GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
            [=, inlet = inlet.get(), outlet = outlet.get()](GstPadProbeInfo* info) {
              if (GST_IS_BUFFER(info->data) && !*held) {
                const Owned<GstCaps> first(gst_pad_get_current_caps(outlet));
                *held = size_in(first.get());
                trim_for(Owned<GstCaps>(gst_pad_get_current_caps(inlet)).get());
                g_object_set(filter, "caps", what_pixels_are(first.get()).get(), nullptr);
              }
              return *held && caps_in(info) != nullptr ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
            });
}

void fill_in_times(GstPad* pad) {
  add_probe(
      pad, GST_PAD_PROBE_TYPE_BUFFER, [pad, next = GstClockTime{0}](GstPadProbeInfo* info) mutable {
        GstBuffer* frame = GST_PAD_PROBE_INFO_BUFFER(info);
        if (!GST_BUFFER_PTS_IS_VALID(frame)) {
          info->data = frame = gst_buffer_make_writable(frame);
          frame->pts = next;
        }
        AVRational rate{};
        if (const Owned<GstCaps> caps{gst_pad_get_current_caps(pad)}) {
          gst_structure_get_fraction(gst_caps_get_structure(caps.get(), 0), "framerate", &rate.num,
                                     &rate.den);
        }
        next = frame->pts +
               (GST_BUFFER_DURATION_IS_VALID(frame) ? frame->duration : frame_time(rate).count());
        return GST_PAD_PROBE_OK;
      });
}

}  // namespace cudafilters::media
