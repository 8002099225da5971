#pragma once

#include <gst/gst.h>

namespace cudafilters {

// Each registers its element's type, so the plugin calls it once.
GType register_gradient_source();
GType register_jpeg_decoder();
GType register_gray();
GType register_vertical_flip();
GType register_flip();
GType register_invert();
GType register_kernel();
GType register_convert();
GType register_deinterlace();
GType register_demosaic();
GType register_lens();
GType register_warp();
GType register_balance();
GType register_lut();
GType register_blur();
GType register_overlay();
GType register_tensor_sink();
GType register_tensor_source();

}  // namespace cudafilters
