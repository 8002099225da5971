#include "core/steps/resample.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace cudafilters {
namespace {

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

Span in_whole_runs(Span columns, int run) {
  return {columns.begin - (columns.begin % run), round_up(columns.end, run)};
}

/// An input component that is needed at a kind of site.
struct Route {
  int kind;
  int input;
  Axis down;
  Axis along;
};

/// Lays out the sites and the scratch memory, but makes no tables.
std::vector<Route> find_routes(Resample& step, const Picture& in, const Picture& out,
                               const ResampleSettings& settings) {
  std::vector<Route> routes;
  for (int kind = 0; kind < step.kinds_of_site(); ++kind) {
    Resample::Sites& sites = step.sites[kind];
    for (int input = 0; input < kComponents; ++input) {
      const auto [along, down] = axes_of(in, step.in[input], out, step.out[kind], settings);
      sites.line_shift = shift_of(down.out);
      sites.place_shift = shift_of(along.out);
      sites.lines = down.out.covering(down.to);
      sites.places = along.out.covering(along.to);
      if (is_needed(step, kind, input)) {
        Resample::Source& source = sites.sources[input];
        source.columns = in_whole_runs(along.in.covering(along.from), Resample::kRun);
        source.scratch = step.scratch_pitch - source.columns.begin;
        step.scratch_pitch += round_up(source.columns.size(), 32);
        routes.push_back({kind, input, down, along});
      }
    }
  }
  return routes;
}

/// The first route on the same grids, whose tables serve this one too.
std::size_t first_alike(const std::vector<Route>& routes, const Route& route) {
  return std::ranges::find_if(routes,
                              [&](const Route& other) {
                                return other.kind == route.kind &&
                                       other.along.in.spacing == route.along.in.spacing &&
                                       other.down.in.spacing == route.down.in.spacing;
                              }) -
         routes.begin();
}

struct Filters {
  Resample step;
  Tables tables;

  Resample::Source& source(const Route& route) {
    return step.sites[route.kind].sources[route.input];
  }
};

Filters filters_in_floats(const Resample& step, const std::vector<Route>& routes) {
  Filters filters{step};
  for (const Route& route : routes) {
    const Route& first = routes[first_alike(routes, route)];
    Resample::Source& source = filters.source(route);
    source.down =
        &first == &route ? Taps::append(route.down, filters.tables) : filters.source(first).down;
    source.along =
        &first == &route ? Taps::append(route.along, filters.tables) : filters.source(first).along;
  }
  return filters;
}

void add_window(Filters& filters, const Route& route) {
  const Resample::Sites& sites = filters.step.sites[route.kind];
  Resample::Source& source = filters.source(route);
  Resample::Window& window = source.window;
  window = {.offset = filters.step.window_words,
            .run = std::max(16 / filters.step.in[route.input].step / 4 * 4, 4)};
  std::vector<Span> spans;
  const int places = Resample::kTilePlaces >> sites.place_shift;
  for (int tile = 0; tile * Resample::kTilePlaces < filters.step.places(); ++tile) {
    const Span shown = Span{tile * places, (tile + 1) * places}.within(sites.places);
    const Span columns =
        in_whole_runs(source.along.inputs_of(filters.tables.data(), shown), window.run);
    window.runs = std::max(window.runs, columns.size() / window.run);
    spans.push_back(columns);
  }
  window.columns = filters.tables.append(spans);
  window.per_run = divide_up(1 << Resample::Window::kPerRunBits, window.runs);
  window.pitch = window.runs * window.run / 2;
  filters.step.window_words += window.pitch * (Resample::kTileLines >> sites.line_shift);
}

/// The most that one level of an input component moves any output component.
double largest_gain(const Resample& step) {
  double gain = step.alpha.gain;
  for (const auto& [gains, offset] : step.matrix.rows) {
    gain = std::max<double>(gain, std::abs(gains[0]) + std::abs(gains[1]) + std::abs(gains[2]));
  }
  return gain;
}

/// Gives nothing unless the input is bytes or high bits, the result is sure to be accurate, and the
/// windows fit.
std::optional<Filters> filters_in_integers(const Resample& step, const std::vector<Route>& routes) {
  // Rounding the result takes another half, and it must be less than a level off.
  constexpr double kSpareLevels = 0.4;
  const int depth = step.in[0].bits;
  if ((depth != 8 && high_bits_of(step.in) == 0) || step.out.type != SampleType::whole ||
      step.sideways) {
    return std::nullopt;
  }
  Filters filters{step};
  std::vector<IntegerTaps> made;
  for (const Route& route : routes) {
    const std::size_t first = first_alike(routes, route);
    const auto taps = first < made.size()
                          ? made[first]
                          : IntegerTaps::append(route.down, route.along, depth, filters.tables);
    if (!taps || taps->error * largest_gain(step) > kSpareLevels) {
      return std::nullopt;
    }
    made.push_back(*taps);
    Resample::Source& source = filters.source(route);
    source.down = taps->down;
    source.along = taps->along;
    source.scale = taps->scale;
    source.halving = &routes[first] == &route
                         ? Halving::append(source.along, route.along.samples(), filters.tables)
                         : filters.source(routes[first]).halving;
    add_window(filters, route);
  }
  // A GPU reads as many taps for each sample as the longest has.
  filters.step.window_words += kTapsInOneSum / 2;
  return filters.step.window_words <= Resample::kMostWindowWords ? std::optional(std::move(filters))
                                                                 : std::nullopt;
}

Footprint footprint_of(const Resample& step, const Picture& in, const Rect& crop,
                       const std::vector<Route>& routes) {
  return [in, crop, routes, layout = step.in, sideways = step.sideways,
          transposed = step.transposed](int plane, const Rect& area) {
    const Span lines = transposed ? Span{area.x, area.right()} : Span{area.y, area.bottom()};
    const Rect whole = in.bytes_of(plane, crop);
    Span rows;
    for (const Route& route : routes) {
      if (layout[route.input].plane == plane) {
        rows = rows.joined(route.down.reach(route.down.out.covering(lines)));
      }
    }
    return sideways ? whole : Rect{whole.x, rows.begin, whole.width, rows.size()};
  };
}

}  // namespace

