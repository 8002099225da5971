// PixelMap for a matrix between 8-bit layouts. Samples stay bytes in memory, and are floats only in
// registers: each 32-bit lane has four pixels, which are worked on in turn, so none changes lanes.
// With AVX-512, 1080p takes 0.63 ms from NV12 to RGB and 0.14 from I420 to NV12, where the general
// traversal takes 1.4 and 0.78.
#include "cpu/map_bytes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <variant>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/map_bytes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/byte_strip-inl.hpp"
#include "cpu/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

bool map_bytes(const Job<PixelMap>& /*job*/, const ColourMatrix& /*matrix*/) {
  return false;  // Its one lane cannot be seen as four.
}

#else

constexpr int kRows = ByteStrip::kRows;
/// Chroma of two pixels is spread in quarters, which whole numbers hold exactly.
constexpr int kQuarters = 4;

using Bytes = hn::Vec<ByteLanes>;
using Shorts = hn::Vec<ShortLanes>;
/// A vector for each of a lane's pixels.
using Quad = std::array<Floats, 4>;

HWY_INLINE Quad load_quad(const std::uint8_t* from) {
  const Vector words = hn::BitCast(Lanes32(), hn::LoadU(ByteLanes(), from));
  // One shuffle, where a shift and a mask would be two. An index with its top bit set gives 0.
  const auto middle = [&](std::uint32_t byte) HWY_ATTR {
    const Vector own = hn::ShiftLeft<2>(hn::And(hn::Iota(Lanes32(), 0), splat(3)));
    return hn::TableLookupBytesOr0(words, hn::Add(own, splat(0x80808000 + byte)));
  };
  return {Floats::of(field<8, 0>(words)), Floats::of(middle(1)), Floats::of(middle(2)),
          Floats::of(hn::ShiftRight<24>(words))};
}

HWY_INLINE Floats even_of(Shorts shorts) {
  return Floats::of(field<16, 0>(hn::BitCast(Lanes32(), shorts)));
}

HWY_INLINE Floats odd_of(Shorts shorts) {
  return Floats::of(hn::ShiftRight<16>(hn::BitCast(Lanes32(), shorts)));
}

/// As `quantise` rounds. No matrix between bytes leaves 16 bits.
HWY_INLINE Shorts rounded(Floats even, Floats odd) {
  constexpr float kBias = 0x1.8p23F;  // A sum with it has the nearest integer in its low bits.
  return low_halves(hn::BitCast(Lanes32(), (even + kBias).lanes),
                    hn::BitCast(Lanes32(), (odd + kBias).lanes));
}

HWY_INLINE void store_quad(const Quad& levels, std::uint8_t* to) {
  const auto bytes = [&](int first) HWY_ATTR {
    return hn::Min(hn::Max(rounded(levels[first], levels[first + 2]), hn::Zero(ShortLanes())),
                   hn::Set(ShortLanes(), 255));
  };
  hn::StoreU(hn::BitCast(ByteLanes(), hn::Or(bytes(0), hn::ShiftLeft<8>(bytes(1)))), ByteLanes(),
             to);
}

using HalfByteLanes = hn::Rebind<std::uint8_t, ShortLanes>;

HWY_INLINE void store_blocks(Floats even, Floats odd, std::uint8_t* to) {
  hn::StoreU(hn::DemoteTo(HalfByteLanes(), rounded(even, odd)), HalfByteLanes(), to);
}

/// With halves rounded to even, as `quantise` does.
HWY_INLINE Bytes mean_of_bytes(Bytes upper, Bytes lower) {
  const Bytes is_half = hn::And(hn::Xor(upper, lower), hn::Set(ByteLanes(), 1));
  return hn::AndNot(is_half, hn::AverageRound(upper, lower));
}

/// A Spread, which never has both neighbours, in whole numbers that are four times as large.
struct QuarterSpread {
  int neighbour;  ///< -1 or 1.
  std::int16_t share;

  explicit QuarterSpread(const Spread& spread)
      : neighbour(spread.before > 0 ? -1 : 1),
        share(static_cast<std::int16_t>((spread.before + spread.after) * kQuarters)) {}

