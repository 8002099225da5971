// One calibration in each form that the tools write, and checks of what is read from them.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "core/files/calibration.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/saved_text.hpp"

namespace test::calibration_test {

using cudafilters::Calibration;
using cudafilters::kIdentityMatrix;
using cudafilters::LensModel;
using cudafilters::Matrix3;
using testing::HasSubstr;

constexpr Matrix3 kCamera{{{500, 0, 320.5}, {0, 510, 240.25}, {0, 0, 1}}};
constexpr Matrix3 kSecondCamera{{{600, 0, 300}, {0, 610, 200}, {0, 0, 1}}};

constexpr const char* kRos = R"(image_width: 640
image_height: 480
camera_name: front
camera_matrix:
  rows: 3
  cols: 3
  data: [500.     ,   0.     , 320.5    ,
           0.     , +5.1e+02 , 240.25   ,
           0.     ,   0.     ,   1.     ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.25, 0.125, 1e-3, -2E-3, 0.5]
rectification_matrix:
  rows: 3
  cols: 3
  data: [0.8, -0.6, 0, 0.6, 0.8, 0, 0, 0, 1]
projection_matrix:
  rows: 4
  cols: 3
  data: [600, 0, 300, -45, 0, 610, 200, 0, 0, 0, 1, 0]
)";
constexpr const char* kRosCoefficients = "-0.25, 0.125, 1e-3, -2E-3, 0.5";

constexpr const char* kOpenCv = R"(%YAML:1.0
---
calibration_time: "lun. 1 d\'avril, 10:20:30"
image_Width: 640
image_Height: 480
# flags: +fix_aspectRatio
fisheye_model: 0
features:
   - { x:167, y:49, bits:[ 1, 0 ], at:{ z:-1. } }
Camera_Matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 5.0000000000000000e+02, 0., 3.2050000000000000e+02, 0.,
       510., 2.4025000000000000e+02, 0., 0., 1. ]
Distortion_Coefficients: !!opencv-matrix
   rows: 4
   cols: 1
   dt: d
   data: [ -2.5000000000000000e-01, 1.25e-01,
       0., 5.e-01 ]
errors: !!opencv-matrix
   dt: "2f"
   data: [ .Nan, -.Inf ]
)";

constexpr const char* kStereo = R"(%YAML:1.0
M1: !!opencv-matrix
   data: [ 500., 0., 320.5, 0., 510., 240.25, 0., 0., 1. ]
D1: !!opencv-matrix
   data: [ 0.25, 0., 0., 0., 0. ]
...
---
M2: { rows:3, cols:3, dt:d, data:[ 600., 0., 300., 0., 610., 200., 0., 0., 1. ] }
D2: { rows:1, cols:5, dt:d, data:[ 0., -0.5, 0., 0., 0. ] }
)";

constexpr const char* kKalibr = R"(cam0:
  camera_model: pinhole
  distortion_coeffs: [-0.25, 0.125,
    0.001, 0.5]
  distortion_model: radtan
  intrinsics: [500, 510, 320.5, 240.25]
  resolution: &id001 [640, 480]
  rostopic: /left/image
cam1:
  T_cn_cnm1:
  - [1.0, 0.0, 0.0, -0.1]
  - [0.0, 1.0, 0.0, 0.0]
  camera_model: pinhole
  distortion_coeffs:
  - 0.1
  - 0.2
  - 0.3
  - 0.4
  distortion_model: equidistant
  intrinsics: [600, 610, 300, 200]
  resolution: *id001
)";

constexpr const char* kXml = R"(<?xml version="1.0"?>
<opencv_storage>
<calibration_Time>"lun. 1 d&apos;avril &lt;3"</calibration_Time>
<image_Width>640</image_Width>
<image_Height>480</image_Height>
<!-- flags: +fix_aspectRatio -->
<fisheye_model>0</fisheye_model>
<Camera_Matrix type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    500. 0. 3.2050000000000000e+02 0.
    510. 2.4025000000000000e+02 0. 0.
    1.</data></Camera_Matrix>
