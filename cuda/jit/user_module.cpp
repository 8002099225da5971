#include "cuda/jit/user_module.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "cuda/driver.hpp"
#include "cuda/jit/user/arguments.hpp"

namespace cudafilters::cuda {
namespace {

void set_colour_terms(const Picture& picture, user::Arguments& args) {
  const auto narrow = [](double value) { return static_cast<float>(value); };
  const Levels levels = picture.levels();
  args.black = narrow(levels.black);
  args.luma_span = narrow(levels.luma_span);
  args.per_luma = narrow(1 / levels.luma_span);
  args.neutral = narrow(levels.neutral);
  args.chroma_span = narrow(levels.chroma_span);
  args.per_chroma = narrow(1 / levels.chroma_span);

  const LumaShares shares = picture.format->family() == Family::yuv ? picture.matrix : LumaShares{};
  const double red_per_v = 2 * (1 - shares.red);
  const double blue_per_u = 2 * (1 - shares.blue);
  args.red_share = narrow(shares.red);
  args.green_share = narrow(shares.green());
  args.blue_share = narrow(shares.blue);
  args.u_per_blue = narrow(1 / blue_per_u);
  args.v_per_red = narrow(1 / red_per_v);
  args.red_per_v = narrow(red_per_v);
  args.green_per_u = narrow(-blue_per_u * shares.blue / shares.green());
  args.green_per_v = narrow(-red_per_v * shares.red / shares.green());
  args.blue_per_u = narrow(blue_per_u);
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

}  // namespace

UserModule::UserModule(const std::shared_ptr<CudaDevice>& device, const std::string& code,
                       const Format& format)
    : word_bytes_(user::word_bytes(format.layout())) {
  const CudaDevice::Scope scope(*device);
  CUmodule module = nullptr;
  DRIVER_CHECK(cuModuleLoadData, &module, code.data());
  module_ = {module, {device}};
  DRIVER_CHECK(cuModuleGetFunction, &entry_, module, "cudafilters_entry");
}

void UserModule::Unloader::operator()(CUmodule module) const {
  device->release(CUDA_SITE("cuModuleUnload"), [&] { return driver().cuModuleUnload(module); });
}

void UserModule::launch(const Task& task, CUstream stream) const {
  const auto& call = std::get<UserCall>(task.pass->step);
  const Picture& picture = call.picture;
  user::Arguments args{};
  for (int plane = 0; plane < picture.format->plane_count(); ++plane) {
    require_alignment(task.in[plane], word_bytes_);
    args.in[plane] = {task.in[plane].data, task.in[plane].pitch};
    args.out[plane] = {task.out[plane].data, task.out[plane].pitch};
  }
  args.first_row = task.area.y;
  args.end_row = task.area.bottom();
  args.width = picture.width;
  args.height = picture.height;
  set_colour_terms(picture, args);
  args.time = call.time;
  args.frame = call.frame;
  std::ranges::copy(call.values, std::begin(args.values));

  std::array<void*, 1> arguments{&args};
  DRIVER_CHECK(cuLaunchKernel, entry_, divide_up(picture.width, user::kBlockWidth),
               divide_up(task.area.height, user::kBlockHeight * user::kRowsPerThread), 1,
               user::kBlockWidth, user::kBlockHeight, 1, 0, stream, arguments.data(), nullptr);
}

}  // namespace cudafilters::cuda
