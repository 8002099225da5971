// Turn and Turn422: the steps that move texels.
#include <algorithm>
#include <array>
#include <cstdint>

#include "cpu/copy.hpp"
#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/turn.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Transposing goes by square blocks, whose input and output both stay in the cache.
constexpr int kBlockTexels = 64;

template <class Function>
HWY_INLINE void for_each_block(const Rect& area, const Function& function) {
  for (int y = area.y; y < area.bottom(); y += kBlockTexels) {
    for (int x = area.x; x < area.right(); x += kBlockTexels) {
      function(Rect{x, y, std::min(area.right() - x, kBlockTexels),
                    std::min(area.bottom() - y, kBlockTexels)});
    }
  }
}

template <int Bytes>
void turn_texels(const Job<Turn>& shared, const Rect area) {
  const Job<Turn> job = shared;  // The stores cannot alias a local copy.
  for (int y = area.y; y < area.bottom(); ++y) {
    for (int x = area.x; x < area.right(); ++x) {
      turn_texel<Bytes>(job, x, y);
    }
  }
}

#if HWY_TARGET == HWY_SCALAR

template <int Bytes>
void mirror(const Job<Turn>& job) {
  turn_texels<Bytes>(job, job.area);
}

template <int Bytes>
void transpose_block(const Job<Turn>& job, const Rect& block) {
  turn_texels<Bytes>(job, block);
}

#else

// Byte shuffles stay within 16 bytes on most targets, and that width already fills the memory bus.
constexpr int kVectorBytes = 16;

template <int Bytes>
void mirror(const Job<Turn>& job) {
  const hn::Full128<std::uint8_t> bytes;
  constexpr int kTexels = kVectorBytes / Bytes;
  // Three-byte texels leave a byte over: loads start that much early, and the next store mends it.
  constexpr int kSpare = kVectorBytes - (kTexels * Bytes);
  std::array<std::uint8_t, kVectorBytes> indices{};
  std::array<std::uint8_t, kVectorBytes> order{};
  for (int byte = 0; byte < kVectorBytes; ++byte) {
    indices[byte] = static_cast<std::uint8_t>(byte);
  }
  for (int texel = 0; texel < kTexels; ++texel) {
    const TexelBits source = load_bytes<Bytes>(&indices[kVectorBytes - ((texel + 1) * Bytes)]);
    store_bytes<Bytes>(job.step.reorder<Bytes>(source), &order[texel * Bytes]);
  }
  const auto shuffle = hn::LoadU(bytes, order.data());

  const Rect area = job.area;
  const int width = job.step.width;
  for (int y = area.y; y < area.bottom(); ++y) {
    const std::uint8_t* in_end = job.in[0].at(width * Bytes, job.step.source_row(y));
    std::uint8_t* out = job.out[0].at(0, y);
    int x = area.x;
    for (; x + kTexels + kSpare <= area.right(); x += kTexels) {
      const int byte = x * Bytes;
      hn::StoreU(hn::TableLookupBytes(hn::LoadU(bytes, in_end - byte - kVectorBytes), shuffle),
                 bytes, out + byte);
    }
    for (; x < area.right(); ++x) {
      turn_texel<Bytes>(job, x, y);
    }
  }
}

/// Transposes a square whose rows are one vector each, by interleaving its upper and lower halves
/// once for each bit of its size.
template <int Bytes, int Rounds>
HWY_INLINE void transpose_square(ConstPlane in, Plane out) {
  constexpr int kRows = kVectorBytes / Bytes;
  const hn::Full128<std::uint8_t> bytes;
  const hn::Full128<hwy::UnsignedFromSize<Bytes> > texels;
  HWY_ALIGN std::array<std::uint8_t, kRows * kVectorBytes> scratch;  // NOLINT(*-member-init)
  const Plane to = Rounds == 1 ? out : Plane{scratch.data(), kVectorBytes};
  HWY_UNROLL(8)
  for (int row = 0; row < kRows / 2; ++row) {
    const auto upper = hn::BitCast(texels, hn::LoadU(bytes, in.at(0, row)));
    const auto lower = hn::BitCast(texels, hn::LoadU(bytes, in.at(0, row + (kRows / 2))));
    hn::StoreU(hn::BitCast(bytes, hn::InterleaveLower(texels, upper, lower)), bytes,
               to.at(0, 2 * row));
    hn::StoreU(hn::BitCast(bytes, hn::InterleaveUpper(texels, upper, lower)), bytes,
               to.at(0, (2 * row) + 1));
  }
  if constexpr (Rounds > 1) {
    transpose_square<Bytes, Rounds - 1>(to, out);
  }
}

