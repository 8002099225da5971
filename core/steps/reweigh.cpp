#include "core/steps/reweigh.hpp"

#include <utility>
#include <vector>

namespace cudafilters {
namespace {

Reweigh::Filter append_filter(const Axis& axis, Tables& tables) {
  std::vector<Span> reaches;
  for (int sample = axis.samples().begin; sample < axis.samples().end; ++sample) {
    reaches.push_back(axis.reach({sample, sample + 1}));
  }
  return {Taps::append(axis, tables), tables.append(reaches, axis.samples().begin)};
}

/// A bit for each output component of kind `to` that input components of kind `from` have a say in.
unsigned outputs_between(const Reweigh& step, int from, int to) {
  unsigned outputs = 0;
  for (int output = 0; output < 3; ++output) {
    for (int input = 0; input < 3; ++input) {
      if (step.out[output].shift_x == to && step.is_of_kind(input, from) &&
          step.matrix.depends(output, input)) {
        outputs |= 1U << output;
      }
    }
  }
  return outputs;
}

void lay_out_sites(Reweigh& step, int to, const Picture& in, const Picture& out,
                   const ResampleSettings& settings, Tables& tables) {
  Reweigh::Sites& sites = step.sites[to];
  int columns = 0;
  for (int from = 0; from < Reweigh::kKinds; ++from) {
    const unsigned outputs = outputs_between(step, from, to);
    if (outputs == 0) {
      continue;
    }
    const auto [along, down] = axes_of(in, step.in[from], out, step.out[to], settings);
    sites.sources[from] = {outputs, append_filter(down, tables), append_filter(along, tables)};
    sites.line_shift = down.out.spacing / 2;
    columns += along.reach(along.samples()).size();
    if (sites.sources[from].down.taps.longest > 1 || sites.sources[from].along.taps.longest > 1) {
      sites.lines = down.samples();
      sites.places = along.samples();
    }
  }
  step.most_columns = std::max(step.most_columns, columns);
}

Footprint reweighed_footprint(const Reweigh& step, const Picture& in, const SharedBytes& tables) {
  return [step, in, tables](int plane, const Rect& area) {
    Rect pixels;
    for (const Reweigh::Sites& sites : step.sites) {
      if (const Span lines = step.lines_in(sites, area); lines.size() > 0) {
        pixels = joined(pixels, step.window_of(tables->data(), sites, lines, sites.places));
      }
    }
    // All passes must read the same columns.
    const Rect& crop = step.opacity.bounds;
    return is_empty(pixels) ? Rect{}
                            : in.bytes_of(plane, {crop.x, pixels.y, crop.width, pixels.height});
  };
}

}  // namespace

void append_reweigh(Operation& operation, const Picture& in, const Picture& out,
                    const ResampleSettings& settings) {
  if (!in.format->find('A') || !out.format->find('A')) {
    return;
  }
  const bool sideways = goes_sideways(settings.placement);
  Reweigh step{.in = in.format->layout(),
               .out = out.format->layout(),
               .in_width = in.width,
               .sideways = sideways,
               .transposed = settings.placement.orientation.transpose != sideways,
               .opacity = Opacity::of(in, settings.placement.crop, settings.interlaced),
               .matrix = settings.matrix};
  Tables tables;
  for (int kind = 0; kind < Reweigh::kKinds; ++kind) {
    lay_out_sites(step, kind, in, out, settings, tables);
  }
  if (step.sites[0].lines.size() == 0 && step.sites[1].lines.size() == 0) {
    return;
  }
  const SharedBytes bytes = std::move(tables).share();
  Operation own = whole_picture(step, in, in.format->plane_count(),
                                reweighed_footprint(step, in, bytes), out, step.transposed);
  own.passes[0].tables = bytes;
  operation.passes.push_back(std::move(own.passes[0]));
}

}  // namespace cudafilters
