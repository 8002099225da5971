// PixelMap: two rows at a time, in strips that stay in the first cache.
#include <algorithm>
#include <array>
#include <cstdint>
#include <variant>

#include "core/steps/pixel_map.hpp"
#include "cpu/map_bytes.hpp"
#include "cpu/prefetch.hpp"
#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/map_pixels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/reader-inl.hpp"
#include "cpu/writer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

/// Whole texels of every format, and whole vectors.
constexpr int kStripWidth = 288;
/// Room on either side for neighbours, and for the vectors that overshoot.
constexpr int kMargin = 40;
constexpr int kRows = PixelMap::kPatchHeight;

template <class Sample>
class Line {
 public:
  [[nodiscard]] Sample* at(int x) { return samples_.data() + kMargin + x; }

 private:
  // Zeroed, since what overshoots must be a finite number for a weight of 0 to cancel it.
  alignas(Floats) std::array<Sample, kStripWidth + (2 * kMargin)> samples_{};
};

class StripMapper {
 public:
  explicit StripMapper(const Job<PixelMap>& job) : job_(job), step_(job.step) {
    const Floats opaque = max_of(step_.out[kAlpha]);
    for (Line<std::uint32_t>& line : levels_[kAlpha]) {
      std::fill_n(line.at(0), kStripWidth, hn::GetLane(stored_as(step_.out.type, opaque, opaque)));
    }
  }

  template <class Function>
  void map(const Function& function, int x, int y) {
    x_ = x;
    y_ = y;
    width_ = std::min(kStripWidth, step_.window.width - x);
    lead_ = step_.gathers_from_before && x > 0 ? PixelMap::kPatchWidth : 0;
    prefetch_below();
    read_pixels(0);
    if (step_.reads_colour) {
      read_colour(1);
      read_colour(2);
    }
    if (step_.reads_alpha()) {
      read_pixels(kAlpha);
    }
    if (step_.backdrop.shows) {
      lay_over_backdrop();
    }
    if (step_.keeps_chroma_columns) {
      map_apart(function);
    } else if (step_.out.is_subsampled()) {
      map_and_gather(function);
    } else {
      map_each(function);
    }
    if (step_.alpha.carried) {
      carry_alpha();
    }
    for (int row = 0; row < std::min(kRows, step_.window.height - y); ++row) {
      write_row(step_.out,
                {levels_[0][row].at(0), levels_[1][row].at(0), levels_[2][row].at(0),
                 levels_[kAlpha][row].at(0)},
                job_.out, x, y + row, width_);
    }
  }

 private:
  /// The processor's own prefetcher loses track between the stages, each of which then waits.
  void prefetch_below() const {
    const auto prefetch = [&](const Layout& layout, const auto& planes, int x, int y) {
      for (int index = 0; index < 3 && layout.arrangement != Arrangement::v210; ++index) {
        const Component& component = layout[index];
        // A job lacks the planes that it does not read.
        if (!component.exists() || planes[component.plane].data == nullptr ||
            (index > 0 && component.plane == layout[index - 1].plane)) {
          continue;
        }
        const int bytes = component.columns(width_) * component.step;
        for (int row = 0; row < kRows >> component.shift_y; ++row) {
          const std::uint8_t* first = planes[component.plane].at(
              (x >> component.shift_x) * component.step, (y >> component.shift_y) + row);
          for (int byte = 0; byte < bytes; byte += kCacheLineBytes) {
            __builtin_prefetch(first + byte);
            asm volatile("");  // Or GCC drops the loop, as having no effect.
          }
        }
      }
    };
    if (y_ + (3 * kRows) <= step_.window.height) {
      prefetch(step_.in, job_.in, step_.window.x + x_, step_.window.y + y_ + (2 * kRows));
      prefetch(step_.out, job_.out, x_, y_ + kRows);
    }
  }

  /// `row` is the component's own. It counts from the window's first, and is kept inside it.
  [[nodiscard]] const std::uint8_t* row_of(const Component& component, int row) const {
    const Rect& window = step_.window;
    return job_.in[component.plane].at(
        0, (window.y >> component.shift_y) + std::clamp(row, 0, component.rows(window.height) - 1));
  }

