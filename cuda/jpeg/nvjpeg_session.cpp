#include <array>
#include <optional>

#include "core/error.hpp"
#include "core/image/picture.hpp"
#include "cuda/jpeg/nvjpeg_library.hpp"
#include "cuda/jpeg/session.hpp"

#define NVJPEG_CHECK(function, ...) check_nvjpeg(#function, nvjpeg_.function(__VA_ARGS__))
#define DECODING_CHECK(function, ...) check_decoding(#function, nvjpeg_.function(__VA_ARGS__))
#define CREATE(function, destroy, ...) \
  create(#function, nvjpeg_.function, nvjpeg_.destroy, __VA_ARGS__)

namespace cudafilters::cuda {
namespace {

/// Each component as it was coded, in a plane of its own.
constexpr nvjpegOutputFormat_t kOutput = NVJPEG_OUTPUT_UNCHANGED;

template <class Function, class Handle, class... Arguments>
NvjpegPtr<Handle> create(const char* name, Function function, nvjpegStatus_t (*destroy)(Handle),
                         Arguments... arguments) {
  Handle handle = nullptr;
  check_nvjpeg(name, function(arguments..., &handle));
  return {handle, destroy};
}

/// The hardware engine, by batches of one. The calls for single pictures parse all of the coded
/// data first, which more than doubles the CPU time.
class Engine {
 public:
  Engine(const Nvjpeg& nvjpeg, nvjpegHandle_t library)
      : nvjpeg_(nvjpeg),
        library_(library),
        state_(CREATE(nvjpegJpegStateCreate, nvjpegJpegStateDestroy, library)) {
    reset();
  }

  /// False for a picture that it does not take, such as a very large one. Whether that is damaged
  /// is for the kernels to say.
  bool decode(const Jpeg& jpeg, nvjpegImage_t& out, cudaStream_t stream) {
    const std::uint8_t* data = jpeg.bytes.data();
    const std::size_t size = jpeg.bytes.size();
    if (nvjpeg_.nvjpegDecodeBatched(library_, state_.get(), &data, &size, &out, stream) ==
        NVJPEG_STATUS_SUCCESS) {
      return true;
    }
    reset();
    return false;
  }

 private:
  void reset() {
    NVJPEG_CHECK(nvjpegDecodeBatchedInitialize, library_, state_.get(), 1, 1, kOutput);
  }

  const Nvjpeg& nvjpeg_;
  nvjpegHandle_t library_;
  NvjpegPtr<nvjpegJpegState_t> state_;
};

/// nvJPEG's kernels, which any GPU runs.
class Kernels {
 public:
  Kernels(const Nvjpeg& nvjpeg, nvjpegHandle_t library)
      : nvjpeg_(nvjpeg),
        library_(library),
        pinned_(CREATE(nvjpegBufferPinnedCreate, nvjpegBufferPinnedDestroy, library, nullptr)),
        scratch_(CREATE(nvjpegBufferDeviceCreate, nvjpegBufferDeviceDestroy, library, nullptr)),
        decoder_(
            CREATE(nvjpegDecoderCreate, nvjpegDecoderDestroy, library, NVJPEG_BACKEND_GPU_HYBRID)),
        state_(CREATE(nvjpegDecoderStateCreate, nvjpegJpegStateDestroy, library, decoder_.get())),
        parsed_(CREATE(nvjpegJpegStreamCreate, nvjpegJpegStreamDestroy, library)),
        settings_(CREATE(nvjpegDecodeParamsCreate, nvjpegDecodeParamsDestroy, library)) {
    NVJPEG_CHECK(nvjpegStateAttachPinnedBuffer, state_.get(), pinned_.get());
    NVJPEG_CHECK(nvjpegStateAttachDeviceBuffer, state_.get(), scratch_.get());
    NVJPEG_CHECK(nvjpegDecodeParamsSetOutputFormat, settings_.get(), kOutput);
  }

  void decode(const Jpeg& jpeg, nvjpegImage_t& out, cudaStream_t stream) {
    DECODING_CHECK(nvjpegJpegStreamParse, library_, jpeg.bytes.data(), jpeg.bytes.size(), 0, 0,
                   parsed_.get());
    DECODING_CHECK(nvjpegDecodeJpegHost, library_, decoder_.get(), state_.get(), settings_.get(),
                   parsed_.get());
    DECODING_CHECK(nvjpegDecodeJpegTransferToDevice, library_, decoder_.get(), state_.get(),
                   parsed_.get(), stream);
    DECODING_CHECK(nvjpegDecodeJpegDevice, library_, decoder_.get(), state_.get(), &out, stream);
  }

 private:
  const Nvjpeg& nvjpeg_;
  nvjpegHandle_t library_;
  NvjpegPtr<nvjpegBufferPinned_t> pinned_;
  NvjpegPtr<nvjpegBufferDevice_t> scratch_;
  NvjpegPtr<nvjpegJpegDecoder_t> decoder_;
  NvjpegPtr<nvjpegJpegState_t> state_;
  NvjpegPtr<nvjpegJpegStream_t> parsed_;
  NvjpegPtr<nvjpegDecodeParams_t> settings_;
};

class NvjpegSession final : public JpegSession {
 public:
  NvjpegSession() {
    if (avoids_engine || !open_engine()) {
      open_library(NVJPEG_BACKEND_DEFAULT);
    }
  }

  bool decode(const Jpeg& jpeg, const Planes& out, cudaStream_t stream) override {
    check_plane_sizes(jpeg);
    nvjpegImage_t image{};
    for (int plane = 0; plane < jpeg.format->plane_count(); ++plane) {
      image.channel[plane] = out[plane].data;
      image.pitch[plane] = out[plane].pitch;
    }
    if (engine_ && jpeg.in_one_scan && engine_->decode(jpeg, image, stream)) {
      return true;
    }
    if (!kernels_) {
      kernels_.emplace(nvjpeg_, library_.get());
    }
    kernels_->decode(jpeg, image, stream);
    return false;
  }

 private:
  void open_library(nvjpegBackend_t backend) {
    library_ =
        CREATE(nvjpegCreateEx, nvjpegDestroy, backend, nullptr, nullptr, NVJPEG_FLAGS_DEFAULT);
  }

  /// Trying is the only way to ask whether the GPU has an engine, and the driver a way to it.
  bool open_engine() {
    try {
      open_library(NVJPEG_BACKEND_HARDWARE);
      engine_.emplace(nvjpeg_, library_.get());
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  /// nvJPEG is not told how large the planes are, so it must read the header as we did.
  void check_plane_sizes(const Jpeg& jpeg) const {
    Geometry found;
    nvjpegChromaSubsampling_t sampling = NVJPEG_CSS_UNKNOWN;
    std::array<int, NVJPEG_MAX_COMPONENT> widths{};
    std::array<int, NVJPEG_MAX_COMPONENT> heights{};
    DECODING_CHECK(nvjpegGetImageInfo, library_.get(), jpeg.bytes.data(), jpeg.bytes.size(),
                   &found.plane_count, &sampling, widths.data(), heights.data());
    for (int plane = 0; plane < jpeg.format->plane_count(); ++plane) {
      found.planes[plane] = {widths[plane], heights[plane]};
    }
    if (found != Picture{jpeg.format, jpeg.width, jpeg.height}.geometry()) {
      throw DamagedJpeg("The JPEG's headers can be read in two ways");
    }
  }

  const Nvjpeg nvjpeg_ = open_nvjpeg();
  NvjpegPtr<nvjpegHandle_t> library_{nullptr, nullptr};
  std::optional<Engine> engine_;
  std::optional<Kernels> kernels_;  // Made when a picture first needs them.
};

}  // namespace

std::unique_ptr<JpegSession> open_jpeg_session() {
  return std::make_unique<NvjpegSession>();
}

}  // namespace cudafilters::cuda
