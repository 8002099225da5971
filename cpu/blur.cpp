// Blur, a tile and a component at a time.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/steps/blur_grid.hpp"
#include "cpu/blur_grid.hpp"
#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/blur.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/batch-inl.hpp"
#include "cpu/opacity-inl.hpp"
#include "cpu/writer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

constexpr int kTileWidth = 512;
constexpr int kTileHeight = 32;
/// With room for the vectors that overshoot.
constexpr int kLevelPitch = kTileWidth + (4 * kLanes);
constexpr int kTileLevels = kLevelPitch * kTileHeight;

/// Of a tile's row with all that it needs on both sides.
int source_pitch(const Blur& step) {
  const int reach = step.is_coarse() ? 0 : step.of_pixels.across.radius;
  return round_up(kTileWidth + (2 * reach), Batch::kSamples) + kLanes;
}

/// How many such rows there are. Each layer takes one for each of a tile's rows of nodes.
int source_rows(const Blur& step) {
  return step.is_coarse() ? 1 + (step.layers() * (kTileHeight + 3) * step.fields)
                          : kTileHeight + (2 * step.of_pixels.down.radius * step.fields);
}

/// Which weights the samples of a tile have.
struct Needs {
  bool plain = true;
  bool weighed = false;
};

class TileBlurrer {
 public:
  /// `layers` is how many of a grid's are needed.
  TileBlurrer(const Job<Blur>& job, const Rect& patch, int layers, float* scratch)
      : job_(job),
        step_(job.step),
        patch_(patch),
        layers_(layers),
        pitch_(source_pitch(step_)),
        levels_(reinterpret_cast<std::uint32_t*>(scratch)),
        line_(scratch + (kComponents * kTileLevels)),
        source_(line_ + pitch_),
        reciprocals_(source_ + (source_rows(step_) * pitch_)),
        alphas_(reciprocals_ + kTileLevels) {
    std::fill_n(line_, pitch_, 0.0F);
  }

  void blur_patch() {
    for (int y = patch_.y; y < patch_.bottom(); y += kTileHeight) {
      for (int x = patch_.x; x < patch_.right(); x += kTileWidth) {
        blur(shared_part({x, y, kTileWidth, kTileHeight}, patch_));
      }
    }
  }

 private:
  void blur(const Rect& tile) {
    tile_ = tile;
    if (!touches_region()) {
      copy();
      return;
    }
    for (int index = 0; index < kComponents; ++index) {
      if (step_.stored[index].exists()) {
        make_component(index);
      }
    }
    for (int row = 0; row < tile.height; ++row) {
      LevelRows rows{};
      for (int index = 0; index < kComponents; ++index) {
        rows[index] = levels_of(index, row >> step_.stored[index].shift_y);
      }
      write_row(step_.stored, rows, job_.out, tile.x, tile.y + row, tile.width);
    }
  }

  /// A component's samples in the tile.
  [[nodiscard]] Rect samples_of(const Component& component) const {
    return {tile_.x >> component.shift_x, tile_.y >> component.shift_y,
            component.columns(tile_.width), component.rows(tile_.height)};
  }
  [[nodiscard]] std::uint32_t* levels_of(int index, int tile_row) const {
    return levels_ + (index * kTileLevels) + (tile_row * kLevelPitch);
  }
  void read(const Component& component, Span columns, int row, float* to) const {
    read_row(step_.stored, component, job_.in[component.plane].at(0, row), columns.begin,
             columns.size(), to);
  }

  /// Interlaced chroma may cover a row of pixels that is in the next tile.
  [[nodiscard]] bool touches_region() const {
    for (const Component& component : {step_.stored[0], step_.stored[1]}) {
      const Rect samples = samples_of(component);
      for (int row = samples.y; row < samples.bottom(); ++row) {
        for (int x = tile_.x; x < tile_.right(); x += RegionMask::kPixelsInWord) {
          if (step_.region_bits(component, x, row) != 0) {
            return true;
          }
        }
      }
    }
    return false;
  }

