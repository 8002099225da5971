// Two rows of a PixelMap's 8-bit pictures, as a line of bytes for each component.
// Highway compiles this once for each target, hence the toggling guard.
#if defined(CUDAFILTERS_CPU_BYTE_STRIP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDAFILTERS_CPU_BYTE_STRIP_INL
#undef CUDAFILTERS_CPU_BYTE_STRIP_INL
#else
#define CUDAFILTERS_CPU_BYTE_STRIP_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/steps/pixel_map.hpp"
#include "cpu/byte_rows-inl.hpp"
#include "cpu/prefetch.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {

class ByteStrip {
 public:
  /// A row of 1080p. Half of this takes a tenth longer.
  static constexpr int kMostWidth = 2048;
  static constexpr int kRows = PixelMap::kPatchHeight;

  template <class Sample>
  class Line {
   public:
    [[nodiscard]] Sample* data() { return samples_.data() + kByteLanes; }

   private:
    /// With room on either side for neighbours, and for the vectors that overshoot.
    alignas(Vector) std::array<Sample, kMostWidth + (2 * kByteLanes)> samples_{};
  };

  /// The output's line of an `unchanged` component is the input's. One that the input lacks is 0.
  ByteStrip(const Job<PixelMap>& job, const std::array<bool, kComponents>& unchanged)
      : job_(job), step_(job.step) {
    for (int row = 0; row < kRows; ++row) {
      for (int index = 0; index < kComponents; ++index) {
        in_[row][index] = in_lines_[row & ~step_.in[index].shift_y][index].data();
        out_[row][index] = unchanged[index] ? in_[row][index] : out_lines_[row][index].data();
      }
      std::fill_n(out_lines_[row][kAlpha].data(), kMostWidth, 255);
      reads_.add(step_.in, {0, step_.reads_colour ? 3 : 1}, row, in_[row]);
      reads_.add(step_.in, {kAlpha, step_.alpha.carried ? kComponents : kAlpha}, row, in_[row]);
      writes_.add(step_.out, {0, kComponents}, row, out_[row]);

      neighbours_[row] = in_[row];
      if (const auto [before, after] = step_.down[row]; before > 0 || after > 0) {
        neighbours_[row] = {nullptr, spare_lines_[row][0].data(), spare_lines_[row][1].data()};
        reads_.add(step_.in, {1, 3}, before > 0 ? -kRows : kRows, neighbours_[row]);
      }
    }
  }
  ByteStrip(const ByteStrip&) = delete;
  ByteStrip& operator=(const ByteStrip&) = delete;

  [[nodiscard]] int x() const { return x_; }
  [[nodiscard]] int width() const { return width_at(x_); }
  [[nodiscard]] const ByteRows& in(int row) const { return in_[row]; }
  [[nodiscard]] const ByteRows& out(int row) const { return out_[row]; }
  /// The chroma above or below that has a share in a row.
  [[nodiscard]] const ByteRows& neighbours(int row) const { return neighbours_[row]; }

  // Each of these prefetches the rows that are `ahead` further down.

  void read(int x, int y, int ahead) {
    x_ = x;
    y_ = y;
    for (const Route& route : reads_) {
      const Component& leader = step_.in[route.leader];
      const std::uint8_t* row = input_row(route, y);
      route.plane.split(row, (step_.window.x + x) >> leader.shift_x, leader.columns(width()),
                        input_row(route, y + ahead) - row);
      if (step_.spreads_across || step_.gathers_from_before) {
        read_margins(route, row);
      }
    }
  }

  void write(int ahead) const {
    for (const Route& route : writes_) {
      const Component& leader = step_.out[route.leader];
      if (y_ + route.row < step_.window.height) {
        std::uint8_t* row = output_row(route, y_);
        route.plane.join(row, x_ >> leader.shift_x, leader.columns(width()),
                         output_row(route, y_ + ahead) - row);
      }
    }
  }

