#include "cuda/user_module.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "cuda/driver.hpp"
#include "cuda/jit/user/arguments.hpp"
#include "cuda/kernels/kernels.hpp"

namespace cudafilters::cuda {
namespace {

static_assert(sizeof(user::Region) == sizeof(Rect));

user::ColourTerms terms_of(const Picture& picture) {
  user::ColourTerms terms{};
  const auto narrow = [](double value) { return static_cast<float>(value); };
  const Levels levels = picture.levels();
  terms.black = narrow(levels.black);
  terms.luma_span = narrow(levels.luma_span);
  terms.per_luma = narrow(1 / levels.luma_span);
  terms.neutral = narrow(levels.neutral);
  terms.chroma_span = narrow(levels.chroma_span);
  terms.per_chroma = narrow(1 / levels.chroma_span);

  const LumaShares shares = picture.format->family() == Family::yuv ? picture.matrix : LumaShares{};
  const double red_per_v = 2 * (1 - shares.red);
  const double blue_per_u = 2 * (1 - shares.blue);
  terms.red_share = narrow(shares.red);
  terms.green_share = narrow(shares.green());
  terms.blue_share = narrow(shares.blue);
  terms.u_per_blue = narrow(1 / blue_per_u);
  terms.v_per_red = narrow(1 / red_per_v);
  terms.red_per_v = narrow(red_per_v);
  terms.green_per_u = narrow(-blue_per_u * shares.blue / shares.green());
  terms.green_per_v = narrow(-red_per_v * shares.red / shares.green());
  terms.blue_per_u = narrow(blue_per_u);
  return terms;
}

/// A misaligned access would spoil the context for everyone. Only somebody else's CUDA memory,
/// with an unusual video meta, can be like that.
void require_alignment(ConstPlane plane, int bytes) {
  if ((reinterpret_cast<std::uintptr_t>(plane.data) | plane.pitch) % bytes != 0) {
    throw Error(Error::Kind::bad_input,
                "cudakernel needs the offsets and strides of CUDA memory "
                "to be multiples of " +
                    std::to_string(bytes));
  }
}

template <class Byte>
user::Image<Byte> image_of(const Picture& picture,
                           const std::array<BasicPlane<Byte>, kMaxPlanes>& planes) {
  user::Image<Byte> image{{}, picture.width, picture.height, terms_of(picture)};
  for (int plane = 0; plane < picture.format->plane_count(); ++plane) {
    image.planes[plane] = {planes[plane].data, planes[plane].pitch};
  }
  return image;
}

}  // namespace

UserModule::UserModule(const std::shared_ptr<CudaDevice>& device, const CompiledFunction& compiled)
    : UserKernel(compiled.warnings) {
  const CudaDevice::Scope scope(*device);
  CUmodule module = nullptr;
  DRIVER_CHECK(cuModuleLoadData, &module, compiled.code.data());
  module_ = {module, {device}};
  DRIVER_CHECK(cuModuleGetFunction, &entry_, module, "cudafilters_entry");
}

void UserModule::Unloader::operator()(CUmodule module) const {
  device->release(CUDA_SITE("cuModuleUnload"), [&] { return driver().cuModuleUnload(module); });
}

/// A function that adds to its results while none are wanted must do no harm.
std::size_t scratch_floats(const UserCall& /*step*/) {
  return kMaxUserResults;
}

void UserModule::launch(const UserCall& call, const Task& task, CUstream stream) const {
  const int word_bytes = user::word_bytes(call.in.format->layout());
  for (const ConstPlane plane : task.in[0]) {
    require_alignment(plane, word_bytes);
  }
  user::Arguments args{
      .in = image_of(call.in, task.in[0]),
      .out = image_of(call.out, task.out),
      .first_row = task.area.y,
      .end_row = task.area.bottom(),
      .time = call.time,
      .frame = call.frame,
      .data = task.in[UserCall::kDataInput][0].data,
      .data_size = call.data_size,
      .regions = reinterpret_cast<const user::Region*>(call.regions.in(task.workspace.tables)),
      .region_count = call.region_count,
      .results =
          task.results != nullptr ? static_cast<float*>(task.results) : task.workspace.scratch};
  args.previous = args.in;
  if (const ConstPlanes& previous = task.in[UserCall::kPreviousInput];
      previous[0].data != nullptr) {
    args.previous_is_output = call.previous == Previous::output;
    args.previous = image_of(args.previous_is_output ? call.out : call.in, previous);
  }
  std::ranges::copy(call.values, std::begin(args.values));

  std::array<void*, 1> arguments{&args};
  DRIVER_CHECK(cuLaunchKernel, entry_, divide_up(call.out.width, user::kBlockWidth),
               divide_up(task.area.height, user::kBlockHeight * user::kRowsPerThread), 1,
               user::kBlockWidth, user::kBlockHeight, 1, 0, stream, arguments.data(), nullptr);
}

}  // namespace cudafilters::cuda