  void copy() const {
    std::array<bool, kMaxPlanes> copied{};
    // Chroma first, since its texels are the wider ones where it shares a plane with luma.
    for (const int index : {1, 2, 0, kAlpha}) {
      const Component& component = step_.stored[index];
      if (!component.exists() || std::exchange(copied[component.plane], true)) {
        continue;
      }
      const Rect samples = samples_of(component);
      for (int row = samples.y; row < samples.bottom(); ++row) {
        std::memcpy(job_.out[component.plane].at(samples.x * component.step, row),
                    job_.in[component.plane].at(samples.x * component.step, row),
                    samples.width * component.step);
      }
    }
    // The last pair has room for a pixel too many, which the writers make a copy of the last.
    if (step_.stored.arrangement == Arrangement::pairs && tile_.right() % 2 == 1) {
      const Component& luma = step_.stored[0];
      const int bytes = step_.stored[1].step / 2;
      for (int row = tile_.y; row < tile_.bottom(); ++row) {
        std::uint8_t* last = job_.out[0].at(((tile_.right() - 1) * bytes) + (luma.bit / 8), row);
        std::memcpy(last + bytes, last, bytes / 2);
      }
    }
  }

  void make_component(int index) {
    const Rect samples = samples_of(step_.stored[index]);
    if (index == kAlpha) {
      keep_the_rest(index, samples);
      return;
    }
    if (step_.mode == BlurMode::fill) {
      std::fill_n(levels_of(index, 0), kTileLevels, step_.fill[index] << step_.shift);
    } else if (step_.is_coarse()) {
      enlarge(index, samples);
    } else {
      blur_finely(index, samples);
    }
    if (!step_.region.has_all) {
      keep_the_rest(index, samples);
    }
  }

  HWY_NOINLINE void keep_the_rest(int index, const Rect samples) {
    const Component component = step_.stored[index];
    const Vector own_bits = splat(component.shift_x > 0 ? 3 : 1)
                            << hn::ShiftLeftSame(hn::Iota(Lanes32(), 0), component.shift_x);
    for (int row = samples.y; row < samples.bottom(); ++row) {
      read(component, {samples.x, samples.right()}, row, line_);
      std::uint32_t* levels = levels_of(index, row - samples.y);
      for (int x = 0; x < samples.width; x += kLanes) {
        const unsigned bits =
            index == kAlpha ? 0
                            : step_.region_bits(component, tile_.x + (x << component.shift_x), row);
        const auto is_kept = hn::Eq(hn::And(splat(bits), own_bits), splat(0));
        const Vector stored = quantise(Floats::load(line_ + x), max_of(component));
        hn::StoreU(hn::IfThenElse(is_kept, stored, load_levels(levels, x)), Lanes32(), levels + x);
      }
    }
  }

  /// Gives a row of `source_` what `read(inside, to)` does, and 0 outside the picture.
  template <class Read>
  HWY_INLINE void read_padded(const Component& component, Span columns, int row, float* start,
                              const Read& read) const {
    const Span inside = columns.within({0, component.columns(step_.width)});
    float* end = start;
    if (row >= 0 && row < component.rows(step_.height)) {
      float* const first = std::fill_n(start, inside.begin - columns.begin, 0.0F);
      end = first + inside.size();
      Floats::all(0).store(end);
      read(inside, first);
    }
    std::fill(end, start + pitch_, 0.0F);
  }

  /// These samples, less the middle level. If `Weighed`, each is times its place in `alphas_`.
  template <bool Weighed = false>
  void read_centred(const Component& component, Span columns, int row, float* start) const {
    read_padded(component, columns, row, start, [&](Span inside, float* first) HWY_ATTR {
      const Floats middle = Floats::all(step_.middle);
      const std::ptrdiff_t to_alphas = alphas_ - source_;
      read(component, inside, row, first);
      for (float* at = first; at < first + inside.size(); at += kLanes) {
        const Floats centred = Floats::load(at) - middle;
        (Weighed ? centred * Floats::load(at + to_alphas) : centred).store(at);
      }
    });
  }

