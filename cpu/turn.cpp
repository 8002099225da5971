// Turn and Turn422: the steps that move texels.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "core/steps/turn.hpp"
#include "cpu/copy.hpp"
#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/turn.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/texel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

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

/// With the orientation a constant, the compiler reduces the position arithmetic to additions.
template <Packing P, bool Transpose>
HWY_NOINLINE void turn_422_texels(const Job<Turn422>& shared, const Rect area) {
  Job<Turn422> job = shared;
  job.step.orientation.transpose = Transpose;
  for (int y = area.y; y < area.bottom(); ++y) {
    for (int x = area.x; x < area.right(); ++x) {
      turn_422_texel<P>(job, x, y);
    }
  }
}

/// Where the output rows are that a block's input columns, its `y` and `height`, turn into.
Rect output_rows(const Turn422& turn, Rect block) {
  block.y = turn.orientation.reverse_columns ? turn.width - block.bottom() : block.y;
  return block;
}

#if HWY_TARGET == HWY_SCALAR

void transpose_packed_422_block(const Job<Turn422>& job, const Rect& block) {
  turn_422_texels<Packing::u8x4, true>(job, output_rows(job.step, block));
}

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
  // NOLINTNEXTLINE(*-member-init): written before it is read.
  HWY_ALIGN std::array<std::uint8_t, kRows * kVectorBytes> scratch;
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
    const Turn turn = job.step;
    const std::ptrdiff_t in_pitch = job.in[0].pitch * (turn.orientation.reverse_rows ? -1 : 1);
    for (int y = block.y; y < block.bottom(); ++y) {
      const ConstPlane in{job.in[0].at(turn.source_column(y) * Bytes, turn.source_row(block.x)),
                          in_pitch};
      std::uint8_t* out = job.out[0].at(block.x * Bytes, y);
      // A whole word is one move, where the input has a next byte and the next texel mends the
      // output.
      const int words = turn.source_column(y) + 1 < turn.width ? block.width - 1 : 0;
      const int width = block.width;
      for (int x = 0; x < words; ++x) {
        std::memcpy(out + (x * Bytes), in.at(0, x), 4);
      }
      for (int x = words; x < width; ++x) {
        std::memcpy(out + (x * Bytes), in.at(0, x), Bytes);
      }
    }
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

