// The properties that every element has.
#include <array>

#include "gst/base/properties.hpp"
#include "gst/device/backend.hpp"

namespace cudafilters {
namespace {

enum Property : guint { kBackend = 1, kActiveBackend, kDeviceId, kThreads, kPinInput, kStats };
static_assert(kStats + 1 == Backend::kFirstOwnProperty);

GType backend_type() {
  static constexpr std::array<GEnumValue, 4> kValues{{
      {static_cast<gint>(WantedBackend::automatic), "The GPU if one is usable, else the CPU",
       "auto"},
      {static_cast<gint>(WantedBackend::cuda), "The GPU, or an error", "cuda"},
      {static_cast<gint>(WantedBackend::cpu), "The CPU", "cpu"},
  }};
  static const GType type = register_enum("GstCudaFiltersBackend", kValues.data());
  return type;
}

GType active_backend_type() {
  static constexpr std::array<GEnumValue, 4> kValues{{
      {static_cast<gint>(ActiveBackend::none), "Not started", "none"},
      {static_cast<gint>(ActiveBackend::cuda), "The GPU", "cuda"},
      {static_cast<gint>(ActiveBackend::cpu), "The CPU", "cpu"},
  }};
  static const GType type = register_enum("GstCudaFiltersActiveBackend", kValues.data());
  return type;
}

}  // namespace

void Backend::install_properties(GObjectClass* object_class) {
  g_object_class_install_property(
      object_class, kBackend,
      g_param_spec_enum("backend", "Backend", "Where the pixel work is to run", backend_type(),
                        static_cast<gint>(WantedBackend::automatic), kSetBeforeStart));
  g_object_class_install_property(
      object_class, kActiveBackend,
      g_param_spec_enum("active-backend", "Active backend", "The backend that was chosen at start",
                        active_backend_type(), static_cast<gint>(ActiveBackend::none), kReadOnly));
  g_object_class_install_property(
      object_class, kDeviceId,
      g_param_spec_int("cuda-device-id", "CUDA device ID", "The GPU to use (-1 = any)", -1,
                       G_MAXINT, -1, kSetBeforeStart));
  g_object_class_install_property(
      object_class, kThreads,
      g_param_spec_uint("n-threads", "Threads",
                        "Most CPU threads for pixel work and staging copies (0 = automatic)", 0,
                        G_MAXUINT, 0, kSetAnyTime));
  g_object_class_install_property(
      object_class, kPinInput,
      g_param_spec_boolean(
          "pin-input", "Pin input",
          "Pin upstream's own recurring buffers where they lie, and so spare a copy", TRUE,
          kSetAnyTime));
  g_object_class_install_property(
      object_class, kStats,
      g_param_spec_boxed(
          "stats", "Statistics",
          "Counts since start: frames, bytes-uploaded, bytes-downloaded and bytes-staged",
          GST_TYPE_STRUCTURE, kReadOnly));
}

bool Backend::set_property(guint id, const GValue* value) {
  switch (id) {
    case kBackend:
      wanted_ = static_cast<WantedBackend>(g_value_get_enum(value));
      return true;
    case kDeviceId:
      device_id_ = g_value_get_int(value);
      return true;
    case kThreads:
      thread_limit_ = g_value_get_uint(value);
      return true;
    case kPinInput:
      pin_input_ = g_value_get_boolean(value) != FALSE;
      return true;
    default:
      return false;
  }
}

bool Backend::get_property(guint id, GValue* value) const {
  switch (id) {
    case kBackend:
      g_value_set_enum(value, static_cast<gint>(wanted_.load()));
      return true;
    case kActiveBackend:
      g_value_set_enum(value, static_cast<gint>(active_.load()));
      return true;
    case kDeviceId:
      g_value_set_int(value, device_id_);
      return true;
    case kThreads:
      g_value_set_uint(value, thread_limit_);
      return true;
    case kPinInput:
      g_value_set_boolean(value, pin_input_ ? TRUE : FALSE);
      return true;
    case kStats:
      g_value_take_boxed(
          value, gst_structure_new("application/x-cudafilters-stats", "frames", G_TYPE_UINT64,
                                   frames_.load(), "bytes-uploaded", G_TYPE_UINT64,
                                   traffic_->uploaded.load(), "bytes-downloaded", G_TYPE_UINT64,
                                   traffic_->downloaded.load(), "bytes-staged", G_TYPE_UINT64,
                                   traffic_->staged.load(), nullptr));
      return true;
    default:
      return false;
  }
}

}  // namespace cudafilters