template <int Bytes>
void transpose_block(const Job<Turn>& job, const Rect& block) {
  if constexpr (Bytes == 3) {
    turn_texels<Bytes>(job, block);
  } else {
    constexpr int kSide = kVectorBytes / Bytes;
    const Turn turn = job.step;
    const std::ptrdiff_t in_pitch = job.in[0].pitch * (turn.orientation.reverse_rows ? -1 : 1);
    const std::ptrdiff_t out_pitch = job.out[0].pitch * (turn.orientation.reverse_columns ? -1 : 1);
    const int right = block.right() - (block.width % kSide);
    const int bottom = block.bottom() - (block.height % kSide);
    for (int y = block.y; y < bottom; y += kSide) {
      // The output row that comes from the square's leftmost input column.
      const int first_row = turn.orientation.reverse_columns ? y + kSide - 1 : y;
      for (int x = block.x; x < right; x += kSide) {
        transpose_square<Bytes, hwy::CeilLog2(kSide)>(
            {job.in[0].at(turn.source_column(first_row) * Bytes, turn.source_row(x)), in_pitch},
            {job.out[0].at(x * Bytes, first_row), out_pitch});
      }
    }
    if (right != block.right() || bottom != block.bottom()) {
      turn_texels<Bytes>(job, {right, block.y, block.right() - right, block.height});
      turn_texels<Bytes>(job, {block.x, bottom, right - block.x, block.bottom() - bottom});
    }
  }
}

#endif

void run_turn(const Job<Turn>& job) {
  with_texel_bytes(job.step.texel_bytes, [&](auto bytes) {
    constexpr int kBytes = decltype(bytes)::value;
    if (job.step.orientation.transpose) {
      for_each_block(job.area, [&](const Rect& block) { transpose_block<kBytes>(job, block); });
    } else {
      mirror<kBytes>(job);
    }
  });
}

/// With the orientation a constant, the compiler reduces the position arithmetic to additions.
template <Packing P, bool Transpose>
HWY_NOINLINE void turn_422_block(const Job<Turn422>& shared, const Rect block) {
  Job<Turn422> job = shared;
  job.step.orientation.transpose = Transpose;
  for (int y = block.y; y < block.bottom(); ++y) {
    for (int x = block.x; x < block.right(); ++x) {
      turn_422_texel<P>(job, x, y);
    }
  }
}

void run_turn_422(const Job<Turn422>& job) {
  job.step.with_packing([&](auto packing) {
    constexpr Packing kPacking = decltype(packing)::value;
    if (job.step.orientation.transpose) {
      for_each_block(job.area,
                     [&](const Rect& block) { turn_422_block<kPacking, true>(job, block); });
    } else {
      turn_422_block<kPacking, false>(job, job.area);
    }
  });
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

HWY_EXPORT(run_turn);
HWY_EXPORT(run_turn_422);

void run(const Job<Turn>& job) {
  const Turn& turn = job.step;
  if (turn.orientation.transpose || turn.orientation.reverse_columns) {
    HWY_DYNAMIC_DISPATCH(run_turn)(job);
    return;
  }
  const Rect& area = job.area;
  const int first_byte = area.x * turn.texel_bytes;
  ConstPlane in = job.in[0].from(first_byte, turn.source_row(area.y));
  in.pitch *= turn.orientation.reverse_rows ? -1 : 1;
  copy_rows(in, job.out[0].from(first_byte, area.y), {area.width * turn.texel_bytes, area.height});
}

void run(const Job<Turn422>& job) {
  HWY_DYNAMIC_DISPATCH(run_turn_422)(job);
}

}  // namespace cudafilters::cpu
#endif
