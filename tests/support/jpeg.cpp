#include "tests/support/jpeg.hpp"

#include <algorithm>
#include <cmath>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>

// After <cstdio>, which it needs and does not include.
#include <jpeglib.h>

namespace test {
namespace {

using Coding = JpegStyle::Coding;

/// libjpeg's rows of one component, in whole blocks.
struct RawPlane {
  Bytes samples;
  std::vector<JSAMPROW> rows;
};

class Decompressor {
 public:
  Decompressor() {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.output_message = [](j_common_ptr) {};
    errors_.error_exit = [](j_common_ptr info) {
      std::longjmp(static_cast<Decompressor*>(info->client_data)->on_error_, 1);
    };
    jpeg_create_decompress(&info_);
  }
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor() { jpeg_destroy_decompress(&info_); }

  /// An error jumps back to here, so all that has a destructor is a member.
  bool read(std::span<const std::uint8_t> jpeg) {
    if (setjmp(on_error_) != 0) {
      return false;
    }
    jpeg_mem_src(&info_, jpeg.data(), jpeg.size());
    jpeg_read_header(&info_, TRUE);
    info_.raw_data_out = TRUE;
    jpeg_start_decompress(&info_);
    allocate();
    for (JDIMENSION band = 0; band < info_.total_iMCU_rows; ++band) {
      std::array<JSAMPARRAY, MAX_COMPONENTS> rows{};
      for (int index = 0; index < info_.num_components; ++index) {
        rows[index] = &planes_[index].rows[band * info_.comp_info[index].v_samp_factor * DCTSIZE];
      }
      jpeg_read_raw_data(&info_, rows.data(), info_.max_v_samp_factor * DCTSIZE);
    }
    return true;
  }

  [[nodiscard]] std::vector<Component> components() const {
    std::vector<Component> all;
    for (int index = 0; index < info_.num_components; ++index) {
      Component& component = all.emplace_back();
      component.width = static_cast<int>(info_.comp_info[index].downsampled_width);
      component.height = static_cast<int>(info_.comp_info[index].downsampled_height);
      for (const JSAMPLE* row : std::span(planes_[index].rows).first(component.height)) {
        component.words.insert(component.words.end(), row, row + component.width);
      }
    }
    return all;
  }

 private:
  void allocate() {
    for (const jpeg_component_info& each : std::span(info_.comp_info, info_.num_components)) {
      const std::size_t pitch = (each.width_in_blocks + each.h_samp_factor) * DCTSIZE;
      const std::size_t rows = info_.total_iMCU_rows * each.v_samp_factor * DCTSIZE;
      RawPlane& plane = planes_.emplace_back(RawPlane{Bytes(pitch * rows)});
      for (std::size_t row = 0; row < rows; ++row) {
        plane.rows.push_back(&plane.samples[row * pitch]);
      }
    }
  }

  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf on_error_{};
  std::vector<RawPlane> planes_;
};

J_COLOR_SPACE colour_space(const JpegStyle& style) {
  if (style.factors.size() == 3) {
    return style.rgb ? JCS_RGB : JCS_YCbCr;
  }
  return style.factors.size() == 1 ? JCS_GRAYSCALE : JCS_CMYK;
}

}  // namespace

Bytes encode_jpeg(std::span<const Component> picture, const JpegStyle& style) {
  const int count = static_cast<int>(style.factors.size());
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;  // NOLINT(google-runtime-int): libjpeg's type.
  jpeg_mem_dest(&info, &bytes, &size);
  info.image_width = picture[0].width;
  info.image_height = picture[0].height;
  info.input_components = count;
  info.in_color_space = colour_space(style);
  jpeg_set_defaults(&info);
  jpeg_set_colorspace(&info, info.in_color_space);
  jpeg_set_quality(&info, style.quality, TRUE);
  info.restart_interval = style.restart_interval;
  info.optimize_coding = style.coding == Coding::own_tables ? TRUE : FALSE;
  info.arith_code = style.coding == Coding::arithmetic ? TRUE : FALSE;
  std::vector<jpeg_scan_info> scans;
  for (int index = 0; index < count; ++index) {
    info.comp_info[index].h_samp_factor = style.factors[index].x;
    info.comp_info[index].v_samp_factor = style.factors[index].y;
    scans.push_back({.comps_in_scan = 1, .component_index = {index}, .Se = DCTSIZE2 - 1});
  }
  if (style.coding == Coding::progressive) {
    jpeg_simple_progression(&info);
  } else if (style.coding == Coding::scan_each_component) {
    info.scan_info = scans.data();
    info.num_scans = count;
  }

  jpeg_start_compress(&info, TRUE);
  Bytes row(static_cast<std::size_t>(picture[0].width) * count);
  for (int y = 0; y < picture[0].height; ++y) {
    for (int at = 0; at < std::ssize(row); ++at) {
      row[at] = static_cast<std::uint8_t>(picture[at % count].at(at / count, y));
    }
    JSAMPROW samples = row.data();
    jpeg_write_scanlines(&info, &samples, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  Bytes jpeg(bytes, bytes + size);
  std::free(bytes);
  return jpeg;
}

Bytes make_jpeg(int width, int height, const JpegStyle& style, int seed) {
  Random random(seed);
  std::vector<Component> picture(style.factors.size(), {width, height});
  for (Component& component : picture) {
    const int across = pick(random, 5, 40);
    const int down = pick(random, 5, 40);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const double wave = 100 * std::sin((1.0 * x / across) + (1.0 * y / down));
        const int edge = ((x / down) + (y / across)) % 2 * 70;
        component.words.push_back(
            std::clamp(93 + static_cast<int>(wave) + edge + pick(random, -6, 6), 0, 255));
      }
    }
  }
  return encode_jpeg(picture, style);
}

std::optional<std::vector<Component>> decode_jpeg(std::span<const std::uint8_t> jpeg) {
  Decompressor decompressor;
  return decompressor.read(jpeg) ? std::optional(decompressor.components()) : std::nullopt;
}

std::size_t find_marker(const Bytes& jpeg, std::uint8_t marker) {
  return std::ranges::search(jpeg, Bytes{0xff, marker}).begin() - jpeg.begin();
}

Bytes without_huffman_tables(Bytes jpeg) {
  for (std::size_t at = 0; (at = find_marker(jpeg, 0xc4)) < jpeg.size();) {
    const auto start = jpeg.begin() + static_cast<std::ptrdiff_t>(at);
    jpeg.erase(start, start + 2 + ((start[2] << 8) | start[3]));
  }
  return jpeg;
}

}  // namespace test