  /// A tile's rows are too short for the processor to see the next one coming.
  void prefetch(const Component& component, const Rect& samples, int row) const {
    if (row < component.rows(step_.height)) {
      const std::uint8_t* bytes = job_.in[component.plane].at(samples.x * component.step, row);
      for (int byte = 0; byte < samples.width * component.step; byte += 64) {
        hwy::Prefetch(bytes + byte);
      }
    }
  }

  void blur_finely(int index, const Rect& samples) {
    const Component& component = step_.stored[index];
    if (step_.opacity.weighs() && (index == 0 || (index == 1 && component.shift_x > 0))) {
      const auto [columns, rows] = step_.window_of(component, samples);
      const OpacityReader reader(step_.opacity, step_.stored, job_.in);
      needs_ = reader.coverage(step_.opacity.pixels_of(component, columns, rows)) == Coverage::mixed
                   ? blur_alpha(reader, component, samples)
                   : Needs{};
    }
    if (needs_.plain) {
      step_.max == 255 ? blur_plain<true>(index, samples) : blur_plain<false>(index, samples);
    }
    if (needs_.weighed) {
      blur_weighed(index, samples);
    }
  }

  /// The Gaussian of a component's samples, from rows that `read(columns, row, to)` puts in
  /// `window`. It calls `finish(row, x, blurred, own)` for each vector, from the tile's corner.
  template <bool Bytes, class Read, class Finish>
  HWY_INLINE void convolve(const Blur& step, const Component& component, const Rect& samples,
                           float* window, const Read& read, const Finish& finish) const {
    const auto [across, down] = step.kernels_for(component);
    const int reach = down.radius * step.fields;
    const Span columns = step.window_of(component, samples)[0];
    for (int row = 0; row < 2 * reach; ++row) {
      read(columns, samples.y - reach + row, window + (row * pitch_));
    }
    std::array<float, kTileWidth> scales{};
    std::copy_n(across.scales.in(step.tables, samples.x), samples.width, scales.begin());

    const std::ptrdiff_t field_pitch = pitch_ * step.fields;
    float* const line = line_;
    for (int row = 0; row < samples.height; ++row) {
      // Only now, so that the rows in use stay in the nearest cache.
      read(columns, samples.y + row + reach, window + ((row + (2 * reach)) * pitch_));
      prefetch(component, samples, samples.y + row + reach + 1);
      const float* const source = window + ((row + reach) * pitch_);
      const Floats scale = Floats::all(*down.scales.in(step.tables, samples.y + row));
      for (int x = 0; x < columns.size(); x += Batch::kSamples) {
        const auto [sums] = step.sums<1, Batch, Bytes>(
            down, [&](int tap) HWY_ATTR { return Batch::load(source + x + (tap * field_pitch)); });
        for (int vector = 0; vector < Batch::kVectors; ++vector) {
          (sums.vectors[vector] * scale).store(line + x + (vector * kLanes));
        }
      }
      for (int first = 0; first < samples.width; first += Batch::kSamples) {
        const auto [sums] = step.sums<1, Batch>(across, [&](int tap) HWY_ATTR {
          return Batch::load(line + first + across.radius + tap);
        });
#pragma GCC unroll 4
        for (int vector = 0; vector < Batch::kVectors; ++vector) {
          const int x = first + (vector * kLanes);
          finish(row, x, sums.vectors[vector] * Floats::load(&scales[x]),
                 Floats::load(source + x + across.radius));
        }
      }
    }
  }

  /// As it is stored. `own` and `blurred` are less the middle level.
  static HWY_INLINE Vector level_for(const Blur& step, const Floats& own, const Floats& blurred) {
    const Floats level =
        step.mode == BlurMode::sharpen ? step.sharpened(own, blurred) : blurred + step.middle;
    const Floats max = Floats::all(static_cast<float>(static_cast<int>(step.max)));
    return hn::ShiftLeftSame(quantise(level, max), step.shift);
  }