  HWY_INLINE Shorts operator()(Shorts own, Shorts other) const {
    return hn::Add(
        hn::Mul(own, hn::Set(ShortLanes(), static_cast<std::int16_t>(kQuarters - share))),
        hn::Mul(other, hn::Set(ShortLanes(), share)));
  }
};

/// The same results from chroma that is `factor` times as large, if that is a power of two.
ColourMatrix for_larger_chroma(ColourMatrix matrix, float factor) {
  for (ColourMatrix::Row& row : matrix.rows) {
    row.gains[1] /= factor;
    row.gains[2] /= factor;
  }
  return matrix;
}

/// Whether a component comes out as it went in. What is left of an offset that cancels is lost in
/// the sum, or in the rounding.
bool keeps(const ColourMatrix& matrix, int component) {
  std::array<float, 3> own{};
  own[component] = 1;
  return matrix.rows[component].gains == own && std::abs(matrix.rows[component].offset) < 1e-9F;
}

template <class Function, class Load>
HWY_INLINE void map_quads(const Function function, const Load load, int width, const ByteRows to,
                          Prefetcher& prefetcher) {
  for (int x = 0; x < width; x += kByteLanes) {
    prefetcher.advance();
    const std::array<Quad, 3> in = load(x);
    std::array<Quad, 3> out;  // NOLINT(*-member-init)
    for (int pixel = 0; pixel < 4; ++pixel) {
      const Colour<Floats> colour = function(Colour{in[0][pixel], in[1][pixel], in[2][pixel]});
      out[0][pixel] = colour.first;
      out[1][pixel] = colour.second;
      out[2][pixel] = colour.third;
    }
    for (int index = 0; index < 3; ++index) {
      store_quad(out[index], to[index] + x);
    }
  }
}

class ByteMapper {
 public:
  ByteMapper(const Job<PixelMap>& job, const ColourMatrix& matrix)
      : step_(job.step),
        matrix_(matrix),
        has_blocks_(step_.reads_colour && step_.in.is_subsampled()),
        keeps_luma_(keeps(matrix, 0)),
        keeps_chroma_(!step_.out[1].exists() || (keeps(matrix, 1) && keeps(matrix, 2))),
        only_moves_(keeps_luma_ && keeps_chroma_ && !has_blocks_ && !step_.out.is_subsampled()),
        is_apart_(step_.out.is_subsampled() && (has_blocks_ || !step_.reads_colour)),
        strip_(job, {only_moves_ || (keeps_luma_ && is_apart_), only_moves_, only_moves_,
                     step_.alpha.carried}) {}

  void map(int x, int y) {
    // Memory is fetched where the time goes. The other way round, either kind takes a third longer.
    const bool is_light = only_moves_ || is_apart_;
    const int ahead = is_light ? kRows : 0;
    strip_.read(x, y, ahead);
    if (!is_light) {
      prefetcher_.clear();
      strip_.list_wanted(prefetcher_);
      prefetcher_.pace(divide_up(strip_.width(), kByteLanes) * (kRows >> step_.out[1].shift_y));
      step_.out.is_subsampled() ? map_and_gather() : map_each();
    } else if (!only_moves_) {
      map_apart();
    }
    strip_.write(ahead);
  }

 private:
  /// Fills a row of `spread_`, and one sample on either side.
  HWY_NOINLINE void spread_down(int row) {
    const QuarterSpread spread(step_.down[row]);
    const int end = divide_up(strip_.width(), 2) + 1;
    for (int index = 1; index < 3; ++index) {
      const std::uint8_t* own = strip_.in(row)[index];
      const std::uint8_t* other = strip_.neighbours(row)[index];
      std::int16_t* to = spread_[row][index - 1].data();
      for (int x = -kShortLanes; x < end; x += kShortLanes) {
        const auto load = [x](const std::uint8_t* from) HWY_ATTR {
          return hn::PromoteTo(ShortLanes(), hn::LoadU(HalfByteLanes(), from + x));
        };
        hn::StoreU(spread(load(own), load(other)), ShortLanes(), to + x);
      }
    }
  }

  void map_each() {
    for (int row = 0; row < kRows; ++row) {
      if (has_blocks_) {
        spread_down(row);
        is_to_rgb_ ? spread_and_map(YuvToRgb{spread_matrix_}, row)
                   : spread_and_map(spread_matrix_, row);
      } else {
        map_whole_pixels(row);
      }
    }
  }

