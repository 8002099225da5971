#include "cuda/user_module.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/colour/matrix.hpp"
#include "cuda/driver.hpp"
#include "cuda/jit/user/arguments.hpp"
#include "cuda/kernels/kernels.hpp"

namespace cudafilters::cuda {
namespace {

static_assert(sizeof(user::Region) == sizeof(Rect));

user::ColourTerms terms_of(const Picture& picture) {
  // Between these two all spans are equal, so the gains are those for nominal values.
  static const Picture rgb{find_format("RGB")};
  static const Format* const y444 = find_format("Y444");
  const Picture yuv{
      .format = y444,
      .matrix = picture.format->family() == Family::yuv ? picture.matrix : LumaShares{}};
  const auto [red, green, blue] = ColourMatrix::between(yuv, rgb).rows;
  const auto shares = ColourMatrix::between(rgb, yuv).rows[0].gains;
  const Levels levels = picture.levels();
  return {.black = static_cast<float>(levels.black),
          .luma_span = static_cast<float>(levels.luma_span),
          .per_luma = static_cast<float>(1 / levels.luma_span),
          .neutral = static_cast<float>(levels.neutral),
          .chroma_span = static_cast<float>(levels.chroma_span),
          .per_chroma = static_cast<float>(1 / levels.chroma_span),
          .red_share = shares[0],
          .green_share = shares[1],
          .blue_share = shares[2],
          .u_per_blue = 1 / blue.gains[1],
          .v_per_red = 1 / red.gains[2],
          .red_per_v = red.gains[2],
          .green_per_u = green.gains[1],
          .green_per_v = green.gains[2],
          .blue_per_u = blue.gains[1]};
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