<Distortion_Coefficients type_id="opencv-matrix">
  <data>
    -2.5000000000000000e-01 1.25e-01 0. 5.e-01</data></Distortion_Coefficients>
<views>
  <_><x>1</x></_>
  <_>
    .Nan -.Inf</_>
  7</views>
<nothing/>
</opencv_storage>
)";

constexpr const char* kIni = R"(# oST version 5.0 parameters


[image]

width
640

height
480

[narrow_stereo/left]

camera matrix
500.000000 0.000000 320.500000
0.000000 510.000000 240.250000
0.000000 0.000000 1.000000

distortion
-0.250000 0.125000 0.001000 -0.002000 0.500000

rectification
0.800000 -0.600000 0.000000
0.600000 0.800000 0.000000
0.000000 0.000000 1.000000

projection
600.000000 0.000000 300.000000 -45.000000
0.000000 610.000000 200.000000 0.000000
0.000000 0.000000 1.000000 0.000000
)";

/// What `rostopic echo` prints for a message.
constexpr const char* kEcho = R"(header:
  seq: 7
  stamp:
    secs: 46
  frame_id: "front"
height: 480
width: 640
distortion_model: "plumb_bob"
D: [-0.25, 0.125, 1e-3, -2E-3, 0.5]
K: [500.0, 0.0, 320.5, 0.0, 510.0, 240.25, 0.0, 0.0, 1.0]
R: [0.8, -0.6, 0.0, 0.6, 0.8, 0.0, 0.0, 0.0, 1.0]
P: [600.0, 0.0, 300.0, -45.0, 0.0, 610.0, 200.0, 0.0, 0.0, 0.0, 1.0, 0.0]
binning_x: 0
binning_y: 0
roi:
  x_offset: 0
  y_offset: 0
  height: 0
  width: 0
  do_rectify: False
---
)";

inline Calibration read(const std::string& text, int index = 0) {
  return Calibration::from_text("lens.yaml", text, index);
}

inline std::string refusal(const std::string& text, int index = 0) {
  return refusal_of([&] { read(text, index); });
}

/// With no rectification, and the camera's own matrix as the new one.
inline Calibration plain(LensModel model, const Matrix3& camera,
                         const std::array<double, 12>& distortion, int width = 640,
                         int height = 480) {
  return {model, camera, distortion, kIdentityMatrix, camera, width, height};
}

/// What `kRos`, `kIni` and `kEcho` say.
inline Calibration rectified() {
  Calibration calibration = plain(LensModel::brown, kCamera, {-0.25, 0.125, 0.001, -0.002, 0.5});
  calibration.rectification = {{{0.8, -0.6, 0}, {0.6, 0.8, 0}, {0, 0, 1}}};
  calibration.new_camera = kSecondCamera;
  return calibration;
}

inline void expect_same(const Calibration& actual, const Calibration& expected) {
  EXPECT_EQ(actual.model, expected.model);
  EXPECT_EQ(actual.camera, expected.camera);
  EXPECT_EQ(actual.distortion, expected.distortion);
  EXPECT_EQ(actual.rectification, expected.rectification);
  EXPECT_EQ(actual.new_camera, expected.new_camera);
  EXPECT_EQ(actual.width, expected.width);
  EXPECT_EQ(actual.height, expected.height);
}

inline void expect_read(const std::string& text, int index, const Calibration& expected) {
  for (const std::string& copy : saved_copies(text)) {
    SCOPED_TRACE(copy);
    expect_same(read(copy, index), expected);
  }
}

inline void expect_refused(const std::string& text, int line, const std::string& cause) {
  for (const std::string& copy : saved_copies(text)) {
    const std::string message = refusal(copy);
    EXPECT_THAT(message, HasSubstr("lens.yaml: line " + std::to_string(line) + ": ")) << copy;
    EXPECT_THAT(message, HasSubstr(cause)) << copy;
  }
}

}  // namespace test::calibration_test
