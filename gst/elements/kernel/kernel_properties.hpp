#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "core/error.hpp"
#include "core/steps/user_call.hpp"
#include "gst/base/property_table.hpp"
#include "gst/caps/effect.hpp"
#include "gst/elements/kernel/function_editor.hpp"
#include "gst/elements/kernel/kernel_data.hpp"

namespace cudafilters {

/// Those of cudakernel's properties that are plain values.
struct KernelSettings {
  int output_width = 0;
  int output_height = 0;
  OptionalText output_format = "";
  Previous previous = Previous::none;
  int results = 0;
  std::array<float, kUserValueCount> values{};
};

/// All of cudakernel's own properties. Any thread may use it.
class KernelProperties {
 public:
  static void install(GObjectClass* object_class);

  /// As in Filter.
  const char* set(guint id, const GValue* value);
  void get(guint id, GValue* value) const;

  [[nodiscard]] KernelSettings settings() const;
  /// With the last `output-format` that was good.
  [[nodiscard]] FixedOutput output() const;
  /// What is wrong with `output-format`, if anything.
  [[nodiscard]] std::optional<Error> fault() const;

  FunctionEditor function;
  KernelData data;

 private:
  void set_plain(guint id, const GValue* value);

  mutable std::mutex mutex_;  // Guards all below.
  KernelSettings settings_;
  const Format* output_format_ = nullptr;
  std::optional<Error> fault_;
};

}  // namespace cudafilters
