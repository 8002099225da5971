/**
 * SECTION:element-cudakernel
 * @title: cudakernel
 *
 * Runs your own CUDA function on each pixel. The function is compiled when the stream starts, and
 * can be replaced while it plays. It is trusted code, as a shared library is.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudakernel location=sobel.cu v0=2 ! videoconvert ! autovideosink
 * ]|
 *
 * Since: 0.1
 */
#include <algorithm>
#include <array>
#include <atomic>
#include <string>
#include <utility>

#include "core/ops/operations.hpp"
#include "cuda/open.hpp"
#include "gst/base/filter.hpp"
#include "gst/base/properties.hpp"
#include "gst/elements/elements.hpp"
#include "gst/elements/function_editor.hpp"

namespace cudafilters {
namespace {

enum Property : guint { kSource = Backend::kFirstOwnProperty, kLocation, kFirstValue };

FunctionSetting::Kind kind_of(guint id) {
  return id == kSource ? FunctionSetting::Kind::text : FunctionSetting::Kind::file;
}

class Kernel final : public Filter {
 public:
  Kernel() { cuda::watch_for_exit(); }

  const char* set_property(guint id, const GValue* value) override {
    if (id >= kFirstValue) {
      values_.at(id - kFirstValue) = g_value_get_float(value);
      return nullptr;
    }
    cuda::watch_for_exit();
    if (!editor_.set(kind_of(id), g_value_get_string(value))) {
      return nullptr;
    }
    return id == kSource ? "location" : "source";
  }

  void get_property(guint id, GValue* value) const override {
    if (id >= kFirstValue) {
      g_value_set_float(value, values_.at(id - kFirstValue));
    } else {
      const FunctionSetting setting = editor_.setting();
      g_value_set_string(value, setting.kind == kind_of(id) ? setting.value.c_str() : nullptr);
    }
  }

  /// Also reads the function, so that a bad file is named whether or not there is a GPU.
  [[nodiscard]] bool needs_gpu() const override { return editor_.setting().load().has_value(); }

  void start(Backend& backend) override {
    backend_ = &backend;
    editor_.start();
    if (editor_.setting().kind != FunctionSetting::Kind::none) {
      target().require_device();
    }
  }

  void interrupt() noexcept override { editor_.interrupt(); }

  void stop() noexcept override {
    editor_.stop();
    running_ = {};
    format_ = nullptr;
  }

  void configure(const VideoStream& in) override {
    format_ = in.picture.format;
    retarget();
  }

  bool apply_changes(GstPad* /*source_pad*/) override {
    std::optional<BuiltFunction> edit = editor_.take_edit();
    if (!edit) {
      return false;
    }
    const bool passthrough_changes = edit->function.has_value() != running_.function.has_value();
    running_ = std::move(*edit);
    return passthrough_changes;
  }

  [[nodiscard]] bool keeps_pixels(const VideoStream& /*in*/, const VideoStream& /*out*/,
                                  const Effect& /*effect*/) const override {
    return format_ != nullptr ? !running_.function
                              : editor_.setting().kind == FunctionSetting::Kind::none;
  }

  [[nodiscard]] bool needs_new_plan(const FrameInfo& /*frame*/) override { return true; }

  Operation operation(const FrameInfo& frame) override {
    if (!running_.function) {
      return copy_operation(frame.in.picture);  // From one kind of memory to the other.
    }
    if (running_.target != target()) {
      retarget();  // The input has moved to another context, or the edit was for earlier caps.
    }
    if (!running_.kernel) {
      throw Stopping();
    }
    UserCall call{.kernel = running_.kernel, .picture = frame.in.picture, .frame = frame.number};
    if (GST_CLOCK_TIME_IS_VALID(frame.stream_time)) {
      call.time = static_cast<double>(frame.stream_time) / GST_SECOND;
    }
    std::ranges::copy(values_, call.values.begin());
    return user_operation(call);
  }

 private:
  [[nodiscard]] KernelTarget target() const {
    return {backend_->device(), backend_->no_device_reason(), format_};
  }

  void retarget() {
    editor_.build_edits_for(target(), backend_->reporter());
    running_.build_for(target(), editor_.stop_token());
  }

  std::array<std::atomic<float>, kUserValueCount> values_{};
  FunctionEditor editor_;

  // For the streaming thread.
  Backend* backend_ = nullptr;
  const Format* format_ = nullptr;
  BuiltFunction running_;
};

void install_properties(GObjectClass* object_class) {
  g_object_class_install_property(
      object_class, kSource,
      g_param_spec_string("source", "Source", "The function, as CUDA source text", nullptr,
                          kSetAnyTime));
  g_object_class_install_property(
      object_class, kLocation,
      g_param_spec_string("location", "Location", "The file that has the function", nullptr,
                          kSetAnyTime));
  for (int index = 0; index < kUserValueCount; ++index) {
    const Owned<gchar> name(g_strdup_printf("v%d", index));
    const Owned<gchar> blurb(g_strdup_printf("What the function sees as p.v[%d]", index));
    g_object_class_install_property(
        object_class, kFirstValue + index,
        g_param_spec_float(g_intern_string(name.get()), g_intern_string(name.get()),
                           g_intern_string(blurb.get()), -G_MAXFLOAT, G_MAXFLOAT, 0,
                           kControllable));
  }
}

constexpr FilterClass kKernel{
    .type_name = "GstCudaKernel",
    .long_name = "CUDA kernel",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Runs your own CUDA function on each pixel",
    .create = make_filter<Kernel>,
    .install_properties = install_properties,
};

}  // namespace

GType register_kernel() {
  return register_filter_type(kKernel);
}

}  // namespace cudafilters
