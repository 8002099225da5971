#include <gst/gst.h>

#include <algorithm>
#include <array>

#include "gst/common/debug.hpp"
#include "gst/elements/elements.hpp"

GST_DEBUG_CATEGORY(cudafilters_debug);

namespace {

struct Element {
  const char* name;
  GType (*register_type)();
};

constexpr auto kElements = std::to_array<Element>({
    {"cudagradientsrc", cudafilters::register_gradient_source},
    {"cudajpegdec", cudafilters::register_jpeg_decoder},
    {"cudagray", cudafilters::register_gray},
    {"cudavflip", cudafilters::register_vertical_flip},
    {"cudaflip", cudafilters::register_flip},
    {"cudainvert", cudafilters::register_invert},
    {"cudakernel", cudafilters::register_kernel},
    {"cudavideoconvert", cudafilters::register_convert},
    {"cudavideodeinterlace", cudafilters::register_deinterlace},
    {"cudademosaic", cudafilters::register_demosaic},
    {"cudalens", cudafilters::register_lens},
    {"cudawarp", cudafilters::register_warp},
    {"cudabalance", cudafilters::register_balance},
    {"cudalut", cudafilters::register_lut},
    {"cudablur", cudafilters::register_blur},
    {"cudaoverlay", cudafilters::register_overlay},
    {"cudatensorsink", cudafilters::register_tensor_sink},
    {"cudatensorsrc", cudafilters::register_tensor_source},
});

// Nothing here asks for a GPU: the registry would keep the answer after the machine has changed.
gboolean plugin_init(GstPlugin* plugin) {
  GST_DEBUG_CATEGORY_INIT(cudafilters_debug, "cudafilters", 0, "CUDA video filters");
  return std::ranges::all_of(kElements, [&](const Element& element) {
    return gst_element_register(plugin, element.name, GST_RANK_NONE, element.register_type()) !=
           FALSE;
  });
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudafilters,
                  "Video filters and a test source for CUDA GPUs, with a CPU fallback", plugin_init,
                  VERSION, "MIT/X11", PACKAGE, "Unknown package origin")
