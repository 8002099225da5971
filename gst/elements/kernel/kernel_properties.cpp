#include "gst/elements/kernel/kernel_properties.hpp"

#include "cuda/open.hpp"
#include "gst/device/backend.hpp"
#include "gst/elements/kernel/kernel_caps.hpp"

namespace cudafilters {
namespace {

using Row = Property<KernelSettings>;

constexpr std::array<GEnumValue, 4> kPreviousFrames{
    choice(Previous::none, "none", "No frame is kept"),
    choice(Previous::input, "input", "The last input"),
    choice(Previous::output, "output", "The last output")};

constexpr std::array kRows{
    Row::of<&KernelSettings::output_format>(
        {"output-format", "Output format", "A name as in caps. Empty means the input's"}),
    Row::of<&KernelSettings::output_width>(
        {"output-width", "Output width", "0 means the input's", 0, kMaxSide}),
    Row::of<&KernelSettings::output_height>(
        {"output-height", "Output height", "0 means the input's", 0, kMaxSide}),
    Row::of<&KernelSettings::previous>({.name = "previous",
                                        .nick = "Previous",
                                        .blurb = "The frame that the function sees as p.previous",
                                        .type_name = "GstCudaKernelPrevious",
                                        .values = kPreviousFrames.data()}),
    Row::of<&KernelSettings::results>({"results", "Results",
                                       "How many floats of p.results to post for each frame", 0,
                                       kMaxUserResults}),
};

enum Id : guint {
  kSource = Backend::kFirstOwnProperty,
  kLocation,
  kData,
  kDataLocation,
  kFirstRow,
  kOutputFormat = kFirstRow,
  kFirstValue = kFirstRow + kRows.size(),
};

FunctionSetting::Kind kind_of(guint id) {
  return id == kSource ? FunctionSetting::Kind::text : FunctionSetting::Kind::file;
}

}  // namespace

void KernelProperties::install(GObjectClass* object_class) {
  const auto add = [&](guint id, GParamSpec* spec) {
    g_object_class_install_property(object_class, id, spec);
  };
  add(kSource, g_param_spec_string("source", "Source", "The function, as CUDA source text", nullptr,
                                   kSetAnyTime));
  add(kLocation, g_param_spec_string("location", "Location", "The file that has the function",
                                     nullptr, kSetAnyTime));
  add(kData, g_param_spec_boxed("data", "Data", "The bytes that the function sees as p.data",
                                G_TYPE_BYTES, kSetAnyTime));
  add(kDataLocation, g_param_spec_string("data-location", "Data location",
                                         "The file that has the data", nullptr, kSetAnyTime));
  for (guint id = kFirstRow; const Row& row : kRows) {
    add(id++, row.describe(row.info));
  }
  for (int index = 0; index < kUserValueCount; ++index) {
    const Owned<gchar> name(g_strdup_printf("v%d", index));
    const Owned<gchar> blurb(g_strdup_printf("What the function sees as p.v[%d]", index));
    add(kFirstValue + index,
        g_param_spec_float(g_intern_string(name.get()), g_intern_string(name.get()),
                           g_intern_string(blurb.get()), -G_MAXFLOAT, G_MAXFLOAT, 0,
                           kControllable));
  }
}

const char* KernelProperties::set(guint id, const GValue* value) {
  switch (id) {
    case kSource:
    case kLocation:
      cuda::watch_for_exit();
      if (function.set(kind_of(id), g_value_get_string(value))) {
        return id == kSource ? "location" : "source";
      }
      return nullptr;
    case kData:
      return data.set_bytes(static_cast<GBytes*>(g_value_get_boxed(value))) ? "data-location"
                                                                            : nullptr;
    case kDataLocation:
      return data.set_location(g_value_get_string(value)) ? "data" : nullptr;
    default:
      set_plain(id, value);
      return nullptr;
  }
}

void KernelProperties::set_plain(guint id, const GValue* value) {
  const std::scoped_lock lock(mutex_);
  if (id >= kFirstValue) {
    settings_.values.at(id - kFirstValue) = g_value_get_float(value);
    return;
  }
  kRows.at(id - kFirstRow).set(settings_, value);
  if (id == kOutputFormat) {
    try {
      output_format_ = output_format_named(settings_.output_format.value_or(""));
      fault_.reset();
    } catch (const Error& error) {
      fault_ = error;
    }
  }
}

void KernelProperties::get(guint id, GValue* value) const {
  if (id >= kFirstValue) {
    g_value_set_float(value, settings().values.at(id - kFirstValue));
  } else if (id >= kFirstRow) {
    kRows.at(id - kFirstRow).get(settings(), value);
  } else if (id == kData) {
    g_value_take_boxed(value, data.bytes().release());
  } else if (id == kDataLocation) {
    property_types::write(data.location(), value);
  } else {
    const FunctionSetting setting = function.setting();
    g_value_set_string(value, setting.kind == kind_of(id) ? setting.value.c_str() : nullptr);
  }
}

KernelSettings KernelProperties::settings() const {
  const std::scoped_lock lock(mutex_);
  return settings_;
}

FixedOutput KernelProperties::output() const {
  const std::scoped_lock lock(mutex_);
  return {settings_.output_width, settings_.output_height, output_format_};
}

std::optional<Error> KernelProperties::fault() const {
  const std::scoped_lock lock(mutex_);
  return fault_;
}

}  // namespace cudafilters
