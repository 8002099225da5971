#include "tests/support/operation_test.hpp"

#include <hwy/highway.h>
#include <hwy/targets.h>

#include <map>

#include "core/plan/bands.hpp"
#include "cpu/copy.hpp"
#include "cuda/open.hpp"
#include "transfer/surface.hpp"

namespace test {
namespace {

namespace cf = cudafilters;

constexpr std::uint8_t kGuard = 0xa5;
constexpr std::uint8_t kNotFetched = 0x3c;

cf::Planes planes_of(std::uint8_t* bytes, const Layout& layout) {
  cf::Planes planes{};
  for (int plane = 0; plane < cf::kMaxPlanes; ++plane) {
    planes[plane] = {bytes + layout.offset[plane], layout.stride[plane]};
  }
  return planes;
}

struct Pixels {
  Layout layout;
  Bytes bytes;

  Pixels(const Layout& of, std::uint8_t fill) : layout(of), bytes(of.size, fill) {}
  cf::Planes planes() { return planes_of(bytes.data(), layout); }
  [[nodiscard]] cf::Extent whole() const { return {static_cast<int>(bytes.size()), 1}; }
  cf::Plane row() { return {bytes.data(), whole().row_bytes}; }
};

void fetch(const cf::Band& band, Pixels& from, Pixels& to) {
  for (const cf::Region& region : band.fetches) {
    cf::cpu::copy_rows(region.in(from.planes()), region.in(to.planes()), region.extent());
  }
}

void run_on_cpu(const cf::SharedOperation& operation, const std::vector<cf::Band>& bands,
                Pixels& in, Pixels& out) {
  Pixels fetched(in.layout, kNotFetched);
  cf::cpu::Plan plan;
  const cf::Bindings& bindings = plan.begin_frame(operation, fetched.planes(), out.planes());
  for (const cf::Band& band : bands) {
    fetch(band, in, fetched);
    cf::cpu::Scratch scratch;
    const std::size_t floats = cf::cpu::scratch_floats_for(operation->passes[band.pass].step);
    cf::cpu::run(bindings.task(*operation, band, scratch.at_least(floats)));
  }
}

/// Each block is allocated at its exact size, so that compute-sanitizer sees a stray access.
void run_on_gpu(cf::Device& device, const cf::Operation& operation,
                const std::vector<cf::Band>& bands, Pixels& in, Pixels& out) {
  std::vector<cf::DeviceMemory> blocks;
  const auto send = [&](const std::uint8_t* bytes, std::size_t size) {
    const cf::Extent extent{static_cast<int>(std::max<std::size_t>(size, 1)), 1};
    const cf::Plane memory{device.allocate(extent).data, extent.row_bytes};
    blocks.push_back(cf::DeviceMemory(memory.data, {&device}));
    if (bytes != nullptr) {
      device.upload({bytes, extent.row_bytes}, memory, extent, nullptr);
    }
    return memory.data;
  };
  Pixels fetched(in.layout, kNotFetched);
  for (const cf::Band& band : bands) {
    fetch(band, in, fetched);
  }
  std::uint8_t* to = send(out.bytes.data(), out.bytes.size());
  cf::Bindings bindings{
      .input = planes_of(send(fetched.bytes.data(), fetched.bytes.size()), in.layout),
      .output = planes_of(to, out.layout)};
  std::vector<cf::Surface> temporaries(operation.temporaries.size());
  for (std::size_t index = 0; index < temporaries.size(); ++index) {
    temporaries[index].reshape(device, operation.temporaries[index]);
    bindings.temporaries.push_back(temporaries[index].planes());
  }
  std::vector<float*> scratch;
  for (const cf::Pass& pass : operation.passes) {
    bindings.tables.push_back(pass.tables ? send(pass.tables->data(), pass.tables->size())
                                          : nullptr);
    scratch.push_back(
        reinterpret_cast<float*>(send(nullptr, device.scratch_floats(pass.step) * sizeof(float))));
  }
  std::vector<cf::Task> tasks;
  tasks.reserve(bands.size());
  for (const cf::Band& band : bands) {
    tasks.push_back(bindings.task(operation, band, scratch[band.pass]));
  }
  device.launch(tasks, nullptr);
  device.download({to, out.whole().row_bytes}, out.row(), out.whole(), nullptr);
  device.finish_stream(nullptr);
}

}  // namespace

std::vector<std::string> pixel_backends() {
  std::vector<std::string> names{"cuda"};
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    names.emplace_back(hwy::TargetName(target));
  }
  return names;
}

std::vector<std::string> known_formats(std::span<const cf::Format> formats) {
  std::vector<std::string> names;
  for (const cf::Format& format : formats) {
    const std::string name(format.name);
    if (gst_video_format_from_string(name.c_str()) != GST_VIDEO_FORMAT_UNKNOWN) {
      names.push_back(name);
    }
  }
  return names;
}

cf::Picture picture_of(const Spec& spec) {
  return {cf::find_format(spec.format), spec.width, spec.height,
          spec.is_limited() ? cf::Range::limited : cf::Range::full};
}

cf::Orientation orientation_of(const std::string& direction) {
  const std::map<std::string, cf::Orientation> orientations{
      {"identity", {false, false, false}}, {"90r", {false, true, true}},
      {"180", {true, true, false}},        {"90l", {true, false, true}},
      {"horiz", {true, false, false}},     {"vert", {false, true, false}},
      {"ul-lr", {false, false, true}},     {"ur-ll", {true, true, true}}};
  return orientations.at(direction);
}

void OperationTest::SetUp() {
  if (GetParam() == "cuda") {
    SKIP_WITHOUT_GPU();
    device_ = cf::cuda::open_primary(0);
  }
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    simd_level_ = GetParam() == hwy::TargetName(target) ? target : simd_level_;
  }
}

void OperationTest::TearDown() {
  hwy::SetSupportedTargetsForTest(0);
}

Image OperationTest::run(const cf::Operation& operation, const Image* in, const Spec& out) {
  Pixels input(in != nullptr ? Layout::padded(in->spec, random_, alignment_) : Layout{.size = 1},
               0x77);
  if (in != nullptr) {
    in->write(input.bytes.data(), input.layout);
  }
  // On a GPU, v210 is only ever in our own aligned memory.
  const int alignment = device_ && out.format == "v210" ? 16 : alignment_;
  Pixels output(Layout::padded(out, random_, alignment), kGuard);
  Pixels whole = output;
  hwy::SetSupportedTargetsForTest(0);
  const cf::SharedOperation shared = cf::shared(operation);
  plan_.run(shared, input.planes(), whole.planes(), workers_, 3);

  std::vector<int> counts(operation.passes.size());
  std::ranges::generate(counts, [&] { return pick(random_, 1, 3); });
  const std::vector<cf::Band> bands = cf::cut_into_bands(operation, counts);
  if (device_) {
    run_on_gpu(*device_, operation, bands, input, output);
  } else {
    hwy::SetSupportedTargetsForTest(simd_level_);
    run_on_cpu(shared, bands, input, output);
  }
  EXPECT_EQ(damage_outside(out, output.bytes, output.layout, kGuard), "") << out;
  EXPECT_TRUE(output.bytes == whole.bytes) << out << " differs from the CPU's whole frame";
  return Image::read(out, output.bytes.data(), output.layout);
}

}  // namespace test
