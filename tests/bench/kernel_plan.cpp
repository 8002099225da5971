// Kernels alone, beside a device-to-device copy and NPP; and the limit of the bus.
#include <cuda_runtime_api.h>

#include <array>
#include <future>
#include <stdexcept>

#include "core/ops/operations.hpp"
#include "cuda/check.hpp"
#include "cuda/driver.hpp"
#include "cuda/open.hpp"
#include "tests/bench/npp_peer.hpp"
#include "tests/bench/pipeline_rig.hpp"
#include "transfer/staging.hpp"
#include "transfer/surface.hpp"

namespace bench {
namespace {

namespace cf = cudafilters;

void check(cudaError_t result) {
  if (result != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(result));
  }
}

cudaStream_t native(const cf::Stream& stream) {
  return reinterpret_cast<cudaStream_t>(stream.get());
}

cf::Geometry one_row(std::size_t bytes) {
  return {1, {{{static_cast<int>(bytes), 1}}}};
}

/// Times launches back to back, by events, over a ring of noise frames much larger than L2.
class KernelRig final : public Rig {
 public:
  using Work =
      std::function<void(cf::Device&, const cf::ConstPlanes&, const cf::Planes&, cudaStream_t)>;

  KernelRig(const cf::Geometry& input, const cf::Geometry& output, Work work)
      : work_(std::move(work)), frames_(kRingBytes / (input.bytes() + output.bytes())) {
    const cf::Extent whole = cf::stacked(input);
    test::Random random(1);
    std::vector<std::uint32_t> noise((whole.bytes() / 4) + 1);
    std::ranges::generate(noise, [&] { return static_cast<std::uint32_t>(random()); });
    for (auto& [in, out] : frames_) {
      in.reshape(*device_, input);
      out.reshape(*device_, output);
      device_->upload({reinterpret_cast<const std::uint8_t*>(noise.data()), whole.row_bytes},
                      in.planes()[0], whole, stream_.get());
    }
    queue_launches();
    device_->finish_stream(stream_.get());
  }

  Measurement run() override {
    std::array<cudaEvent_t, 2> events{};
    for (cudaEvent_t& event : events) {
      check(cudaEventCreate(&event));
    }
    // The stream waits until all is queued, so that the host's speed does not count.
    std::promise<void> queued;
    std::future<void> gate = queued.get_future();
    check(cudaLaunchHostFunc(
        native(stream_),
        [](void* future) {
          static_cast<std::future<void>*>(future)->wait_for(std::chrono::seconds(1));
        },
        &gate));
    check(cudaEventRecord(events[0], native(stream_)));
    const Measurement host = time_frames(kLaunches, [this] { queue_launches(); });
    check(cudaEventRecord(events[1], native(stream_)));
    queued.set_value();
    check(cudaEventSynchronize(events[1]));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
    for (cudaEvent_t event : events) {
      check(cudaEventDestroy(event));
    }
    return {1e3 * milliseconds / kLaunches, host.microseconds};
  }

 private:
  static constexpr int kLaunches = 200;

  void queue_launches() {
    for (std::size_t launch = 0; launch < kLaunches; ++launch) {
      const auto& [in, out] = frames_[launch % frames_.size()];
      work_(*device_, read_only(in.planes()), out.planes(), native(stream_));
    }
  }

  static constexpr std::size_t kRingBytes = std::size_t{600} << 20;

  std::shared_ptr<cf::Device> device_ = cf::cuda::open_primary(0);
  cf::Stream stream_{device_->create_stream(), {device_.get()}};
  Work work_;
  std::vector<std::pair<cf::Surface, cf::Surface>> frames_;
};

/// A kernel that does nothing, with a wait after each launch.
class EmptyLaunchRig final : public Rig {
 public:
  EmptyLaunchRig() {
    constexpr const char* kCode =
        ".version 6.3\n.target sm_75\n.address_size 64\n.visible .entry nothing() { ret; }\n";
    check(cudaSetDevice(0));
    DRIVER_CHECK(cuModuleLoadData, &module_, kCode);
    DRIVER_CHECK(cuModuleGetFunction, &kernel_, module_, "nothing");
  }
  ~EmptyLaunchRig() override { cf::cuda::driver().cuModuleUnload(module_); }

  Measurement run() override {
    constexpr int kLaunches = 2000;
    return time_frames(kLaunches, [this] {
      for (int launch = 0; launch < kLaunches; ++launch) {
        DRIVER_CHECK(cuLaunchKernel, kernel_, 1, 1, 1, 1, 1, 1, 0, native(stream_), nullptr,
                     nullptr);
        check(cudaStreamSynchronize(native(stream_)));
      }
    });
  }

 private:
  std::shared_ptr<cf::Device> device_ = cf::cuda::open_primary(0);
  cf::Stream stream_{device_->create_stream(), {device_.get()}};
  CUmodule module_ = nullptr;
  CUfunction kernel_ = nullptr;
};

/// One pinned copy up, or one each way at once, with no pause between frames.
class BusRig final : public Rig {
 public:
  BusRig(std::size_t bytes, bool both_ways) : geometry_(one_row(bytes)), both_ways_(both_ways) {
    for (Lane& lane : lanes_) {
      lane.stream = {device_->create_stream(), {device_.get()}};
      lane.surface.reshape(*device_, geometry_);
      for (cf::StagingPages& pages : lane.ring) {
        pages.reshape(*device_, geometry_);
      }
    }
  }

