// Kernels alone, beside a device-to-device copy and NPP; and the limit of the bus.
#include <cuda_runtime_api.h>

#include <array>

#include "core/ops/flip.hpp"
#include "core/ops/gray.hpp"
#include "core/ops/invert.hpp"
#include "cuda/check.hpp"
#include "cuda/driver.hpp"
#include "cuda/open.hpp"
#include "tests/bench/kernel_rig.hpp"
#include "tests/bench/npp_peer.hpp"
#include "tests/bench/pipeline_rig.hpp"
#include "transfer/staging.hpp"
#include "transfer/surface.hpp"

namespace bench {
namespace {

namespace cf = cudafilters;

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
  BusRig(std::size_t bytes, bool both_ways) : geometry_(cf::one_row(bytes)), both_ways_(both_ways) {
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

void plan_kernel(Plan& plan, const std::string& id, double target, const test::Spec& spec,
                 const std::string& work, const cf::Operation& operation) {
  const std::string ours = add_kernel(plan, label(spec) + " kernel, " + work, operation);
  plan.compare(id, ours, add_device_copy(plan, traffic_of(operation) / 2), target);
  if (const NppCall call = npp_peer(spec, work)) {
    plan.compare(id, ours, add_npp(plan, label(spec) + " NPP, " + work, operation, call),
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
    const cf::Picture in = picture_of(spec);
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
