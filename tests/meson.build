test_deps = [elements_dep]
foreach name : ['gtest', 'gmock', 'gstreamer-check-1.0', 'gstreamer-app-1.0', 'gstreamer-controller-1.0']
  test_deps += dependency(name, required: get_option('tests'), include_type: 'system')
  if not test_deps[-1].found()
    subdir_done()
  endif
endforeach

test_args = ['-DSOURCE_DIR="@0@"'.format(meson.project_source_root())]
test_args += have_cuda ? ['-DHAVE_CUDA'] : []
test_args += have_cuda_memory ? ['-DHAVE_CUDA_MEMORY'] : []

support_lib = static_library(
  'support',
  'support/bin_under_test.cpp',
  'support/buffers.cpp',
  'support/gpu_calls.cpp',
  'support/harness.cpp',
  'support/image.cpp',
  'support/reference.cpp',
  cpp_args: test_args,
  dependencies: test_deps,
  kwargs: internal_library,
)
support_dep = declare_dependency(
  link_with: support_lib,
  compile_args: test_args,
  dependencies: test_deps,
)

test_sources = files(
  'elements/backend_choice_test.cpp',
  'elements/endurance_test.cpp',
  'elements/fault_test.cpp',
  'elements/flip_test.cpp',
  'elements/gray_test.cpp',
  'elements/kernel_test.cpp',
  'elements/layout_test.cpp',
  'elements/live_test.cpp',
  'elements/metadata_test.cpp',
  'elements/race_test.cpp',
  'elements/residency_test.cpp',
  'elements/source_test.cpp',
  'support/backends.cpp',
  'support/gpu_stalls.cpp',
  'support/main.cpp',
  'support/simulated_device.cpp',
  'unit/bands_test.cpp',
  'unit/operations_test.cpp',
  'unit/user_function_test.cpp',
)
if have_cuda
  test_sources += files('elements/cuda_runtime_test.cpp', 'unit/nvrtc_test.cpp')
endif
if have_cuda_memory
  test_sources += files('elements/cuda_memory_test.cpp')
endif

# The pixel loops are in the libraries. Test bodies take far longer to optimise than to run.
suite = executable(
  'cudafilters-tests',
  test_sources,
  dependencies: support_dep,
  link_args: have_cuda ? ['-Wl,--wrap=cudaMemcpy2DAsync,--wrap=cudaLaunchKernel'] : [],
  implicit_include_directories: false,
  override_options: ['optimization=0'],
)

subdir('bench')
