#pragma once

#include <cuda.h>

#include <memory>
#include <optional>
#include <string>

#include "cuda/check.hpp"
#include "cuda/open.hpp"
#include "transfer/device.hpp"

namespace cudafilters::cuda {

/// The Device of a real GPU. It uses the runtime API, inside the context that it is given.
class CudaDevice final : public Device, public std::enable_shared_from_this<CudaDevice> {
 public:
  /// Makes the context current on this thread, and then the one that was current before.
  class Scope {
   public:
    explicit Scope(CudaDevice& device);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    RelaxedCapture relaxed_;
    CudaDevice& device_;
  };

  /// Loads the kernels, which also shows that they were compiled for this GPU.
  CudaDevice(int index, CUcontext context, std::shared_ptr<void> owner,
             std::shared_ptr<LatePinnings> late_pinnings);

  [[nodiscard]] void* context() const override { return context_; }
  [[nodiscard]] int index() const override { return index_; }
  [[nodiscard]] std::string name() const override { return name_; }

  Plane allocate(Extent extent) override;
  void free(std::uint8_t* memory) noexcept override;
  bool pin(std::span<std::uint8_t> pages) override;
  void unpin(std::uint8_t* pages) noexcept override;
  std::unique_ptr<LatePinning> unpin_later(std::uint8_t* pages) override;

  StreamHandle create_stream() override;
  void destroy_stream(StreamHandle stream) noexcept override;
  void finish_stream(StreamHandle stream) override;

  EventHandle create_event() override;
  void destroy_event(EventHandle event) noexcept override;
  bool event_reached(EventHandle event) override;
  void finish_event(EventHandle event, Timer::TimePoint recorded, Waiter& waiter) override;

  void record(EventHandle event, StreamHandle stream) override;
  void await(EventHandle event, StreamHandle stream) override;
  void upload(ConstPlane from, Plane to, Extent extent, StreamHandle stream) override;
  void download(ConstPlane from, Plane to, Extent extent, StreamHandle stream) override;
  void copy(std::span<const std::uint8_t> from, std::uint8_t* to, StreamHandle stream) override;
  void clear(std::span<std::uint8_t> memory, StreamHandle stream) override;
  void launch(std::span<const Task> tasks, StreamHandle stream) override;
  [[nodiscard]] std::size_t scratch_floats(const AnyStep& step) const override;

  std::shared_ptr<const UserKernel> build(const UserFunction& function, const UserShape& shape,
                                          std::stop_token stop) override;
  std::shared_ptr<JpegDecoder> open_jpeg_decoder() override;

  /// Makes a call that releases something, in the context, and reports what goes wrong.
  template <class Call>
  void release(const CallSite& site, const Call& call) noexcept {
    const RelaxedCapture relaxed;
    if (enter_to_release()) {
      note(check_release(site, call()));
      leave();
    }
  }

 private:
  bool enter_to_release() noexcept;
  void leave() noexcept;
  void note(const std::optional<Error>& failure) noexcept;

  int index_;
  CUcontext context_;
  std::shared_ptr<void> owner_;
  std::shared_ptr<LatePinnings> late_pinnings_;
  std::string name_;
  int architecture_ = 0;
};

}  // namespace cudafilters::cuda
