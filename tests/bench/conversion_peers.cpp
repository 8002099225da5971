#include "tests/bench/conversion_peers.hpp"

#ifdef HAVE_LIBYUV
#include <libyuv.h>
#endif
#ifdef HAVE_SWSCALE
extern "C" {
#include <libswscale/swscale.h>
}
#endif
#ifdef HAVE_ZIMG
#include <zimg.h>
#endif

#include <array>
#include <cstring>
#include <map>
#include <stdexcept>
#include <utility>

#include "tests/bench/pipeline_rig.hpp"

namespace bench {
namespace {

using test::Spec;

/// Noise, on a cache line's edge.
class AlignedBytes {
 public:
  explicit AlignedBytes(std::size_t size) : lines_((size / sizeof(Line)) + 1) {
    std::generate_n(data(), size, [random = test::Random(1)]() mutable { return random(); });
  }
  std::uint8_t* data() { return reinterpret_cast<std::uint8_t*>(lines_.data()); }

 private:
  struct alignas(64) Line {
    std::array<std::uint8_t, 64> bytes;
  };
  std::vector<Line> lines_;
};

struct HostPlanes {
  std::array<std::uint8_t*, 4> data{};
  std::array<int, 4> stride{};

  HostPlanes(const GstVideoInfo& info, std::uint8_t* bytes) {
    for (unsigned plane = 0; plane < info.finfo->n_planes; ++plane) {
      data[plane] = bytes + info.offset[plane];
      stride[plane] = info.stride[plane];
    }
  }
};

using Converter = std::function<void(const HostPlanes& from, const HostPlanes& to)>;

/// As in a pipeline, the input is a ring, and the output's one buffer comes back at once.
class ConverterRig final : public Rig {
 public:
  ConverterRig(const Spec& in, const Spec& out, Converter convert)
      : in_(in.info()), out_(out.info()), convert_(std::move(convert)) {}

  Measurement run() override {
    constexpr int kFrames = 64;
    return time_frames(kFrames, [this] {
      for (std::size_t frame = 0; frame < kFrames; ++frame) {
        convert_({in_, ring_[frame % ring_.size()].data()}, {out_, output_.data()});
      }
    });
  }