  [[nodiscard]] int first_column(const Component& component) const {
    return (step_.window.x + x_) >> component.shift_x;
  }

  /// `columns` count from the strip's first.
  void read(const Component& component, Span columns, int row, Line<float>& line) const {
    read_row(step_.in, component, row_of(component, row), first_column(component) + columns.begin,
             columns.size(), line.at(columns.begin));
  }

  void read_pixels(int index) {
    for (int row = 0; row < kRows; ++row) {
      read(step_.in[index], {-lead_, width_}, y_ + row, in_[index][row]);
    }
  }

  void read_colour(int index) {
    const Component& component = step_.in[index];
    if (component.shift_x == 0) {
      read_pixels(index);
      return;
    }
    const int first = x_ >> component.shift_x;
    const int reach = step_.spreads_across ? 1 : 0;
    const Span blocks{-(lead_ >> component.shift_x), component.columns(width_)};
    const Span columns = Span{blocks.begin - reach, blocks.end + reach}.within(
        {-first, component.columns(step_.window.width) - first});
    auto& rows = step_.keeps_chroma_columns ? in_[index] : blocks_;
    if (step_.spreads_down) {
      spread_down(component, columns, rows);
    } else {
      for (int row = 0; row < kRows; ++row) {
        read(component, columns, (y_ + row) >> component.shift_y, rows[row]);
      }
    }
    for (int row = 0; row < kRows && !step_.keeps_chroma_columns; ++row) {
      *rows[row].at(columns.begin - 1) = *rows[row].at(columns.begin);
      *rows[row].at(columns.end) = *rows[row].at(columns.end - 1);
      if (component.shift_x == 1) {
        spread_across<1>(blocks, rows[row], in_[index][row]);
      } else {
        spread_across<2>(blocks, rows[row], in_[index][row]);
      }
    }
  }

  void spread_down(const Component& component, Span columns, std::array<Line<float>, kRows>& rows) {
    const auto spread_rows =
        [shares = step_.down, upper = rows[0].at(columns.begin), lower = rows[1].at(columns.begin)](
            std::ptrdiff_t x, Floats before, Floats own, Floats after) HWY_ATTR {
          shares[0](own, before - own, after - own).store(upper + x);
          shares[1](own, before - own, after - own).store(lower + x);
        };
    const std::array from{row_of(component, (y_ / 2) - 1), row_of(component, y_ / 2),
                          row_of(component, (y_ / 2) + 1)};
    const int first = first_column(component) + columns.begin;
    const auto read_vectors = [=](const auto reader) HWY_ATTR {
      for_each_vector(columns.size(), [=](std::ptrdiff_t x) HWY_ATTR {
        spread_rows(x, Floats::of(reader(from[0], first + x)),
                    Floats::of(reader(from[1], first + x)), Floats::of(reader(from[2], first + x)));
      });
    };
    if (columns.size() < kLanes || !with_vector_reader(step_.in, component, read_vectors)) {
      for (int x = 0; x < columns.size(); ++x) {
        const auto level = [&](int row) HWY_ATTR {
          return Floats::of(splat(read_level(step_.in, component, from[row], first + x)));
        };
        spread_rows(x, level(0), level(1), level(2));
      }
    }
  }

  template <int Shift>
  void spread_across(Span blocks, Line<float>& from, Line<float>& to) const {
    const auto shares = step_.across;
    const bool cosited = Shift == 1 && step_.is_cosited();
    for (int x = blocks.begin; x < blocks.end; x += kLanes) {
      const Floats own = Floats::load(from.at(x));
      const Floats after = Floats::load(from.at(x + 1));
      const auto pixel = [&](int column) HWY_ATTR {
        return shares[column](own, Floats::load(from.at(x - 1)) - own, after - own).lanes;
      };
      if (cosited) {
        hn::StoreInterleaved2(own.lanes, shares[1](own, after - own).lanes, FloatLanes(),
                              to.at(2 * x));
      } else if constexpr (Shift == 1) {
        hn::StoreInterleaved2(pixel(0), pixel(1), FloatLanes(), to.at(2 * x));
      } else {
        hn::StoreInterleaved4(pixel(0), pixel(1), pixel(2), pixel(3), FloatLanes(), to.at(4 * x));
      }
    }
  }

