benchmark_dep = dependency('benchmark', required: get_option('benchmark'), include_type: 'system')
if not benchmark_dep.found()
  subdir_done()
endif

bench_sources = ['cpu_plan.cpp', 'main.cpp', 'pipeline_rig.cpp', 'report.cpp']
bench_args = []
npp_deps = []
if have_cuda
  bench_sources += ['kernel_plan.cpp', 'npp_peer.cpp', 'transfer_plan.cpp']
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
  dependencies: [support_dep, benchmark_dep, npp_deps],
  implicit_include_directories: false,
)
