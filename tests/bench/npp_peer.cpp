#include "tests/bench/npp_peer.hpp"

#ifndef HAVE_NPP

bench::NppCall bench::npp_peer(const test::Spec& /*spec*/, const std::string& /*work*/) {
  return nullptr;
}

bench::NppCall bench::npp_peer(const test::Spec& /*in*/, const test::Spec& /*out*/) {
  return nullptr;
}

bench::NppPicturePeers bench::npp_picture_peers(const test::Spec& /*spec*/) {
  return {};
}

#else

#include <nppi.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <vector>

#include "tests/bench/camera.hpp"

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

void check(NppStatus status) {
  if (status != NPP_SUCCESS) {
    throw std::runtime_error("an NPP call failed");
  }
}

template <class In, class Out, class... Rest, class... Arguments>
void call(NppStatus (*function)(const In*, int, Out*, int, Rest...), ConstPlane in, Plane out,
          Arguments... arguments) {
  check(function(reinterpret_cast<const In*>(in.data), static_cast<int>(in.pitch),
                 reinterpret_cast<Out*>(out.data), static_cast<int>(out.pitch), arguments...));
}

template <class Value>
std::shared_ptr<Value> on_device(const std::vector<Value>& values) {
  const std::size_t bytes = values.size() * sizeof(Value);
  void* memory = nullptr;
  if (cudaMalloc(&memory, bytes) != cudaSuccess ||
      cudaMemcpy(memory, values.data(), bytes, cudaMemcpyHostToDevice) != cudaSuccess) {
    throw std::runtime_error("a peer's table did not reach the GPU");
  }
  return {static_cast<Value*>(memory), cudaFree};
}

NppCall remapping(const test::Spec& spec) {
  const Maps maps = wide_lens_maps(spec);
  return [size = NppiSize{spec.width, spec.height}, x = on_device(maps.x), y = on_device(maps.y)](
             const auto& in, const auto& out, cudaStream_t stream) {
    const int map_pitch = size.width * static_cast<int>(sizeof(float));
    check(nppiRemap_8u_C4R_Ctx(in[0].data, size, static_cast<int>(in[0].pitch),
                               {0, 0, size.width, size.height}, x.get(), map_pitch, y.get(),
                               map_pitch, out[0].data, static_cast<int>(out[0].pitch), size,
                               NPPI_INTER_LINEAR, context_for(stream)));
  };
}

NppCall looking_up(NppiSize size) {
  const test::reference::Table cube = film_look().cube;
  std::vector<Npp32u> entries;
  entries.reserve(cube.entries.size());
  for (const auto& entry : cube.entries) {
    const auto byte = [&](int index) {
      return static_cast<Npp32u>(255 * entry.at(index)) << (8 * index);
    };
    entries.push_back(byte(0) | byte(1) | byte(2));
  }
  std::vector<Npp8u> levels(cube.size);
  for (int index = 0; index < cube.size; ++index) {
    levels[index] = static_cast<Npp8u>(255 * index / (cube.size - 1));
  }
  return [size, levels, table = on_device(entries)](const auto& in, const auto& out,
                                                    cudaStream_t stream) mutable {
    std::array edges{levels.data(), levels.data(), levels.data()};
    std::array<int, 3> counts{};
    counts.fill(static_cast<int>(levels.size()));
    call(nppiLUT_Trilinear_8u_C4R_Ctx, in[0], out[0], size, table.get(), edges.data(),
         counts.data(), context_for(stream));
  };
}

}  // namespace

NppPicturePeers npp_picture_peers(const test::Spec& spec) {
  const NppiSize size{spec.width, spec.height};
  const auto demosaic = [size](const auto& in, const auto& out, cudaStream_t stream) {
    check(nppiCFAToRGBA_8u_C1AC4R_Ctx(in[0].data, static_cast<int>(in[0].pitch), size,
                                      {0, 0, size.width, size.height}, out[0].data,
                                      static_cast<int>(out[0].pitch), NPPI_BAYER_RGGB,
                                      NPPI_INTER_UNDEFINED, 255, context_for(stream)));
  };
  const auto gauss = [size](const auto& in, const auto& out, cudaStream_t stream) {
    check(nppiFilterGaussBorder_8u_C4R_Ctx(in[0].data, static_cast<int>(in[0].pitch), size, {0, 0},
                                           out[0].data, static_cast<int>(out[0].pitch), size,
                                           NPP_MASK_SIZE_13_X_13, NPP_BORDER_REPLICATE,
                                           context_for(stream)));
  };
  return {demosaic, remapping(spec), looking_up(size), gauss};
}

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

NppCall npp_peer(const test::Spec& from, const test::Spec& to) {
  return [from, to](const auto& in, const auto& out, cudaStream_t stream) {
    const NppiSize size{from.width, from.height};
    const auto in_pitch = static_cast<int>(in[0].pitch);
    const auto out_pitch = static_cast<int>(out[0].pitch);
    const NppStreamContext context = context_for(stream);
    if (to.width != from.width) {
      check(nppiResize_8u_C4R_Ctx(in[0].data, in_pitch, size, {0, 0, from.width, from.height},
                                  out[0].data, out_pitch, {to.width, to.height},
                                  {0, 0, to.width, to.height}, NPPI_INTER_LANCZOS, context));
    } else if (from.format == "NV12") {
      const std::array planes{in[0].data, in[1].data};
      // Three planes, one below the other, have the room of three times the pitch.
      const int pitch = to.format == "RGBP" ? 3 * out_pitch : out_pitch;
      check(nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx(planes.data(), in_pitch, out[0].data, pitch, size,
                                              context));
    } else if (from.format == "RGBA") {
      std::array planes{out[0].data, out[1].data, out[1].at(to.width / 2, 0)};
      std::array pitches{out_pitch, out_pitch, out_pitch};
      check(nppiBGRToYCbCr420_709CSC_8u_AC4P3R_Ctx(in[0].data, in_pitch, planes.data(),
                                                   pitches.data(), size, context));
    } else if (from.format == "YUY2") {
      check(nppiYCbCr422ToYCbCr420_8u_C2P2R_Ctx(in[0].data, in_pitch, out[0].data, out_pitch,
                                                out[1].data, out_pitch, size, context));
    } else {
      call(nppiScale_16u8u_C1R_Ctx, in[0], out[0], NppiSize{from.width, from.height * 3 / 2},
           NPP_ALG_HINT_FAST, context);
    }
  };
}

}  // namespace bench

#endif