  HWY_INLINE Colour<Floats> colour_at(int row, int x) {
    return {Floats::load(in_[0][row].at(x)), Floats::load(in_[1][row].at(x)),
            Floats::load(in_[2][row].at(x))};
  }

  HWY_NOINLINE void lay_over_backdrop() {
    const Backdrop backdrop = step_.backdrop;
    const std::array own{backdrop.colour.first, backdrop.colour.second, backdrop.colour.third};
    const int width = width_;
    for (int line = 0; line < 3 * kRows; ++line) {
      const int index = line / kRows;
      float* levels = in_[index][line % kRows].at(0);
      const float* alphas = in_[kAlpha][line % kRows].at(0);
      for (int x = -round_up(lead_, kLanes); x < width; x += kLanes) {
        backdrop.behind(Floats::load(levels + x), own[index], Floats::load(alphas + x))
            .store(levels + x);
      }
    }
  }

  /// Returns `put(component, row, x, level)`.
  HWY_INLINE auto level_writer(SampleType type = SampleType::whole) {
    return [&levels = levels_, type,
            max = std::array{max_of(step_.out[0]), max_of(step_.out[1]), max_of(step_.out[2]),
                             max_of(step_.out[kAlpha])}](int component, int row, int x,
                                                         Floats level) HWY_ATTR {
      hn::StoreU(stored_as(type, level, max[component]), Lanes32(), levels[component][row].at(x));
    };
  }

  template <class Function>
  HWY_NOINLINE void map_each(const Function function) {
    const auto put = level_writer(step_.out.type);
    const int width = width_;
    for (int row = 0; row < kRows; ++row) {
      for (int x = 0; x < width; x += kLanes) {
        const Colour<Floats> colour = function(colour_at(row, x));
        put(0, row, x, colour.first);
        put(1, row, x, colour.second);
        put(2, row, x, colour.third);
      }
    }
  }

  template <class Function>
  HWY_NOINLINE void map_apart(const Function function) {
    const auto put = level_writer();
    const int width = width_;
    const bool halves_rows = step_.out[1].shift_y == 1;
    const Floats zero = Floats::all(0);
    for (int row = 0; row < kRows; ++row) {
      for (int x = 0; x < width; x += kLanes) {
        put(0, row, x, function(Colour{Floats::load(in_[0][row].at(x)), zero, zero}).first);
      }
    }
    for (int x = 0; 2 * x < width; x += kLanes) {
      const auto chroma = [&](int row) HWY_ATTR {
        return function(
            Colour{zero, Floats::load(in_[1][row].at(x)), Floats::load(in_[2][row].at(x))});
      };
      const Colour<Floats> upper = chroma(0);
      const Colour<Floats> lower = chroma(1);
      if (halves_rows) {
        put(1, 0, x, mean_of_rows(upper.second, lower.second));
        put(2, 0, x, mean_of_rows(upper.third, lower.third));
      } else {
        put(1, 0, x, upper.second);
        put(2, 0, x, upper.third);
        put(1, 1, x, lower.second);
        put(2, 1, x, lower.third);
      }
    }
  }