  HWY_NOINLINE void map_whole_pixels(int row) {
    const auto load = [from = strip_.in(row)](int x) HWY_ATTR {
      return std::array{load_quad(from[0] + x), load_quad(from[1] + x), load_quad(from[2] + x)};
    };
    map_quads(matrix_, load, strip_.width(), strip_.out(row), prefetcher_);
  }

  template <class Function>
  HWY_NOINLINE void spread_and_map(const Function function, int row) {
    const auto spread = [left = QuarterSpread(step_.across[0]),
                         right =
                             QuarterSpread(step_.across[1])](const std::int16_t* from) HWY_ATTR {
      const Shorts own = hn::LoadU(ShortLanes(), from);
      const Shorts lefts = left(own, hn::LoadU(ShortLanes(), from + left.neighbour));
      const Shorts rights = right(own, hn::LoadU(ShortLanes(), from + right.neighbour));
      return Quad{even_of(lefts), even_of(rights), odd_of(lefts), odd_of(rights)};
    };
    const auto load = [spread, luma = strip_.in(row)[0], blue = spread_[row][0].data(),
                       red = spread_[row][1].data()](int x) HWY_ATTR {
      return std::array{load_quad(luma + x), spread(blue + (x / 2)), spread(red + (x / 2))};
    };
    map_quads(function, load, strip_.width(), strip_.out(row), prefetcher_);
  }

  /// Calls `function(upper, lower)` with the rows of pixels that make each row of output chroma.
  template <class Function>
  void for_each_chroma_row(const Function& function) const {
    if (step_.out[1].shift_y == 1) {
      function(0, 1);
    } else {
      function(0, 0);
      function(1, 1);
    }
  }

  void map_apart() {
    const bool averages_bytes = keeps_chroma_ && !step_.spreads_down;
    for (int row = 0; row < kRows; ++row) {
      if (!keeps_luma_) {
        rescale_luma(row);
      }
      if (!averages_bytes) {
        spread_down(row);
      }
    }
    for_each_chroma_row([&](int upper, int lower) {
      for (int index = 1; index < 3; ++index) {
        averages_bytes ? average_chroma(index, upper, lower) : rescale_chroma(index, upper, lower);
      }
    });
  }

  /// Rescale's arithmetic for one component, from levels that are `factor` times as large.
  [[nodiscard]] HWY_INLINE auto rescaler(int index, float factor) const {
    return [gain = matrix_.rows[index].gains[index] / factor, offset = matrix_.rows[index].offset](
               Floats level) HWY_ATTR { return (level * gain) + offset; };
  }

  HWY_NOINLINE void rescale_luma(int row) {
    const auto rescale = rescaler(0, 1);
    const std::uint8_t* from = strip_.in(row)[0];
    std::uint8_t* to = strip_.out(row)[0];
    for (int x = 0, width = strip_.width(); x < width; x += kByteLanes) {
      const Quad in = load_quad(from + x);
      store_quad({rescale(in[0]), rescale(in[1]), rescale(in[2]), rescale(in[3])}, to + x);
    }
  }

  HWY_NOINLINE void rescale_chroma(int index, int upper, int lower) {
    const auto rescale = rescaler(index, kQuarters);
    const std::array from{spread_[upper][index - 1].data(), spread_[lower][index - 1].data()};
    std::uint8_t* to = strip_.out(upper)[index];
    for (int x = 0, width = strip_.width(); 2 * x < width; x += kShortLanes) {
      const Shorts above = hn::LoadU(ShortLanes(), from[0] + x);
      const Shorts below = hn::LoadU(ShortLanes(), from[1] + x);
      store_blocks(mean_of_rows(rescale(even_of(above)), rescale(even_of(below))),
                   mean_of_rows(rescale(odd_of(above)), rescale(odd_of(below))), to + x);
    }
  }

  HWY_NOINLINE void average_chroma(int index, int upper, int lower) {
    const std::array from{strip_.in(upper)[index], strip_.in(lower)[index]};
    std::uint8_t* to = strip_.out(upper)[index];
    for (int x = 0, width = strip_.width(); 2 * x < width; x += kByteLanes) {
      hn::StoreU(
          mean_of_bytes(hn::LoadU(ByteLanes(), from[0] + x), hn::LoadU(ByteLanes(), from[1] + x)),
          ByteLanes(), to + x);
    }
  }

