#include "core/ops/overlay.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/ops/flip.hpp"

namespace cudafilters {
namespace {

/// Bands keep the cells of both fields whole.
constexpr int kBandRows = 4;
constexpr LumaShares kBt709Shares{0.2126, 0.0722};

Rect area_of(const PlacedSprite& mark, const Picture& picture) {
  return mark.opacity > 0 ? mark.place.within(picture.bounds()) : Rect{};
}

Rect area_of(const OutlinedBox& mark, const Picture& picture) {
  return mark.line_width > 0 ? mark.box.turned_bounds(mark.angle).within(picture.bounds()) : Rect{};
}

Point<float> in_floats(double x, double y) {
  return {static_cast<float>(x), static_cast<float>(y)};
}

/// Collects a Blend's tables and sprites.
class LayerList {
 public:
  LayerList(const Picture& picture, std::vector<SharedBytes>& constants)
      : picture_(picture), constants_(constants) {}

  void operator()(const PlacedSprite& mark) {
    const auto& [sprite, place, opacity] = mark;
    const Rect area = area_of(mark, picture_);
    const double across = sprite.width / static_cast<double>(place.width);
    const double down = sprite.height / static_cast<double>(place.height);
    const auto first = [](std::int64_t offset, double stride) {
      return ((static_cast<double>(offset) + 0.5) * stride) - 0.5;
    };
    add({area},
        {.kind = across == 1 && down == 1 ? Layer::Kind::sprite : Layer::Kind::scaled_sprite,
         .is_premultiplied = sprite.is_premultiplied,
         .is_yuv = sprite.is_yuv,
         .opacity = opacity,
         .start = in_floats(first(area.x - place.x, across), first(area.y - place.y, down)),
         .sprite = static_cast<int>(constants_.size()),
         .width = sprite.width,
         .height = sprite.height,
         .stride = in_floats(across, down)});
    constants_.push_back(sprite.pixels);
  }

  void operator()(const OutlinedBox& mark) {
    const Rect area = area_of(mark, picture_);
    const int line = mark.line_width;
    const float angle = std::isfinite(mark.angle) ? mark.angle : 0;
    Box box = mark.box;
    Rect hole;
    if (angle == 0) {
      // A side that is far outside would cost the floats their last digits.
      const Rect part =
          box.within({-line, -line, picture_.width + (2 * line), picture_.height + (2 * line)});
      box = {part.x - line, part.y - line, part.width, part.height};
      hole = box.grown(-line, -line).within(picture_.bounds());
    }
    const Point half{static_cast<double>(box.width) / 2, static_cast<double>(box.height) / 2};
    add({area, hole}, {.start = in_floats(static_cast<double>(area.x - box.x) + 0.5 - half.x,
                                          static_cast<double>(area.y - box.y) + 0.5 - half.y),
                       .argb = mark.argb,
                       .across = {std::cos(angle), std::sin(angle)},
                       .half_size = in_floats(half.x, half.y),
                       .line_width = static_cast<float>(line)});
  }

  [[nodiscard]] const Rect& bounds() const { return bounds_; }

  SharedBytes tables_for(Blend& step) const {
    Tables tables;
    step.layer_count = static_cast<int>(layers_.size());
    step.reach_table = tables.append(reaches_);
    step.layer_table = tables.append(layers_);
    return std::move(tables).share();
  }

 private:
  void add(const Reach& reach, const Layer& layer) {
    reaches_.push_back(reach);
    layers_.push_back(layer);
    bounds_ = joined(bounds_, reach.area);
  }

  const Picture& picture_;
  std::vector<SharedBytes>& constants_;
  std::vector<Reach> reaches_;
  std::vector<Layer> layers_;
  Rect bounds_;
};

}  // namespace

bool shows_in(const Mark& mark, const Picture& picture) {
  return !is_empty(std::visit([&](const auto& own) { return area_of(own, picture); }, mark));
}

Overlay::Overlay(const Picture& picture)
    : picture_(picture),
      blend_{.layout = picture.format->layout(),
             .width = picture.width,
             .height = picture.height,
             .has_alpha = picture.format->find('A').has_value(),
             .from_yuv = ColourMatrix::between(
                 {find_format("AYUV"), 0, 0, Range::limited, kBt709Shares}, unit_rgb()),
             .to_levels = ColourMatrix::between(unit_rgb(), picture),
             .relights = !picture.light.codes_like({})} {
  if (blend_.relights) {
    Tables tables;
    blend_.light = LightConversion::between({}, picture.light, tables);
    light_tables_ = std::move(tables).share();
  }
}

Operation Overlay::operation(std::span<const Mark> marks, bool interlaced) const {
  Operation operation = copy_operation(picture_);
  const std::vector<int> planes = first_planes(operation.input.plane_count);
  const auto whole_rows = [picture = picture_](int plane, const Rect& area) {
    return picture.bytes_of(plane, {0, area.y, picture.width, area.height});
  };
  std::vector<Operand> inputs{{{Use::input}, planes, whole_rows}};
  if (light_tables_) {
    operation.constants.push_back(light_tables_);
    inputs.push_back({{Use::constant}, {0}, whole_planes_of(one_row(light_tables_->size()))});
  }
  LayerList list(picture_, operation.constants);
  for (const Mark& mark : marks) {
    if (shows_in(mark, picture_)) {
      std::visit(list, mark);
    }
  }
  if (is_empty(list.bounds())) {
    return operation;
  }

  Blend step = blend_;
  step.row_spacing = interlaced && picture_.format->chroma.y > 0 ? 2 : 1;
  SharedBytes tables = list.tables_for(step);
  operation.passes.push_back(
      {.step = step,
       .inputs = std::move(inputs),
       .output = {{Use::output}, planes, same_pixels_of(picture_)},
       .target = shared_part(in_whole_blocks(list.bounds(), 2, kBandRows), picture_.bounds()),
       .cuts = {.unit = kBandRows},
       .tables = std::move(tables)});
  return operation;
}

}  // namespace cudafilters
