#include "gst/media/read/camera.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/error.hpp"
#include "gst/caps/caps.hpp"

namespace cudafilters::media {
namespace {

constexpr double kLeastSmoothRate = 23.9;

bool is(const GstStructure* mode, const char* media_type) {
  return gst_structure_has_name(mode, media_type) != FALSE;
}

/// 0 for what we cannot use.
int merit_of_format(const GstStructure* mode) {
  if (is(mode, "video/x-raw")) {
    const char* name = gst_structure_get_string(mode, "format");
    const Format* format = find_format(name != nullptr ? name : "");
    return format == nullptr                  ? 0
           : format->family() == Family::gray ? 1
           : is_common(*format)               ? 6
                                              : 5;
  }
  return is(mode, "image/jpeg")      ? 4
         : is(mode, "video/x-h264")  ? 3
         : is(mode, "video/x-bayer") ? 2
                                     : 0;
}

auto merit_of(const GstStructure* mode) {
  int width = 0;
  int height = 0;
  int frames = 0;
  int seconds = 1;
  gst_structure_get(mode, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, "framerate",
                    GST_TYPE_FRACTION, &frames, &seconds, nullptr);
  const double rate = static_cast<double>(frames) / seconds;
  return std::tuple(std::min(rate, kLeastSmoothRate), std::int64_t{width} * height,
                    std::min(rate, 60.0), merit_of_format(mode), -rate);
}

/// It is in no bin yet, so a failure posts nothing. It is left running, since a start takes long.
bool starts(GstElement* element) {
  const bool has_started =
      gst_element_set_state(element, GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE;
  if (!has_started) {
    gst_element_set_state(element, GST_STATE_NULL);
  }
  return has_started;
}

Owned<GstCaps> modes_of(GstElement* camera, const std::string& device) {
  const ObjectPtr<GstBus> bus(gst_bus_new());
  gst_element_set_bus(camera, bus.get());
  Owned<GstCaps> modes;
  if (gst_element_set_state(camera, GST_STATE_READY) != GST_STATE_CHANGE_FAILURE) {
    modes.reset(gst_pad_query_caps(pad_of(camera, "src").get(), nullptr));
  }
  gst_element_set_state(camera, GST_STATE_NULL);
  gst_element_set_bus(camera, nullptr);
  if (!modes) {
    throw Error(Error::Kind::unreadable, device + " is no camera that can capture video");
  }
  return only_system_memory(modes.get());
}

std::vector<Element> decoders_for(const GstCaps* mode, const BackendSettings& settings) {
  const GstStructure* structure = gst_caps_get_structure(mode, 0);
  const bool may_use_gpu = settings.backend != WantedBackend::cpu;
  std::vector<Element> decoders;
  if (is(structure, "video/x-bayer")) {
    decoders.push_back(make_ours("cudademosaic", settings));
  } else if (is(structure, "image/jpeg")) {
    Element ours = make_ours("cudajpegdec", settings);
    decoders.push_back(may_use_gpu && starts(ours.get()) ? std::move(ours) : make("jpegdec"));
  } else if (is(structure, "video/x-h264")) {
    Element nvdec =
        may_use_gpu ? make_if_ranked(nvcodec_name("h264", settings.device_id, "dec")) : nullptr;
    decoders.push_back(make_parser(mode));
    decoders.push_back(nvdec ? std::move(nvdec) : make("avdec_h264"));
  }
  return decoders;
}

}  // namespace

Owned<GstCaps> best_camera_mode(const GstCaps* modes) {
  const Owned<GstCaps> each(gst_caps_normalize(gst_caps_copy(modes)));
  Owned<GstStructure> best;
  for (guint index = 0; index < gst_caps_get_size(each.get()); ++index) {
    Owned<GstStructure> mode = copy_of(gst_caps_get_structure(each.get(), index));
    gst_structure_fixate_field_nearest_int(mode.get(), "width", G_MAXINT);
    gst_structure_fixate_field_nearest_int(mode.get(), "height", G_MAXINT);
    gst_structure_fixate_field_nearest_fraction(mode.get(), "framerate", 60, 1);
    const bool has_fields_apart =
        gst_caps_features_contains(gst_caps_get_features(each.get(), index),
                                   GST_CAPS_FEATURE_FORMAT_INTERLACED) != FALSE;
    if (merit_of_format(mode.get()) > 0 && !has_fields_apart &&
        (!best || merit_of(mode.get()) > merit_of(best.get()))) {
      best = std::move(mode);
    }
  }
  return best ? caps_of(std::move(best)) : nullptr;
}

Camera open_camera(const std::string& device, const GstCaps* wanted,
                   const BackendSettings& settings) {
  Element source = make("v4l2src");
  g_object_set(source.get(), "device", device.c_str(), nullptr);
  Owned<GstCaps> modes = modes_of(source.get(), device);
  const Owned<GstCaps> mode = best_camera_mode(
      (wanted != nullptr ? intersect(modes.get(), wanted) : std::move(modes)).get());
  if (!mode) {
    throw Error(Error::Kind::bad_setting,
                device + " has no mode that can be read" +
                    (wanted != nullptr ? " and that camera-caps allows" : ""));
  }
  Camera camera{.decoder = "none"};
  camera.elements.push_back(std::move(source));
  camera.elements.push_back(make_capsfilter(mode.get()));
  for (Element& decoder : decoders_for(mode.get(), settings)) {
    camera.decoder = factory_name(decoder.get());
    camera.elements.push_back(std::move(decoder));
  }
  camera.elements.push_back(make_ours("cudavideoconvert", settings));  // For v210 and the like.
  return camera;
}

}  // namespace cudafilters::media
