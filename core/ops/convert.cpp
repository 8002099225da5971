#include "core/ops/convert.hpp"

#include <array>
#include <utility>

#include "core/colour/functions.hpp"
#include "core/steps/pixel_map.hpp"
#include "core/steps/resample.hpp"
#include "core/steps/reweigh.hpp"

namespace cudafilters {
namespace {

ColourFunction simplest(const ColourMatrix& matrix) {
  if (Rescale::fits(matrix)) {
    return Rescale{matrix};
  }
  return YuvToRgb::fits(matrix) ? ColourFunction(YuvToRgb{matrix}) : matrix;
}

/// An SDR BT.709 colour in a picture's levels, for where that is shown in another light.
std::array<float, kComponents> standard_colour(std::uint32_t argb, const Picture& picture,
                                               const Light& shown_as) {
  const auto levels = levels_of(argb, picture);
  if (picture.light.codes_like({}) && shown_as.primaries == Light::Primaries::bt709) {
    return levels;
  }
  const auto unit = levels_of(argb, unit_rgb());
  const Colour colour = ColourMatrix::between(unit_rgb(), picture)(
      from_standard_light({unit[0], unit[1], unit[2]}, picture.light, shown_as));
  return {colour.first, colour.second, colour.third, levels[kAlpha]};
}

/// For between two passes: the same colours, unrounded.
Picture in_floats(const Picture& like, const Rect& size, bool has_alpha, Subsampling chroma = {}) {
  const Family family = like.format->family() == Family::rgb ? Family::rgb : Family::yuv;
  return {float_format(family, chroma, has_alpha),
          size.width,
          size.height,
          Range::full,
          like.matrix,
          like.siting,
          like.light};
}

bool has_alpha(const Picture& picture) {
  return picture.format->find('A').has_value();
}

bool only_crops(const Placement& placement, const Picture& out) {
  return placement.orientation == Orientation{} && !placement.scales() &&
         placement.target == out.bounds();
}

/// The same settings, for a stage of the work.
ConvertSettings placing(const Placement& placement, ConvertSettings settings) {
  settings.placement = placement;
  return settings;
}

Operation convert_in_one_light(const Picture& in, const Picture& out,
                               const ConvertSettings& settings) {
  const Placement& placement = settings.placement;
  const ColourMatrix matrix = ColourMatrix::between(in, out);
  const auto border = standard_colour(settings.border_argb, out, out.light);
  const ResampleSettings resampling{.placement = placement,
                                    .method = settings.method,
                                    .interlaced = settings.interlaced,
                                    .matrix = matrix,
                                    .border = {border[0], border[1], border[2]},
                                    .border_alpha = border[kAlpha]};
  Operation operation = only_crops(placement, out) &&
                                can_map_pixels(in, placement.crop, out, matrix, settings.interlaced)
                            ? map_pixels(in, placement.crop, out, simplest(matrix))
                            : resample(in, out, resampling);
  append_reweigh(operation, in, out, resampling);
  return operation;
}

/// Subsampled chroma in the output is the mean of its block's pixels.
Operation map_light(const Picture& in, const Rect& window, Picture out,
                    const Backdrop& backdrop = {}) {
  out.siting = in.format->chroma.x > 0 ? in.siting : Siting{};
  Picture levels = out;
  if (out.format->family() == Family::gray && in.format->family() == Family::yuv) {
    // Gray is YUV's own luma, and not RGB's.
    levels.format = find_format(out.format->depth == 8 ? "Y444" : "Y444_16LE");
  }
  Tables tables;
  const Relighting function{ColourMatrix::between(in, unit_rgb()),
                            {LightConversion::between(in.light, out.light, tables),
                             {ColourMatrix::between(unit_rgb(), levels)}}};
  Operation operation = map_pixels(in, window, out, function, backdrop);
  operation.passes[0].tables = std::move(tables).share();
  return operation;
}

/// Only resampling allows for a chroma block whose rows are not neighbours, or weighs its pixels.
bool has_intricate_blocks(const Picture& picture, bool keeps_alpha,
                          const ConvertSettings& settings) {
  return picture.format->chroma.y > 0 && (settings.interlaced || keeps_alpha);
}

bool can_map_light(const Picture& in, const Picture& out, const ConvertSettings& settings) {
  const Subsampling chroma = in.format->chroma;
  const Rect& crop = settings.placement.crop;
  const bool keeps_alpha = has_alpha(in) && has_alpha(out);
  const bool keeps_blocks = chroma == out.format->chroma &&
                            in.siting.cosited_x == out.siting.cosited_x &&
                            (chroma.y == 0 || in.siting.cosited_y == out.siting.cosited_y);
  return only_crops(settings.placement, out) && !has_intricate_blocks(in, keeps_alpha, settings) &&
         !has_intricate_blocks(out, keeps_alpha, settings) && crop.x % (1 << chroma.x) == 0 &&
         crop.y % (1 << chroma.y) == 0 &&
         (chroma.x == 0 || out.format->chroma.x == 0 || keeps_blocks);
}

/// Resamples, converts the light, and then adds any borders, which are in the output's light.
Operation convert_light(const Picture& in, const Picture& out, const ConvertSettings& settings) {
  const auto& [crop, orientation, target] = settings.placement;
  if (can_map_light(in, out, settings)) {
    return map_light(in, crop, out);
  }
  const bool keeps_alpha = has_alpha(in) && has_alpha(out);
  const bool fills_output =
      target == out.bounds() && !has_intricate_blocks(out, keeps_alpha, settings);
  // Between two subsampled formats, a pixel needs no chroma of its own.
  const Subsampling chroma = out.format->chroma;
  const bool stays_subsampled =
      fills_output && !keeps_alpha && in.format->chroma.x > 0 && chroma.x == 1;
  Picture placed = in_floats(in, target, keeps_alpha, stays_subsampled ? chroma : Subsampling{});
  placed.siting = out.siting;
  const Rect whole = placed.bounds();
  Operation operation =
      convert_in_one_light(in, placed, placing({crop, orientation, whole}, settings));
  if (fills_output) {
    return std::move(operation).then(map_light(placed, whole, out));
  }
  const char* colours = keeps_alpha ? "RGBA64_LE" : "GBR_16LE";
  const Picture converted{
      .format = find_format(out.format->family() == Family::gray ? "GRAY16_LE" : colours),
      .width = target.width,
      .height = target.height,
      .matrix = out.matrix,
      .light = out.light};
  return std::move(operation)
      .then(map_light(placed, whole, converted))
      .then(convert_in_one_light(converted, out, placing({whole, {}, target}, settings)));
}

Operation convert_without_blending(const Picture& in, const Picture& out,
                                   const ConvertSettings& settings) {
  return in.light.codes_like(out.light) ? convert_in_one_light(in, out, settings)
                                        : convert_light(in, out, settings);
}

/// For input whose chroma is not subsampled.
Operation convert_over_border(const Picture& in, const Picture& out,
                              const ConvertSettings& settings) {
  const auto& [crop, orientation, target] = settings.placement;
  const auto colour = standard_colour(settings.border_argb, in, out.light);
  const auto opaque = static_cast<float>(in.format->layout()[kAlpha].max);
  const Backdrop backdrop{true, {colour[0], colour[1], colour[2]}, opaque, 1 / opaque};
  if (!in.light.codes_like(out.light)) {
    if (can_map_light(in, out, settings)) {
      return map_light(in, crop, out, backdrop);
    }
  } else if (const ColourMatrix matrix = ColourMatrix::between(in, out);
             only_crops(settings.placement, out) &&
             can_map_pixels(in, crop, out, matrix, settings.interlaced)) {
    return map_pixels(in, crop, out, simplest(matrix), backdrop);
  }
  const Picture flat = in_floats(in, crop, false);
  return map_pixels(in, crop, flat, simplest(ColourMatrix::between(in, flat)), backdrop)
      .then(convert_without_blending(flat, out,
                                     placing({flat.bounds(), orientation, target}, settings)));
}

}  // namespace

Operation convert_operation(Picture in, Picture out, const ConvertSettings& settings) {
  if (settings.light_mode == LightMode::relabel) {
    in.light = out.light = {};
  }
  if (settings.alpha_mode == AlphaMode::drop || !has_alpha(in) || has_alpha(out)) {
    return convert_without_blending(in, out, settings);
  }
  if (in.format->chroma.x == 0) {
    return convert_over_border(in, out, settings);
  }
  const auto& [crop, orientation, target] = settings.placement;
  const Picture full = in_floats(in, crop, true);
  return convert_in_one_light(in, full, placing({crop, {}, full.bounds()}, settings))
      .then(
          convert_over_border(full, out, placing({full.bounds(), orientation, target}, settings)));
}

}  // namespace cudafilters
