// The caps of a filter whose settings fix its output's size or format.
#pragma once

#include <string>

#include "gst/caps/caps_rules.hpp"

namespace cudafilters {

/// Null for an empty name. Throws if cudakernel cannot write such a format.
const Format* output_format_named(const std::string& name);

/// What the other pad can have while the `side` pad has `structure`.
Owned<GstCaps> across_fixed_output(GstPadDirection side, const GstStructure* structure,
                                   const FixedOutput& output);

/// All that the output must have. Its pixels keep their shape.
Owned<GstStructure> required_output(const CapsRules::Input& input);

}  // namespace cudafilters
