#include "tests/bench/camera.hpp"

#include <cmath>

#include "tests/support/properties.hpp"
#include "tests/support/scratch_directory.hpp"

namespace bench {

namespace reference = test::reference;

reference::LensOptions wide_lens(const test::Spec& spec) {
  const double focal = 0.625 * spec.width;
  return {{focal, focal, spec.width / 2.0, spec.height / 2.0}, {-0.28, 0.07, 0.001, -0.001, 0.01}};
}

std::string intrinsics_text(const reference::LensOptions& lens) {
  return test::text_of({lens.camera.fx, lens.camera.fy, lens.camera.cx, lens.camera.cy}, ",");
}

std::string distortion_text(const reference::LensOptions& lens) {
  return test::text_of(lens.distortion, ",");
}

std::string lens_properties(const test::Spec& spec) {
  const reference::LensOptions lens = wide_lens(spec);
  return " intrinsics=\"" + intrinsics_text(lens) + "\" distortion=\"" + distortion_text(lens) +
         '"';
}

Maps wide_lens_maps(const test::Spec& spec) {
  const reference::LensOptions lens = wide_lens(spec);
  Maps maps;
  for (int y = 0; y < spec.height; ++y) {
    for (int x = 0; x < spec.width; ++x) {
      const reference::Point from = source_of({1.0 * x, 1.0 * y}, lens);
      maps.x.push_back(static_cast<float>(from.x));
      maps.y.push_back(static_cast<float>(from.y));
    }
  }
  return maps;
}

reference::Lut film_look() {
  return {.cube = reference::tabulate_cube(33, [](const reference::Triple& rgb) {
            return reference::Triple{std::sqrt(rgb[0]), (0.8 * rgb[1]) + (0.2 * rgb[0]),
                                     rgb[2] * rgb[2]};
          })};
}

const std::string& film_look_file() {
  static const test::ScratchDirectory files;
  static const std::string path = files.write("film.cube", cube_file(film_look()));
  return path;
}

}  // namespace bench
