#include "core/steps/pixel_map.hpp"

#include <algorithm>

#include "core/steps/taps.hpp"

namespace cudafilters {
namespace {

/// Whether any of these output components depends on any of those input components.
bool depends(const ColourFunction& function, Span outputs, Span inputs) {
  for (int output = outputs.begin; output < outputs.end; ++output) {
    for (int input = inputs.begin; input < inputs.end; ++input) {
      if (std::visit([&](const auto& each) { return each.depends(output, input); }, function)) {
        return true;
      }
    }
  }
  return false;
}

constexpr Span kLuma{0, 1};
constexpr Span kChroma{1, 3};
constexpr Span kAll{0, 3};

bool mixes_luma_and_chroma(const ColourFunction& function) {
  return depends(function, kLuma, kChroma) || depends(function, kChroma, kLuma);
}

Grid across(const Picture& picture) {
  return {1 << picture.format->chroma.x, picture.siting.cosited_x};
}

Grid down(const Picture& picture) {
  return {1 << picture.format->chroma.y, picture.siting.cosited_y};
}

/// Gives each pixel the chroma at its output sample's site, unless that sample is the coarser one.
/// Returns whether any neighbour has a share.
template <std::size_t Count>
bool fill_spreads(Grid in, Grid out, std::array<Spread, Count>& spreads) {
  bool any = false;
  for (int pixel = 0; pixel < static_cast<int>(Count) && out.spacing <= in.spacing; ++pixel) {
    const auto site = [&](Grid grid) {
      return (2 * (pixel - (pixel % grid.spacing))) + grid.offset();
    };
    const float share =
        static_cast<float>(site(out) - site(in)) / static_cast<float>(2 * in.spacing);
    spreads[pixel] = {std::max(-share, 0.0F), std::max(share, 0.0F)};
    any = any || share != 0;
  }
  return any;
}

/// Each input sample's weight goes to the first of its pixels.
Gather gather_for(Grid in, Grid out, int width, int block) {
  const Axis axis{.from = {0, width}, .to = {0, width}, .in = in, .out = out};
  const auto [first, values] = axis.weights(block);
  Gather gather;
  int pixel = (first * in.spacing) - (block * out.spacing);
  for (const double value : values) {
    gather.weights.at(Gather::kBefore + pixel) = static_cast<float>(value);
    pixel += in.spacing;
  }
  return gather;
}

}  // namespace

void PixelMap::bind(const Task& task) {
  std::visit([&](auto& own) { bind_tables(own, task.workspace.tables); }, function);
}

bool can_map_pixels(const Picture& in, const Rect& window, const Picture& out,
                    const ColourFunction& function, bool interlaced) {
  if (const Layout layout = out.format->layout();
      layout.type != SampleType::whole && layout.is_subsampled()) {
    return false;
  }
  if (!depends(function, kAll, kChroma)) {
    return true;
  }
  const Grid in_x = across(in);
  const Grid in_y = down(in);
  const Grid out_x = across(out);
  const Grid out_y = down(out);
  const bool cuts_blocks = window.x % in_x.spacing != 0 || window.y % in_y.spacing != 0;
  // Luma would want the chroma at the pixels, and chroma that at the blocks.
  const bool needs_two_spreads =
      in_x.spacing > 1 && out_x.spacing > 1 && mixes_luma_and_chroma(function);
  const bool gathers_from_after =
      in_x.spacing == 2 && out_x.spacing == 4 && in_x.cosited && !out_x.cosited;
  const bool gathers_from_above = out_y.spacing > in_y.spacing && out_y.cosited;
  const bool keeps_rows = in_y.spacing == out_y.spacing && in_y.offset() == out_y.offset() &&
                          (in_y.spacing == 1 || window.y % 4 == 0);
  return !cuts_blocks && !needs_two_spreads && !gathers_from_after && !gathers_from_above &&
         (!interlaced || keeps_rows);
}

Operation map_pixels(const Picture& in, const Rect& window, const Picture& out,
                     const ColourFunction& function, const Backdrop& backdrop) {
  PixelMap step{.in = in.format->layout(),
                .out = out.format->layout(),
                .window = window,
                .alpha = Alpha::between(*in.format, *out.format),
                .backdrop = backdrop,
                .reads_colour = depends(function, kAll, kChroma),
                .function = function};
  const Grid in_x = across(in);
  const Grid out_x = across(out);
  if (step.reads_colour) {
    step.spreads_across = fill_spreads(in_x, out_x, step.across);
    step.spreads_down = fill_spreads(down(in), down(out), step.down);
  }
  const bool takes_means = in_x.spacing == out_x.spacing && mixes_luma_and_chroma(function);
  const Grid from = takes_means ? Grid{} : in_x;
  const Grid to = takes_means ? Grid{out_x.spacing} : out_x;
  if (step.reads_colour && to.spacing > from.spacing) {
    const int blocks = divide_up(out.width, to.spacing);
    step.gathers = {gather_for(from, to, out.width, 0), gather_for(from, to, 3 * to.spacing, 1),
                    gather_for(from, to, out.width, blocks - 1)};
    step.gathers_from_before = to.cosited;
  }
  step.keeps_chroma_columns = in_x.spacing == 2 && out_x.spacing == 2 && !step.spreads_across &&
                              !mixes_luma_and_chroma(function);

  int planes = step.reads_colour ? 0 : 1;
  for (int component = 0; component < kComponents; ++component) {
    if (component == kAlpha ? step.reads_alpha() : step.reads_colour) {
      planes = std::max(planes, step.in[component].plane + 1);
    }
  }
  const int margin = step.spreads_down ? down(in).spacing : 0;
  const auto reads = [in, window, margin](int plane, const Rect& area) {
    const int more = in.format->subsampling(plane).y > 0 ? margin : 0;
    const Span rows = Span{area.y - more, area.bottom() + more}.within({0, window.height});
    return in.bytes_of(plane, {window.x, window.y + rows.begin, window.width, rows.size()});
  };
  return whole_picture(step, in, planes, reads, out);
}

}  // namespace cudafilters
