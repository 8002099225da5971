#pragma once

#include <gst/app/gstappsrc.h>

#include <array>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "gst/base/frame_clock.hpp"
#include "gst/base/property_table.hpp"
#include "gst/device/backend.hpp"
#include "transfer/tensor/foreign.hpp"

namespace cudafilters {

struct TensorSourceSettings {
  GstVideoFormat format = GST_VIDEO_FORMAT_UNKNOWN;
  FrameRate rate;
  OptionalText colorimetry;
};

inline constexpr std::array kTensorSourceProperties{
    Property<TensorSourceSettings>::of<&TensorSourceSettings::format>(
        {.name = "video-format",
         .stock =
             [] {
               return g_param_spec_enum(
                   "video-format", "Video format",
                   "The order of the tensors' channels, or unknown to go by their shape",
                   GST_TYPE_VIDEO_FORMAT, GST_VIDEO_FORMAT_UNKNOWN, kSetAnyTime);
             }}),
    Property<TensorSourceSettings>::of<&TensorSourceSettings::rate>(
        {.name = "framerate",
         .nick = "Frame rate",
         .blurb = "For the caps, and for frames that come with no time (0/1 = variable)",
         .flags = kSetAnyTime}),
    Property<TensorSourceSettings>::of<&TensorSourceSettings::colorimetry>(
        {.name = "colorimetry",
         .nick = "Colorimetry",
         .blurb = "For the caps. With none, RGB is full-range BT.709",
         .flags = kSetAnyTime})};

/// The C++ side of cudatensorsrc: it copies each tensor into a frame, and queues that in appsrc.
/// Any thread may use it.
class TensorSource final : public PropertyTable<TensorSourceSettings, kTensorSourceProperties> {
 public:
  explicit TensorSource(GstAppSrc* element) : element_(element), backend_(GST_ELEMENT(element)) {}

  [[nodiscard]] Backend& backend() { return backend_; }

  void start();
  void stop() noexcept;

  /// `like` may be null. A tensor that is refused changes nothing.
  GstFlowReturn push(const DLTensor& tensor, GstBuffer* like);
  /// Nothing after the timeout. Otherwise OK, or why the queue will never have room.
  std::optional<GstFlowReturn> wait_for_room(GstClockTime timeout);
  /// For when a frame has left the queue.
  void note_room();

 private:
  /// What serves all tensors of one kind.
  struct Plan {
    TensorLayout layout;
    bool is_on_gpu;
    Owned<GstCaps> caps;
    VideoStream stream;
    SharedOperation gather;
    std::shared_ptr<GstBufferPool> pool;
  };
  /// All that lasts from start to stop.
  struct Run {
    std::shared_ptr<cpu::Workers> workers = cpu::Workers::shared();
    cpu::Plan on_host;
    /// In the primary context, where tensors are, whichever the pipeline works in.
    std::unique_ptr<DeviceQueue> on_gpu;
    std::optional<Plan> plan;
    FrameRate rate;
    OptionalText colorimetry;
    FrameClock clock;
  };

  [[nodiscard]] const Format* named_format() const;
  void follow_labels(Run& run) const;
  void open_gpu(Run& run, int index);
  const Plan& plan_for(Run& run, const ForeignTensor& tensor);
  Owned<GstBuffer> copy(Run& run, const Plan& plan, const ForeignTensor& tensor);

  GstAppSrc* const element_;
  Backend backend_;

  std::mutex run_mutex_;  // Guards it, and keeps each frame behind its caps.
  std::optional<Run> run_;
  std::mutex room_mutex_;
  std::condition_variable room_;
};

}  // namespace cudafilters