  Measurement run() override {
    constexpr int kFrames = 128;
    return time_frames(kFrames, [this] {
      auto& [up, down] = lanes_;
      const std::size_t bytes = geometry_.bytes();
      for (std::size_t frame = 0; frame < kFrames; ++frame) {
        check(cudaMemcpyAsync(up.surface.planes()[0].data,
                              up.ring[frame % up.ring.size()].planes()[0].data, bytes,
                              cudaMemcpyHostToDevice, native(up.stream)));
        if (both_ways_) {
          check(cudaMemcpyAsync(down.ring[frame % down.ring.size()].planes()[0].data,
                                down.surface.planes()[0].data, bytes, cudaMemcpyDeviceToHost,
                                native(down.stream)));
        }
      }
      device_->finish_stream(up.stream.get());
      device_->finish_stream(down.stream.get());
    });
  }

 private:
  struct Lane {
    cf::Stream stream;
    cf::Surface surface;
    std::array<cf::StagingPages, 8> ring;
  };

  std::shared_ptr<cf::Device> device_ = cf::cuda::open_primary(0);
  cf::Geometry geometry_;
  bool both_ways_;
  std::array<Lane, 2> lanes_;
};

KernelRig::Work launching(const cf::Operation& operation) {
  return [operation](cf::Device& device, const cf::ConstPlanes& in, const cf::Planes& out,
                     cudaStream_t stream) {
    std::vector<cf::Task> tasks;
    tasks.reserve(operation.passes.size());
    for (const cf::Pass& pass : operation.passes) {
      tasks.emplace_back(pass, cf::Rect{0, 0, pass.width, pass.height}, in, out);
    }
    device.launch(tasks, reinterpret_cast<cf::StreamHandle>(stream));
  };
}

std::string add_device_copy(Plan& plan, std::size_t bytes) {
  const auto copy = [bytes](cf::Device&, const cf::ConstPlanes& in, const cf::Planes& out,
                            cudaStream_t stream) {
    check(cudaMemcpyAsync(out[0].data, in[0].data, bytes, cudaMemcpyDeviceToDevice, stream));
  };
  return plan.add("device copy of " + std::to_string(bytes / 1000) + " kB", [bytes, copy] {
    return std::make_unique<KernelRig>(one_row(bytes), one_row(bytes), copy);
  });
}

void plan_kernel(Plan& plan, const std::string& id, double target, const test::Spec& spec,
                 const std::string& work, const cf::Operation& operation) {
  const std::string ours = plan.add(label(spec) + " kernel, " + work, [operation] {
    return std::make_unique<KernelRig>(operation.input, operation.output, launching(operation));
  });

  std::size_t traffic = operation.output.bytes();
  for (const cf::Pass& pass : operation.passes) {
    for (const int plane : pass.inputs) {
      traffic += operation.input.planes[plane].bytes();
    }
  }
  plan.compare(id, ours, add_device_copy(plan, traffic / 2), target);

  if (const NppCall call = npp_peer(spec, work)) {
    plan.compare(
        id, ours,
        plan.add(label(spec) + " NPP, " + work,
                 [operation, call] {
                   return std::make_unique<KernelRig>(
                       operation.input, operation.output,
                       [call](cf::Device&, const cf::ConstPlanes& in, const cf::Planes& out,
                              cudaStream_t stream) { call(in, out, stream); });
                 }),
        target > 0 ? 1 : 0);
  }
}

}  // namespace

std::unique_ptr<Rig> bus_limit(std::size_t frame_bytes) {
  return std::make_unique<BusRig>(frame_bytes, true);
}

std::unique_ptr<Rig> bare_upload(std::size_t bytes) {
  return std::make_unique<BusRig>(bytes, false);
}

std::string add_device_limit(Plan& plan, const test::Spec& spec) {
  plan.sums.push_back(
      {label(spec) + " device copy, empty launch and wait", add_device_copy(plan, spec.info().size),
       plan.add("empty launch and wait", [] { return std::make_unique<EmptyLaunchRig>(); })});
  return plan.sums.back().name;
}

void plan_kernels(Plan& plan) {
  for (const std::string format : {"NV12", "RGBA", "RGB"}) {
    const test::Spec spec{format, 3840, 2160};
    const cf::Picture in{cf::find_format(format), spec.width, spec.height,
                         spec.is_limited() ? cf::Range::limited : cf::Range::full};
    const cf::Picture gray{cf::find_format("GRAY8"), spec.width, spec.height};
    const bool rgb = format == "RGB";
    plan_kernel(plan, rgb ? "" : "K1", rgb ? 0 : 0.95, spec, "vert",
                cf::flip_operation(in, {.reverse_rows = true}));
    plan_kernel(plan, "K2", 0.85, spec, "gray", cf::gray_operation(in, gray, cf::kBt601Weights));
    plan_kernel(plan, "K2", 0.85, spec, "invert", cf::invert_operation(in));
    plan_kernel(plan, "K2", 0.85, spec, "horiz", cf::flip_operation(in, {.reverse_columns = true}));
    plan_kernel(plan, "K2", 0.85, spec, "180", cf::flip_operation(in, {true, true, false}));
    plan_kernel(plan, "K3", 0.7, spec, "90r", cf::flip_operation(in, {false, true, true}));
    plan_kernel(plan, "K3", 0.7, spec, "90l", cf::flip_operation(in, {true, false, true}));
  }
  plan_kernel(plan, "", 0, {"YUY2", 3840, 2160}, "90r",
              cf::flip_operation({cf::find_format("YUY2"), 3840, 2160}, {false, true, true}));
}

}  // namespace bench
