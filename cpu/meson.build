cpu_deps = [core_dep, hwy_dep, threads_dep]
# A colour is a struct of vectors, so those must have a size. Such processors have NEON too.
unwanted = ['HWY_SVE', 'HWY_SVE2', 'HWY_SVE_256', 'HWY_SVE2_128', 'HWY_RVV']
# Each level is compiled apart. Processors below SSE4 are from before 2011, and get the scalar code.
unwanted += 'HWY_SSSE3'
if get_option('simd_levels') == 'native' and host_machine.cpu_family() == 'x86_64'
  has_best = false
  foreach level : [['HWY_AVX3', '__AVX512BW__'], ['HWY_AVX2', '__AVX2__'], ['HWY_SSE4', '__SSE4_2__']]
    if has_best or cpp.get_define(level[1], args: '-march=native') == ''
      unwanted += level[0]
    else
      has_best = true
    endif
  endforeach
endif
simd_args = ['-DHWY_DISABLED_TARGETS=(@0@)'.format('|'.join(unwanted))]
if cpp.get_id() == 'gcc'
  # GCC 12.2 can rewrite a loop's addresses as offsets from null, take that for a crash, and so drop
  # the calls of the function around it.
  simd_args += '-fno-delete-null-pointer-checks'
endif
if host_machine.cpu_family() == 'aarch64'
  # Every such processor has NEON, so nothing is chosen at run time. Highway marks its functions as
  # needing AES too, and then only code that does can inline them. No AES instruction comes of it.
  simd_args += ['-DHWY_COMPILE_ONLY_STATIC', '-march=armv8-a+crypto']
endif
cpu_lib = static_library(
  'cpu',
  'blend.cpp',
  'blur.cpp',
  'blur_grid.cpp',
  'copy.cpp',
  'deinterlace.cpp',
  'draw.cpp',
  'map_bytes.cpp',
  'map_pixels.cpp',
  'mosaic.cpp',
  'plan.cpp',
  'resample.cpp',
  'reweigh.cpp',
  'tally.cpp',
  'tensor_samples.cpp',
  'texel_maps.cpp',
  'turn.cpp',
  'warp.cpp',
  'workers.cpp',
  cpp_args: simd_args,
  cpp_pch: '../core/pch/standard.hpp',
  dependencies: cpu_deps,
  kwargs: internal_library,
)
cpu_dep = declare_dependency(link_with: cpu_lib, dependencies: cpu_deps)
