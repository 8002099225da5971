test_sources += files(
  'bands_test.cpp',
  'calibration_forms_test.cpp',
  'calibration_test.cpp',
  'camera_operations_test.cpp',
  'convert_test.cpp',
  'cube_test.cpp',
  'operations_test.cpp',
  'user_function_test.cpp',
)
