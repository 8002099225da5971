#include "core/image/format.hpp"

#include <algorithm>

namespace cudafilters {
namespace {

constexpr Subsampling k444{0, 0};
constexpr Subsampling k422{1, 0};
constexpr Subsampling k420{1, 1};

constexpr auto kFormats = std::to_array<Format>({
    {"RGB", {"RGB"}},
    {"BGR", {"BGR"}},
    {"RGBA", {"RGBA"}},
    {"BGRA", {"BGRA"}},
    {"ARGB", {"ARGB"}},
    {"ABGR", {"ABGR"}},
    {"RGBx", {"RGBx"}},
    {"BGRx", {"BGRx"}},
    {"xRGB", {"xRGB"}},
    {"xBGR", {"xBGR"}},
    {"NV12", {"Y", "UV"}, k420},
    {"NV21", {"Y", "VU"}, k420},
    {"I420", {"Y", "U", "V"}, k420},
    {"YV12", {"Y", "V", "U"}, k420},
    {"A420", {"Y", "U", "V", "A"}, k420},
    {"Y42B", {"Y", "U", "V"}, k422},
    {"NV16", {"Y", "UV"}, k422},
    {"YUY2", {"YUYV"}, k422},
    {"UYVY", {"UYVY"}, k422},
    {"YVYU", {"YVYU"}, k422},
    {"Y444", {"Y", "U", "V"}},
    {"AYUV", {"AYUV"}},
    {"VUYA", {"VUYA"}},
    {"RGBP", {"R", "G", "B"}},
    {"BGRP", {"B", "G", "R"}},
    {"GBR", {"G", "B", "R"}},
    {"GBRA", {"G", "B", "R", "A"}},
    {"P010_10LE", {"Y", "UV"}, k420, 10, Storage::high_bits},
    {"P012_LE", {"Y", "UV"}, k420, 12, Storage::high_bits},
    {"P016_LE", {"Y", "UV"}, k420, 16},
    {"I420_10LE", {"Y", "U", "V"}, k420, 10},
    {"I420_10BE", {"Y", "U", "V"}, k420, 10, Storage::big_endian},
    {"I420_12LE", {"Y", "U", "V"}, k420, 12},
    {"I420_12BE", {"Y", "U", "V"}, k420, 12, Storage::big_endian},
    {"I422_10LE", {"Y", "U", "V"}, k422, 10},
    {"I422_10BE", {"Y", "U", "V"}, k422, 10, Storage::big_endian},
    {"I422_12LE", {"Y", "U", "V"}, k422, 12},
    {"I422_12BE", {"Y", "U", "V"}, k422, 12, Storage::big_endian},
    {"Y444_10LE", {"Y", "U", "V"}, k444, 10},
    {"Y444_10BE", {"Y", "U", "V"}, k444, 10, Storage::big_endian},
    {"Y444_12LE", {"Y", "U", "V"}, k444, 12},
    {"Y444_12BE", {"Y", "U", "V"}, k444, 12, Storage::big_endian},
    {"Y444_16LE", {"Y", "U", "V"}, k444, 16},
    {"Y444_16BE", {"Y", "U", "V"}, k444, 16, Storage::big_endian},
    {"ARGB64", {"ARGB"}, k444, 16},
    {"RGBA64_LE", {"RGBA"}, k444, 16},
    {"RGB10A2_LE", {"RGBA"}, k444, 10, Storage::packed_32},
    {"BGR10A2_LE", {"BGRA"}, k444, 10, Storage::packed_32},
    {"GBR_10LE", {"G", "B", "R"}, k444, 10},
    {"GBR_12LE", {"G", "B", "R"}, k444, 12},
    {"GBR_16LE", {"G", "B", "R"}, k444, 16},
    {"GRAY8", {"Y"}},
    {"GRAY16_LE", {"Y"}, k444, 16},
    {"GRAY16_BE", {"Y"}, k444, 16, Storage::big_endian},
});

}  // namespace

Family Format::family() const {
  if (find('R')) {
    return Family::rgb;
  }
  return find('U') ? Family::yuv : Family::gray;
}

int Format::plane_count() const {
  return static_cast<int>(
      std::ranges::count_if(planes, [](std::string_view slots) { return !slots.empty(); }));
}

std::optional<SlotPosition> Format::find(char channel) const {
  for (int plane = 0; plane < kMaxPlanes; ++plane) {
    if (const auto slot = planes[plane].find(channel); slot != std::string_view::npos) {
      return SlotPosition{plane, static_cast<int>(slot)};
    }
  }
  return std::nullopt;
}

Packing Format::packing(int plane) const {
  if (storage == Storage::packed_32) {
    return Packing::u10x3_2;
  }
  const bool deep = depth > 8;
  switch (planes[plane].size()) {
    case 1:
      return deep ? Packing::u16x1 : Packing::u8x1;
    case 2:
      return deep ? Packing::u16x2 : Packing::u8x2;
    case 3:
      return Packing::u8x3;
    default:
      return deep ? Packing::u16x4 : Packing::u8x4;
  }
}

Subsampling Format::subsampling(int plane) const {
  const auto is_chroma = [](char channel) { return channel == 'U' || channel == 'V'; };
  return std::ranges::any_of(planes[plane], is_chroma) ? chroma : k444;
}

Word Format::word() const {
  return {.max = max(),
          .shift = storage == Storage::high_bits ? 16 - depth : 0,
          .big_endian = storage == Storage::big_endian};
}

std::span<const Format> all_formats() {
  return kFormats;
}

const Format* find_format(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &Format::name);
  return found == kFormats.end() ? nullptr : found;
}

}  // namespace cudafilters
