// Reads the alpha by which colours are weighed.
// Highway compiles this once for each target, hence the toggling guard.
#if defined(CUDAFILTERS_CPU_OPACITY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAFILTERS_CPU_OPACITY_INL
#undef CUDAFILTERS_CPU_OPACITY_INL
#else
#define CUDAFILTERS_CPU_OPACITY_INL
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <cstring>

#include "core/steps/opacity.hpp"
#include "cpu/reader-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {

/// What is known of the alpha of some pixels.
enum class Coverage { opaque, clear, mixed };

/// Where `Opacity::reciprocal` says that the weights are plain.
HWY_INLINE auto is_plain(const Floats& reciprocal) {
  return hn::Eq(reciprocal.lanes, hn::Zero(FloatLanes()));
}

class OpacityReader {
 public:
  template <class Planes>
  OpacityReader(const Opacity& opacity, const Layout& layout, const Planes& planes)
      : opacity_(opacity), layout_(layout), plane_(planes[layout[kAlpha].plane]) {}

  /// As `read_row`, of the alpha that goes with a component's samples.
  HWY_NOINLINE void read(const Component& colour, Span columns, int row, float* to) const {
    if (colour.shift_x == 0) {
      read_row(layout_, layout_[kAlpha], plane_.at(0, row), columns.begin, columns.size(), to);
      return;
    }
    const auto [upper, lower] = opacity_.block_rows(row);
    for (int x = columns.begin; x < columns.end;) {
      if (x + kLanes <= columns.end && 2 * x >= opacity_.bounds.x &&
          2 * (x + kLanes) <= opacity_.bounds.right()) {
        Floats::of(hn::Add(pair_sums(x, upper), pair_sums(x, lower)))
            .store(to + (x - columns.begin));
        x += kLanes;
      } else {
        to[x - columns.begin] = at(colour, x, row);
        ++x;
      }
    }
  }

  [[nodiscard]] float at(const Component& colour, int x, int y) const {
    return static_cast<float>(opacity_.at(layout_, colour, plane_, x, y));
  }

  /// It may say `mixed` of any pixels.
  [[nodiscard]] HWY_NOINLINE Coverage coverage(const Rect& pixels) const {
    constexpr int kWordBytes = sizeof(std::uint64_t);
    const int step = layout_[kAlpha].step;
    const std::ptrdiff_t last = (pixels.width * step) - kWordBytes;
    std::uint64_t all = ~std::uint64_t{0};
    std::uint64_t any = 0;
    for (int y = pixels.y; y < pixels.bottom(); ++y) {
      if (last < 0 || coverage_of(all, any) == Coverage::mixed) {
        return Coverage::mixed;
      }
      const auto add = [&, row = plane_.at(pixels.x * step, y)](std::ptrdiff_t byte) HWY_ATTR {
        std::uint64_t word = 0;
        std::memcpy(&word, row + byte, kWordBytes);
        all &= word;
        any |= word;
      };
      for (std::ptrdiff_t byte = 0; byte < last; byte += kWordBytes) {
        add(byte);
      }
      add(last);
    }
    return coverage_of(all, any);
  }

 private:
  /// Given the bits that all, and that any, of the words have.
  [[nodiscard]] Coverage coverage_of(std::uint64_t all, std::uint64_t any) const {
    if ((all & opacity_.opaque_bits) == opacity_.opaque_bits) {
      return Coverage::opaque;
    }
    return (any & opacity_.alpha_bits) == 0 ? Coverage::clear : Coverage::mixed;
  }

  [[nodiscard]] HWY_INLINE Vector pair_sums(int block, int row) const {
    const Vector pairs = load_words<2>(plane_.at(2 * block, row));
    return hn::Add(hn::And(pairs, splat(0xff)), hn::ShiftRight<8>(pairs));
  }

  const Opacity& opacity_;
  const Layout& layout_;
  ConstPlane plane_;
};

}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