  /// Lists what the next strip reads, and what this one writes.
  void list_wanted(Prefetcher& prefetcher) const {
    const auto add = [&](const Component& leader, const std::uint8_t* row, int x, int width) {
      prefetcher.add(row + ((x >> leader.shift_x) * leader.step),
                     leader.columns(width) * leader.step);
    };
    const int next = (x_ + width()) % step_.window.width;
    for (const Route& route : reads_) {
      if (route.row >= 0) {
        add(step_.in[route.leader], input_row(route, next == 0 ? y_ + kRows : y_),
            step_.window.x + next, width_at(next));
      }
    }
    for (const Route& route : writes_) {
      add(step_.out[route.leader], output_row(route, y_), x_, width());
    }
  }

 private:
  /// A row of one plane, and the lines that it is split into or joined from.
  struct Route {
    int leader = 0;  ///< The plane's first component.
    int row = 0;     ///< In pixels, from the strip's first.
    const ByteRows* lines = nullptr;
    PlaneRows plane;
  };

  class Routes {
   public:
    /// For each plane that one of these components is the first of.
    void add(const Layout& layout, Span components, int row, const ByteRows& lines) {
      for (int index = components.begin; index < components.end; ++index) {
        const Component& own = layout[index];
        const bool leads = index == 0 || own.plane != layout[index - 1].plane;
        if (own.exists() && leads && (row & own.shift_y) == 0) {
          routes_[count_++] = {index, row, &lines, {layout, own, lines}};
        }
      }
    }

    [[nodiscard]] const Route* begin() const { return routes_.data(); }
    [[nodiscard]] const Route* end() const { return routes_.data() + count_; }

   private:
    std::array<Route, 2 * kRows * kMaxPlanes> routes_;
    int count_ = 0;
  };

  [[nodiscard]] int width_at(int x) const { return std::min(kMostWidth, step_.window.width - x); }

  // For the strip at `y`, and kept inside the window.

  [[nodiscard]] const std::uint8_t* input_row(const Route& route, int y) const {
    const Component& leader = step_.in[route.leader];
    const Rect& window = step_.window;
    const int row =
        std::clamp((y + route.row) >> leader.shift_y, 0, leader.rows(window.height) - 1);
    return job_.in[leader.plane].at(0, (window.y >> leader.shift_y) + row);
  }

  [[nodiscard]] std::uint8_t* output_row(const Route& route, int y) const {
    const Component& leader = step_.out[route.leader];
    const int row = std::min(y + route.row, step_.window.height - 1);
    return job_.out[leader.plane].at(0, row >> leader.shift_y);
  }

  /// The sample on either side of the strip, which at the window's edge is the strip's own again.
  void read_margins(const Route& route, const std::uint8_t* row) const {
    for (int index = step_.spreads_across ? 1 : 0; index < 3; ++index) {
      const Component& component = step_.in[index];
      if (component.plane != step_.in[route.leader].plane) {
        continue;
      }
      for (const int column : {-1, component.columns(width())}) {
        const int inside = std::clamp((x_ >> component.shift_x) + column, 0,
                                      component.columns(step_.window.width) - 1);
        const int sample = (step_.window.x >> component.shift_x) + inside;
        (*route.lines)[index][column] = row[(sample * component.step) + (component.bit / 8)];
      }
    }
  }

  template <std::size_t Count>
  using Lines = std::array<std::array<Line<std::uint8_t>, Count>, kRows>;

  Lines<kComponents> in_lines_;
  Lines<kComponents> out_lines_;
  Lines<2> spare_lines_;
  std::array<ByteRows, kRows> in_{};
  std::array<ByteRows, kRows> out_{};
  std::array<ByteRows, kRows> neighbours_{};
  Routes reads_;
  Routes writes_;

  const Job<PixelMap>& job_;
  const PixelMap& step_;
  int x_ = 0;
  int y_ = 0;
};

}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
