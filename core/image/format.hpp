// Pixel formats as rows of data.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/image/layout.hpp"
#include "core/image/texel.hpp"
#include "core/image/view.hpp"

namespace cudafilters {

enum class Family { gray, rgb, yuv };

/// How samples that are not bytes are stored. The `packed` kinds list their slots from bit 0 up.
enum class Storage {
  little_endian,
  big_endian,
  high_bits,
  packed_16,
  packed_32,
  v210,
  half,
  single
};

/// Chroma has one sample for each `1 << x` by `1 << y` pixels.
struct Subsampling {
  int x = 0;
  int y = 0;

  bool operator==(const Subsampling&) const = default;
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
  int depth = 8;  ///< Of the deepest component.
  Storage storage = Storage::little_endian;

  [[nodiscard]] Family family() const;
  [[nodiscard]] int plane_count() const;
  [[nodiscard]] std::optional<SlotPosition> find(char channel) const;
  [[nodiscard]] Packing packing(int plane) const;
  [[nodiscard]] int texel_bytes(int plane) const;
  /// How many pixels of a row one texel covers.
  [[nodiscard]] int texel_width(int plane) const;
  /// That of the plane's chroma, if it has any.
  [[nodiscard]] Subsampling subsampling(int plane) const;
  /// Whether two pixels share one texel, as in YUY2.
  [[nodiscard]] bool is_packed_422() const { return plane_count() == 1 && chroma.x == 1; }
  [[nodiscard]] Word word() const;
  [[nodiscard]] Layout layout() const;
  [[nodiscard]] std::uint32_t max() const { return (1U << depth) - 1; }
  /// One 8-bit level at this depth.
  [[nodiscard]] std::uint32_t step() const { return 1U << (depth - 8); }
};

/// What every filter takes, in the order that upstream is asked: 8-bit colour first, gray last.
std::span<const Format> common_formats();
bool is_common(const Format& format);
/// Those, and then the ones that only conversion takes.
std::span<const Format> all_formats();

/// Planes of floats that hold 8-bit levels, for pictures that no caps describe. Halves are RGB,
/// and can only be written. Null for gray, 4:1:1, and subsampled chroma with alpha.
const Format* float_format(Family family, Subsampling chroma, bool has_alpha,
                           Storage storage = Storage::single);

/// Null for a format that is not in the table.
const Format* find_format(std::string_view name);

}  // namespace cudafilters
