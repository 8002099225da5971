#include "gst/elements/tensor/tensor_signals.hpp"

#include <gst/app/gstappsink.h>

#include <array>
#include <exception>

#include "gst/base/property_table.hpp"
#include "gst/device/tensor_memory.hpp"
#include "transfer/tensor/capsule.hpp"
#include "transfer/tensor/dlpack.hpp"

namespace cudafilters {
namespace {

enum TensorFlag : guint { kVersioned = 1U << 0U, kCopy = 1U << 1U, kOnHost = 1U << 2U };

GType register_flags() {
  static constexpr std::array<GFlagsValue, 4> kValues{{
      {kVersioned, "A DLManagedTensorVersioned, and not a DLManagedTensor", "versioned"},
      {kCopy, "A copy that shares its memory with nothing", "copy"},
      {kOnHost, "In host memory, which takes a download from a GPU", "host"},
  }};
  const GType type = g_flags_register_static("GstCudaFiltersTensorFlags", kValues.data());
  gst_type_mark_as_plugin_api(type, GstPluginAPIFlags{});
  return type;
}

gpointer export_buffer(GstBuffer* buffer, guint flags) {
  return export_tensor(tensor_of(buffer), {.versioned = (flags & kVersioned) != 0,
                                           .copy = (flags & kCopy) != 0,
                                           .on_host = (flags & kOnHost) != 0});
}

gpointer on_try_pull_tensor(GstAppSink* sink, GstClockTime timeout, guint flags) {
  const Owned<GstSample> sample(gst_app_sink_try_pull_sample(sink, timeout));
  if (!sample) {
    return nullptr;
  }
  return tensor_sink_backend(sink).guard<gpointer>(
      nullptr, [&] { return export_buffer(gst_sample_get_buffer(sample.get()), flags); });
}

// The pipeline and its bus may be gone, so a failure goes to the caller.
gpointer on_export_tensor(GstAppSink* /*sink*/, GstBuffer* buffer, guint flags, GError** error) {
  try {
    return export_buffer(buffer, flags);
  } catch (const std::exception& failure) {
    set_error(error, failure);
    return nullptr;
  }
}

gpointer on_get_capsule_destructor(GstAppSink* /*sink*/) {
  return reinterpret_cast<gpointer>(destroy_capsule);
}

}  // namespace

void install_tensor_signals(GType sink_type) {
  const GType flags = register_flags();
  const auto add = [sink_type](const char* name, GCallback handler, auto... parameters) {
    g_signal_new_class_handler(name, sink_type, kActionSignal, handler, nullptr, nullptr, nullptr,
                               G_TYPE_POINTER, sizeof...(parameters), parameters...);
  };

  /**
   * GstCudaTensorSink::try-pull-tensor:
   * @timeout: the longest wait for a frame, or %GST_CLOCK_TIME_NONE
   * @flags: what kind of tensor to make
   *
   * As #GstAppSink::try-pull-sample, and then #GstCudaTensorSink::export-tensor.
   *
   * Returns: (transfer full) (nullable): the next frame as a DLPack tensor. %NULL at EOS, when
   * stopped, after the timeout, or if the export fails, which posts an error. Another element's
   * error does not end the wait.
   */
  add("try-pull-tensor", G_CALLBACK(on_try_pull_tensor), GST_TYPE_CLOCK_TIME, flags);

  /**
   * GstCudaTensorSink::export-tensor:
   * @buffer: the buffer of a sample from this kind of sink
   * @flags: what kind of tensor to make
   * @error: (nullable): where to put a #GError
   *
   * Waits until the frame is complete, so any CUDA stream may use it. This works in every state,
   * and any number of times.
   *
   * Returns: (transfer full) (nullable): the frame as a DLPack tensor, or %NULL on an error.
   */
  add("export-tensor", G_CALLBACK(on_export_tensor), GST_TYPE_BUFFER | G_SIGNAL_TYPE_STATIC_SCOPE,
      flags, G_TYPE_POINTER);

  /**
   * GstCudaTensorSink::get-capsule-destructor:
   *
   * Returns: the PyCapsule_Destructor for a Python capsule around one of these tensors.
   */
  add("get-capsule-destructor", G_CALLBACK(on_get_capsule_destructor));
}

}  // namespace cudafilters
