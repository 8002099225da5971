// Building caps, and choosing between system and CUDA memory.
#pragma once

#include <gst/video/video.h>

#include <functional>
#include <vector>

#include "core/image/format.hpp"
#include "gst/common/handles.hpp"

namespace cudafilters {

using FormatFilter = std::function<bool(const Format&)>;

bool any_format(const Format& format);

/// Sets `format` to those of the table that pass, and that this GStreamer knows.
void set_formats(GstStructure* structure, const FormatFilter& wanted);

/// System memory caps that say nothing but those formats.
Owned<GstCaps> caps_with_formats(const FormatFilter& wanted);
Owned<GstCaps> caps_with_format(const Format& format);

/// System memory caps that hold the structure.
Owned<GstCaps> caps_of(Owned<GstStructure> structure);
Owned<GstStructure> copy_of(const GstStructure* structure);
Owned<GstCaps> intersect(const GstCaps* preferred_order, const GstCaps* other);

/// For a pad template. Sizes are not limited here, so that a frame past the limits gets an error
/// that names them.
Owned<GstCaps> template_caps(const FormatFilter& wanted);

/// What an element's caps go by of its backend.
struct Readiness {
  bool has_started = false;
  bool takes_cuda_memory = true;  ///< Before the start it does, as the pad templates promise.
};

/// System memory caps and, if `with_cuda`, the same in CUDA memory for the formats it can hold.
Owned<GstCaps> in_each_memory(const GstCaps* system_caps, bool with_cuda);

/// The caps, and after them the same with the feature that has upstream attach its overlays.
Owned<GstCaps> also_with_overlays(const GstCaps* caps);
Owned<GstCaps> without_overlays(const GstCaps* caps);
/// Whether a pad's template has that feature.
bool takes_overlays(GstPad* sink_pad);

/// ANY does not name it.
bool names_cuda_memory(const GstCaps* caps, guint index);
// The structures that name it, and the others.
Owned<GstCaps> only_cuda_memory(const GstCaps* caps);
Owned<GstCaps> only_system_memory(const GstCaps* caps);
/// Whether caps that name it leave no way for system memory.
bool has_only_cuda_memory(const GstCaps* caps);

/// Whether the field is there with one value.
bool is_named(const GstStructure* structure, const char* field);
/// The whole number nearest to `wanted` that the field allows, if it is there.
int nearest_allowed(const GstStructure* structure, const char* field, int wanted);
/// Makes `value`, if there is one, a second choice for a field that is there.
void allow_also(GstStructure* structure, const char* field, const GValue* value);
/// Gives each field of `preferred` that value, if the system memory `caps` allow it.
Owned<GstCaps> narrow_to(Owned<GstCaps> caps, const GstStructure* preferred);
/// Keeps the formats of the first of these that the system memory `caps` have any of.
Owned<GstCaps> narrow_to(Owned<GstCaps> caps, const std::vector<FormatFilter>& formats);

/// The first structure of `caps`, in system memory, with each field fixed.
Owned<GstCaps> fixate_first(const GstCaps* caps, const GstVideoInfo& like);

/// The memory in which an element could hand its frames on untouched.
enum class Passthrough { none, plain, cuda_memory };

/// Puts fixed system memory caps into the memory that the source pad should push: CUDA memory if
/// downstream asks for it or `allowed` has nothing else, but for what passthrough is worth.
Owned<GstCaps> choose_memory(Owned<GstCaps> fixed, const GstCaps* allowed, GstPad* source_pad,
                             Passthrough passthrough);

/// A sink pad's answer to a caps query with the filter `wanted`: `caps`, less CUDA memory where
/// that would do harm. NVDEC takes it whenever it is offered, whatever stands between. Caps that
/// come with it are accepted all the same.
Owned<GstCaps> offer_upstream(Owned<GstCaps> caps, const GstCaps* wanted, GstPad* sink_pad,
                              bool has_started);

/// Both memories' structures of `caps`, as system memory.
Owned<GstCaps> without_features(const GstCaps* caps);

}  // namespace cudafilters
