core_lib = static_library(
  'core',
  'image/format.cpp',
  'ops/colour_matrix.cpp',
  'ops/convert.cpp',
  'ops/flip.cpp',
  'ops/gradient.cpp',
  'ops/gray.cpp',
  'ops/invert.cpp',
  'ops/user_function.cpp',
  'ops/user_operation.cpp',
  'plan/bands.cpp',
  'plan/operation.cpp',
  'plan/pixel_map.cpp',
  'plan/resample.cpp',
  'plan/taps.cpp',
  kwargs: internal_library,
)
core_dep = declare_dependency(link_with: core_lib, include_directories: root_include)