  template <bool Bytes>
  HWY_NOINLINE HWY_FLATTEN void blur_plain(int index, const Rect samples) {
    const Blur step = step_;
    const Component component = step.component(index);
    std::uint32_t* const levels = levels_of(index, 0);
    convolve<Bytes>(
        step, component, samples, source_,
        [&](Span columns, int row, float* to)
            HWY_ATTR { read_centred(component, columns, row, to); },
        [&](int row, int x, const Floats& blurred, const Floats& own) HWY_ATTR {
          hn::StoreU(level_for(step, own, blurred), Lanes32(), levels + (row * kLevelPitch) + x);
        });
  }

  /// Fills `alphas_` and `reciprocals_`, for the components with such samples.
  HWY_NOINLINE HWY_FLATTEN Needs blur_alpha(const OpacityReader& reader, const Component component,
                                            const Rect samples) {
    const Blur step = step_;
    const auto full = static_cast<float>(Opacity::full(step.stored, component));
    float* const reciprocals = reciprocals_;
    Floats least = Floats::all(1);
    Floats most = Floats::all(0);
    convolve<false>(
        step, component, samples, alphas_,
        [&](Span columns, int row, float* start) HWY_ATTR {
          read_padded(component, columns, row, start, [&](Span inside, float* to) HWY_ATTR {
            reader.read(component, inside, row, to);
          });
        },
        [&](int row, int x, const Floats& blurred, const Floats& /*own*/) HWY_ATTR {
          const Floats reciprocal = step.reciprocal(blurred, full);
          reciprocal.store(reciprocals + (row * kLevelPitch) + x);
          const auto inside = hn::FirstN(FloatLanes(), std::max(samples.width - x, 0));
          least = {hn::IfThenElse(inside, lesser(least, reciprocal).lanes, least.lanes)};
          most = greater(most, reciprocal);
        });
    return {.plain = !hn::AllFalse(FloatLanes(), is_plain(least)),
            .weighed = !hn::AllTrue(FloatLanes(), is_plain(most))};
  }

  /// Leaves the samples whose weights are plain.
  HWY_NOINLINE HWY_FLATTEN void blur_weighed(int index, const Rect samples) {
    const Blur step = step_;
    const Component component = step.component(index);
    std::uint32_t* const levels = levels_of(index, 0);
    const float* const reciprocals = reciprocals_;
    std::array<float, kTileWidth> own{};
    convolve<false>(
        step, component, samples, source_,
        [&](Span columns, int row, float* to)
            HWY_ATTR { read_centred<true>(component, columns, row, to); },
        [&](int row, int x, const Floats& blurred, const Floats& /*own*/) HWY_ATTR {
          if (x == 0 && step.mode == BlurMode::sharpen) {
            read(component, {samples.x, samples.right()}, samples.y + row, own.data());
          }
          const int at = (row * kLevelPitch) + x;
          const Floats reciprocal = Floats::load(reciprocals + at);
          const Vector level =
              level_for(step, Floats::load(&own[x]) + -step.middle, blurred * reciprocal);
          hn::StoreU(hn::IfThenElse(hn::RebindMask(Lanes32(), is_plain(reciprocal)),
                                    load_levels(levels, at), level),
                     Lanes32(), levels + at);
        });
  }

  /// Gives each of these rows of nodes a line in `lines` for each layer, with a value for each of
  /// `columns`.
  void enlarge_along(const BlurGrid& grid, Span columns, Span nodes, float* lines) const {
    std::array<std::int32_t, kTileWidth> first{};
    std::array<std::array<float, kTileWidth>, 3> weights{};
    for (int x = 0; x < columns.size(); ++x) {
      const CellAxis::Place place = grid.place_across(columns.begin + x);
      first[x] = place.node - grid.columns.begin;
      for (int later = 0; later < 3; ++later) {
        weights[later][x] = place.weights[later];
      }
    }
    const bool smooth = grid.across.smooth;
    for (int line = 0; line < nodes.size() * layers_; ++line, lines += pitch_) {
      const float* row =
          grid.result(grid.columns.begin, nodes.begin + (line / layers_), line % layers_);
      for (int x = 0; x < columns.size(); x += kLanes) {
        const auto node = [&](int later) HWY_ATTR {
          return Floats{
              hn::GatherIndex(FloatLanes(), row + later, hn::LoadU(IntLanes(), &first[x]))};
        };
        const std::array own{Floats::load(&weights[0][x]), Floats::load(&weights[1][x]),
                             Floats::load(&weights[2][x])};
        (smooth ? CellAxis::between(own, node) : node(0)).store(lines + x);
      }
    }
  }

