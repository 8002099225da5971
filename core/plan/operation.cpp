#include "core/plan/operation.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace cudafilters {
namespace {

// These keep every format's texels and chroma blocks whole, and columns in whole tiles.
constexpr int kStripPixels = 192;
constexpr int kBandPixels = 2;
/// Steps that make all planes at once work in floats.
constexpr int kCostOfFloats = 4;

template <class Function>
void for_each_image(Pass& pass, const Function& function) {
  for (Operand& input : pass.inputs) {
    function(input.image);
  }
  function(pass.output.image);
}

}  // namespace

Footprint same_pixels_of(const Picture& picture) {
  return [picture](int plane, const Rect& area) { return picture.bytes_of(plane, area); };
}

Footprint whole_planes_of(const Geometry& geometry) {
  return [geometry](int plane, const Rect& /*area*/) {
    return Rect{0, 0, geometry.planes[plane].row_bytes, geometry.planes[plane].rows};
  };
}

Footprint same_texels(int texel_bytes) {
  return [texel_bytes](int /*plane*/, const Rect& area) {
    return Rect{area.x * texel_bytes, area.y, area.width * texel_bytes, area.height};
  };
}

std::vector<int> first_planes(int count) {
  std::vector<int> planes(count);
  std::iota(planes.begin(), planes.end(), 0);
  return planes;
}

Operation Operation::then(const Operation& next) && {
  const ImageId between{Use::temporary, static_cast<int>(temporaries.size())};
  temporaries.push_back(std::exchange(output, next.output));
  temporaries.insert(temporaries.end(), next.temporaries.begin(), next.temporaries.end());
  for (Pass& pass : passes) {
    for_each_image(pass,
                   [&](ImageId& image) { image = image.use == Use::output ? between : image; });
  }
  for (const Pass& pass : next.passes) {
    for_each_image(passes.emplace_back(pass), [&](ImageId& image) {
      image.index += image.use == Use::temporary ? between.index + 1 : 0;
      image = image.use == Use::input ? between : image;
    });
  }
  return std::move(*this);
}

bool Operation::reads_input() const {
  return std::ranges::any_of(passes, [](const Pass& pass) {
    return std::ranges::find(pass.inputs, ImageId{}, &Operand::image) != pass.inputs.end();
  });
}

std::string Operation::describe() const {
  std::string text;
  for (const Pass& pass : passes) {
    text += (text.empty() ? "" : ", ") + std::string(pass.step.name());
    if (pass.tables) {
      text += " with " + std::to_string(pass.tables->size()) + " bytes of tables";
    }
  }
  return text;
}

Operation whole_picture(AnyStep step, const Picture& in, int planes_read, Footprint reads,
                        const Picture& out, bool by_columns) {
  return {in.geometry(),
          out.geometry(),
          {{.step = std::move(step),
            .inputs = {{{Use::input}, first_planes(planes_read), std::move(reads)}},
            .output = {{Use::output}, first_planes(out.format->plane_count()), same_pixels_of(out)},
            .target = out.bounds(),
            .cuts = {by_columns, by_columns ? kStripPixels : kBandPixels},
            .cost = kCostOfFloats}}};
}

}  // namespace cudafilters
