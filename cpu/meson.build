cpu_deps = [core_dep, hwy_dep, threads_dep]
cpu_lib = static_library(
  'cpu',
  'backend.cpp',
  'convert.cpp',
  'copy.cpp',
  'draw.cpp',
  'turn.cpp',
  'workers.cpp',
  dependencies: cpu_deps,
  kwargs: internal_library,
)
cpu_dep = declare_dependency(link_with: cpu_lib, dependencies: cpu_deps)
