#include "core/plan/resample.hpp"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "core/plan/operation.hpp"

namespace cudafilters {
namespace {

/// A GPU makes as many lines at a time as fit in this.
constexpr int kScratchFloats = 24 << 20;

/// The two axes of one input component, on its way to one kind of site.
struct Axes {
  Axis x;
  Axis y;
};

/// `from` and `to` are an input and an output component.
Axes axes_of(const Picture& in, const Component& from, const Picture& out, const Component& to,
             const ResampleSettings& settings) {
  const auto& [crop, orientation, target] = settings.placement;
  Axes axes{.x = {.from = {crop.x, crop.right()},
                  .to = {target.x, target.right()},
                  .in = {1 << from.shift_x, in.siting.cosited_x},
                  .out = {1 << to.shift_x, out.siting.cosited_x},
                  .reversed = orientation.reverse_columns,
                  .method = settings.method},
            .y = {.from = {crop.y, crop.bottom()},
                  .to = {target.y, target.bottom()},
                  .in = {1 << from.shift_y, in.siting.cosited_y},
                  .out = {1 << to.shift_y, out.siting.cosited_y},
                  .reversed = orientation.reverse_rows,
                  .method = settings.method,
                  .interlaced = settings.interlaced,
                  .swaps_fields = settings.placement.swaps_fields()}};
  if (orientation.transpose) {
    std::swap(axes.x.to, axes.y.to);
    std::swap(axes.x.out, axes.y.out);
  }
  return axes;
}

bool goes_sideways(const Placement& placement) {
  const auto area = [](int width, int height) { return std::int64_t{width} * height; };
  const auto& [crop, orientation, target] = placement;
  const std::int64_t between =
      area(crop.width, orientation.transpose ? target.width : target.height);
  return between > 4 * (area(crop.width, crop.height) + area(target.width, target.height));
}

bool is_needed(const Resample& step, int kind, int input) {
  if (input == kAlpha) {
    return kind == 0 && step.alpha.carried;
  }
  return std::ranges::any_of(std::array{0, 1, 2}, [&](int output) {
    return step.makes(kind, output) && step.matrix.depends(output, input);
  });
}

int shift_of(Grid grid) {
  return grid.spacing / 2;
}

/// An input plane, and an axis along which output lines draw on its rows.
struct RowUse {
  int plane;
  Axis axis;
};

Footprint footprint_of(const Resample& step, const Picture& in, const Picture& out,
                       const Rect& crop, std::vector<RowUse> uses) {
  const auto reads = [in, crop, uses = std::move(uses), sideways = step.sideways,
                      transposed = step.transposed](int plane, const Rect& area) {
    const Span lines = transposed ? Span{area.x, area.right()} : Span{area.y, area.bottom()};
    const Rect whole = in.bytes_of(plane, crop);
    Span rows;
    for (const RowUse& use : uses) {
      if (use.plane == plane) {
        rows = rows.joined(use.axis.reach(use.axis.out.covering(lines)));
      }
    }
    return sideways ? whole : Rect{whole.x, rows.begin, whole.width, rows.size()};
  };
  return {.output = out, .by_columns = step.transposed, .reads = reads};
}

}  // namespace

Operation resample(const Picture& in, const Picture& out, const ResampleSettings& settings) {
  const bool sideways = goes_sideways(settings.placement);
  Resample step{.in = in.format->layout(),
                .out = out.format->layout(),
                .in_width = in.width,
                .in_height = in.height,
                .out_width = out.width,
                .out_height = out.height,
                .sideways = sideways,
                .transposed = settings.placement.orientation.transpose != sideways,
                .matrix = settings.matrix,
                .alpha = Alpha::between(*in.format, *out.format),
                .border = settings.border,
                .border_alpha = settings.border_alpha};
  std::vector<float> tables;
  std::vector<RowUse> uses;
  int planes = 0;
  for (int kind = 0; kind < step.kinds_of_site(); ++kind) {
    Resample::Sites& sites = step.sites[kind];
    // Components on the same grid share their tables.
    std::array<const Resample::Source*, 2> made{};
    for (int input = 0; input < kComponents; ++input) {
      const Component& component = step.in[input];
      auto [along, down] = axes_of(in, component, out, step.out[kind], settings);
      if (sideways) {
        std::swap(along, down);
      }
      sites.line_shift = shift_of(down.out);
      sites.place_shift = shift_of(along.out);
      sites.lines = down.out.covering(down.to);
      sites.places = along.out.covering(along.to);
      if (!is_needed(step, kind, input)) {
        continue;
      }
      Resample::Source& source = sites.sources[input];
      const Resample::Source*& like = made[component.shift_x > 0 ? 1 : 0];
      source = like != nullptr ? *like
                               : Resample::Source{.down = Taps::append(down, tables),
                                                  .along = Taps::append(along, tables)};
      like = &source;
      const Span columns = along.in.covering(along.from);
      source.columns = {columns.begin - (columns.begin % Resample::kRun),
                        round_up(columns.end, Resample::kRun)};
      source.scratch = step.scratch_pitch - source.columns.begin;
      step.scratch_pitch += round_up(source.columns.size(), Resample::kTileSide);
      uses.push_back({component.plane, down});
      planes = std::max(planes, component.plane + 1);
    }
  }
  const int tiles = divide_up(step.transposed ? out.width : out.height, Resample::kTileSide);
  const int most_tiles = std::max(kScratchFloats / (step.scratch_pitch * Resample::kTileSide), 1);
  step.scratch_lines = divide_up(tiles, divide_up(tiles, most_tiles)) * Resample::kTileSide;

  Operation operation = whole_picture(
      step, in, planes, footprint_of(step, in, out, settings.placement.crop, std::move(uses)));
  operation.tables = std::make_shared<const std::vector<float>>(std::move(tables));
  operation.device_scratch_floats =
      static_cast<std::size_t>(step.scratch_pitch) * step.scratch_lines;
  return operation;
}

}  // namespace cudafilters
