// Pipelines at 60 frames a second. A case's time is its latency.
#include <chrono>
#include <thread>

#include "core/ops/convert.hpp"
#include "core/ops/flip.hpp"
#include "cuda/jpeg/session.hpp"
#include "cuda/open.hpp"
#include "tests/bench/kernel_rig.hpp"
#include "tests/bench/pipeline_rig.hpp"
#include "transfer/pacer.hpp"

namespace bench {
namespace {

namespace cf = cudafilters;
using Clock = std::chrono::steady_clock;
using test::Spec;

/// The latency is from the push until the sink has the frame's pixels.
Measurement pace(auto& rig, int frames) {
  constexpr std::chrono::microseconds kInterval{1'000'000 / 60};
  std::chrono::duration<double, std::micro> latency{};
  const Measurement whole = time_frames(frames, [&] {
    Clock::time_point due = Clock::now();
    for (int frame = 0; frame < frames; ++frame) {
      std::this_thread::sleep_until(due += kInterval);
      const Clock::time_point pushed = Clock::now();
      rig.advance(1);
      latency += Clock::now() - pushed;
    }
  });
  return {latency.count() / frames, whole.cpu_microseconds};
}

double idle_cpu_microseconds() {
  static const double idle = [] {
    PipelineRig rig({Spec{"GRAY8", 64, 48}, Feed::camera, "identity"});
    return pace(rig, 60).cpu_microseconds;
  }();
  return idle;
}

class LiveRig final : public Rig {
 public:
  explicit LiveRig(const PipelineSetup& setup) : rig_(setup) {}

  Measurement run() override {
    Measurement live = pace(rig_, 20);
    live.cpu_microseconds -= idle_;
    return live;
  }

 private:
  double idle_ = idle_cpu_microseconds();
  PipelineRig rig_;
};

/// The least that a live frame takes with CUDA's runtime: one upload from pinned memory, our
/// kernel, one download, and a wait that sleeps.
class BareRig final : public Rig {
 public:
  explicit BareRig(const cf::Operation& operation)
      : in_(*device_, operation.input),
        out_(*device_, operation.output),
        kernel_(bench_.launching(operation)) {
    check(cudaDeviceSynchronize());  // Its tables came on another stream.
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming));
    done_.reset(event);
    advance(1);
  }

  Measurement run() override {
    Measurement live = pace(*this, 20);
    live.cpu_microseconds -= idle_;
    return live;
  }

  void advance(int frames) {
    cudaStream_t stream = native(stream_);
    for (int frame = 0; frame < frames; ++frame) {
      in_.copy(in_.on_host(), in_.surface.planes()[0], stream);
      kernel_(in_.surface.planes(), out_.surface.planes(), stream);
      out_.copy(out_.surface.planes()[0], out_.on_host(), stream);
      check(cudaEventRecord(done_.get(), stream));
      check(cudaEventSynchronize(done_.get()));
    }
  }

 private:
  struct Side {
    Side(cf::Device& device, const cf::Geometry& geometry) : whole(cf::stacked(geometry)) {
      surface.reshape(device, geometry);
      void* pinned = nullptr;
      check(cudaMallocHost(&pinned, whole.bytes()));
      pages.reset(pinned);
    }

    [[nodiscard]] cf::Plane on_host() const {
      return {static_cast<std::uint8_t*>(pages.get()), whole.row_bytes};
    }
    void copy(cf::Plane from, cf::Plane to, cudaStream_t stream) const {
      check(cudaMemcpy2DAsync(to.data, to.pitch, from.data, from.pitch, whole.row_bytes, whole.rows,
                              cudaMemcpyDefault, stream));
    }

    cf::Extent whole;
    cf::Surface surface;
    std::unique_ptr<void, decltype(&cudaFreeHost)> pages{nullptr, cudaFreeHost};
  };

  /// What pacing itself takes.
  static double cpu_microseconds_of_sleeping() {
    struct {
      void advance(int /*frames*/) {}
    } nothing;
    return pace(nothing, 60).cpu_microseconds;
  }

  double idle_ = cpu_microseconds_of_sleeping();
  std::shared_ptr<cf::Device> device_ = cf::cuda::open_primary(0);
  cf::Stream stream_{device_->create_stream(), {device_.get()}};
  KernelBench bench_;
  Side in_;
  Side out_;
  KernelBench::Work kernel_;
  std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> done_{nullptr, cudaEventDestroy};
};

class SpinningRig final : public Rig {
 public:
  explicit SpinningRig(std::unique_ptr<Rig> rig) : rig_(std::move(rig)) {
    cudafilters::Pacer::only_spins = true;
  }
  ~SpinningRig() override { cudafilters::Pacer::only_spins = false; }

  Measurement run() override { return rig_->run(); }

 private:
  std::unique_ptr<Rig> rig_;
};