/// Two input rows make an output texel. Once the first row's pixels all carry the mean of the
/// texel's first chroma, and the second row's that of the other, they transpose as two-byte texels.
void transpose_packed_422_block(const Job<Turn422>& job, const Rect& block) {
  constexpr int kSide = kVectorBytes / 2;
  const hn::Full128<std::uint8_t> bytes;
  const Turn422 turn = job.step;
  std::array<std::array<std::uint8_t, kVectorBytes>, 2> chroma_from{};
  std::array<std::uint8_t, kVectorBytes> luma_bytes{};
  for (int byte = 0; byte < kVectorBytes; ++byte) {
    chroma_from[0][byte] = static_cast<std::uint8_t>(byte & ~2);
    chroma_from[1][byte] = static_cast<std::uint8_t>(byte | 2);
    luma_bytes[byte] = byte % 2 == turn.luma_slot ? 0xff : 0;
  }
  const auto first_chroma = hn::LoadU(bytes, chroma_from[0].data());
  const auto second_chroma = hn::LoadU(bytes, chroma_from[1].data());
  const auto is_luma = hn::MaskFromVec(hn::LoadU(bytes, luma_bytes.data()));

  const int whole_texels = std::max(std::min(block.right(), turn.height / 2) - block.x, 0);
  const int right = block.x + whole_texels - (whole_texels % (kSide / 2));
  const int bottom = block.bottom() - (block.height % kSide);
  const std::ptrdiff_t in_pitch = job.in[0].pitch * (turn.orientation.reverse_rows ? -1 : 1);
  const std::ptrdiff_t out_pitch = job.out[0].pitch * (turn.orientation.reverse_columns ? -1 : 1);
  for (int column = block.y; column < bottom; column += kSide) {
    const int out_row = turn.orientation.reverse_columns ? turn.width - 1 - column : column;
    for (int x = block.x; x < right; x += kSide / 2) {
      const int in_row = turn.orientation.reverse_rows ? turn.height - 1 - (2 * x) : 2 * x;
      const ConstPlane in{job.in[0].at(2 * column, in_row), in_pitch};
      // NOLINTNEXTLINE(*-member-init): written before it is read.
      HWY_ALIGN std::array<std::uint8_t, std::size_t{kSide} * kVectorBytes> square;
      const Plane rows{square.data(), kVectorBytes};
      for (int row = 0; row < kSide; row += 2) {
        const auto first = hn::LoadU(bytes, in.at(0, row));
        const auto second = hn::LoadU(bytes, in.at(0, row + 1));
        const auto mean = hn::AverageRound(first, second);
        hn::Store(hn::IfThenElse(is_luma, first, hn::TableLookupBytes(mean, first_chroma)), bytes,
                  rows.at(0, row));
        hn::Store(hn::IfThenElse(is_luma, second, hn::TableLookupBytes(mean, second_chroma)), bytes,
                  rows.at(0, row + 1));
      }
      transpose_square<2, hwy::CeilLog2(kSide)>(rows, {job.out[0].at(4 * x, out_row), out_pitch});
    }
  }
  for (const Rect& rest : {Rect{right, block.y, block.right() - right, block.height},
                           Rect{block.x, bottom, right - block.x, block.bottom() - bottom}}) {
    turn_422_texels<Packing::u8x4, true>(job, output_rows(turn, rest));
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

/// The SIMD form of `Turn422::mean`.
template <Packing P>
HWY_INLINE Vector mean_of(Vector one, Vector other, const Word& word) {
  if constexpr (shape_of(P).slot_bits == 16) {
    const Vector sum = hn::Add(hn::Add(decode<16>(one, word), decode<16>(other, word)), splat(1));
    return encode<16>(hn::ShiftRight<1>(sum), word);
  } else {
    return hn::Sub(hn::Or(one, other),
                   hn::And(hn::ShiftRight<1>(hn::Xor(one, other)), splat(0x7f7f)));
  }
}

/// Averages each pair of input rows, with a texel for each pixel, and then transposes those.
template <Packing P>
void transpose_planar_422_block(const Job<Turn422>& job, const Rect& block) {
  constexpr int kBytes = shape_of(P).bytes;
  const Turn422 turn = job.step;
  // NOLINTNEXTLINE(*-member-init): written before it is read.
  std::array<std::uint8_t, std::size_t{kBlockTexels} * kBlockTexels * kBytes> scratch;
  const Plane means{scratch.data(), std::ptrdiff_t{kBlockTexels} * kBytes};
  for (int row = 0; row < block.width; ++row) {
    const auto source = [&](int pixel) {
      const int at = std::min((2 * (block.x + row)) + pixel, turn.height - 1);
      return job.in[0].at(block.y / 2 * kBytes,
                          turn.orientation.reverse_rows ? turn.height - 1 - at : at);
    };
    const std::uint8_t* first = source(0);
    const std::uint8_t* second = source(1);
    std::uint8_t* to = means.at(0, row);
    const int end = divide_up(block.height, 2) * kBytes;
    int byte = 0;
    for (; byte + (kLanes * kBytes) <= end; byte += kLanes * kBytes) {
      const Vector mean = mean_of<P>(load_words<kBytes>(first + byte),
                                     load_words<kBytes>(second + byte), turn.word);
      store_words<2 * kBytes>(hn::Or(mean, hn::ShiftLeft<8 * kBytes>(mean)), to + byte + byte);
    }
    for (; byte < end; byte += kBytes) {
      const TexelBits mean =
          turn.mean<P>(load_bytes<kBytes>(first + byte), load_bytes<kBytes>(second + byte));
      store_bytes<2 * kBytes>(mean | (mean << (8 * kBytes)), to + byte + byte);
    }
  }
  const Turn plain{
      .orientation = {.reverse_columns = turn.orientation.reverse_columns, .transpose = true},
      .texel_bytes = kBytes,
      .width = block.height,
      .height = block.width};
  const Rect whole{0, 0, block.width, block.height};
  transpose_block<kBytes>(
      {plain, {means}, {job.out[0].from(block.x * kBytes, output_rows(turn, block).y)}, whole},
      whole);
}

void run_turn_422(const Job<Turn422>& job) {
  if (!job.step.orientation.transpose) {
    turn_422_texels<Packing::u8x4, false>(job, job.area);
    return;
  }
  // The area has all the output's rows, so its blocks can just as well count input columns.
  job.step.with_packing([&](auto packing) {
    for_each_block(job.area, [&](const Rect& block) {
      if constexpr (decltype(packing)::value == Packing::u8x4) {
        transpose_packed_422_block(job, block);
      } else {
        transpose_planar_422_block<decltype(packing)::value>(job, block);
      }
    });
  });
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

HWY_EXPORT(run_turn);
HWY_EXPORT(run_turn_422);

void run(const Turn& step, const Task& task) {
  const Job job = task.job(step);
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

void run(const Turn422& step, const Task& task) {
  HWY_DYNAMIC_DISPATCH(run_turn_422)(task.job(step));
}

}  // namespace cudafilters::cpu
#endif
