#include "tests/bench/npp_peer.hpp"

#ifndef HAVE_NPP

bench::NppCall bench::npp_peer(const test::Spec& /*spec*/, const std::string& /*work*/) {
  return nullptr;
}

#else

#include <nppi.h>

#include <stdexcept>

namespace bench {
namespace {

using cudafilters::ConstPlane;
using cudafilters::Plane;

NppStreamContext context_for(cudaStream_t stream) {
  static const cudaDeviceProp device = [] {
    cudaDeviceProp properties{};
    if (cudaGetDeviceProperties(&properties, 0) != cudaSuccess) {
      throw std::runtime_error("cudaGetDeviceProperties failed");
    }
    return properties;
  }();
  return {stream,
          0,
          device.multiProcessorCount,
          device.maxThreadsPerMultiProcessor,
          device.maxThreadsPerBlock,
          device.sharedMemPerBlock,
          device.major,
          device.minor,
          cudaStreamNonBlocking,
          0};
}

template <class Sample, class... Rest, class... Arguments>
void call(NppStatus (*function)(const Sample*, int, Sample*, int, Rest...), ConstPlane in,
          Plane out, Arguments... arguments) {
  if (function(reinterpret_cast<const Sample*>(in.data), static_cast<int>(in.pitch),
               reinterpret_cast<Sample*>(out.data), static_cast<int>(out.pitch),
               arguments...) != NPP_SUCCESS) {
    throw std::runtime_error("an NPP call failed");
  }
}

}  // namespace

NppCall npp_peer(const test::Spec& spec, const std::string& work) {
  const bool nv12 = spec.format == "NV12";
  if (spec.format == "YUY2" || (nv12 && work == "gray")) {
    return nullptr;
  }
  const NppiSize size{spec.width, spec.height};
  const NppiSize chroma{spec.width / 2, spec.height / 2};
  const auto by_format = [&](auto luma, auto rgb, auto rgba) {
    return nv12 ? luma : spec.format == "RGB" ? rgb : rgba;
  };
  if (work == "gray") {
    const auto gray =
        spec.format == "RGB" ? nppiRGBToGray_8u_C3C1R_Ctx : nppiRGBToGray_8u_AC4C1R_Ctx;
    return [=](const auto& in, const auto& out, cudaStream_t stream) {
      call(gray, in[0], out[0], size, context_for(stream));
    };
  }
  if (work == "invert") {
    const auto invert = by_format(nppiNot_8u_C1R_Ctx, nppiNot_8u_C3R_Ctx, nppiNot_8u_C4R_Ctx);
    const NppiSize all_rows{spec.width, nv12 ? spec.height * 3 / 2 : spec.height};
    return [=](const auto& in, const auto& out, cudaStream_t stream) {
      call(invert, in[0], out[0], all_rows, context_for(stream));
    };
  }
  if (work.starts_with("90")) {
    const auto transpose =
        by_format(nppiTranspose_8u_C1R_Ctx, nppiTranspose_8u_C3R_Ctx, nppiTranspose_8u_C4R_Ctx);
    return [=](const auto& in, const auto& out, cudaStream_t stream) {
      call(transpose, in[0], out[0], size, context_for(stream));
      if (nv12) {
        call(nppiTranspose_16u_C1R_Ctx, in[1], out[1], chroma, context_for(stream));
      }
    };
  }
  const auto mirror =
      by_format(nppiMirror_8u_C1R_Ctx, nppiMirror_8u_C3R_Ctx, nppiMirror_8u_C4R_Ctx);
  const NppiAxis axis = work == "vert"    ? NPP_HORIZONTAL_AXIS
                        : work == "horiz" ? NPP_VERTICAL_AXIS
                                          : NPP_BOTH_AXIS;
  return [=](const auto& in, const auto& out, cudaStream_t stream) {
    call(mirror, in[0], out[0], size, axis, context_for(stream));
    if (nv12) {
      call(nppiMirror_16u_C1R_Ctx, in[1], out[1], chroma, axis, context_for(stream));
    }
  };
}

}  // namespace bench

#endif
