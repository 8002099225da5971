#include "core/files/calibration.hpp"

#include <cstddef>
#include <initializer_list>
#include <limits>
#include <optional>
#include <vector>

#include "core/files/lens_numbers.hpp"
#include "core/files/text_file.hpp"
#include "core/files/words.hpp"
#include "core/files/yaml_tree.hpp"

namespace cudafilters {
namespace {

using Node = YamlTree::Node;

constexpr std::size_t kMaxCalibrationBytes = std::size_t{16} << 20;
constexpr std::size_t kMaxListLength = 256;

Origin calibration_in(const std::string& name) {
  return Origin("the calibration in " + name);
}

void append_number(LensNumbers& numbers, const Origin& origin, std::string_view word) {
  const std::optional<double> number = to_number(word);
  if (!number) {
    origin.refuse(in_quotes(word) + " in " + numbers.name + " is not a finite number");
  }
  if (numbers.values.size() == kMaxListLength) {
    numbers.origin.refuse(numbers.name + " has more than " + std::to_string(kMaxListLength) +
                          " numbers");
  }
  numbers.values.push_back(*number);
}

LensNumbers numbers_in_property(const std::string& property, std::string_view text) {
  LensNumbers numbers{Origin("the " + property + " property"), "the list", {}};
  for (const std::string_view word : split(text, ',')) {
    append_number(numbers, numbers.origin, word);
  }
  return numbers;
}

/// A value, and the key that it was found by.
struct Field {
  std::string key;
  Node value;

  [[noreturn]] void refuse(const std::string& fault,
                           std::source_location where = std::source_location::current()) const {
    value.origin().refuse(key + " " + fault, where);
  }

  /// From a list, a list of rows, or a matrix's `data`.
  [[nodiscard]] LensNumbers numbers() const {
    const Node list = value.find("data").value_or(value);
    if (!list.is_list()) {
      refuse("must be a list of numbers, or have one as its data");
    }
    LensNumbers numbers{value.origin(), key, {}};
    for (const Node& row : list.items(kMaxListLength + 1)) {
      const std::vector<Node> cells = row.items(kMaxListLength + 1);
      for (const Node& cell : cells.empty() ? std::vector{row} : cells) {
        append_number(numbers, cell.origin(), cell.text());
      }
    }
    return numbers;
  }

  [[nodiscard]] int pixels() const {
    const std::optional<int> count =
        to_whole_number(value.text(), 0, std::numeric_limits<int>::max());
    if (!count) {
      refuse("must be a whole number of pixels, not " + in_quotes(value.text()));
    }
    return *count;
  }
};

/// The keys that describe one camera.
struct Section {
  Node map;
  Origin origin;
  std::string name;

