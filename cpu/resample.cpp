// Resample, a tile at a time. Filtering down takes a vector of columns, and filtering along a
// vector of lines, so that neither has to gather. Each turns its results, a square at a time.
#include <algorithm>
#include <array>
#include <cstdint>

#include "core/steps/integer_taps.hpp"
#include "core/steps/resample.hpp"
#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/resample.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/filter_down-inl.hpp"
#include "cpu/writer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

/// A tile's width is whole texels of every format, and both sides are whole vectors of any chroma.
struct TileSize {
  int places;
  int lines;
};
constexpr TileSize kUprightTile{960, std::max(2 * kLanes, 16)};
constexpr TileSize kTransposedTile{64, 192};
/// For one component, with room for the vectors that overshoot its last row.
constexpr int kTileLevels = (kUprightTile.places * kUprightTile.lines) + (4 * kLanes);
static_assert(kTransposedTile.places * kTransposedTile.lines < kTileLevels);
/// Vectors past a component's last column. Turning writes them, and taps of no weight read them.
constexpr int kSpareVectors = kTapsInOneSum / 2;

// These make a vector of lines for each of `places`.

HWY_NOINLINE void filter_floats_along(const Taps along, const void* tables, const Filtered from,
                                      Span places, Floats* to) {
  for (int place = places.begin; place < places.end; ++place) {
    const Taps::Column taps = along.of(tables, place);
    const float* first = from.vectors + ((taps.first - from.columns.begin) * kLanes);
    *to++ = weighted_sum<Floats>(
        taps, [&](int tap) HWY_ATTR { return Floats::load(first + (tap * along.step * kLanes)); });
  }
}

HWY_NOINLINE void filter_integers_along(const Resample::Source& source, const void* tables,
                                        const Filtered from, Span places, Floats* to) {
  // Each place takes as many taps as the longest, so that a few can share a loop.
  const auto filter = [=, along = source.along, scale = source.scale](int place,
                                                                      auto sums) HWY_ATTR {
    std::array<const std::int32_t*, std::tuple_size_v<decltype(sums)>> pairs{};
    for (int index = 0; index < std::ssize(sums); ++index) {
      const int column = along.inputs.in(tables, place + index)->first - from.columns.begin;
      pairs[index] = reinterpret_cast<const std::int32_t*>(from.vectors) + ((column >> 1) * kLanes);
    }
    const WeightPair* weights = along.pairs.in(tables, place);
    for (std::ptrdiff_t pair = 0; 2 * pair < along.longest; ++pair, weights += along.pitch) {
      for (int index = 0; index < std::ssize(sums); ++index) {
        sums[index].add(hn::LoadU(IntLanes(), pairs[index] + (pair * kLanes)), weights[index]);
      }
    }
    for (int index = 0; index < std::ssize(sums); ++index) {
      to[place + index - places.begin] =
          scale(Floats{hn::ConvertTo(FloatLanes(), sums[index].total())});
    }
  };
  int place = places.begin;
  for (; place + 4 <= places.end; place += 4) {
    filter(place, std::array{PairSum(), PairSum(), PairSum(), PairSum()});
  }
  for (; place < places.end; ++place) {
    filter(place, std::array{PairSum()});
  }
}

class TileResampler {
 public:
  TileResampler(const Job<Resample>& job, Workspace workspace)
      : job_(job),
        step_(job.step),
        tables_(workspace.tables),
        size_(step_.transposed ? kTransposedTile : kUprightTile),
        pitch_(step_.transposed ? size_.lines : size_.places),
        levels_(workspace.scratch),
        down_(job, tables_, levels_ + (kComponents * kTileLevels)),
        lines_(levels_ + (kComponents * kTileLevels) + DownFilter::scratch_floats(step_)) {}

  void run() {
    const Rect& area = job_.area;
    const Span across{area.x, area.right()};
    const Span down{area.y, area.bottom()};
    const Span all_places = step_.transposed ? down : across;
    const Span all_lines = step_.transposed ? across : down;
    for (int place = all_places.begin; place < all_places.end; place += size_.places) {
      const Span places = Span{place, place + size_.places}.within(all_places);
      const std::array filtered{lay_out(0, places), lay_out(1, places)};
      for (int line = all_lines.begin; line < all_lines.end; line += size_.lines) {
        const Span lines = Span{line, line + size_.lines}.within(all_lines);
        for (int kind = 0; kind < step_.kinds_of_site(); ++kind) {
          const Resample::Sites& sites = step_.sites[kind];
          make_samples(kind, filtered[kind], Grid{1 << sites.line_shift}.covering(lines),
                       Grid{1 << sites.place_shift}.covering(places));
        }
        step_.transposed ? write_tile(lines, places) : write_tile(places, lines);
      }
    }
  }

 private:
  /// The columns that one kind of site needs for these pixels' places, and room for them.
  [[nodiscard]] std::array<Filtered, kComponents> lay_out(int kind, Span pixels) const {
    const Resample::Sites& sites = step_.sites[kind];
    const Span places = Grid{1 << sites.place_shift}.covering(pixels).within(sites.places);
    std::array<Filtered, kComponents> filtered{};
    float* memory = lines_;
    for (int index = 0; index < kComponents; ++index) {
      if (const Resample::Source& source = sites.sources[index]; source.is_used()) {
        filtered[index] = {source.along.inputs_of(tables_, places), memory};
        memory += round_up(filtered[index].columns.size(), kLanes) * kLanes;
      }
    }
    return filtered;
  }

