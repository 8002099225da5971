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
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/ops/convert.hpp"
#include "core/ops/flip.hpp"
#include "core/ops/user_call.hpp"
#include "cuda/open.hpp"
#include "gst/base/filter.hpp"
#include "gst/caps/converted_caps.hpp"
#include "gst/elements/elements.hpp"
#include "gst/elements/kernel/kernel_caps.hpp"
#include "gst/elements/kernel/kernel_data.hpp"
#include "gst/elements/kernel/kernel_properties.hpp"
#include "gst/metas/detection.hpp"
#include "gst/metas/notes.hpp"

namespace cudafilters {
namespace {

using kernel_properties::CallSettings;
using kernel_properties::Settings;

void post_results(GstElement* element, std::span<const float> results, GstClockTime timestamp) {
  GValue values = G_VALUE_INIT;
  gst_value_array_init(&values, results.size());
  for (const float result : results) {
    GValue value = G_VALUE_INIT;
    g_value_set_float(g_value_init(&value, G_TYPE_FLOAT), result);
    gst_value_array_append_and_take_value(&values, &value);
  }
  GstStructure* fields =
      gst_structure_new("cudakernel-results", "timestamp", G_TYPE_UINT64, timestamp, nullptr);
  gst_structure_take_value(fields, "values", &values);
  gst_element_post_message(element, gst_message_new_element(GST_OBJECT(element), fields));
}

class Kernel final : public Filter, public PropertyTable<Settings, kernel_properties::kProperties> {
 public:
  Kernel() { cuda::watch_for_exit(); }

  [[nodiscard]] Effect effect() const override {
    return {.output = wanted<CallSettings>().output()};
  }

  [[nodiscard]] Owned<GstCaps> other_side(GstPadDirection side, const GstStructure* structure,
                                          const Effect& effect, Labels /*labels*/) const override {
    return across_fixed_output(side, structure, effect.output);
  }

  [[nodiscard]] std::vector<Output> outputs(const Input& input) const override {
    std::vector<Output> one;
    one.emplace_back(required_output(input));
    return one;
  }

  [[nodiscard]] Owned<GstCaps> fixate(const Input& input, Owned<GstCaps> possible) const override {
    return input.effect.output == FixedOutput{} ? Filter::fixate(input, std::move(possible))
                                                : closest_conversion(input, std::move(possible));
  }

  [[nodiscard]] bool keeps_pixels(const VideoStream& in, const VideoStream& out,
                                  const Effect& effect) const override {
    const bool has_function =
        has_caps() ? running_.function.has_value() : wanted<FunctionSetting>().is_set();
    return !has_function && (effect.output == FixedOutput{} || changes_nothing(in, out, effect));
  }

  /// Also reads the function, so that a bad file is named whether or not there is a GPU.
  [[nodiscard]] bool needs_gpu() const override {
    return wanted<FunctionSetting>().load().has_value();
  }

  void start(Backend& backend) override {
    backend_ = &backend;
    function_.start();
    check_settings();
    data_.refresh();
    if (wanted<FunctionSetting>().is_set()) {
      target().require_device();
    }
  }

  void interrupt() noexcept override { function_.interrupt(); }

  void stop() noexcept override {
    function_.stop();
    data_.stop();
    running_ = {};
    shape_ = {};
    told_ = {};
  }

  void configure(const VideoStream& in) override {
    kept_ = {};
    data_.play(backend_->reporter());
    // Most likely the output is so, and then the first frame finds its kernel built.
    const auto settings = wanted<CallSettings>();
    retarget(in.picture, settings.output().applied_to(in.picture), settings);
  }

  [[nodiscard]] Owned<GstEvent> downstream_event(Owned<GstEvent> event) override {
    if (GST_EVENT_TYPE(event.get()) == GST_EVENT_FLUSH_STOP) {
      kept_ = {};
    }
    return event;
  }

  bool apply_changes(GstPad* /*source_pad*/) override {
    check_settings();
    data_.refresh();
    std::optional<BuiltFunction> edit = function_.take_edit();
    if (!edit) {
      return false;
    }
    const bool passthrough_changes = edit->function.has_value() != running_.function.has_value();
    running_ = std::move(*edit);
    told_.warnings = false;
    kept_ = passthrough_changes ? Kept{} : kept_;
    return passthrough_changes;
  }

  [[nodiscard]] bool needs_new_plan(const FrameInfo& /*frame*/) override {
    return running_.function || plan_calls_function_;
  }

  Operation operation(const FrameInfo& frame) override {
    const Picture& in = frame.in.picture;
    const Picture& out = frame.out.picture;
    plan_calls_function_ = running_.function.has_value();
    if (!plan_calls_function_) {
      return changes_nothing(frame.in, frame.out, {})
                 ? copy_operation(in)  // From one kind of memory to the other.
                 : convert_operation(in, out,
                                     {.placement = frame.placement,
                                      .interlaced = frame.interlaced,
                                      .light_mode = LightMode::relabel});
    }
    const auto settings = wanted<CallSettings>();
    retarget(in, out, settings);
    if (!running_.kernel) {
      throw Stopping();
    }
    const bool has_time = GST_CLOCK_TIME_IS_VALID(frame.stream_time);
    const Kept kept{backend_->device().get(), settings.previous, out.geometry()};
    result_count_ = settings.results;
    return user_operation(
        {.kernel = running_.kernel,
         .in = in,
         .out = out,
         .time = has_time ? static_cast<double>(frame.stream_time) / GST_SECOND : 0,
         .frame = frame.number,
         .values = settings.values,
         .previous = settings.previous},
        {.has_previous = std::exchange(kept_, kept) == kept,
         .data = data_.current(),
         .regions = regions_in(frame),
         .has_results = settings.results > 0});
  }

