// The properties of cudakernel.
#pragma once

#include <array>
#include <optional>

#include "core/error.hpp"
#include "core/steps/user_call.hpp"
#include "gst/base/property_table.hpp"
#include "gst/caps/effect.hpp"
#include "gst/elements/kernel/function_editor.hpp"

namespace cudafilters::kernel_properties {

/// What each frame goes by, which is cheap to copy.
struct CallSettings {
  int output_width = 0;
  int output_height = 0;
  Previous previous = Previous::none;
  int results = 0;
  std::array<float, kUserValueCount> values{};

  const Format* last_good_format = nullptr;
  std::optional<Error> format_fault;

  [[nodiscard]] FixedOutput output() const {
    return {output_width, output_height, last_good_format};
  }
};

/// At most one of `data` and `data_location` is set.
struct Settings : CallSettings, FunctionSetting {
  SharedGBytes data;
  OptionalText data_location;
  OptionalText output_format = "";
};
using Row = Property<Settings>;

template <int Index>
constexpr auto kValue = [](auto& settings) -> auto& { return settings.values[Index]; };
#define CUDAFILTERS_VALUE_ROW(index) \
  Row::of<kValue<(index)>>({"v" #index, "v" #index, "What the function sees as p.v[" #index "]"})

inline constexpr std::array<GEnumValue, 4> kPreviousFrames{
    choice(Previous::none, "none", "No frame is kept"),
    choice(Previous::input, "input", "The last input"),
    choice(Previous::output, "output", "The last output")};

inline constexpr std::array kProperties{
    Row::of<&Settings::source>({"source", "Source", "The function, as CUDA source text"}),
    Row::of<&Settings::location>({"location", "Location", "The file that has the function"}),
    Row::of<&Settings::data>({"data", "Data", "The bytes that the function sees as p.data"}),
    Row::of<&Settings::data_location>(
        {"data-location", "Data location", "The file that has the data"}),
    Row::of<&Settings::output_format>(
        {"output-format", "Output format", "A name as in caps. Empty means the input's"}),
    Row::of<&Settings::output_width>(
        {"output-width", "Output width", "0 means the input's", 0, kMaxSide}),
    Row::of<&Settings::output_height>(
        {"output-height", "Output height", "0 means the input's", 0, kMaxSide}),
    Row::of<&Settings::previous>({.name = "previous",
                                  .nick = "Previous",
                                  .blurb = "The frame that the function sees as p.previous",
                                  .type_name = "GstCudaKernelPrevious",
                                  .values = kPreviousFrames.data()}),
    Row::of<&Settings::results>({"results", "Results",
                                 "How many floats of p.results to post for each frame", 0,
                                 kMaxUserResults}),
    CUDAFILTERS_VALUE_ROW(0),
    CUDAFILTERS_VALUE_ROW(1),
    CUDAFILTERS_VALUE_ROW(2),
    CUDAFILTERS_VALUE_ROW(3),
    CUDAFILTERS_VALUE_ROW(4),
    CUDAFILTERS_VALUE_ROW(5),
    CUDAFILTERS_VALUE_ROW(6),
    CUDAFILTERS_VALUE_ROW(7),
    CUDAFILTERS_VALUE_ROW(8),
    CUDAFILTERS_VALUE_ROW(9),
    CUDAFILTERS_VALUE_ROW(10),
    CUDAFILTERS_VALUE_ROW(11),
    CUDAFILTERS_VALUE_ROW(12),
    CUDAFILTERS_VALUE_ROW(13),
    CUDAFILTERS_VALUE_ROW(14),
    CUDAFILTERS_VALUE_ROW(15),
};
#undef CUDAFILTERS_VALUE_ROW

}  // namespace cudafilters::kernel_properties
