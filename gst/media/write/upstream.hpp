// What the sink asks of the elements before it, and what it keeps from them.
#pragma once

#include "gst/media/write/output.hpp"

namespace cudafilters::media {

/// Notes the files that upstream reads, and which video stream of the one that is kept from.
void look_upstream(GstPad* pad, OutputSettings& output);

/// The converter takes up every change on its far side. Were upstream asked or told, it might wait
/// on a query behind another branch's first frame, or on a lock that it holds itself.
void shield_upstream(GstPad* queue_source);

bool is_fed_live(GstPad* pad);

}  // namespace cudafilters::media
