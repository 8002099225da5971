core_lib = static_library(
  'core',
  'bands.cpp',
  'flip.cpp',
  'format.cpp',
  'gradient.cpp',
  'gray.cpp',
  'invert.cpp',
  'operation.cpp',
  'user_function.cpp',
  'user_operation.cpp',
  kwargs: internal_library,
)
core_dep = declare_dependency(link_with: core_lib, include_directories: root_include)
