core_sources = []
subdir('colour')
subdir('files')
subdir('image')
subdir('ops')
subdir('plan')
subdir('steps')

core_lib = static_library(
  'core',
  core_sources,
  cpp_pch: 'pch/standard.hpp',
  dependencies: yaml_dep,
  link_with: xml_lib,
  kwargs: plain_library,
)
core_dep = declare_dependency(link_with: core_lib, include_directories: root_include)
