#include "cuda/jpeg/nvjpeg_library.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "core/files/jpeg_reader.hpp"
#include "cuda/toolkit_library.hpp"

#define BIND(function) library.bind(calls.function, #function, Error::Kind::bad_setting)

namespace cudafilters::cuda {
namespace {

/// nvJPEG has no function for this.
std::string describe(const char* call, nvjpegStatus_t status) {
  constexpr std::array kMeanings{"success",          "not initialized",        "invalid parameter",
                                 "bad JPEG",         "JPEG not supported",     "out of memory",
                                 "execution failed", "wrong GPU architecture", "internal error",
                                 "not implemented",  "incomplete bitstream"};
  const auto code = static_cast<std::size_t>(status);
  return std::string(call) + " failed: status " + std::to_string(code) + " (" +
         (code < kMeanings.size() ? kMeanings[code] : "unknown") + ")";
}

}  // namespace

Nvjpeg open_nvjpeg() {
  const SharedLibrary library =
      open_toolkit_library("nvJPEG", "libnvjpeg.so", "CUDAFILTERS_NVJPEG");
  Nvjpeg calls{};
  BIND(nvjpegCreateEx);
  BIND(nvjpegDestroy);
  BIND(nvjpegGetImageInfo);
  BIND(nvjpegJpegStateCreate);
  BIND(nvjpegJpegStateDestroy);
  BIND(nvjpegDecodeBatchedInitialize);
  BIND(nvjpegDecodeBatched);
  BIND(nvjpegDecoderCreate);
  BIND(nvjpegDecoderDestroy);
  BIND(nvjpegDecoderStateCreate);
  BIND(nvjpegBufferPinnedCreate);
  BIND(nvjpegBufferPinnedDestroy);
  BIND(nvjpegBufferDeviceCreate);
  BIND(nvjpegBufferDeviceDestroy);
  BIND(nvjpegStateAttachPinnedBuffer);
  BIND(nvjpegStateAttachDeviceBuffer);
  BIND(nvjpegJpegStreamCreate);
  BIND(nvjpegJpegStreamDestroy);
  BIND(nvjpegJpegStreamParse);
  BIND(nvjpegDecodeParamsCreate);
  BIND(nvjpegDecodeParamsDestroy);
  BIND(nvjpegDecodeParamsSetOutputFormat);
  BIND(nvjpegDecodeJpegHost);
  BIND(nvjpegDecodeJpegTransferToDevice);
  BIND(nvjpegDecodeJpegDevice);
  return calls;
}

void check_nvjpeg(const char* call, nvjpegStatus_t status, std::source_location where) {
  if (status != NVJPEG_STATUS_SUCCESS) {
    throw Error(Error::Kind::gpu_failure, describe(call, status), where);
  }
}

void check_decoding(const char* call, nvjpegStatus_t status, std::source_location where) {
  // The reader lets through only kinds that are supported. nvJPEG calls a picture unsupported that
  // names a missing table, and blames itself or its parameters for some bad scans. A GPU's own
  // fault shows in the next CUDA call.
  constexpr std::array kOfDamage{NVJPEG_STATUS_BAD_JPEG, NVJPEG_STATUS_INCOMPLETE_BITSTREAM,
                                 NVJPEG_STATUS_JPEG_NOT_SUPPORTED, NVJPEG_STATUS_INTERNAL_ERROR,
                                 NVJPEG_STATUS_INVALID_PARAMETER};
  if (std::ranges::find(kOfDamage, status) != kOfDamage.end()) {
    throw DamagedJpeg("The JPEG is damaged. " + describe(call, status));
  }
  check_nvjpeg(call, status, where);
}

}  // namespace cudafilters::cuda
