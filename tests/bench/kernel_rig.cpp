#include "tests/bench/kernel_rig.hpp"

#include <array>
#include <future>
#include <stdexcept>

#include "cuda/open.hpp"
#include "tests/bench/pipeline_rig.hpp"

namespace bench {

namespace cf = cudafilters;

void check(cudaError_t result) {
  if (result != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(result));
  }
}

cudaStream_t native(const cf::Stream& stream) {
  return reinterpret_cast<cudaStream_t>(stream.get());
}

KernelBench::KernelBench(std::uint32_t set_bits)
    : device_(cf::cuda::open_primary(0)), stream_(device_->create_stream(), {device_.get()}) {
  check(cudaSetDevice(0));  // A peer may have left another context current.
  constexpr std::size_t kNoiseBytes = 16 << 20;
  test::Random random(1);
  std::vector<std::uint32_t> noise(kNoiseBytes / 4);
  std::ranges::generate(noise, [&] { return static_cast<std::uint32_t>(random()) | set_bits; });
  ring_.reshape(*device_, cf::one_row(kRingBytes));
  for (std::size_t at = 0; at < kRingBytes; at += kNoiseBytes) {
    check(
        cudaMemcpy(ring_.planes()[0].data + at, noise.data(), kNoiseBytes, cudaMemcpyHostToDevice));
  }
}

Measurement KernelBench::time(const cf::Geometry& input, const cf::Geometry& output,
                              const Work& work, int launches) {
  // Laid out as cudaMallocPitch would, with the inputs in one part of the ring and the outputs in
  // the other.
  const auto pitched = [](const cf::Geometry& geometry) {
    const cf::Extent whole = cf::stacked(geometry);
    return cf::Extent{cf::round_up(whole.row_bytes, 512), whole.rows};
  };
  const cf::Extent in = pitched(input);
  const cf::Extent out = pitched(output);
  const std::size_t frames = kRingBytes / (in.bytes() + out.bytes());
  std::uint8_t* const start = ring_.planes()[0].data;
  const auto queue_launches = [&](int count) {
    for (int launch = 0; launch < count; ++launch) {
      const std::size_t frame = next_frame_++ % frames;
      const cf::Plane from{start + (frame * in.bytes()), in.row_bytes};
      const cf::Plane to{start + kRingBytes - ((frame + 1) * out.bytes()), out.row_bytes};
      work(cf::stack_planes(from, input), cf::stack_planes(to, output), native(stream_));
    }
  };
  queue_launches(launches / 4);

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
  const Measurement host = time_frames(launches, [&] { queue_launches(launches); });
  check(cudaEventRecord(events[1], native(stream_)));
  queued.set_value();
  check(cudaEventSynchronize(events[1]));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
  for (cudaEvent_t event : events) {
    check(cudaEventDestroy(event));
  }
  return {1e3 * milliseconds / launches, host.microseconds};
}

KernelBench::Work KernelBench::launching(const cf::Operation& operation) {
  plan_.begin_frame(cf::shared(operation), stream_.get());
  std::vector<const cf::Band*> bands;
  for (const cf::Band& band : plan_.schedule().bands([](int /*pass*/) { return 1; })) {
    bands.push_back(&band);
  }
  return [this, bands](const cf::Planes& in, const cf::Planes& out, cudaStream_t stream) {
    plan_.launch(bands, in, out, reinterpret_cast<cf::StreamHandle>(stream));
  };
}

KernelBench::Work copying(std::size_t bytes) {
  return [bytes](const cf::Planes& in, const cf::Planes& out, cudaStream_t stream) {
    check(cudaMemcpyAsync(out[0].data, in[0].data, bytes, cudaMemcpyDeviceToDevice, stream));
  };
}

namespace {

class KernelRig final : public Rig {
 public:
  KernelRig(const cf::Geometry& input, const cf::Geometry& output, KernelBench::Work work)
      : input_(input), output_(output), work_(std::move(work)) {}
  KernelRig(const cf::Operation& operation, std::uint32_t set_bits)
      : bench_(set_bits),
        input_(operation.input),
        output_(operation.output),
        work_(bench_.launching(operation)) {}

  Measurement run() override { return bench_.time(input_, output_, work_, 200); }

 private:
  KernelBench bench_;
  cf::Geometry input_;
  cf::Geometry output_;
  KernelBench::Work work_;
};

}  // namespace

cf::Picture picture_of(const test::Spec& spec) {
  return {.format = cf::find_format(spec.format),
          .width = spec.width,
          .height = spec.height,
          .range = spec.is_limited() ? cf::Range::limited : cf::Range::full,
          .matrix = {0.2126, 0.0722},
          .siting = {.cosited_x = true}};
}

std::size_t traffic_of(const cf::Operation& operation) {
  std::size_t traffic = operation.output.bytes();
  for (const cf::Pass& pass : operation.passes) {
    for (const cf::Operand& input : pass.inputs) {
      for (const int plane : input.planes) {
        traffic += input.image.use == cf::Use::input ? operation.input.planes[plane].bytes() : 0;
      }
    }
  }
  return traffic;
}

std::string add_kernel(Plan& plan, const std::string& name, const cf::Operation& operation,
                       std::uint32_t set_bits) {
  return plan.add(name, [=] { return std::make_unique<KernelRig>(operation, set_bits); });
}

std::string add_npp(Plan& plan, const std::string& name, const cf::Operation& like,
                    const KernelBench::Work& call) {
  return plan.add(
      name, [like, call] { return std::make_unique<KernelRig>(like.input, like.output, call); });
}

std::string add_device_copy(Plan& plan, std::size_t bytes) {
  return plan.add("device copy of " + std::to_string(bytes / 1000) + " kB", [bytes] {
    return std::make_unique<KernelRig>(cf::one_row(bytes), cf::one_row(bytes), copying(bytes));
  });
}

}  // namespace bench