Axes axes_of(const Picture& in, const Component& from, const Picture& out, const Component& to,
             const ResampleSettings& settings) {
  const auto& [crop, orientation, target] = settings.placement;
  Axes axes{.along = {.from = {crop.x, crop.right()},
                      .to = {target.x, target.right()},
                      .in = {1 << from.shift_x, in.siting.cosited_x},
                      .out = {1 << to.shift_x, out.siting.cosited_x},
                      .reversed = orientation.reverse_columns,
                      .method = settings.method},
            .down = {.from = {crop.y, crop.bottom()},
                     .to = {target.y, target.bottom()},
                     .in = {1 << from.shift_y, in.siting.cosited_y},
                     .out = {1 << to.shift_y, out.siting.cosited_y},
                     .reversed = orientation.reverse_rows,
                     .method = settings.method,
                     .interlaced = settings.interlaced,
                     .swaps_fields = settings.placement.swaps_fields()}};
  if (orientation.transpose) {
    std::swap(axes.along.to, axes.down.to);
    std::swap(axes.along.out, axes.down.out);
  }
  return goes_sideways(settings.placement) ? Axes{axes.down, axes.along} : axes;
}

bool goes_sideways(const Placement& placement) {
  const auto area = [](int width, int height) { return std::int64_t{width} * height; };
  const auto& [crop, orientation, target] = placement;
  const std::int64_t between =
      area(crop.width, orientation.transpose ? target.width : target.height);
  return between > 4 * (area(crop.width, crop.height) + area(target.width, target.height));
}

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
  const std::vector<Route> routes = find_routes(step, in, out, settings);
  std::optional<Filters> filters = filters_in_integers(step, routes);
  if (!filters) {
    filters = filters_in_floats(step, routes);
  }

  int planes = 0;
  for (const Route& route : routes) {
    planes = std::max(planes, step.in[route.input].plane + 1);
  }
  Operation operation =
      whole_picture(filters->step, in, planes,
                    footprint_of(step, in, settings.placement.crop, routes), out, step.transposed);
  operation.passes[0].tables = std::move(filters->tables).share();
  return operation;
}

}  // namespace cudafilters
