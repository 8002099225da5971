// Resample, a tile at a time. Filtering down takes a vector of columns, and filtering along a
// vector of lines, so that neither has to gather. Each turns its results as it stores them.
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

#include "cpu/reader-inl.hpp"
#include "cpu/writer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

/// A tile's width is whole texels of every format, and its lines are whole vectors.
struct TileSize {
  int width;
  int height;
};
constexpr TileSize kUprightTile{384, 32};
constexpr TileSize kTransposedTile{192, 64};
/// For one component, with room for the vectors that overshoot its last row.
constexpr int kTileLevels = (384 * 32) + (4 * kLanes);

HWY_INLINE auto every(int stride) {
  const hn::RebindToSigned<FloatLanes> lanes;
  return hn::Mul(hn::Iota(lanes, 0), hn::Set(lanes, stride));
}

/// `load(tap)` gives a vector of integers.
template <class Load>
HWY_INLINE auto integer_sum(const Taps::Column<WeightPair>& taps, int start, const Load& load) {
  auto sum = hn::Set(IntLanes(), start);
  const WeightPair* weights = taps.weights;
  for (int tap = 0; tap < taps.count; tap += 2, weights += taps.pitch) {
    const auto pair = hn::Set(IntLanes(), weights->bits);
    sum = hn::Add(sum, hn::Mul(load(tap), hn::ShiftRight<16>(hn::ShiftLeft<16>(pair))));
    if (tap + 1 < taps.count) {
      sum = hn::Add(sum, hn::Mul(load(tap + 1), hn::ShiftRight<16>(pair)));
    }
  }
  return sum;
}

class TileResampler {
 public:
  TileResampler(const Job<Resample>& job, Workspace workspace)
      : job_(job),
        step_(job.step),
        tables_(workspace.tables),
        size_(step_.transposed ? kTransposedTile : kUprightTile),
        levels_(reinterpret_cast<std::uint32_t*>(workspace.scratch)),
        lines_(workspace.scratch + (kComponents * kTileLevels)) {}

  void run() {
    const Rect& area = job_.area;
    for (int y = area.y; y < area.bottom(); y += size_.height) {
      for (int x = area.x; x < area.right(); x += size_.width) {
        make_tile({x, y, std::min(size_.width, area.right() - x),
                   std::min(size_.height, area.bottom() - y)});
      }
    }
  }

 private:
  /// One component, filtered down: a vector of lines for each of `columns`. Integers are kept as
  /// their bits.
  struct Filtered {
    Span columns;
    float* vectors = nullptr;

    [[nodiscard]] float* at(int column) const {
      return vectors + ((column - columns.begin) * kLanes);
    }
  };

  void make_tile(const Rect& tile) {
    const Span across{tile.x, tile.right()};
    const Span down{tile.y, tile.bottom()};
    for (int kind = 0; kind < step_.kinds_of_site(); ++kind) {
      const Resample::Sites& sites = step_.sites[kind];
      make_samples(kind, Grid{1 << sites.line_shift}.covering(step_.transposed ? across : down),
                   Grid{1 << sites.place_shift}.covering(step_.transposed ? down : across));
    }
    for (int row = 0; row < tile.height; ++row) {
      LevelRows rows{};
      for (int index = 0; index < kComponents; ++index) {
        rows[index] =
            levels_ + (index * kTileLevels) + ((row >> step_.out[index].shift_y) * size_.width);
      }
      write_row(step_.out, rows, job_.out, tile.x, tile.y + row, tile.width);
    }
  }

  void make_samples(int kind, Span lines, Span places) {
    const Resample::Sites& sites = step_.sites[kind];
    const Span shown = places.within(sites.places);
    std::array<Filtered, kComponents> filtered{};
    float* memory = lines_;
    for (int index = 0; index < kComponents; ++index) {
      if (sites.sources[index].is_used()) {
        filtered[index] = {sites.sources[index].along.inputs_of(tables_, shown), memory};
        memory += filtered[index].columns.size() * kLanes;
      }
    }
    for (int first = lines.begin; first < lines.end; first += kLanes) {
      const Span group = Span{first, first + kLanes}.within(lines).within(sites.lines);
      for (int index = 0; index < kComponents; ++index) {
        if (group.size() < kLanes) {
          std::fill_n(filtered[index].vectors, filtered[index].columns.size() * kLanes, 0.0F);
        }
        for (int line = group.begin; line < group.end && filtered[index].columns.size() > 0;
             ++line) {
          filter_down(step_.in[index], sites.sources[index].down, line, filtered[index],
                      line - first);
        }
      }
      filter_along(kind, filtered, first, first - lines.begin, places);
    }
  }