  template <class Function>
  HWY_NOINLINE void map_and_gather(const Function function) {
    const auto put = level_writer();
    const int width = width_;
    const bool halves_rows = step_.out[1].shift_y == 1;
    for (int x = lead_ > 0 ? -round_up(lead_, kLanes) : 0; x < width; x += kLanes) {
      const Colour<Floats> upper = function(colour_at(0, x));
      const Colour<Floats> lower = function(colour_at(1, x));
      put(0, 0, x, upper.first);
      put(0, 1, x, lower.first);
      if (halves_rows) {
        mean_of_rows(upper.second, lower.second).store(mapped_[0][0].at(x));
        mean_of_rows(upper.third, lower.third).store(mapped_[1][0].at(x));
      } else {
        upper.second.store(mapped_[0][0].at(x));
        upper.third.store(mapped_[1][0].at(x));
        lower.second.store(mapped_[0][1].at(x));
        lower.third.store(mapped_[1][1].at(x));
      }
    }
    for (int component = 1; component <= 2; ++component) {
      for (int row = 0; row < (halves_rows ? 1 : kRows); ++row) {
        if (step_.out[1].shift_x == 1) {
          gather_across<1>(component, row);
        } else {
          gather_across<2>(component, row);
        }
      }
    }
  }

  /// The first pixel of each block from this one on, moved by `offset`.
  template <int Shift>
  static HWY_INLINE Floats pixels_at(Line<float>& line, int block, int offset) {
    std::array<hn::Vec<FloatLanes>, 4> phases;  // NOLINT(*-member-init)
    const float* from = line.at((block << Shift) + (offset & -(1 << Shift)));
    if constexpr (Shift == 1) {
      hn::LoadInterleaved2(FloatLanes(), from, phases[0], phases[1]);
    } else {
      hn::LoadInterleaved4(FloatLanes(), from, phases[0], phases[1], phases[2], phases[3]);
    }
    return {phases[offset & ((1 << Shift) - 1)]};
  }

  template <int Shift>
  void gather_across(int component, int row) {
    Line<float>& line = mapped_[component - 1][row];
    const int blocks = step_.out[1].columns(width_);
    const auto put = level_writer();
    const Gather inner = step_.gathers[1];
    for (int block = 0; block < blocks; block += kLanes) {
      put(component, row, block, inner.apply<Shift>([&](int offset) HWY_ATTR {
        return pixels_at<Shift>(line, block, offset);
      }));
    }
    // Those at the strip's ends may be at the picture's, and then have other weights.
    for (const int block : {0, blocks - 1}) {
      const float level = step_.gather_of((x_ >> Shift) + block).apply<Shift>([&](int offset) {
        return *line.at((block << Shift) + offset);
      });
      *levels_[component][row].at(block) =
          hn::GetLane(quantise(Floats::all(level), max_of(step_.out[component])));
    }
  }

  void carry_alpha() {
    const auto put = level_writer(step_.out.type);
    const int width = width_;
    for (int row = 0; row < kRows; ++row) {
      for (int x = 0; x < width; x += kLanes) {
        put(kAlpha, row, x, Floats::load(in_[kAlpha][row].at(x)) * step_.alpha.gain);
      }
    }
  }

  std::array<std::array<Line<float>, kRows>, kComponents> in_;
  std::array<Line<float>, kRows> blocks_;                 // Chroma, before it is spread across.
  std::array<std::array<Line<float>, kRows>, 2> mapped_;  // Chroma, before it is gathered.
  std::array<std::array<Line<std::uint32_t>, kRows>, kComponents> levels_;

  const Job<PixelMap>& job_;
  const PixelMap& step_;
  // The strip in hand. It is read from `lead_` pixels before its start.
  int x_ = 0;
  int y_ = 0;
  int width_ = 0;
  int lead_ = 0;
};

void run_pixel_map(const Job<PixelMap>& job) {
  StripMapper mapper(job);
  for (int y = job.area.y; y < job.area.bottom(); y += kRows) {
    for (int x = 0; x < job.area.width; x += kStripWidth) {
      std::visit([&](const auto& function) HWY_ATTR { mapper.map(function, x, y); },
                 job.step.function);
    }
  }
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

HWY_EXPORT(run_pixel_map);

void run(const PixelMap& step, const Task& task) {
  if (const Job<PixelMap> job = task.job(step); !try_map_bytes(job)) {
    HWY_DYNAMIC_DISPATCH(run_pixel_map)(job);
  }
}

}  // namespace cudafilters::cpu
#endif
