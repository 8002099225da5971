#include "core/files/lens_model.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "core/files/words.hpp"

namespace cudafilters {
namespace {

bool is_one_of(const Field& field, std::initializer_list<std::string_view> names) {
  std::string text(field.value.text());
  std::erase(text, '-');
  return std::ranges::any_of(names, [&](std::string_view name) { return same_name(text, name); });
}

std::optional<LensModel> model_named(const Field& field) {
  if (is_one_of(field, {"plumb_bob", "rational_polynomial", "radtan", "radial_tangential", "brown",
                        "brown_conrady", "pinhole", "pinhole_radtan", "none"})) {
    return LensModel::brown;
  }
  if (is_one_of(field, {"equidistant", "equi", "pinhole_equi", "fisheye", "opencv_fisheye",
                        "kannala_brandt", "kannala_brandt4", "kannala_brandt8", "kb4"})) {
    return LensModel::fisheye;
  }
  return std::nullopt;
}

bool is_blank(const Tree::Node& value) {
  return value.text().empty() && !value.is_map() && value.items(2).size() < 2;
}

[[noreturn]] void refuse_model(const Field& field) {
  field.refuse(in_quotes(field.value.text()) +
               " is not supported; pinhole cameras with plumb_bob, rational_polynomial, radtan "
               "and equidistant are");
}

std::optional<LensModel> model_flagged(const Field& flag) {
  if (to_number(flag.value.text()) == 1 || is_one_of(flag, {"true", "yes"})) {
    return LensModel::fisheye;
  }
  if (to_number(flag.value.text()) == 0 || is_one_of(flag, {"false", "no"})) {
    return LensModel::brown;
  }
  return std::nullopt;
}

/// From the keys of home-made tools. These may describe the glass and not the numbers, so a fisheye
/// counts only if the numbers can be one's.
std::optional<LensModel> model_hinted(const Section& camera, std::size_t coefficients) {
  std::optional<LensModel> model;
  for (const char* key : {"distortion_type", "lens_model", "model", "model_type", "camera_type"}) {
    if (const std::optional<Field> name = camera.find({key}); name && !model) {
      model = model_named(*name);
    }
  }
  if (const std::optional<Field> flag = camera.find({"fisheye", "is_fisheye", "use_fisheye"});
      flag && !model) {
    model = model_flagged(*flag);
  }
  return model == LensModel::fisheye && coefficients > kFisheyeCoefficients ? std::nullopt : model;
}

}  // namespace

void refuse_other_projections(const Section& camera) {
  // OpenCV's omnidirectional calibration has the usual keys, and this one.
  if (const std::optional<Field> xi = camera.find({"xi"}); xi && !camera.map.has("intrinsics")) {
    xi->refuse("belongs to the omnidirectional model, which is not supported");
  }
  // Outside a camchain, this key may also hold the name of a product.
  const std::optional<Field> projection = camera.find({"camera_model"});
  if (projection && !model_named(*projection) &&
      (camera.map.has("intrinsics") ||
       is_one_of(*projection, {"omni", "omnidir", "omnidirectional", "mei", "ds", "double_sphere",
                               "ucm", "eucm", "fov", "scaramuzza"}))) {
    refuse_model(*projection);
  }
}

std::optional<LensModel> model_of(const Section& camera, std::size_t coefficients) {
  // A ROS driver that does not know leaves it empty.
  if (const std::optional<Field> name = camera.find({"distortion_model"});
      name && !is_blank(name->value)) {
    if (!model_named(*name)) {
      refuse_model(*name);
    }
    return model_named(*name);
  }
  if (const std::optional<Field> flag = camera.find({"fisheye_model"})) {
    if (!model_flagged(*flag)) {
      flag->refuse("must be 0 or 1, not " + in_quotes(flag->value.text()));
    }
    return model_flagged(*flag);
  }
  // In a camchain, "pinhole" is the projection under either model.
  if (const std::optional<Field> name = camera.find({"camera_model"});
      name && model_named(*name) &&
      !(camera.map.has("intrinsics") && is_one_of(*name, {"pinhole"}))) {
    return model_named(*name);
  }
  return model_hinted(camera, coefficients);
}

}  // namespace cudafilters
