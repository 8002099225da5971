benchmark_dep = dependency('benchmark', required: get_option('benchmark'), include_type: 'system')
if not benchmark_dep.found()
  subdir_done()
endif

bench_sources = ['cpu_conversion_plan.cpp', 'cpu_plan.cpp', 'main.cpp', 'pipeline_rig.cpp', 'report.cpp']
bench_args = []
npp_deps = []
yuv_dep = cpp.find_library('yuv', has_headers: 'libyuv.h', required: false)
bench_args += yuv_dep.found() ? ['-DHAVE_LIBYUV'] : []
if have_cuda
  bench_sources += [
    'footprint.cpp',
    'gpu_conversion_plan.cpp',
    'kernel_plan.cpp',
    'kernel_rig.cpp',
    'live_plan.cpp',
    'npp_peer.cpp',
    'transfer_plan.cpp',
  ]
  if cpp.has_header('nppi.h', dependencies: cuda_toolkit_dep)
    bench_args += '-DHAVE_NPP'
    foreach name : ['nppc', 'nppial', 'nppicc', 'nppidei', 'nppig']
      npp_deps += cpp.find_library(name, dirs: cuda_library_dirs)
    endforeach
  endif
endif

executable(
  'cudafilters-bench',
  bench_sources,
  cpp_args: bench_args,
  dependencies: [support_dep, benchmark_dep, npp_deps, yuv_dep],
  implicit_include_directories: false,
)