std::string add_live(Plan& plan, const std::string& name, const PipelineSetup& setup) {
  return plan.add(label(setup.input) + " live, " + name,
                  [setup] { return std::make_unique<LiveRig>(setup); });
}

void compare_with_spinning(Plan& plan, const std::string& id, const std::string& ours,
                           const PipelineSetup& setup) {
  const std::string spun =
      plan.add(ours + ", spinning", [setup] { return spinning(std::make_unique<LiveRig>(setup)); });
  plan.compare(id, ours, spun, 1 / 1.1);
  plan.compare("", cpu_time(ours), cpu_time(spun));
}

void compare_with_bare(Plan& plan, const std::string& ours, const Spec& input,
                       const cf::Operation& operation) {
  const std::string bare = plan.add(label(input) + " live, bare upload, kernel and download",
                                    [operation] { return std::make_unique<BareRig>(operation); });
  plan.compare("L5", cpu_time(ours), cpu_time(bare), 1 / 1.5);
  plan.compare("", ours, bare);
}

void plan_flip(Plan& plan) {
  const Spec spec{"NV12", 3840, 2160};
  const auto add_flip = [&](Feed feed) {
    return add_live(plan, flip_name(feed), flip(spec, feed));
  };
  const std::string camera = add_flip(Feed::camera);
  const std::string stock =
      add_live(plan, "videoflip", {spec, Feed::camera, "videoflip video-direction=vert"});
  plan.compare("L1", cpu_time(camera), cpu_time(stock), 20);
  plan.compare("L5", cpu_time(camera), cpu_time(stock), 25);
  compare_with_bare(plan, camera, spec,
                    cf::flip_operation(picture_of(spec), {.reverse_rows = true}));
  plan.compare("L1", camera, add_flip(Feed::pinned), 1 / 1.2);
  compare_with_spinning(plan, "L1", camera, flip(spec, Feed::camera));
  plan.compare("", add_flip(Feed::fresh), stock);
  plan.compare("", add_live(plan, "cudavflip, CPU", {spec, Feed::camera, "cudavflip backend=cpu"}),
               stock);
}

void plan_camera_to_encoder(Plan& plan) {
  const Spec spec{"YUY2", 1920, 1080};
  const auto to_nv12 = [&](const char* chain) {
    return PipelineSetup{spec, Feed::camera, chain, "NV12"};
  };
  const PipelineSetup setup = to_nv12("cudavideoconvert backend=cuda video-direction=180");
  const std::string ours = add_live(plan, "cudavideoconvert by 180 to NV12, camera", setup);
  const std::string stock = add_live(plan, "videoflip ! videoconvert",
                                     to_nv12("videoflip video-direction=180 ! videoconvert"));
  plan.compare("L2", cpu_time(ours), cpu_time(stock), 30);
  plan.compare("L5", cpu_time(ours), cpu_time(stock), 40);
  const cf::Picture in = picture_of(spec);
  const cf::Placement by_180{
      in.bounds(), {.reverse_columns = true, .reverse_rows = true}, in.bounds()};
  compare_with_bare(
      plan, ours, spec,
      cf::convert_operation(in, picture_of({"NV12", spec.width, spec.height}), {by_180}));
  plan.compare("", ours, stock);
  compare_with_spinning(plan, "L2", ours, setup);
}

void plan_jpeg_camera(Plan& plan) {
  const auto add = [&](const std::string& name, const PipelineSetup& setup, bool engine = true) {
    return plan.add("1080p JPEG live, " + name, [setup, engine] {
      cudafilters::cuda::JpegSession::avoids_engine = !engine;  // It counts at the start.
      return std::make_unique<LiveRig>(setup);
    });
  };
  const PipelineSetup alone = jpeg_camera("cudajpegdec", "Y42B");
  const std::string stock = add("jpegdec", jpeg_camera("jpegdec", "I420"));
  const std::string ours = add("cudajpegdec", alone);
  plan.compare("J1", cpu_time(ours), cpu_time(stock), 20);
  plan.compare("", ours, stock);
  plan.compare("", cpu_time(add("cudajpegdec with no engine", alone, false)), cpu_time(stock));
  const std::string chain = add("cudajpegdec ! cudavideoconvert to NV12",
                                jpeg_camera("cudajpegdec ! cudavideoconvert backend=cuda", "NV12"));
  const std::string stock_chain =
      add("jpegdec ! videoconvert to NV12", jpeg_camera("jpegdec ! videoconvert", "NV12"));
  plan.compare("", cpu_time(chain), cpu_time(stock_chain));
}

}  // namespace

std::unique_ptr<Rig> spinning(std::unique_ptr<Rig> rig) {
  return std::make_unique<SpinningRig>(std::move(rig));
}

void plan_live(Plan& plan) {
  plan_flip(plan);
  plan_camera_to_encoder(plan);
  plan_jpeg_camera(plan);
}

}  // namespace bench
