// Reading and writing what caps say about colour.
#pragma once

#include <gst/video/video.h>

#include <array>

#include "core/image/light.hpp"

namespace cudafilters {

GstVideoColorMatrix default_yuv_matrix(int height);
GstVideoChromaSite default_chroma_site(int height);

/// What the fixed structure states, with defaults for only the range or matrix that it leaves open.
/// GStreamer, whose reading is `parsed`, drops all of a colorimetry that has no matrix.
GstVideoColorimetry read_colorimetry(const GstStructure* structure, const GstVideoInfo& parsed);

/// What the fixed structure states, which GStreamer 1.22 overlooks if there is no colorimetry. For
/// YUV it is never unknown.
GstVideoChromaSite read_chroma_site(const GstStructure* structure, const GstVideoInfo& parsed);

/// The fields that describe HDR beyond its colorimetry.
constexpr std::array<const char*, 2> kLightFields{"mastering-display-info", "content-light-level"};

Light light_of(const GstVideoColorimetry& colorimetry);
/// SDR BT.709, unless the structure names one colorimetry that says otherwise.
Light stated_light(const GstStructure* structure);
/// Of fixed caps. A peak that is absent or absurd stays at its default.
Light read_light(const GstCaps* caps);

// These leave the field out if nothing is known.
void set_colorimetry(GstStructure* structure, const GstVideoColorimetry& colorimetry);
void set_chroma_site(GstStructure* structure, GstVideoChromaSite site);

/// Replaces a colorimetry that says less than this one, since stock elements would drop all of it.
void complete_colorimetry(GstStructure* structure, const GstVideoColorimetry& colorimetry);

/// Makes a fixed structure say this, where its defaults, which go by the height, would not.
void state_colour(GstStructure* structure, const GstVideoColorimetry& colorimetry,
                  GstVideoChromaSite site);

}  // namespace cudafilters
