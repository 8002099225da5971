// Reweigh, a tile at a time. Filtering down takes a vector of columns, and filtering along a vector
// of lines, as in Resample.
#include <algorithm>
#include <array>
#include <cstdint>

#include "core/image/write_level.hpp"
#include "core/steps/reweigh.hpp"
#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reweigh.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/opacity-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

/// A tile has this many places, and a vector of lines.
constexpr int kReweighedPlaces = 128;
constexpr int kColumnsAtOnce = 128;
/// A column of a tile, filtered down: a vector for each of Premultiplied's numbers.
constexpr int kColumnVectors = kComponents + 2;
constexpr int kColumnFloats = kColumnVectors * kLanes;

class TileReweigher {
 public:
  TileReweigher(const Job<Reweigh>& job, Workspace workspace, const Reweigh::Sites& sites)
      : job_(job),
        step_(job.step),
        sites_(sites),
        opacities_(step_.opacity, step_.in, job.in),
        tables_(workspace.tables),
        scratch_(workspace.scratch) {}

  void run() {
    const Span all = step_.lines_in(sites_, job_.area);
    for (int line = all.begin; line < all.end; line += kLanes) {
      for (int place = sites_.places.begin; place < sites_.places.end; place += kReweighedPlaces) {
        const Span lines = Span{line, line + kLanes}.within(all);
        const Span places = Span{place, place + kReweighedPlaces}.within(sites_.places);
        if (opacities_.coverage(step_.window_of(tables_, sites_, lines, places)) ==
            Coverage::mixed) {
          make_tile(lines, places);
        }
      }
    }
  }

 private:
  /// One source of a tile, filtered down.
  struct Filtered {
    Span columns;
    float* floats = nullptr;

    [[nodiscard]] float* at(int column) const {
      return floats + ((column - columns.begin) * kColumnFloats);
    }
  };

  void make_tile(Span lines, Span places) {
    std::array<Filtered, Reweigh::kKinds> filtered{};
    float* memory = scratch_;
    for (int kind = 0; kind < Reweigh::kKinds; ++kind) {
      if (sites_.sources[kind].outputs == 0) {
        continue;
      }
      const Span columns = sites_.sources[kind].along.reach(tables_, places);
      filtered[kind] = {columns, memory};
      memory += round_up(columns.size(), kLanes) * kColumnFloats;
      if (lines.size() < kLanes) {
        std::fill(filtered[kind].floats, memory, 0.0F);
      }
      for (int x = columns.begin; x < columns.end; x += kColumnsAtOnce) {
        for (int line = lines.begin; line < lines.end; ++line) {
          filter_down(kind, line, Span{x, x + kColumnsAtOnce}.within(columns),
                      filtered[kind].at(x) + (line - lines.begin));
        }
      }
    }
    for (int place = places.begin; place < places.end; ++place) {
      filter_along(filtered, lines, place);
    }
  }

  /// Fills `row_` with the samples of one kind.
  void read(int kind, Span columns, int row) {
    if (step_.sideways || step_.in.type != SampleType::whole) {
      read_one_by_one(kind, columns, row);
      return;
    }
    for (int index = 0; index < 3; ++index) {
      if (const Component& own = step_.in[index]; step_.is_of_kind(index, kind)) {
        read_row(step_.in, own, job_.in[own.plane].at(0, row), columns.begin, columns.size(),
                 row_[index].data());
      }
    }
    opacities_.read(step_.in[kind], columns, row, row_[kAlpha].data());
  }

  HWY_NOINLINE void read_one_by_one(int kind, Span columns, int row) {
    for (int x = columns.begin; x < columns.end; ++x) {
      for (int index = 0; index < 3; ++index) {
        row_[index][x - columns.begin] =
            step_.is_of_kind(index, kind) ? step_.level(job_.in, index, x, row) : 0;
      }
      row_[kAlpha][x - columns.begin] = step_.alpha(job_.in, kind, x, row);
    }
  }