  /// Samples that the grid does not reach are outside the region.
  HWY_NOINLINE HWY_FLATTEN void enlarge(int index, const Rect samples) {
    const Blur step = step_;
    const Component component = step.component(index);
    const BlurGrid grid(step, index, patch_);
    const Span columns = grid.sample_columns.within({samples.x, samples.right()});
    const Span rows = grid.sample_rows.within({samples.y, samples.bottom()});
    if (columns.size() == 0 || rows.size() == 0) {
      return;
    }
    const Span nodes = grid.down.nodes_around(rows);
    const int layers = layers_;
    const std::ptrdiff_t pitch = pitch_;
    const float* const own = source_;
    float* const lines = source_ + pitch;
    enlarge_along(grid, columns, nodes, lines);

    for (int row = rows.begin; row < rows.end; ++row) {
      std::uint32_t* const levels = levels_of(index, row - samples.y) + (columns.begin - samples.x);
      const CellAxis::Place place = grid.place_down(row);
      const float* const first = lines + ((place.node - nodes.begin) * layers * pitch);
      if (step.mode == BlurMode::sharpen) {
        read_centred(component, columns, row, source_);
      }
      for (int x = 0; x < columns.size(); x += kLanes) {
        const auto enlarged = [&](int layer) HWY_ATTR {
          const auto line = [&](int later) HWY_ATTR {
            return Floats::load(first + (((later * step.fields * layers) + layer) * pitch) + x);
          };
          return grid.down.smooth ? CellAxis::between(place.weights, line) : line(0);
        };
        const Floats blurred = layers > 1 ? grid.weighed<Floats>(enlarged) : enlarged(0);
        hn::StoreU(level_for(step, Floats::load(own + x), blurred), Lanes32(), levels + x);
      }
    }
  }

  const Job<Blur>& job_;
  const Blur& step_;
  Rect patch_;
  int layers_;
  int pitch_;
  std::uint32_t* levels_;
  float* line_;
  float* source_;
  // Only where a Gaussian weighs by alpha.
  float* reciprocals_;
  float* alphas_;  ///< Laid out as `source_`.
  Rect tile_;
  Needs needs_;
};

/// Any grids come first in the scratch memory. Their lines and the tiles take turns with the rest.
void run_blur(const Job<Blur>& job) {
  float* const rest = job.step.scratch + job.step.floats_of_grids();
  for_each_patch(job.step, job.area, [&](const Rect& patch) HWY_ATTR {
    const int layers = job.step.is_coarse() ? make_grids(job, patch, rest) : 0;
    TileBlurrer(job, patch, layers, rest).blur_patch();
  });
}

std::size_t blur_scratch(const Blur& step) {
  const int source = source_rows(step) * source_pitch(step);
  const std::size_t tile = (kComponents * kTileLevels) + source_pitch(step) + source + kTileLevels +
                           (step.opacity.weighs() && !step.is_coarse() ? source : 0);
  return step.is_coarse() ? step.floats_of_grids() + std::max(tile, grid_lines_floats(step)) : tile;
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

/// Each band has grids of its own, so they are kept small. Patches of this size are whole tiles.
constexpr int kCellsInPatch = 512;

HWY_EXPORT(run_blur);
HWY_EXPORT(blur_scratch);

void run(const Blur& step, const Task& task) {
  HWY_DYNAMIC_DISPATCH(run_blur)(task.job(in_patches(step, kCellsInPatch)));
}

std::size_t scratch_floats(const Blur& step) {
  return HWY_DYNAMIC_DISPATCH(blur_scratch)(in_patches(step, kCellsInPatch));
}

}  // namespace cudafilters::cpu
#endif
