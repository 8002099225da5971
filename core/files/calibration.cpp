#include "core/files/calibration.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "core/files/ini_reader.hpp"
#include "core/files/lens_model.hpp"
#include "core/files/lens_numbers.hpp"
#include "core/files/section.hpp"
#include "core/files/text_file.hpp"
#include "core/files/words.hpp"
#include "core/files/xml_reader.hpp"
#include "core/files/yaml_reader.hpp"

namespace cudafilters {
namespace {

using Node = Tree::Node;

constexpr std::size_t kMaxCalibrationBytes = std::size_t{16} << 20;

Origin calibration_in(const std::string& name) {
  return Origin("the calibration in " + name);
}

LensNumbers numbers_in_property(const std::string& property, std::string_view text) {
  LensNumbers numbers{Origin("the " + property + " property"), "the list", {}};
  std::string_view before;
  for (const std::string_view word : split(text, ',')) {
    refuse_decimal_comma(before, word, numbers.origin);
    numbers.append(word, numbers.origin);
    before = word;
  }
  return numbers;
}

void set_size(const Field& width, const Field& height, Calibration& calibration) {
  calibration.width = width.pixels();
  calibration.height = height.pixels();
  if ((calibration.width == 0) != (calibration.height == 0)) {
    (calibration.width == 0 ? width : height).refuse("gives a size with one side of 0");
  }
}

/// Whether a bare `width` and `height` can be the picture's, and not those of a chessboard.
bool has_sides_around(const Section& camera, const Matrix3& matrix) {
  const auto reaches = [&](const char* key, double centre) {
    const std::optional<Field> side = camera.find({key});
    const int most = std::numeric_limits<int>::max();
    return side && to_whole_number(side->value.text(), 1, most).value_or(0) > std::max(centre, 0.0);
  };
  return reaches("width", matrix[0][2]) && reaches("height", matrix[1][2]);
}

void read_size(const Section& camera, Calibration& calibration) {
  if (camera.find({"image_width", "image_height"})) {
    const Field width = camera.require({"image_width"});
    set_size(width, camera.require({"image_height"}), calibration);
  } else if (const std::optional<Field> size =
                 camera.find({"resolution", "cameraResolution", "image_size"})) {
    const std::vector<Node> sides = size->cells();
    if (sides.size() != 2) {
      size->refuse("must be a list of the width and the height");
    }
    set_size({size->key, sides[0]}, {size->key, sides[1]}, calibration);
  } else if (has_sides_around(camera, calibration.camera)) {
    set_size(camera.require({"width"}), camera.require({"height"}), calibration);
  }
}

/// Moves one axis from the whole sensor to the pixels that the camera sends, as ROS's
/// image_geometry does.
void crop_and_bin(const Section& camera, std::size_t axis, Calibration& calibration) {
  const auto pixels = [](const Section& section, const std::string& key) {
    const std::optional<Field> field = section.find({key});
    return field ? field->pixels() : 0;
  };
  const std::string letter = axis == 0 ? "x" : "y";
  int& side = axis == 0 ? calibration.width : calibration.height;
  int offset = 0;
  // The same key often holds the valid pixels that OpenCV found, which crop nothing.
  if (const std::optional<Field> roi = camera.find({"roi"});
      roi && (roi->value.has("x_offset") || roi->value.has("y_offset"))) {
    const Section window{roi->value, roi->value.origin(), "roi"};
    const int length = pixels(window, axis == 0 ? "width" : "height");
    offset = pixels(window, letter + "_offset");
    if (length == 0 && side > 0 && offset >= side) {
      roi->refuse("starts outside the picture");
    }
    side = length > 0 ? length : std::max(side - offset, 0);
  }
  const int binning = std::max(pixels(camera, "binning_" + letter), 1);
  if (side > 0 && binning > side) {
    camera.require({"binning_" + letter}).refuse("is more than the picture's size");
  }
  side /= binning;
  for (Matrix3* matrix : {&calibration.camera, &calibration.new_camera}) {
    (*matrix)[axis][2] -= offset;
    for (double& value : (*matrix)[axis]) {
      value /= binning;
    }
  }
}

/// ROS leaves zeros in the matrices that a driver does not fill in.
std::optional<LensNumbers> filled(const std::optional<Field>& matrix) {
  if (!matrix) {
    return std::nullopt;
  }
  const LensNumbers numbers = matrix->numbers();
  return numbers.all_zero() ? std::nullopt : std::optional(numbers);
}

Matrix3 camera_matrix(const Field& matrix) {
  const LensNumbers numbers = matrix.numbers();
  if (numbers.all_zero()) {
    matrix.refuse("is all zeros, which means that the camera is not calibrated");
  }
  return numbers.as_camera();
}

/// Where one form of file has a camera's parts.
struct Parts {
  Matrix3 camera{};
  Field distortion;
  std::optional<Field> rectification;
  std::optional<Field> projection;
};

Calibration assemble(const Section& camera, const Parts& parts) {
  const LensNumbers coefficients = parts.distortion.coefficients();
  refuse_other_projections(camera);
  const std::optional<LensModel> model = model_of(camera, coefficients.count());
  Calibration calibration{.model = model.value_or(LensModel::brown),
                          .camera = parts.camera,
                          .new_camera = parts.camera,
                          .names_model = model.has_value()};
  calibration.distortion = coefficients.as_distortion(calibration.model);
  if (const std::optional<LensNumbers> rotation = filled(parts.rectification)) {
    calibration.rectification = rotation->as_rectification();
  }
  if (const std::optional<LensNumbers> projection = filled(parts.projection)) {
    calibration.new_camera = projection->as_projection();
  }
  read_size(camera, calibration);
  return calibration;
}

Field distortion_of(const Section& camera) {
  return camera.require(
      {"distortion_coefficients", "distortion_coeffs", "dist_coeffs", "dist_coeff", "D"});
}

/// With the long keys of ROS's YAML, which camchains and OpenCV's files have too.
Calibration read_long_keys(const Section& camera, const Matrix3& matrix) {
  return assemble(camera, {matrix, distortion_of(camera), camera.find({"rectification_matrix"}),
                           camera.find({"projection_matrix"})});
}

/// With the letters of ROS's messages, which many of OpenCV's files have too.
Calibration read_letters(const Section& camera, const Field& matrix) {
  // With a translation and no projection, R is where the camera stands.
  const bool is_pose = camera.map.has("T") && !camera.map.has("P");
  Calibration calibration = assemble(camera, {camera_matrix(matrix), distortion_of(camera),
                                              is_pose ? camera.find({"rectification_matrix"})
                                                      : camera.find({"rectification_matrix", "R"}),
                                              camera.find({"projection_matrix", "P"})});
  if (camera.map.has("P") && camera.map.has("width")) {
    set_size(camera.require({"width"}), camera.require({"height"}), calibration);
  }
  return calibration;
}

Calibration read_kalibr_camera(const Section& camera) {
  refuse_other_projections(camera);  // First, since they have more intrinsics.
  return read_long_keys(camera, camera.require({"intrinsics"}).numbers().as_intrinsics());
}

Calibration as_sent(const Section& camera, Calibration calibration) {
  crop_and_bin(camera, 0, calibration);
  crop_and_bin(camera, 1, calibration);
  if ((calibration.width == 0) != (calibration.height == 0)) {
    camera.require({"roi"}).refuse("gives a size with one side of 0");
  }
  return calibration;
}

[[noreturn]] void refuse_index(const Origin& origin, int index, const std::string& rest) {
  origin.refuse("it has no camera " + std::to_string(index) + rest);
}

void require_first(const Section& file, int index) {
  if (index != 0) {
    refuse_index(file.origin, index, ", only camera 0");
  }
}

/// Its R lies between the cameras, and rectifies neither.
Calibration read_stereo_camera(const Section& file, const std::string& letter, int index) {
  if (index != 0 && index != 1) {
    refuse_index(file.origin, index, ": a stereo pair has cameras 0 and 1");
  }
  const std::string number = std::to_string(index + 1);
  return assemble(file,
                  {camera_matrix(file.require({letter + number})), file.require({"D" + number})});
}

Calibration read_camera(const Section& file, int index) {
  if (const std::optional<Field> matrix = file.find({"camera_matrix"})) {
    require_first(file, index);
    return as_sent(file, read_long_keys(file, camera_matrix(*matrix)));
  }
  if (file.find({"M1", "M2"})) {
    return as_sent(file, read_stereo_camera(file, "M", index));
  }
  const std::string key = "cam" + std::to_string(index);
  if (const std::optional<Node> found = file.map.find(key)) {
    const Section camera{*found, found->origin(), key};
    return as_sent(camera, read_kalibr_camera(camera));
  }
  if (file.find({"cam0", "cam1"})) {
    refuse_index(file.origin, index, ": the camchain has no " + key);
  }
  // A lone number under k1 is a coefficient.
  if (const std::optional<Field> matrix = file.find({"K1", "K2"});
      matrix && !to_number(matrix->value.text())) {
    return as_sent(file, read_stereo_camera(file, "K", index));
  }
  if (const std::optional<Field> matrix = file.find({"K"})) {
    require_first(file, index);
    return as_sent(file, read_letters(file, *matrix));
  }
  if (file.map.has("intrinsics")) {
    require_first(file, index);
    return as_sent(file, read_kalibr_camera(file));
  }
  file.origin.refuse(
      "it has no camera_matrix or K (ROS, OpenCV), M1 or K1 (OpenCV stereo), or cam0 (Kalibr)");
}

Calibration read_ini_camera(const Section& file, int index) {
  const auto place = static_cast<std::size_t>(std::max(index, 0));
  const std::vector<Node> cameras = file.require({"cameras"}).value.items(place + 1);
  if (index < 0 || cameras.size() <= place) {
    refuse_index(file.origin, index, ": each [image] starts one, from camera 0");
  }
  const Section camera{cameras[place], cameras[place].origin(), "camera " + std::to_string(index)};
  Calibration calibration = assemble(
      camera, {camera_matrix(camera.require({"camera matrix"})), camera.require({"distortion"}),
               camera.require({"rectification"}), camera.require({"projection"})});
  set_size(camera.require({"width"}), camera.require({"height"}), calibration);
  return calibration;
}

Calibration read_any_form(const Origin& origin, std::string_view text, int index) {
  if (is_xml(text)) {
    return read_camera({read_xml(origin, text).root(), origin, "it"}, index);
  }
  if (is_ros_ini(text)) {
    return read_ini_camera({read_ros_ini(origin, text).root(), origin, "it"}, index);
  }
  return read_camera({read_yaml(origin, text).root(), origin, "it"}, index);
}

}  // namespace

Calibration Calibration::from_text(const std::string& name, std::string_view text, int index) {
  const Origin origin = calibration_in(name);
  Calibration calibration =
      read_any_form(origin, plain_text(origin, text, kMaxCalibrationBytes), index);
  calibration.file = name;
  return calibration;
}

Calibration Calibration::from_file(const std::string& path, int index) {
  return from_text(path, read_file(calibration_in(path), path, kMaxCalibrationBytes), index);
}

Calibration Calibration::from_lists(std::string_view intrinsics, std::string_view distortion,
                                    LensModel model) {
  Calibration calibration;
  calibration.model = model;
  calibration.camera = numbers_in_property("intrinsics", intrinsics).as_intrinsics();
  calibration.new_camera = calibration.camera;
  calibration.distortion = numbers_in_property("distortion", distortion).as_distortion(model);
  return calibration;
}

Calibration Calibration::with_default_model(LensModel default_model) const {
  Calibration calibration = *this;
  if (!names_model) {
    const LensNumbers coefficients{
        calibration_in(file), "its distortion", {distortion.begin(), distortion.end()}};
    calibration.model = default_model;
    calibration.distortion = coefficients.as_distortion(default_model);
  }
  return calibration;
}

}  // namespace cudafilters
