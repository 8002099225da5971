// What the transfers need from a GPU. `cuda/` implements it, so everything above is plain C++.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "core/error.hpp"
#include "core/image/format.hpp"
#include "core/image/view.hpp"
#include "core/plan/task.hpp"
#include "core/steps/user_kernel.hpp"
#include "transfer/pacer.hpp"

namespace cudafilters {

class JpegDecoder;

// Opaque handles. A null stream is the context's default stream.
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;

/// For `Device::record` alone: all streams of the context, whoever made them. CUDA does not allow
/// that while one of them is capturing a graph.
inline StreamHandle every_stream() {
  static char tag = 0;
  return reinterpret_cast<StreamHandle>(&tag);
}

/// Pages that stay pinned until this is destroyed or their context ends. It keeps neither the
/// context nor a Device alive.
class LatePinning {
 public:
  LatePinning() = default;
  LatePinning(const LatePinning&) = delete;
  LatePinning& operator=(const LatePinning&) = delete;
  virtual ~LatePinning() = default;

  [[nodiscard]] virtual bool lasts() const = 0;
};

/// One element's use of one CUDA context. Any thread may call it, and keeps its current context.
/// Calls throw an Error, except those that release something, which `report` instead.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// Equal for devices that can use each other's memory and events.
  [[nodiscard]] virtual void* context() const = 0;
  [[nodiscard]] virtual int index() const = 0;
  [[nodiscard]] virtual std::string name() const = 0;

  virtual Plane allocate(Extent extent) = 0;
  virtual void free(std::uint8_t* memory) noexcept = 0;
  /// False if the driver will not pin these pages. Copies still work, by way of the CPU.
  [[nodiscard]] virtual bool pin(std::span<std::uint8_t> pages) = 0;
  virtual void unpin(std::uint8_t* pages) noexcept = 0;
  /// Hands over pages that are pinned.
  virtual std::unique_ptr<LatePinning> unpin_later(std::uint8_t* pages) = 0;

  virtual StreamHandle create_stream() = 0;
  virtual void destroy_stream(StreamHandle stream) noexcept = 0;
  virtual void finish_stream(StreamHandle stream) = 0;

  virtual EventHandle create_event() = 0;
  virtual void destroy_event(EventHandle event) noexcept = 0;
  virtual bool event_reached(EventHandle event) = 0;
  virtual void finish_event(EventHandle event, Timer::TimePoint recorded, Waiter& waiter) = 0;

  // These only queue their work.
  virtual void record(EventHandle event, StreamHandle stream) = 0;
  virtual void await(EventHandle event, StreamHandle stream) = 0;
  virtual void upload(ConstPlane from, Plane to, Extent extent, StreamHandle stream) = 0;
  virtual void download(ConstPlane from, Plane to, Extent extent, StreamHandle stream) = 0;
  /// Either side may be pageable host memory, or in another context.
  virtual void copy(std::span<const std::uint8_t> from, std::uint8_t* to, StreamHandle stream) = 0;
  virtual void clear(std::span<std::uint8_t> memory, StreamHandle stream) = 0;
  virtual void launch(std::span<const Task> tasks, StreamHandle stream) = 0;

  /// How much scratch memory a task of this step needs.
  [[nodiscard]] virtual std::size_t scratch_floats(const AnyStep& step) const = 0;

  /// Compiles and loads, or returns null as soon as `stop` is requested. The kernel must outlive
  /// the work that uses it.
  virtual std::shared_ptr<const UserKernel> build(const UserFunction& function,
                                                  const UserShape& shape, std::stop_token stop) = 0;
  /// For DecodeJpeg steps on this device, from one thread at a time.
  virtual std::shared_ptr<JpegDecoder> open_jpeg_decoder() = 0;

  /// Keeps the first failure, for when it happens where nothing can be thrown, or on a thread
  /// that is not the element's.
  void report(const Error& error) noexcept {
    const std::scoped_lock lock(mutex_);
    if (!failure_) {
      failure_ = error;
    }
  }

  /// Waits for a stream, and reports a failure.
  void drain(StreamHandle stream) noexcept {
    try {
      finish_stream(stream);
    } catch (const Error& error) {
      report(error);
    }
  }

  /// Reports, and throws the first failure. After a fault every call fails, each in its own words.
  [[noreturn]] void fail(const Error& error) {
    report(error);
    const std::scoped_lock lock(mutex_);
    throw Error(failure_.value_or(error));
  }

  void throw_if_failed() const {
    const std::scoped_lock lock(mutex_);
    if (failure_) {
      throw Error(*failure_);
    }
  }

 private:
  mutable std::mutex mutex_;
  std::optional<Error> failure_;
};

/// Gives a resource back to its device, which must outlive the owner.
template <auto Release>
struct ReleaseTo {
  Device* device = nullptr;

  template <class Resource>
  void operator()(Resource* resource) const {
    (device->*Release)(resource);
  }
};

using Stream = std::unique_ptr<OpaqueStream, ReleaseTo<&Device::destroy_stream>>;
using Event = std::unique_ptr<OpaqueEvent, ReleaseTo<&Device::destroy_event>>;
using DeviceMemory = std::unique_ptr<std::uint8_t, ReleaseTo<&Device::free>>;
using Pinning = std::unique_ptr<std::uint8_t, ReleaseTo<&Device::unpin>>;

}  // namespace cudafilters