  void write_tile(Span across, Span down) const {
    for (int row = 0; row < down.size(); ++row) {
      LevelRows rows{};
      for (int index = 0; index < kComponents; ++index) {
        rows[index] = reinterpret_cast<const std::uint32_t*>(
            tile_at(index, 0, row >> step_.out[index].shift_y));
      }
      write_row(step_.out, rows, job_.out, across.begin, down.begin + row, across.size());
    }
  }

  [[nodiscard]] float* tile_at(int component, int x, int y) const {
    return levels_ + (component * kTileLevels) + (y * pitch_) + x;
  }

  void make_samples(int kind, const std::array<Filtered, kComponents>& filtered, Span lines,
                    Span places) {
    const Resample::Sites& sites = step_.sites[kind];
    std::array<Square, kComponents> squares{};
    for (int line = lines.begin; line < lines.end; line += kLanes) {
      down_.filter(sites, line, Span{line, line + kLanes}.within(lines).within(sites.lines),
                   filtered);
      for (int place = places.begin; place < places.end; place += kLanes) {
        const Span shown = Span{place, place + kLanes}.within(places).within(sites.places);
        for (int index = 0; index < kComponents; ++index) {
          const Resample::Source& source = sites.sources[index];
          if (source.is_used() && shown.size() > 0) {
            Floats* to = &squares[index][shown.begin - place];
            step_.is_in_integers()
                ? filter_integers_along(source, tables_, filtered[index], shown, to)
                : filter_floats_along(source.along, tables_, filtered[index], shown, to);
          }
        }
        for (int index = 0; index < kComponents; ++index) {
          if (step_.makes(kind, index)) {
            const int along = place - places.begin;
            const int down = line - lines.begin;
            finish(sites, index, squares, place, line,
                   step_.transposed ? tile_at(index, down, along) : tile_at(index, along, down));
          }
        }
      }
    }
  }

  [[nodiscard]] HWY_INLINE Square with_border(const Resample::Sites& sites, int index, int place,
                                              int line, Square square) const {
    const auto lines = hn::Iota(FloatLanes(), static_cast<float>(line));
    const auto is_before = [&](int limit) HWY_ATTR {
      return hn::Lt(lines, hn::Set(FloatLanes(), static_cast<float>(limit)));
    };
    const auto has_picture = hn::AndNot(is_before(sites.lines.begin), is_before(sites.lines.end));
    const Floats border = Floats::all(std::array{step_.border.first, step_.border.second,
                                                 step_.border.third, step_.border_alpha}[index]);
    for (int at = 0; at < kLanes; ++at) {
      square[at] = sites.places.contains(place + at)
                       ? Floats{hn::IfThenElse(has_picture, square[at].lanes, border.lanes)}
                       : border;
    }
    return square;
  }

  /// Stores an output component's square of samples, from `place` and `line` on.
  HWY_NOINLINE void finish(const Resample::Sites& sites, int index,
                           const std::array<Square, kComponents>& in, int place, int line,
                           float* to) const {
    Square square;  // NOLINT(*-member-init)
    const Floats max = max_of(step_.out[index]);
    if (index == kAlpha) {
      const Floats missing = step_.alpha.carried ? Floats::all(0) : max;
      for (int at = 0; at < kLanes; ++at) {
        square[at] = (in[kAlpha][at] * step_.alpha.gain) + missing;
      }
    } else if (only_rescales_) {
      const ColourMatrix::Row row = step_.matrix.rows[index];
      for (int at = 0; at < kLanes; ++at) {
        square[at] = (in[index][at] * row.gains[index]) + row.offset;
      }
    } else {
      const ColourMatrix::Row row = step_.matrix.rows[index];
      for (int at = 0; at < kLanes; ++at) {
        square[at] = row(Colour{in[0][at], in[1][at], in[2][at]});
      }
    }
    if (place < sites.places.begin || place + kLanes > sites.places.end ||
        line < sites.lines.begin || line + kLanes > sites.lines.end) {
      square = with_border(sites, index, place, line, square);
    }
    const auto store_as = [&](SampleType type) HWY_ATTR {
      for (Floats& level : square) {
        level.lanes = hn::BitCast(FloatLanes(), stored_as(type, level, max));
      }
    };
    step_.out.type == SampleType::whole ? store_as(SampleType::whole) : store_as(step_.out.type);
    if (step_.transposed) {
      for (int at = 0; at < kLanes; ++at) {
        square[at].store(to + (at * pitch_));
      }
    } else {
      store_turned(square, to, pitch_);
    }
  }

  const Job<Resample>& job_;
  const Resample& step_;
  const void* tables_;
  bool only_rescales_ = Rescale::fits(step_.matrix);
  TileSize size_;
  int pitch_;      // Of the tile, in samples.
  float* levels_;  // The tile's samples, as the bits that they store.
  DownFilter down_;
  float* lines_;
};

void run_resample(const Job<Resample>& job, Workspace workspace) {
  TileResampler(job, workspace).run();
}

std::size_t resample_scratch(const Resample& step) {
  return (kComponents * kTileLevels) + DownFilter::scratch_floats(step) +
         ((step.scratch_pitch + kSpareVectors) * kLanes);
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

HWY_EXPORT(run_resample);
HWY_EXPORT(resample_scratch);

void run(const Resample& step, const Task& task) {
  HWY_DYNAMIC_DISPATCH(run_resample)(task.job(step), task.workspace);
}

std::size_t scratch_floats(const Resample& step) {
  return HWY_DYNAMIC_DISPATCH(resample_scratch)(step);
}

}  // namespace cudafilters::cpu
#endif
