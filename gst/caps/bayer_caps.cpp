#include "gst/caps/bayer_caps.hpp"

#include <string>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "gst/caps/caps.hpp"

namespace cudafilters {
namespace {

struct BayerFormat {
  std::string name;
  Bayer bayer;
  const char* gray;
};

std::vector<BayerFormat> bayer_formats() {
  std::vector<BayerFormat> formats;
  for (const int depth : {8, 10, 12, 14, 16}) {
    for (const std::string pattern : {"bggr", "gbrg", "grbg", "rggb"}) {
      const int red = static_cast<int>(pattern.find('r'));
      const Bayer bayer{red % 2, red / 2, depth};
      if (depth == 8) {
        formats.push_back({pattern, bayer, "GRAY8"});
      } else {
        const std::string name = pattern + std::to_string(depth);
        formats.push_back({name + "le", bayer, "GRAY16_LE"});
        formats.push_back({name + "be", bayer, "GRAY16_BE"});
        formats.push_back({name, bayer, "GRAY16_LE"});  // As v4l2src and libcamerasrc spell it.
      }
    }
  }
  return formats;
}

}  // namespace

Owned<GstCaps> bayer_caps() {
  std::string names;
  for (const BayerFormat& format : bayer_formats()) {
    names += (names.empty() ? "" : ",") + format.name;
  }
  const Owned<gchar> text(g_strdup_printf(
      "%s,format=(string){%s},width=[1,max],height=[1,max],framerate=(fraction)[0/1,max]",
      kBayerMediaType, names.c_str()));
  Owned<GstCaps> caps(gst_caps_from_string(text.get()));
  GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  return caps;
}

StoredBayer read_bayer(const GstStructure* fixed) {
  const gchar* name = gst_structure_get_string(fixed, "format");
  for (const BayerFormat& format : bayer_formats()) {
    if (g_strcmp0(name, format.name.c_str()) == 0) {
      Owned<GstStructure> gray = copy_of(fixed);
      gst_structure_set_name(gray.get(), "video/x-raw");
      gst_structure_set(gray.get(), "format", G_TYPE_STRING, format.gray, nullptr);
      gst_structure_remove_field(gray.get(), "colorimetry");
      return {format.bayer, caps_of(std::move(gray))};
    }
  }
  refuse_input("The caps lack a supported Bayer format");
}

}  // namespace cudafilters
