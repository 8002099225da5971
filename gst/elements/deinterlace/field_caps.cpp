#include "gst/elements/deinterlace/field_caps.hpp"

#include <utility>

#include "gst/caps/caps.hpp"

namespace cudafilters {
namespace {

constexpr const char* kInterlaceMode = "interlace-mode";

/// A rate that would overflow stands for no limit, and stays.
Fraction scaled_rate(const GValue* rate, Fraction factor) {
  const Fraction given{gst_value_get_fraction_numerator(rate),
                       gst_value_get_fraction_denominator(rate)};
  Fraction product;
  return gst_util_fraction_multiply(given.numerator, given.denominator, factor.numerator,
                                    factor.denominator, &product.numerator,
                                    &product.denominator) != FALSE
             ? product
             : given;
}

// NOLINTNEXTLINE(misc-no-recursion): a list may hold ranges.
GValue scaled_rates(const GValue* rates, Fraction factor) {
  GValue scaled = G_VALUE_INIT;
  g_value_init(&scaled, G_VALUE_TYPE(rates));
  if (GST_VALUE_HOLDS_LIST(rates)) {
    for (guint index = 0; index < gst_value_list_get_size(rates); ++index) {
      GValue each = scaled_rates(gst_value_list_get_value(rates, index), factor);
      gst_value_list_append_and_take_value(&scaled, &each);
    }
    return scaled;
  }
  g_value_copy(rates, &scaled);
  if (GST_VALUE_HOLDS_FRACTION(rates)) {
    const Fraction rate = scaled_rate(rates, factor);
    gst_value_set_fraction(&scaled, rate.numerator, rate.denominator);
  } else if (GST_VALUE_HOLDS_FRACTION_RANGE(rates)) {
    const Fraction low = scaled_rate(gst_value_get_fraction_range_min(rates), factor);
    const Fraction high = scaled_rate(gst_value_get_fraction_range_max(rates), factor);
    if (gst_util_fraction_compare(low.numerator, low.denominator, high.numerator,
                                  high.denominator) < 0) {
      gst_value_set_fraction_range_full(&scaled, low.numerator, low.denominator, high.numerator,
                                        high.denominator);
    }
  }
  return scaled;
}

Owned<GstStructure> with_rate_times(const GstStructure* structure, Fraction factor) {
  Owned<GstStructure> other = copy_of(structure);
  for (const char* field : {"framerate", "max-framerate"}) {
    if (const GValue* rates = gst_structure_get_value(structure, field)) {
      GValue scaled = scaled_rates(rates, factor);
      gst_structure_take_value(other.get(), field, &scaled);
    }
  }
  gst_structure_remove_fields(other.get(), kInterlaceMode, "field-order", nullptr);
  return other;
}

Owned<GstStructure> in_mode(const GstStructure* structure, const char* mode) {
  Owned<GstStructure> other = copy_of(structure);
  gst_structure_set(other.get(), kInterlaceMode, G_TYPE_STRING, mode, nullptr);
  return other;
}

bool may_be_progressive(const GstStructure* structure) {
  const Owned<GstStructure> progressive = in_mode(structure, "progressive");
  return gst_structure_can_intersect(structure, progressive.get()) != FALSE;
}

void append_alternate(GstCaps* caps, const GstStructure* structure) {
  gst_caps_append_structure_full(
      caps, in_mode(structure, "alternate").release(),
      gst_caps_features_new(GST_CAPS_FEATURE_FORMAT_INTERLACED, nullptr));
}

}  // namespace

Owned<GstCaps> caps_with_fields() {
  Owned<GstCaps> caps = template_caps(is_common);
  append_alternate(caps.get(), gst_caps_get_structure(caps.get(), 0));
  return caps;
}

Owned<GstStructure> deinterlaced(const GstStructure* input, FieldUse use) {
  return in_mode(with_rate_times(input, {use.doubles_rate ? 2 : 1, 1}).get(), "progressive");
}

Owned<GstCaps> deinterlacer_outputs(const GstStructure* input, FieldUse use) {
  Owned<GstCaps> outputs(gst_caps_new_empty());
  const bool may_pass = !use.ignores_labels && may_be_progressive(input);
  if (may_pass) {
    gst_caps_append_structure(outputs.get(), in_mode(input, "progressive").release());
  }
  if (!may_pass || !is_named(input, kInterlaceMode)) {
    gst_caps_append_structure(outputs.get(), deinterlaced(input, use).release());
  }
  return outputs;
}

Owned<GstCaps> deinterlacer_inputs(const GstStructure* output, FieldUse use) {
  Owned<GstCaps> inputs(gst_caps_new_empty());
  if (!may_be_progressive(output)) {
    return inputs;
  }
  const Owned<GstStructure> slower = with_rate_times(output, {1, use.doubles_rate ? 2 : 1});
  gst_caps_append_structure(
      inputs.get(), in_mode(use.ignores_labels ? slower.get() : output, "progressive").release());
  // The last is taken only so that an error can name it.
  const Owned<GstStructure> modes(
      gst_structure_new_from_string("modes,interlace-mode={interleaved,mixed,fields}"));
  Owned<GstStructure> woven = copy_of(slower.get());
  gst_structure_set_value(woven.get(), kInterlaceMode,
                          gst_structure_get_value(modes.get(), kInterlaceMode));
  gst_caps_append_structure(inputs.get(), woven.release());
  append_alternate(inputs.get(), slower.get());
  return inputs;
}

}  // namespace cudafilters
