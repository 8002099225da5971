// Between the planes of any 8-bit layout and a row of bytes for each component.
// Highway compiles this once for each target, hence the toggling guard.
#if defined(CUDAFILTERS_CPU_BYTE_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAFILTERS_CPU_BYTE_ROWS_INL
#undef CUDAFILTERS_CPU_BYTE_ROWS_INL
#else
#define CUDAFILTERS_CPU_BYTE_ROWS_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>

#include "core/image/layout.hpp"
#include "cpu/prefetch.hpp"
#include "cpu/texel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {

/// One for each component, or for each slot of a texel.
using ByteRows = std::array<std::uint8_t*, kComponents>;

// As they go, these prefetch what lies `ahead` bytes past each texel.

template <int Slots>
HWY_NOINLINE void split_texels(const std::uint8_t* from, int count, const ByteRows& rows,
                               std::ptrdiff_t ahead = 0) {
  const ByteRows to = rows;
  if (count < kByteLanes) {
    for (int byte = 0; byte < count * Slots; ++byte) {
      to[byte % Slots][byte / Slots] = from[byte];
    }
    return;
  }
  for_each_vector<kByteLanes>(count, [=](std::ptrdiff_t x) HWY_ATTR {
    std::array<hn::Vec<ByteLanes>, Slots> slots;  // NOLINT(*-member-init)
    const std::uint8_t* texels = from + (x * Slots);
    prefetch<Slots * kByteLanes>(texels + ahead);
    if constexpr (Slots == 1) {
      slots[0] = hn::LoadU(ByteLanes(), texels);
    } else if constexpr (Slots == 2) {
      hn::LoadInterleaved2(ByteLanes(), texels, slots[0], slots[1]);
    } else if constexpr (Slots == 3) {
      hn::LoadInterleaved3(ByteLanes(), texels, slots[0], slots[1], slots[2]);
    } else {
      hn::LoadInterleaved4(ByteLanes(), texels, slots[0], slots[1], slots[2], slots[3]);
    }
    for (int slot = 0; slot < Slots; ++slot) {
      hn::StoreU(slots[slot], ByteLanes(), to[slot] + x);
    }
  });
}

template <int Slots>
HWY_NOINLINE void join_texels(const ByteRows& rows, int count, std::uint8_t* to,
                              std::ptrdiff_t ahead = 0) {
  const ByteRows from = rows;
  if (count < kByteLanes) {
    for (int byte = 0; byte < count * Slots; ++byte) {
      to[byte] = from[byte % Slots][byte / Slots];
    }
    return;
  }
  for_each_vector<kByteLanes>(count, [=](std::ptrdiff_t x) HWY_ATTR {
    const auto slot = [&](int index) HWY_ATTR { return hn::LoadU(ByteLanes(), from[index] + x); };
    std::uint8_t* texels = to + (x * Slots);
    prefetch<Slots * kByteLanes>(texels + ahead);
    if constexpr (Slots == 1) {
      hn::StoreU(slot(0), ByteLanes(), texels);
    } else if constexpr (Slots == 2) {
      hn::StoreInterleaved2(slot(0), slot(1), ByteLanes(), texels);
    } else if constexpr (Slots == 3) {
      hn::StoreInterleaved3(slot(0), slot(1), slot(2), ByteLanes(), texels);
    } else {
      hn::StoreInterleaved4(slot(0), slot(1), slot(2), slot(3), ByteLanes(), texels);
    }
  });
}

/// Ties one plane to the rows of its components. Packed 4:2:2 is luma woven with chroma, which is U
/// woven with V, and alpha's row is borrowed for that chroma.
class PlaneRows {
 public:
  PlaneRows() = default;
  PlaneRows(const Layout& layout, const Component& leader, const ByteRows& rows)
      : step_(leader.step), is_pairs_(layout.arrangement == Arrangement::pairs) {
    if (is_pairs_) {
      luma_ = rows[0];
      woven_ = rows[kAlpha];
      slots_ = layout[0].bit == 0 ? ByteRows{luma_, woven_} : ByteRows{woven_, luma_};
      chroma_ =
          layout[1].bit < layout[2].bit ? ByteRows{rows[1], rows[2]} : ByteRows{rows[2], rows[1]};
      return;
    }
    for (int index = 0; index < kComponents; ++index) {
      if (layout[index].plane == leader.plane) {
        slots_[layout[index].bit / 8] = rows[index];
      }
    }
  }

  /// Reads `count` of the leader's samples from `first` on, and those that lie among them. For
  /// packed chroma to be right, `first` is even.
  HWY_INLINE void split(const std::uint8_t* row, int first, int count, std::ptrdiff_t ahead) const {
    count = is_pairs_ ? round_up(first + count, 2) - first : count;
    with_constant<1, 2, 3, 4>(step_, [&](auto slots) HWY_ATTR {
      split_texels<decltype(slots)::value>(row + (first * step_), count, slots_, ahead);
    });
    if (is_pairs_) {
      split_texels<2>(woven_, count / 2, chroma_);
    }
  }

  HWY_INLINE void join(std::uint8_t* row, int first, int count, std::ptrdiff_t ahead) const {
    if (is_pairs_) {
      if (count % 2 == 1) {
        luma_[count] = luma_[count - 1];  // The last pair has room for a pixel too many.
        ++count;
      }
      join_texels<2>(chroma_, count / 2, woven_);
    }
    with_constant<1, 2, 3, 4>(step_, [&](auto slots) HWY_ATTR {
      join_texels<decltype(slots)::value>(slots_, count, row + (first * step_), ahead);
    });
  }

 private:
  int step_ = 0;
  bool is_pairs_ = false;
  ByteRows slots_{};
  ByteRows chroma_{};
  std::uint8_t* luma_ = nullptr;
  std::uint8_t* woven_ = nullptr;
};

}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
