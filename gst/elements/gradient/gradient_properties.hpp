// The properties of cudagradientsrc.
#pragma once

#include <array>

#include "core/ops/gradient.hpp"
#include "gst/base/property_table.hpp"

namespace cudafilters::gradient_properties {

enum class Corner { bottom_left, top_left };

struct Settings {
  Corner origin = Corner::bottom_left;
  float blue = GradientSettings{}.blue;
  int speed = 0;
  bool is_live = false;
  gint64 timestamp_offset = 0;
};
using Row = Property<Settings>;

inline constexpr std::array<GEnumValue, 3> kCorners{
    choice(Corner::bottom_left, "bottom-left", "Green grows upwards"),
    choice(Corner::top_left, "top-left", "Green grows downwards")};

inline constexpr std::array kProperties{
    Row::of<&Settings::origin>({.name = "origin",
                                .nick = "Origin",
                                .blurb = "The corner with no red and no green",
                                .type_name = "GstCudaGradientSrcOrigin",
                                .values = kCorners.data(),
                                .flags = kSetAnyTime}),
    Row::of<&Settings::blue>({"blue", "Blue", "The blue of every pixel", 0, 1}),
    Row::of<&Settings::speed>({"horizontal-speed", "Horizontal speed",
                               "Pixels that the picture scrolls left in each frame"}),
    Row::of<&Settings::is_live>({.name = "is-live",
                                 .nick = "Is live",
                                 .blurb = "Whether to act as a live source",
                                 .flags = kSetBeforeStart}),
    Row::of<&Settings::timestamp_offset>({.name = "timestamp-offset",
                                          .nick = "Timestamp offset",
                                          .blurb = "Nanoseconds added to each timestamp",
                                          .high = G_MAXINT64 - 1,
                                          .flags = kSetAnyTime}),
};

}  // namespace cudafilters::gradient_properties
