cpu_deps = [core_dep, hwy_dep, threads_dep]
# A colour is a struct of vectors, so those must have a size. Such processors have NEON too.
unsized = 'HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV'
# Each level is compiled apart. Processors below SSE4 are from before 2011, and get the scalar code.
simd_args = ['-DHWY_DISABLED_TARGETS=(@0@|HWY_SSSE3)'.format(unsized)]
if host_machine.cpu_family() == 'aarch64'
  # Every such processor has NEON, so nothing is chosen at run time. Highway marks its functions as
  # needing AES too, and then only code that does can inline them. No AES instruction comes of it.
  simd_args += ['-DHWY_COMPILE_ONLY_STATIC', '-march=armv8-a+crypto']
endif
cpu_lib = static_library(
  'cpu',
  'backend.cpp',
  'blur.cpp',
  'blur_grid.cpp',
  'convert.cpp',
  'copy.cpp',
  'draw.cpp',
  'map_pixels.cpp',
  'mosaic.cpp',
  'resample.cpp',
  'turn.cpp',
  'warp.cpp',
  'workers.cpp',
  cpp_args: simd_args,
  dependencies: cpu_deps,
  kwargs: internal_library,
)
cpu_dep = declare_dependency(link_with: cpu_lib, dependencies: cpu_deps)
