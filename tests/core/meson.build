test_sources += files(
  'files/calibration_forms_test.cpp',
  'files/calibration_test.cpp',
  'files/cube_test.cpp',
  'files/jpeg_end_test.cpp',
  'files/jpeg_reader_test.cpp',
  'files/user_function_test.cpp',
  'ops/alpha_test.cpp',
  'ops/camera_operations_test.cpp',
  'ops/convert_test.cpp',
  'ops/light_test.cpp',
  'ops/operations_test.cpp',
  'plan/bands_test.cpp',
)