  HWY_NOINLINE HWY_FLATTEN void filter_down(int kind, int line, Span columns, float* to) {
    const Taps& down = sites_.sources[kind].down.taps;
    const Taps::Column taps = down.of(tables_, line);
    const int vectors = divide_up(columns.size(), kLanes);
    std::array<TapSum<Floats>, kColumnsAtOnce / kLanes> sums;
    for (int tap = 0; tap < taps.count; ++tap) {
      read(kind, columns, taps.first + (tap * down.step));
      const float weight = taps.weights[tap * taps.pitch];
      for (int vector = 0; vector < vectors; ++vector) {
        const auto load = [&](int index)
                              HWY_ATTR { return Floats::load(&row_[index][vector * kLanes]); };
        sums[vector].add(
            tap, Premultiplied<Floats>::of({load(0), load(1), load(2)}, load(kAlpha), weight));
      }
    }
    const auto places = hn::Mul(hn::Iota(IntLanes(), 0), hn::Set(IntLanes(), kColumnFloats));
    for (int vector = 0; vector < vectors; ++vector) {
      const Premultiplied<Floats> total = sums[vector].total();
      const auto& [first, second, third, alpha] = total.sums;
      const std::array<Floats, kColumnVectors> numbers{first, second,      third,
                                                       alpha, total.least, total.most};
      for (int index = 0; index < kColumnVectors; ++index) {
        hn::ScatterIndex(numbers[index].lanes, FloatLanes(),
                         to + (((vector * kColumnFloats) + index) * kLanes), places);
      }
    }
  }

  HWY_NOINLINE HWY_FLATTEN void filter_along(const std::array<Filtered, Reweigh::kKinds>& filtered,
                                             Span lines, int place) const {
    Reweigh::Sample<Floats> sample;
    for (int kind = 0; kind < Reweigh::kKinds; ++kind) {
      const Reweigh::Source& source = sites_.sources[kind];
      if (source.outputs == 0) {
        continue;
      }
      const Taps::Column taps = source.along.taps.of(tables_, place);
      TapSum<Floats> sum;
      sum.add({0, taps.count}, [&](int tap) HWY_ATTR {
        const float* from = filtered[kind].at(taps.first + (tap * source.along.taps.step));
        const auto load = [&](int index) HWY_ATTR { return Floats::load(from + (index * kLanes)); };
        return Premultiplied<Floats>{{load(0), load(1), load(2), load(kAlpha)},
                                     load(kComponents),
                                     load(kComponents + 1)} *
               taps.weights[tap * taps.pitch];
      });
      step_.add(sample, kind, source.outputs, sum.total());
    }
    for (int output = 0; output < 3; ++output) {
      if (const Floats weighs = sample.weighs(output);
          !hn::AllTrue(FloatLanes(), is_plain(weighs))) {
        write(step_.out[output], step_.matrix.rows[output](sample.colour), weighs, lines, place);
      }
    }
  }

  /// Leaves the lines where `weighs` is 0.
  HWY_INLINE void write(const Component component, const Floats& levels, const Floats& weighs,
                        Span lines, int place) const {
    std::array<float, kLanes> is_weighed{};
    std::array<std::uint32_t, kLanes> whole{};
    weighs.store(is_weighed.data());
    hn::StoreU(stored_as(step_.out.type, levels, max_of(component)), Lanes32(), whole.data());
    const Plane plane = job_.out[component.plane];
    const bool transposed = step_.transposed;
    for (int line = lines.begin; line < lines.end; ++line) {
      if (is_weighed[line - lines.begin] != 0) {
        write_level(step_.out, component, plane.at(0, transposed ? place : line),
                    transposed ? line : place, whole[line - lines.begin]);
      }
    }
  }

  alignas(Floats) std::array<std::array<float, kColumnsAtOnce>, kComponents> row_{};
  const Job<Reweigh>& job_;
  const Reweigh& step_;
  const Reweigh::Sites& sites_;
  OpacityReader opacities_;
  const void* tables_;
  float* scratch_;
};

void run_reweigh(const Job<Reweigh>& job, Workspace workspace) {
  for (const Reweigh::Sites& sites : job.step.sites) {
    TileReweigher(job, workspace, sites).run();
  }
}

std::size_t reweigh_scratch(const Reweigh& step) {
  return static_cast<std::size_t>(step.most_columns + (Reweigh::kKinds * kLanes)) * kColumnFloats;
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

HWY_EXPORT(run_reweigh);
HWY_EXPORT(reweigh_scratch);

void run(const Reweigh& step, const Task& task) {
  HWY_DYNAMIC_DISPATCH(run_reweigh)(task.job(step), task.workspace);
}

std::size_t scratch_floats(const Reweigh& step) {
  return HWY_DYNAMIC_DISPATCH(reweigh_scratch)(step);
}

}  // namespace cudafilters::cpu
#endif