  void before_push(const FrameInfo& frame, GstBuffer* output) override {
    if (running_.function && shape_.has_results) {
      const auto* results = reinterpret_cast<const float*>(backend_->results().data());
      note_results(output, {results, result_count_});
      post_results(backend_->element(), {results, result_count_}, GST_BUFFER_PTS(frame.input));
    }
  }

 private:
  /// The previous frame that the last call left. New caps for the input forget it anyway.
  struct Kept {
    const Device* device = nullptr;
    Previous frame = Previous::none;
    Geometry output;

    bool operator==(const Kept&) const = default;
  };
  /// What has been warned of already.
  struct Told {
    bool warnings = false;
    bool regions = false;
    std::string fault;
  };

  /// `source` and `location` replace each other, as do `data` and `data-location`. Clearing one
  /// leaves the other as it is.
  const char* after_setting(std::string_view name, Settings& settings) override {
    if (name == "source" && (settings.source || !settings.location)) {
      const bool replaces = std::exchange(settings.location, std::nullopt).has_value();
      edit_function(settings);
      return replaces ? "location" : nullptr;
    }
    if (name == "location" && (settings.location || !settings.source)) {
      const bool replaces = std::exchange(settings.source, std::nullopt).has_value();
      edit_function(settings);
      return replaces ? "source" : nullptr;
    }
    if (name == "data" && settings.data) {
      data_.set_bytes(settings.data);
      return std::exchange(settings.data_location, std::nullopt) ? "data-location" : nullptr;
    }
    if (name == "data-location" && settings.data_location) {
      data_.set_location(*settings.data_location);
      return std::exchange(settings.data, nullptr) ? "data" : nullptr;
    }
    if (name.starts_with("data") && !settings.data && !settings.data_location) {
      data_.set_bytes(nullptr);
    } else if (name == "output-format") {
      try {
        settings.last_good_format = output_format_named(settings.output_format.value_or(""));
        settings.format_fault.reset();
      } catch (const Error& error) {
        settings.format_fault = error;
      }
    }
    return nullptr;
  }

  void edit_function(const FunctionSetting& setting) {
    cuda::watch_for_exit();
    function_.set(setting);
  }

  [[nodiscard]] bool has_caps() const { return shape_.in != nullptr; }

  [[nodiscard]] KernelTarget target() const {
    return {backend_->device(), backend_->no_device_reason(), shape_};
  }

  /// A fault is fatal until the stream has caps. After that the last good setting goes on.
  void check_settings() {
    const std::optional<Error> fault = wanted<CallSettings>().format_fault;
    if (fault && !has_caps()) {
      throw Error(*fault);
    }
    const std::string text = fault ? fault->what() : "";
    if (std::exchange(told_.fault, text) != text && fault) {
      backend_->reporter().warn(*fault);
    }
  }

  /// Builds only if the shape or the context is new, or an edit was built for earlier ones.
  void retarget(const Picture& in, const Picture& out, const CallSettings& settings) {
    shape_ = {in.format, out.format, in.bounds() != out.bounds(), settings.results > 0};
    if (const KernelTarget next = target(); running_.target != next || !running_.kernel) {
      function_.build_edits_for(next, backend_->reporter());
      running_.build_for(next, function_.stop_token());
    }
    if (running_.kernel && !std::exchange(told_.warnings, true) &&
        !running_.kernel->warnings().empty()) {
      backend_->reporter().warn(
          Error(Error::Kind::bad_setting,
                "The function compiled with warnings:\n" + running_.kernel->warnings()));
    }
  }

  std::vector<Rect> regions_in(const FrameInfo& frame) {
    std::vector<Rect> regions = regions_of(frame.input, frame.in.picture);
    if (regions.size() > kMaxUserRegions) {
      regions.resize(kMaxUserRegions);
      if (!std::exchange(told_.regions, true)) {
        backend_->reporter().warn(
            Error(Error::Kind::bad_input, "The function sees only the first " +
                                              std::to_string(kMaxUserRegions) +
                                              " of a frame's regions of interest"));
      }
    }
    return regions;
  }

  FunctionEditor function_;
  KernelData data_;

  // For the streaming thread.
  Backend* backend_ = nullptr;
  UserShape shape_;
  BuiltFunction running_;
  bool plan_calls_function_ = false;
  Kept kept_;
  std::size_t result_count_ = 0;
  Told told_;
};

constexpr FilterClass kKernel{
    .type_name = "GstCudaKernel",
    .long_name = "CUDA kernel",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Runs your own CUDA function on each pixel",
};

}  // namespace

GType register_kernel() {
  return register_filter<Kernel>(kKernel);
}

}  // namespace cudafilters
