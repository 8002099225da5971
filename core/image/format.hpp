// Pixel formats as rows of data.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/image/texel.hpp"
#include "core/image/view.hpp"

namespace cudafilters {

enum class Family { gray, rgb, yuv };

/// How samples of more than 8 bits are stored.
enum class Storage { little_endian, big_endian, high_bits, packed_32 };

/// Chroma has one sample for each `1 << x` by `1 << y` pixels.
struct Subsampling {
  int x = 0;
  int y = 0;
};

struct SlotPosition {
  int plane;
  int slot;
};

struct Format {
  std::string_view name;  ///< As GStreamer spells it.
  /// Each plane's texel, one letter a slot: R G B, Y U V, A, or x for a filler.
  std::array<std::string_view, kMaxPlanes> planes;
  Subsampling chroma{};
  int depth = 8;
  Storage storage = Storage::little_endian;

  [[nodiscard]] Family family() const;
  [[nodiscard]] int plane_count() const;
  [[nodiscard]] std::optional<SlotPosition> find(char channel) const;
  [[nodiscard]] Packing packing(int plane) const;
  [[nodiscard]] int texel_bytes(int plane) const { return shape_of(packing(plane)).bytes; }
  /// How many pixels one texel of the plane covers.
  [[nodiscard]] Subsampling subsampling(int plane) const;
  /// Whether two pixels share one texel, as in YUY2.
  [[nodiscard]] bool is_packed_422() const { return plane_count() == 1 && chroma.x == 1; }
  [[nodiscard]] Word word() const;
  [[nodiscard]] std::uint32_t max() const { return (1U << depth) - 1; }
  /// One 8-bit level at this depth.
  [[nodiscard]] std::uint32_t step() const { return 1U << (depth - 8); }
};

/// Every format, in the order that upstream is asked for them: 8-bit colour first, gray last.
std::span<const Format> all_formats();

/// Null for a format that is not in the table.
const Format* find_format(std::string_view name);

}  // namespace cudafilters