  void map_and_gather() {
    for_each_chroma_row([&](int upper, int lower) {
      upper == lower ? map_and_gather<1>(upper, lower) : map_and_gather<kRows>(upper, lower);
      if (strip_.x() == 0) {
        gather_at_edge(0, upper, lower);
      }
      if (strip_.x() + strip_.width() == step_.window.width) {
        gather_at_edge((strip_.width() - 1) / 2, upper, lower);
      }
    });
  }

  /// An output component's mean over two rows, at one column.
  [[nodiscard]] float mean_at(int index, int x, int upper, int lower) const {
    const auto level = [&](const ByteRows& from) {
      const auto sample = [&](int input) { return static_cast<float>(from[input][x]); };
      return matrix_.rows[index](Colour{sample(0), sample(1), sample(2)});
    };
    return mean_of_rows(level(strip_.in(upper)), level(strip_.in(lower)));
  }

  /// The picture's first and last blocks have weights of their own.
  void gather_at_edge(int block, int upper, int lower) {
    const Gather gather = step_.gather_of((strip_.x() / 2) + block);
    for (int index = 1; index < 3; ++index) {
      const float level = gather.apply<1>(
          [&](int offset) { return mean_at(index, (2 * block) + offset, upper, lower); });
      strip_.out(upper)[index][block] = hn::GetLane(quantise(Floats::all(level), Floats::all(255)));
    }
  }

  template <int Rows>
  HWY_NOINLINE void map_and_gather(int upper, int lower) {
    const ColourMatrix matrix = matrix_;
    const Gather gather = step_.gathers[1];
    const std::array from{strip_.in(upper), strip_.in(lower)};
    const std::array to{strip_.out(upper), strip_.out(lower)};
    // A lane's first pixel follows the last one of the lane before, or of the vector before.
    const auto turn = hn::IndicesFromVec(
        FloatLanes(), hn::And(hn::Iota(IntLanes(), kLanes - 1), hn::Set(IntLanes(), kLanes - 1)));
    std::array carried{Floats::all(mean_at(1, -1, upper, lower)),
                       Floats::all(mean_at(2, -1, upper, lower))};
    for (int x = 0, width = strip_.width(); x < width; x += kByteLanes) {
      prefetcher_.advance();
      std::array<Quad, 2> means;  // NOLINT(*-member-init)
#pragma GCC unroll 2
      for (int row = 0; row < Rows; ++row) {
        const std::array in{load_quad(from[row][0] + x), load_quad(from[row][1] + x),
                            load_quad(from[row][2] + x)};
        Quad luma;  // NOLINT(*-member-init)
#pragma GCC unroll 4
        for (int pixel = 0; pixel < 4; ++pixel) {
          const Colour<Floats> colour = matrix(Colour{in[0][pixel], in[1][pixel], in[2][pixel]});
          luma[pixel] = colour.first;
          means[0][pixel] = row == 0 ? colour.second : mean_of_rows(means[0][pixel], colour.second);
          means[1][pixel] = row == 0 ? colour.third : mean_of_rows(means[1][pixel], colour.third);
        }
        store_quad(luma, to[row][0] + x);
      }
#pragma GCC unroll 2
      for (int chroma = 0; chroma < 2; ++chroma) {
        const Quad& own = means[chroma];
        const Floats turned{hn::TableLookupLanes(own[3].lanes, turn)};
        const Floats before{
            hn::IfThenElse(hn::FirstN(FloatLanes(), 1), carried[chroma].lanes, turned.lanes)};
        carried[chroma] = turned;
        const auto block = [&](int first) HWY_ATTR {
          return gather.apply<1>([&](int offset) HWY_ATTR {
            return first + offset < 0 ? before : own[first + offset];
          });
        };
        store_blocks(block(0), block(2), to[0][1 + chroma] + (x / 2));
      }
    }
  }

