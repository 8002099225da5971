#include "gst/media/pictures/jpeg.hpp"

#include <cstdio>  // Which jpeglib.h needs before it.
// clang-format off
#include <jpeglib.h>
// clang-format on

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdlib>
#include <memory>

namespace cudafilters::media {
namespace {

constexpr unsigned kLongestSegment = 65533;

/// libjpeg would exit on an error, and print its warnings.
struct Failures {
  Failures() {
    jpeg_std_error(&manager);
    manager.output_message = [](j_common_ptr /*codec*/) {};
    manager.error_exit = [](j_common_ptr codec) {
      auto* self = static_cast<Failures*>(codec->client_data);
      codec->err->format_message(codec, self->text.data());
      std::longjmp(self->way_out, 1);
    };
  }

  /// Says whether the calls succeeded. A failure jumps out of them, so they may own nothing.
  [[nodiscard]] bool attempt(const auto& calls) {
    if (setjmp(way_out) != 0) {
      return false;
    }
    calls();
    return true;
  }

  jpeg_error_mgr manager{};
  std::jmp_buf way_out{};
  std::array<char, JMSG_LENGTH_MAX> text{};
};

/// Our default is libjpeg's 90, since its own 75 leaves visible rings.
int libjpeg_quality(int quality) {
  return quality <= 75 ? quality * 90 / 75 : 90 + (quality - 75) * 10 / 25;
}

}  // namespace

PictureHeader read_jpeg_header(std::span<const std::uint8_t> file) {
  Failures failures;
  jpeg_decompress_struct codec{.err = &failures.manager, .client_data = &failures};
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner(
      &codec, jpeg_destroy_decompress);
  JOCTET* profile = nullptr;
  unsigned profile_size = 0;
  const bool is_read = failures.attempt([&] {
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, file.data(), file.size());
    jpeg_save_markers(&codec, JPEG_APP0 + 1, kLongestSegment);
    jpeg_save_markers(&codec, JPEG_APP0 + 2, kLongestSegment);
    jpeg_read_header(&codec, TRUE);
    jpeg_read_icc_profile(&codec, &profile, &profile_size);
  });
  const std::unique_ptr<JOCTET, decltype(&std::free)> owned_profile(profile, std::free);

  PictureHeader header{codec.image_width, codec.image_height};
  header.details.colour_profile.assign(profile, profile + profile_size);
  for (const auto* marker = is_read ? codec.marker_list : nullptr; marker != nullptr;
       marker = marker->next) {
    const std::span data(marker->data, marker->data_length);
    if (data.size() > kExifMark.size() && std::ranges::equal(data.first<6>(), kExifMark)) {
      header.details.exif.assign(data.begin() + kExifMark.size(), data.end());
      break;
    }
  }
  return header;
}

std::vector<std::uint8_t> encode_jpeg(const MappedFrame& frame, const PictureDetails& details,
                                      int quality) {
  std::vector<std::uint8_t> exif(kExifMark.begin(), kExifMark.end());
  exif.insert(exif.end(), details.exif.begin(), details.exif.end());
  const bool is_gray = GST_VIDEO_INFO_IS_GRAY(&frame.info());

  Failures failures;
  jpeg_compress_struct codec{.err = &failures.manager, .client_data = &failures};
  const std::unique_ptr<jpeg_compress_struct, decltype(&jpeg_destroy_compress)> owner(
      &codec, jpeg_destroy_compress);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;  // NOLINT(google-runtime-int): libjpeg's type.
  const bool is_written = failures.attempt([&] {
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &bytes, &size);
    codec.image_width = frame.info().width;
    codec.image_height = frame.info().height;
    codec.input_components = is_gray ? 1 : 3;
    codec.in_color_space = is_gray ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, libjpeg_quality(quality), TRUE);
    if (quality >= 90) {  // From here on, subsampled chroma would be the largest loss.
      codec.comp_info[0].h_samp_factor = codec.comp_info[0].v_samp_factor = 1;
    }
    jpeg_start_compress(&codec, TRUE);
    if (!details.exif.empty() && exif.size() <= kLongestSegment) {
      jpeg_write_marker(&codec, JPEG_APP0 + 1, exif.data(), exif.size());
    }
    if (!details.colour_profile.empty()) {
      jpeg_write_icc_profile(&codec, details.colour_profile.data(), details.colour_profile.size());
    }
    for (int row = 0; row < frame.info().height; ++row) {
      JSAMPROW samples = frame.row(row);
      jpeg_write_scanlines(&codec, &samples, 1);
    }
    jpeg_finish_compress(&codec);
  });
  if (!is_written) {
    if (codec.dest != nullptr) {
      codec.dest->term_destination(&codec);  // Says where the bytes have moved to.
    }
    std::free(bytes);
    throw Error(Error::Kind::unwritable,
                std::string("The JPEG cannot be made: ") + failures.text.data());
  }
  const std::unique_ptr<unsigned char, decltype(&std::free)> owned_bytes(bytes, std::free);
  return {bytes, bytes + size};
}

}  // namespace cudafilters::media
