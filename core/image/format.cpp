#include "core/image/format.hpp"

#include <algorithm>

namespace cudafilters {
namespace {

constexpr Subsampling k444{0, 0};
constexpr Subsampling k422{1, 0};
constexpr Subsampling k420{1, 1};
constexpr Subsampling k411{2, 0};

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
    {"BGRA64_LE", {"BGRA"}, k444, 16},
    {"ARGB64_LE", {"ARGB"}, k444, 16},
    {"ABGR64_LE", {"ABGR"}, k444, 16},
    {"RGBA64_BE", {"RGBA"}, k444, 16, Storage::big_endian},
    {"BGRA64_BE", {"BGRA"}, k444, 16, Storage::big_endian},
    {"ARGB64_BE", {"ARGB"}, k444, 16, Storage::big_endian},
    {"ABGR64_BE", {"ABGR"}, k444, 16, Storage::big_endian},
    {"RGB10A2_LE", {"RGBA"}, k444, 10, Storage::packed_32},
    {"BGR10A2_LE", {"BGRA"}, k444, 10, Storage::packed_32},
    {"GBR_10LE", {"G", "B", "R"}, k444, 10},
    {"GBR_12LE", {"G", "B", "R"}, k444, 12},
    {"GBR_16LE", {"G", "B", "R"}, k444, 16},
    {"GRAY8", {"Y"}},
    {"GRAY16_LE", {"Y"}, k444, 16},
    {"GRAY16_BE", {"Y"}, k444, 16, Storage::big_endian},
    {"Y41B", {"Y", "U", "V"}, k411},
    {"A444_10LE", {"Y", "U", "V", "A"}, k444, 10},
    {"Y210", {"YUYV"}, k422, 10, Storage::high_bits},
    {"Y410", {"UYVA"}, k444, 10, Storage::packed_32},
    {"v210", {"UYVY"}, k422, 10, Storage::v210},
    {"RGB15", {"BGR"}, k444, 5, Storage::packed_16},
    {"RGB16", {"BGR"}, k444, 6, Storage::packed_16},
});
constexpr const Format* kEndOfCommon = std::ranges::find(kFormats, "Y41B", &Format::name);

constexpr auto kFloatFormats = std::to_array<Format>({
    {"RGB in halves", {"R", "G", "B"}, k444, 8, Storage::half},
    {"RGBA in halves", {"R", "G", "B", "A"}, k444, 8, Storage::half},
    {"RGB in floats", {"R", "G", "B"}, k444, 8, Storage::single},
    {"RGBA in floats", {"R", "G", "B", "A"}, k444, 8, Storage::single},
    {"4:4:4 in floats", {"Y", "U", "V"}, k444, 8, Storage::single},
    {"4:4:4:4 in floats", {"Y", "U", "V", "A"}, k444, 8, Storage::single},
    {"4:2:2 in floats", {"Y", "U", "V"}, k422, 8, Storage::single},
    {"4:2:0 in floats", {"Y", "U", "V"}, k420, 8, Storage::single},
});

SampleType type_of(Storage storage) {
  if (storage == Storage::half) {
    return SampleType::half;
  }
  return storage == Storage::single ? SampleType::single : SampleType::whole;
}

Component component_of(const Format& format, char channel) {
  const std::optional<SlotPosition> position = format.find(channel);
  if (!position) {
    return {};
  }
  const auto [plane, slot] = *position;
  const bool is_chroma = channel == 'U' || channel == 'V';
  const int texel = format.storage == Storage::v210 ? 4 : format.texel_bytes(plane);
  const int word_bits = format.depth > 8 ? 16 : 8;
  Component component{.plane = plane,
                      .step = channel == 'Y' && format.is_packed_422() ? texel / 2 : texel,
                      .bit = slot * word_bits,
                      .bits = format.depth,
                      .shift_x = is_chroma ? format.chroma.x : 0,
                      .shift_y = is_chroma ? format.chroma.y : 0};
  switch (format.storage) {
    case Storage::high_bits:
      component.bit += word_bits - format.depth;
      break;
    case Storage::packed_16:
      component.bit = slot == 2 ? 5 + format.depth : 5 * slot;
      component.bits = channel == 'G' ? format.depth : 5;
      break;
    case Storage::packed_32:
      component.bit = slot * format.depth;
      component.bits = std::min(format.depth, 32 - component.bit);
      break;
    case Storage::v210:
      component.bit = slot;
      break;
    case Storage::half:
    case Storage::single:
      component.bits = 16;  // Only so that nothing takes them for bytes.
      break;
    default:
      component.bits = word_bits;
  }
  component.max = std::min(component.mask(), format.max());
  component.unit = component.bit < 32 ? 1U << component.bit : 0;
  return component;
}

Arrangement arrangement_of(const Format& format) {
  if (format.storage == Storage::v210) {
    return Arrangement::v210;
  }
  if (format.planes[0].size() > 1) {
    return format.is_packed_422() ? Arrangement::pairs : Arrangement::pixels;
  }
  return format.plane_count() == 2 ? Arrangement::semi_planar : Arrangement::planar;
}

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

int Format::texel_bytes(int plane) const {
  switch (storage) {
    case Storage::packed_16:
    case Storage::half:
      return 2;
    case Storage::single:
      return 4;
    case Storage::v210:
      return 16;
    default:
      return shape_of(packing(plane)).bytes;
  }
}

int Format::texel_width(int plane) const {
  return storage == Storage::v210 ? 6 : 1 << subsampling(plane).x;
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

Layout Format::layout() const {
  const std::string_view channels = family() == Family::rgb ? "RGB" : "YUV";
  return {.components = {{component_of(*this, channels[0]), component_of(*this, channels[1]),
                          component_of(*this, channels[2]),
                          component_of(*this, find('A') ? 'A' : 'x')}},
          .arrangement = arrangement_of(*this),
          .big_endian = storage == Storage::big_endian,
          .type = type_of(storage)};
}

std::span<const Format> common_formats() {
  return {kFormats.data(), kEndOfCommon};
}

bool is_common(const Format& format) {
  return &format < kEndOfCommon;
}

std::span<const Format> all_formats() {
  return kFormats;
}

const Format* float_format(Family family, Subsampling chroma, bool has_alpha, Storage storage) {
  const auto* found = std::ranges::find_if(kFloatFormats, [&](const Format& format) {
    return format.family() == family && format.chroma == chroma &&
           format.find('A').has_value() == has_alpha && format.storage == storage;
  });
  return found == kFloatFormats.end() ? nullptr : found;
}

const Format* find_format(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &Format::name);
  return found == kFormats.end() ? nullptr : found;
}

}  // namespace cudafilters