  HWY_NOINLINE void filter_down(const Component& component, const Taps& down, int line,
                                const Filtered to, int lane) const {
    const Taps::Column taps = down.of(tables_, line);
    const Taps::Column pairs = down.pairs_of(tables_, line);
    const ConstPlane plane = job_.in[component.plane];
    const Span columns = to.columns;
    if (step_.in.type == SampleType::single) {
      filter_floats_down(plane, taps, down.step, to, lane);
      return;
    }
    const auto filter = [&](const auto& levels) HWY_ATTR {
      if (step_.is_in_integers()) {
        return hn::BitCast(FloatLanes(), hn::ShiftRight<kDroppedBits>(integer_sum(
                                             pairs, first_sum_down(down), [&](int tap) HWY_ATTR {
                                               return hn::BitCast(IntLanes(), levels(tap));
                                             })));
      }
      return weighted_sum<Floats>(taps, [&](int tap) HWY_ATTR { return Floats::of(levels(tap)); })
          .lanes;
    };
    const auto filter_vectors = [&](const auto reader) HWY_ATTR {
      const ConstPlane rows{plane.at(0, taps.first), plane.pitch * down.step};
      for (int next = columns.begin; next < columns.end; next += kLanes) {
        const int x = std::min(next, columns.end - kLanes);
        const auto sum = filter([&](int tap) HWY_ATTR { return reader(rows.at(0, tap), x); });
        hn::ScatterIndex(sum, FloatLanes(), to.at(x) + lane, every(kLanes));
      }
    };
    if (columns.size() >= kLanes && !step_.sideways &&
        with_vector_reader(step_.in, component, filter_vectors)) {
      return;
    }
    for (int x = columns.begin; x < columns.end; ++x) {
      to.at(x)[lane] = hn::GetLane(filter([&](int tap) HWY_ATTR {
        return splat(step_.level(component, plane, x, taps.first + (tap * down.step)));
      }));
    }
  }

  void filter_floats_down(ConstPlane plane, const Taps::Column<float>& taps, int row_step,
                          const Filtered& to, int lane) const {
    const Span columns = to.columns;
    const auto at = [&](int x, int tap) {
      return step_.float_at(plane, x, taps.first + (tap * row_step));
    };
    int x = columns.begin;
    for (; !step_.sideways && x + kLanes <= columns.end; x += kLanes) {
      const auto sum =
          weighted_sum<Floats>(taps, [&](int tap) HWY_ATTR { return Floats::load(at(x, tap)); });
      hn::ScatterIndex(sum.lanes, FloatLanes(), to.at(x) + lane, every(kLanes));
    }
    for (; x < columns.end; ++x) {
      to.at(x)[lane] = weighted_sum<float>(taps, [&](int tap) { return *at(x, tap); });
    }
  }

  /// Makes a vector of lines from `line` on, which is the tile's `tile_line`.
  HWY_NOINLINE void filter_along(int kind, const std::array<Filtered, kComponents>& filtered,
                                 int line, int tile_line, Span places) const {
    const Resample::Sites& sites = step_.sites[kind];
    const auto lines = hn::Iota(FloatLanes(), static_cast<float>(line));
    const auto is_before = [&](int limit) HWY_ATTR {
      return hn::Lt(lines, hn::Set(FloatLanes(), static_cast<float>(limit)));
    };
    const auto has_picture = hn::AndNot(is_before(sites.lines.begin), is_before(sites.lines.end));
    const float missing = step_.alpha.carried ? 0 : static_cast<float>(step_.out[kAlpha].max);

    for (int place = places.begin; place < places.end; ++place) {
      const bool shown = sites.places.contains(place);
      const auto filter = [&](int index) HWY_ATTR {
        const Taps& along = sites.sources[index].along;
        if (!shown || !sites.sources[index].is_used()) {
          return Floats::all(0);
        }
        const Taps::Column taps = along.of(tables_, place);
        const float* from = filtered[index].at(taps.first);
        const auto load = [&](int tap)
                              HWY_ATTR { return Floats::load(from + (tap * along.step * kLanes)); };
        if (!step_.is_in_integers()) {
          return weighted_sum<Floats>(taps, load);
        }
        const auto sum = integer_sum(along.pairs_of(tables_, place), 0, [&](int tap) HWY_ATTR {
          return hn::BitCast(IntLanes(), load(tap).lanes);
        });
        return level_of_sum(Floats{hn::ConvertTo(FloatLanes(), sum)}, sites.sources[index].unit);
      };
      const auto put = [&](int index, Floats level, float border) HWY_ATTR {
        if (!step_.makes(kind, index)) {
          return;
        }
        const Floats around = Floats::all(border);
        const Vector levels = stored_as(
            step_.out.type,
            shown ? Floats{hn::IfThenElse(has_picture, level.lanes, around.lanes)} : around,
            max_of(step_.out[index]));
        std::uint32_t* tile = levels_ + (index * kTileLevels);
        const int at = place - places.begin;
        if (step_.transposed) {
          hn::StoreU(levels, Lanes32(), tile + (at * size_.width) + tile_line);
        } else {
          hn::ScatterIndex(levels, Lanes32(), tile + (tile_line * size_.width) + at,
                           every(size_.width));
        }
      };
      const Colour<Floats> colour = step_.matrix(Colour{filter(0), filter(1), filter(2)});
      put(0, colour.first, step_.border.first);
      put(1, colour.second, step_.border.second);
      put(2, colour.third, step_.border.third);
      put(kAlpha, (filter(kAlpha) * step_.alpha.gain) + missing, step_.border_alpha);
    }
  }

  const Job<Resample>& job_;
  const Resample& step_;
  const void* tables_;
  TileSize size_;
  std::uint32_t* levels_;
  float* lines_;
};

void run_resample(const Job<Resample>& job, Workspace workspace) {
  TileResampler(job, workspace).run();
}

std::size_t resample_scratch(const Resample& step) {
  return (kComponents * kTileLevels) + (step.scratch_pitch * kLanes);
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
