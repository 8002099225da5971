#pragma once

#include <nvjpeg.h>

#include <memory>
#include <source_location>
#include <type_traits>

namespace cudafilters::cuda {

// NOLINTBEGIN(readability-identifier-naming)
struct Nvjpeg {
  decltype(&::nvjpegCreateEx) nvjpegCreateEx;
  decltype(&::nvjpegDestroy) nvjpegDestroy;
  decltype(&::nvjpegGetImageInfo) nvjpegGetImageInfo;
  decltype(&::nvjpegJpegStateCreate) nvjpegJpegStateCreate;
  decltype(&::nvjpegJpegStateDestroy) nvjpegJpegStateDestroy;
  decltype(&::nvjpegDecodeBatchedInitialize) nvjpegDecodeBatchedInitialize;
  decltype(&::nvjpegDecodeBatched) nvjpegDecodeBatched;
  decltype(&::nvjpegDecoderCreate) nvjpegDecoderCreate;
  decltype(&::nvjpegDecoderDestroy) nvjpegDecoderDestroy;
  decltype(&::nvjpegDecoderStateCreate) nvjpegDecoderStateCreate;
  decltype(&::nvjpegBufferPinnedCreate) nvjpegBufferPinnedCreate;
  decltype(&::nvjpegBufferPinnedDestroy) nvjpegBufferPinnedDestroy;
  decltype(&::nvjpegBufferDeviceCreate) nvjpegBufferDeviceCreate;
  decltype(&::nvjpegBufferDeviceDestroy) nvjpegBufferDeviceDestroy;
  decltype(&::nvjpegStateAttachPinnedBuffer) nvjpegStateAttachPinnedBuffer;
  decltype(&::nvjpegStateAttachDeviceBuffer) nvjpegStateAttachDeviceBuffer;
  decltype(&::nvjpegJpegStreamCreate) nvjpegJpegStreamCreate;
  decltype(&::nvjpegJpegStreamDestroy) nvjpegJpegStreamDestroy;
  decltype(&::nvjpegJpegStreamParse) nvjpegJpegStreamParse;
  decltype(&::nvjpegDecodeParamsCreate) nvjpegDecodeParamsCreate;
  decltype(&::nvjpegDecodeParamsDestroy) nvjpegDecodeParamsDestroy;
  decltype(&::nvjpegDecodeParamsSetOutputFormat) nvjpegDecodeParamsSetOutputFormat;
  decltype(&::nvjpegDecodeJpegHost) nvjpegDecodeJpegHost;
  decltype(&::nvjpegDecodeJpegTransferToDevice) nvjpegDecodeJpegTransferToDevice;
  decltype(&::nvjpegDecodeJpegDevice) nvjpegDecodeJpegDevice;
};
// NOLINTEND(readability-identifier-naming)

/// Opens the library that CUDAFILTERS_NVJPEG names, or else looks for one. Throws `bad_setting`.
Nvjpeg open_nvjpeg();

/// Owns one of nvJPEG's handles, with the function that destroys it.
template <class Handle>
using NvjpegPtr = std::unique_ptr<std::remove_pointer_t<Handle>, nvjpegStatus_t (*)(Handle)>;

/// Throws `gpu_failure` for all but success.
void check_nvjpeg(const char* call, nvjpegStatus_t status,
                  std::source_location where = std::source_location::current());
/// The same for a call that reads a picture, which throws DamagedJpeg if that is at fault.
void check_decoding(const char* call, nvjpegStatus_t status,
                    std::source_location where = std::source_location::current());

}  // namespace cudafilters::cuda