  const PixelMap& step_;
  ColourMatrix matrix_;
  /// For chroma that has been spread both ways.
  ColourMatrix spread_matrix_ = for_larger_chroma(matrix_, kQuarters* kQuarters);
  bool is_to_rgb_ = YuvToRgb::fits(matrix_);
  bool has_blocks_;
  bool keeps_luma_;
  bool keeps_chroma_;
  bool only_moves_;
  bool is_apart_;  // Whether luma and subsampled chroma have no say in each other.
  Prefetcher prefetcher_;
  ByteStrip strip_;
  /// Each row's U and V, spread down, in quarters.
  std::array<std::array<ByteStrip::Line<std::int16_t>, 2>, kRows> spread_;
};

bool is_camera_to_encoder(const PixelMap& step, const ColourMatrix& matrix) {
  const auto u_is_first = [](const Layout& layout) { return layout[1].bit < layout[2].bit; };
  return step.in.arrangement == Arrangement::pairs &&
         step.out.arrangement == Arrangement::semi_planar && step.out[1].shift_y == 1 &&
         u_is_first(step.in) == u_is_first(step.out) && keeps(matrix, 0) && keeps(matrix, 1) &&
         keeps(matrix, 2) && step.window.width % 2 == 0 && step.window.width >= kByteLanes;
}

/// YUY2 to NV12 and their like, in one pass: 0.17 ms for 1080p, where strips take 0.23 or more.
void camera_to_encoder(const Job<PixelMap>& job) {
  const Rect window = job.step.window;
  const bool luma_is_first = job.step.in[0].bit == 0;
  const ConstPlane in = job.in[0].from(2 * window.x, window.y);
  for (int y = job.area.y; y < job.area.bottom(); y += kRows) {
    const auto row = [&](int below) { return std::min(y + below, window.height - 1); };
    const std::array from{in.at(0, y), in.at(0, row(1)), in.at(0, row(2)), in.at(0, row(3))};
    const std::array to{job.out[0].at(0, y), job.out[0].at(0, row(1)), job.out[1].at(0, y / 2)};
    for_each_vector<kByteLanes>(window.width, [=](std::ptrdiff_t x) HWY_ATTR {
      const auto chroma_of = [&](int index) HWY_ATTR {
        prefetch<2 * kByteLanes>(from[kRows + index] + (2 * x));
        Bytes even = hn::Zero(ByteLanes());
        Bytes odd = even;
        hn::LoadInterleaved2(ByteLanes(), from[index] + (2 * x), even, odd);
        hn::StoreU(luma_is_first ? even : odd, ByteLanes(), to[index] + x);
        return luma_is_first ? odd : even;
      };
      hn::StoreU(mean_of_bytes(chroma_of(0), chroma_of(1)), ByteLanes(), to[kRows] + x);
    });
  }
}

bool map_bytes(const Job<PixelMap>& job, const ColourMatrix& matrix) {
  if (is_camera_to_encoder(job.step, matrix)) {
    camera_to_encoder(job);
    return true;
  }
  ByteMapper mapper(job, matrix);
  for (int y = job.area.y; y < job.area.bottom(); y += kRows) {
    for (int x = 0; x < job.area.width; x += ByteStrip::kMostWidth) {
      mapper.map(x, y);
    }
  }
  return true;
}

#endif

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {
namespace {

bool is_bytes(const Layout& layout) {
  return layout.type == SampleType::whole && layout[0].bits == 8 && layout[1].shift_x <= 1;
}

/// The terms that the two short forms leave out are zeros, which change no sum.
const ColourMatrix* matrix_of(const ColourFunction& function) {
  if (const auto* rescale = std::get_if<Rescale>(&function)) {
    return &rescale->matrix;
  }
  if (const auto* to_rgb = std::get_if<YuvToRgb>(&function)) {
    return &to_rgb->matrix;
  }
  return std::get_if<ColourMatrix>(&function);
}

}  // namespace

HWY_EXPORT(map_bytes);

bool try_map_bytes(const Job<PixelMap>& job) {
  const PixelMap& step = job.step;
  const ColourMatrix* matrix = matrix_of(step.function);
  if (matrix == nullptr || !is_bytes(step.in) || !is_bytes(step.out) || step.backdrop.shows) {
    return false;
  }
  if (step.in.is_subsampled() && step.out.is_subsampled() &&
      !(step.keeps_chroma_columns && Rescale::fits(*matrix))) {
    return false;
  }
  return HWY_DYNAMIC_DISPATCH(map_bytes)(job, *matrix);
}

}  // namespace cudafilters::cpu
#endif
