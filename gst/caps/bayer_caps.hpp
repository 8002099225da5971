// The caps of a sensor's mosaic, as bayer2rgb takes them from GStreamer 1.24 on.
#pragma once

#include <gst/gst.h>

#include "core/image/bayer.hpp"
#include "gst/common/handles.hpp"

namespace cudafilters {

constexpr const char* kBayerMediaType = "video/x-bayer";

/// For a pad template.
Owned<GstCaps> bayer_caps();

struct StoredBayer {
  Bayer bayer;
  Owned<GstCaps> as_gray;  ///< Raw video with the same samples.
};

/// Throws `bad_input` unless the format is known.
StoredBayer read_bayer(const GstStructure* fixed);

}  // namespace cudafilters
