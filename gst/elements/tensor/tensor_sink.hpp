#pragma once

#include <gst/base/gstbasesink.h>

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/ops/tensor.hpp"
#include "gst/base/video_direction.hpp"
#include "gst/device/backend.hpp"
#include "gst/elements/tensor/drop_counter.hpp"
#include "gst/elements/tensor/tensor_caps.hpp"
#include "transfer/tensor/tensor.hpp"

namespace cudafilters {

/// Each is the size of its floats.
enum class TensorType { native = 0, float16 = 2, float32 = 4 };

inline constexpr std::array<GEnumValue, 4> kTensorTypes{
    choice(TensorType::native, "native", "The frame's own uint8 or uint16"),
    choice(TensorType::float16, "float16", "Floats of 16 bits"),
    choice(TensorType::float32, "float32", "Floats of 32 bits")};

struct SinkSettings {
  VideoDirection::Method direction = GST_VIDEO_ORIENTATION_AUTO;
  TensorType type = TensorType::native;
  std::vector<double> mean;
  std::vector<double> deviation;
};
inline constexpr std::array kSinkProperties{
    Property<SinkSettings>::of<&SinkSettings::direction>(kAutomaticDirectionProperty),
    Property<SinkSettings>::of<&SinkSettings::type>(
        {.name = "dtype",
         .nick = "Data type",
         .blurb = "The tensors' type. A float is (v / max - mean) / std",
         .type_name = "GstCudaTensorSinkDtype",
         .values = kTensorTypes.data(),
         .flags = kSetBeforeStart}),
    Property<SinkSettings>::of<&SinkSettings::mean>(
        {.name = "mean",
         .nick = "Mean",
         .blurb = "For floats: one number for all channels, or one for each (none = 0)",
         .flags = kSetBeforeStart}),
    Property<SinkSettings>::of<&SinkSettings::deviation>(
        {.name = "std",
         .nick = "Standard deviation",
         .blurb = "For floats: one number for all channels, or one for each (none = 1)",
         .flags = kSetBeforeStart})};

/// The C++ side of cudatensorsink: it makes a tensor of each frame, before appsink sees it.
///
/// That is a copy on the device, and takes microseconds. In return upstream has its frame back at
/// once, however many tensors are kept, and a tensor is dense and outlives every element.
class TensorSink final : public PropertyTable<SinkSettings, kSinkProperties> {
 public:
  explicit TensorSink(GstBaseSink* element) : element_(element), backend_(GST_ELEMENT(element)) {}

  [[nodiscard]] Backend& backend() { return backend_; }
  [[nodiscard]] DropCounter& drops() { return drops_; }

  void start();
  void stop() noexcept;

  /// `allowed` is appsink's `caps` property. Both may be null.
  [[nodiscard]] Owned<GstCaps> caps(const GstCaps* allowed, const GstCaps* wanted) const;

  /// The event for appsink in place of upstream's: its caps and tags are those of the tensors.
  [[nodiscard]] Owned<GstEvent> downstream_event(Owned<GstEvent> event);
  /// What appsink must be told before the next frame, if the turn has changed.
  [[nodiscard]] std::vector<Owned<GstEvent>> follow_direction();

  /// The frame as a tensor in a buffer, or null if its flags say that it has no picture.
  [[nodiscard]] Owned<GstBuffer> convert(GstBuffer* input);
  /// Comes after appsink has taken that buffer, and lets go of the input.
  void after_buffer();

 private:
  struct Plan {
    Owned<GstCaps> input_caps;
    Orientation turn;
    VideoStream in;
    VideoStream out;
    TensorShape shape;
    SharedOperation copy;
  };

  const char* after_setting(std::string_view /*name*/, SinkSettings& settings) override {
    direction_.set(settings.direction);
    return nullptr;
  }
  /// Returns the caps event for the tensors.
  Owned<GstEvent> plan_for(Owned<GstCaps> input);
  void open_stores();
  void close_stores() noexcept;

  GstBaseSink* element_;
  Backend backend_;
  VideoDirection direction_{SinkSettings{}.direction};
  DropCounter drops_;
  const Owned<GstCaps> usual_caps_ = tensor_caps(false);

  // For the streaming thread.
  std::optional<FloatScale> floats_;
  std::optional<Plan> plan_;
  bool was_flushed_ = false;
  std::shared_ptr<TensorStore> store_;
  /// Set while the pipeline works in a context other than the primary one. Kernels write here.
  std::shared_ptr<TensorStore> stopover_;
  std::optional<HeldInput> held_input_;
};

}  // namespace cudafilters