 private:
  GstVideoInfo in_;
  GstVideoInfo out_;
  Converter convert_;
  std::vector<AlignedBytes> ring_{8, AlignedBytes(in_.size)};
  AlignedBytes output_{out_.size};
};

[[maybe_unused]] void require(bool succeeded) {
  if (!succeeded) {
    throw std::runtime_error("the library refused the conversion");
  }
}

Converter libyuv_converter([[maybe_unused]] const Spec& in, [[maybe_unused]] const Spec& out) {
#ifdef HAVE_LIBYUV
  const int width = out.width;
  const int height = out.height;
  if (out.format == "NV12") {
    const auto convert = in.format == "YUY2" ? libyuv::YUY2ToNV12 : libyuv::ABGRToNV12;
    return [=](const HostPlanes& from, const HostPlanes& to) {
      require(convert(from.data[0], from.stride[0], to.data[0], to.stride[0], to.data[1],
                      to.stride[1], width, height) == 0);
    };
  }
  const GstVideoInfo between = Spec{"NV12", width, height}.info();
  return [=, bytes = AlignedBytes(between.size)](HostPlanes from, const HostPlanes& to) mutable {
    if (in.width != width) {
      const HostPlanes scaled(between, bytes.data());
      require(libyuv::NV12Scale(from.data[0], from.stride[0], from.data[1], from.stride[1],
                                in.width, in.height, scaled.data[0], scaled.stride[0],
                                scaled.data[1], scaled.stride[1], width, height,
                                libyuv::kFilterBox) == 0);
      from = scaled;
    }
    require(libyuv::NV12ToRAW(from.data[0], from.stride[0], from.data[1], from.stride[1],
                              to.data[0], to.stride[0], width, height) == 0);
  };
#else
  throw std::runtime_error("the build has no libyuv");
#endif
}

Converter swscale_converter([[maybe_unused]] const Spec& in, [[maybe_unused]] const Spec& out) {
#ifdef HAVE_SWSCALE
  const std::map<std::string, AVPixelFormat> formats{
      {"NV12", AV_PIX_FMT_NV12},    {"YUY2", AV_PIX_FMT_YUYV422}, {"I420", AV_PIX_FMT_YUV420P},
      {"Y42B", AV_PIX_FMT_YUV422P}, {"RGB", AV_PIX_FMT_RGB24},    {"RGBA", AV_PIX_FMT_RGBA},
      {"GBR", AV_PIX_FMT_GBRP}};
  constexpr std::array kCatmullRom{0.0, 0.5};
  const int filter = in.width == out.width ? SWS_BILINEAR : SWS_BICUBIC;
  const std::shared_ptr<SwsContext> context(
      sws_getContext(in.width, in.height, formats.at(in.format), out.width, out.height,
                     formats.at(out.format),
                     filter | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP, nullptr,
                     nullptr, kCatmullRom.data()),
      sws_freeContext);
  require(context != nullptr);
  const int* matrix = sws_getCoefficients(SWS_CS_ITU709);
  constexpr int kOne = 1 << 16;
  require(sws_setColorspaceDetails(context.get(), matrix, in.is_rgb(), matrix, out.is_rgb(), 0,
                                   kOne, kOne) >= 0);
  return [=](const HostPlanes& from, const HostPlanes& to) {
    require(sws_scale(context.get(), from.data.data(), from.stride.data(), 0, in.height,
                      to.data.data(), to.stride.data()) == out.height);
  };
#else
  throw std::runtime_error("the build has no swscale");
#endif
}

#ifdef HAVE_ZIMG
zimg_image_format zimg_format_of(const Spec& spec) {
  zimg_image_format format;
  zimg_image_format_default(&format, ZIMG_API_VERSION);
  format.width = spec.width;
  format.height = spec.height;
  format.pixel_type = ZIMG_PIXEL_BYTE;
  format.subsample_w = spec.description().w_sub[1];
  format.subsample_h = spec.description().h_sub[1];
  format.color_family = spec.is_rgb() ? ZIMG_COLOR_RGB : ZIMG_COLOR_YUV;
  format.matrix_coefficients = spec.is_rgb() ? ZIMG_MATRIX_RGB : ZIMG_MATRIX_BT709;
  format.pixel_range = spec.is_rgb() ? ZIMG_RANGE_FULL : ZIMG_RANGE_LIMITED;
  return format;
}

template <class Buffer>
Buffer zimg_buffer_of(const HostPlanes& planes) {
  Buffer buffer{ZIMG_API_VERSION};
  for (int plane = 0; plane < 3; ++plane) {
    buffer.plane[plane] = {planes.data[plane], planes.stride[plane], ZIMG_BUFFER_MAX};
  }
  return buffer;
}
#endif

Converter zimg_converter([[maybe_unused]] const Spec& in, [[maybe_unused]] const Spec& out) {
#ifdef HAVE_ZIMG
  zimg_graph_builder_params settings;
  zimg_graph_builder_params_default(&settings, ZIMG_API_VERSION);
  settings.cpu_type = ZIMG_CPU_AUTO_64B;
  settings.resample_filter = ZIMG_RESIZE_BICUBIC;  // Catmull-Rom, by default.
  settings.resample_filter_uv = in.width == out.width ? ZIMG_RESIZE_BILINEAR : ZIMG_RESIZE_BICUBIC;
  const zimg_image_format from_format = zimg_format_of(in);
  const zimg_image_format to_format = zimg_format_of(out);
  const std::shared_ptr<zimg_filter_graph> graph(
      zimg_filter_graph_build(&from_format, &to_format, &settings), zimg_filter_graph_free);
  std::size_t size = 0;
  require(graph && zimg_filter_graph_get_tmp_size(graph.get(), &size) == ZIMG_ERROR_SUCCESS);
  return [=, scratch = AlignedBytes(size)](const HostPlanes& from, const HostPlanes& to) mutable {
    const auto source = zimg_buffer_of<zimg_image_buffer_const>(from);
    const auto target = zimg_buffer_of<zimg_image_buffer>(to);
    require(zimg_filter_graph_process(graph.get(), &source, &target, scratch.data(), nullptr,
                                      nullptr, nullptr, nullptr) == ZIMG_ERROR_SUCCESS);
  };
#else
  throw std::runtime_error("the build has no zimg");
#endif
}

/// The larger side is copied in pieces of the smaller's size.
Converter copier(const Spec& in, const Spec& out) {
  return [read = in.info().size, written = out.info().size](const HostPlanes& from,
                                                            const HostPlanes& to) {
    const std::size_t piece = std::min(read, written);
    const std::size_t whole = std::max(read, written);
    for (std::size_t done = 0; done < whole; done += piece) {
      std::memcpy(to.data[0] + (done % written), from.data[0] + (done % read),
                  std::min(piece, whole - done));
    }
  };
}

std::string add_converter(Plan& plan, const std::string& name, const Spec& in, const Spec& out,
                          Converter (*make)(const Spec&, const Spec&)) {
  return plan.add(label(in) + ' ' + name + ", " + to(in, out),
                  [=] { return std::make_unique<ConverterRig>(in, out, make(in, out)); });
}

}  // namespace

std::string add_libyuv(Plan& plan, const Spec& in, const Spec& out) {
  return add_converter(plan, "libyuv", in, out, libyuv_converter);
}

std::string add_swscale(Plan& plan, const Spec& in, const Spec& out) {
  return add_converter(plan, "swscale", in, out, swscale_converter);
}

std::string add_zimg(Plan& plan, const Spec& in, const Spec& out) {
  return add_converter(plan, "zimg", in, out, zimg_converter);
}

std::string add_host_copy(Plan& plan, const Spec& in, const Spec& out) {
  return add_converter(plan, "memcpy", in, out, copier);
}

}  // namespace bench
