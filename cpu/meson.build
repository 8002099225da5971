cpu_deps = [core_dep, hwy_dep, threads_dep]
cpu_lib = static_library(
  'cpu',
  'backend.cpp',
  'blur.cpp',
  'convert.cpp',
  'copy.cpp',
  'draw.cpp',
  'map_pixels.cpp',
  'mosaic.cpp',
  'resample.cpp',
  'turn.cpp',
  'warp.cpp',
  'workers.cpp',
  # A colour is a struct of vectors, so those must have a size. Such processors have NEON too.
  cpp_args: '-DHWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)',
  dependencies: cpu_deps,
  kwargs: internal_library,
)
cpu_dep = declare_dependency(link_with: cpu_lib, dependencies: cpu_deps)