  /// Writers differ in their keys. The first that is there counts.
  [[nodiscard]] std::optional<Field> find(std::initializer_list<std::string> keys) const {
    for (const std::string& key : keys) {
      if (const std::optional<Node> value = map.find(key)) {
        return Field{key, *value};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Field require(std::initializer_list<std::string> keys) const {
    const std::optional<Field> field = find(keys);
    if (!field) {
      origin.refuse(name + " has no " + *keys.begin());
    }
    return *field;
  }
};

LensModel model_named(const Field& field) {
  const auto is = [&](std::string_view name) { return same_name(field.value.text(), name); };
  if (is("plumb_bob") || is("rational_polynomial") || is("radtan")) {
    return LensModel::brown;
  }
  if (is("equidistant") || is("fisheye")) {
    return LensModel::fisheye;
  }
  field.refuse(in_quotes(field.value.text()) +
               " is not supported; plumb_bob, rational_polynomial, radtan and equidistant are");
}

LensModel model_of(const Section& file) {
  // OpenCV's omnidirectional calibration has the usual keys, and this one.
  if (const std::optional<Field> xi = file.find({"xi"})) {
    xi->refuse("belongs to the omnidirectional model, which is not supported");
  }
  if (const std::optional<Field> name = file.find({"distortion_model"})) {
    return model_named(*name);
  }
  const std::optional<Field> flag = file.find({"fisheye_model"});
  if (!flag) {
    return LensModel::brown;
  }
  const std::string_view text = flag->value.text();
  if (to_number(text) == 1 || same_name(text, "true")) {
    return LensModel::fisheye;
  }
  if (to_number(text) == 0 || same_name(text, "false")) {
    return LensModel::brown;
  }
  flag->refuse("must be 0 or 1, not " + in_quotes(text));
}

void set_size(const Field& width, const Field& height, Calibration& calibration) {
  calibration.width = width.pixels();
  calibration.height = height.pixels();
  if ((calibration.width == 0) != (calibration.height == 0)) {
    (calibration.width == 0 ? width : height).refuse("gives a size with one side of 0");
  }
}

void read_size(const Section& camera, Calibration& calibration) {
  if (camera.find({"image_width", "image_height"})) {
    const Field width = camera.require({"image_width"});
    set_size(width, camera.require({"image_height"}), calibration);
  } else if (const std::optional<Field> size =
                 camera.find({"resolution", "cameraResolution", "image_size"})) {
    const std::vector<Node> sides = size->value.find("data").value_or(size->value).items(3);
    if (sides.size() != 2) {
      size->refuse("must be a list of the width and the height");
    }
    set_size({size->key, sides[0]}, {size->key, sides[1]}, calibration);
  }
}

Calibration read_kalibr_camera(const Section& camera) {
  const std::optional<Field> projection = camera.find({"camera_model"});
  if (projection && !same_name(projection->value.text(), "pinhole")) {
    projection->refuse(in_quotes(projection->value.text()) + " is not supported; pinhole is");
  }
  Calibration calibration;
  calibration.model = model_named(camera.require({"distortion_model"}));
  calibration.camera = camera.require({"intrinsics"}).numbers().as_intrinsics();
  calibration.new_camera = calibration.camera;
  calibration.distortion =
      camera.require({"distortion_coeffs"}).numbers().as_distortion(calibration.model);
  read_size(camera, calibration);
  return calibration;
}

/// What ROS's files and OpenCV's have in common.
Calibration read_matrices(const Section& file, const Field& matrix,
                          std::initializer_list<std::string> distortion_keys) {
  const LensNumbers camera = matrix.numbers();
  if (camera.all_zero()) {
    matrix.refuse("is all zeros, which means that the camera is not calibrated");
  }
  Calibration calibration;
  calibration.model = model_of(file);
  calibration.camera = camera.as_camera(3);
  calibration.new_camera = calibration.camera;
  calibration.distortion = file.require(distortion_keys).numbers().as_distortion(calibration.model);
  read_size(file, calibration);
  return calibration;
}

/// ROS leaves zeros in the matrices that a driver does not fill in.
std::optional<LensNumbers> filled_matrix(const Section& file, const std::string& key) {
  const std::optional<Field> field = file.find({key});
  if (!field) {
    return std::nullopt;
  }
  const LensNumbers numbers = field->numbers();
  return numbers.all_zero() ? std::nullopt : std::optional(numbers);
}

Calibration read_single_camera(const Section& file, const Field& matrix) {
  Calibration calibration = read_matrices(
      file, matrix, {"distortion_coefficients", "distortion_coeffs", "dist_coeffs", "dist_coeff"});
  if (const std::optional<LensNumbers> rotation = filled_matrix(file, "rectification_matrix")) {
    calibration.rectification = rotation->as_rectification();
  }
  if (const std::optional<LensNumbers> projection = filled_matrix(file, "projection_matrix")) {
    calibration.new_camera = projection->as_camera(4);
  }
  return calibration;
}

Calibration read_camera(const Section& file, int index) {
  const std::string no_such_camera = "it has no camera " + std::to_string(index);
  if (const std::optional<Field> matrix = file.find({"camera_matrix"})) {
    if (index != 0) {
      file.origin.refuse(no_such_camera + ", only camera 0");
    }
    return read_single_camera(file, *matrix);
  }
  if (file.find({"M1", "M2"})) {
    if (index != 0 && index != 1) {
      file.origin.refuse(no_such_camera + ": a stereo pair has cameras 0 and 1");
    }
    const std::string number = std::to_string(index + 1);
    return read_matrices(file, file.require({"M" + number}), {"D" + number});
  }
  const std::string key = "cam" + std::to_string(index);
  if (const std::optional<Node> camera = file.map.find(key)) {
    return read_kalibr_camera({*camera, camera->origin(), key});
  }
  if (file.find({"cam0", "cam1"})) {
    file.origin.refuse(no_such_camera + ": the camchain has no " + key);
  }
  file.origin.refuse("it has no camera_matrix (ROS, OpenCV), M1 (OpenCV stereo) or cam0 (Kalibr)");
}

}  // namespace

Calibration Calibration::from_yaml(const std::string& name, std::string_view text, int index) {
  const Origin origin = calibration_in(name);
  const YamlTree tree(origin, plain_text(origin, text, kMaxCalibrationBytes));
  Calibration calibration = read_camera({tree.root(), origin, "it"}, index);
  calibration.file = name;
  return calibration;
}

Calibration Calibration::from_file(const std::string& path, int index) {
  return from_yaml(path, read_file(calibration_in(path), path, kMaxCalibrationBytes), index);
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

}  // namespace cudafilters
