// The two bins are a plugin of their own, so that the filters need none of their libraries.
#include <gst/gst.h>

#include "gst/common/debug.hpp"
#include "gst/media/bin.hpp"
#include "gst/media/common/libav.hpp"

GST_DEBUG_CATEGORY(cudafilters_debug);

namespace {

gboolean plugin_init(GstPlugin* plugin) {
  namespace media = cudafilters::media;
  GST_DEBUG_CATEGORY_INIT(cudafilters_debug, "cudafiltersmedia", 0, "Files and cameras");
  media::capture_library_log();
  return gst_element_register(plugin, "cudamediasrc", GST_RANK_NONE,
                              media::register_media_source()) != FALSE &&
         gst_element_register(plugin, "cudamediasink", GST_RANK_NONE,
                              media::register_media_sink()) != FALSE;
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudafiltersmedia,
                  "Any file or camera to frames, and frames to a file", plugin_init, VERSION,
                  "MIT/X11", PACKAGE, "Unknown package origin")
