tests_option = get_option('tests')
test_deps = []
foreach name : ['gtest', 'gmock', 'gstreamer-check-1.0', 'gstreamer-app-1.0', 'gstreamer-controller-1.0']
  test_deps += dependency(name, required: tests_option, include_type: 'system')
  if not test_deps[-1].found()
    subdir_done()
  endif
endforeach

test_sources = files(
  'support/backends.cpp',
  'support/bin_under_test.cpp',
  'support/buffers.cpp',
  'support/gpu_calls.cpp',
  'support/harness.cpp',
  'support/image.cpp',
  'support/main.cpp',
  'support/reference.cpp',
  'support/simulated_device.cpp',
  'unit/bands_test.cpp',
  'unit/operations_test.cpp',
  'unit/user_function_test.cpp',
)
test_args = ['-DSOURCE_DIR="@0@"'.format(meson.project_source_root())]
if have_cuda
  test_sources += files('unit/nvrtc_test.cpp')
  test_args += '-DHAVE_CUDA'
endif

suite = executable(
  'cudafilters-tests',
  test_sources,
  cpp_args: test_args,
  dependencies: [elements_dep, test_deps],
  implicit_include_directories: false,
  override_options: ['optimization=1'],
)
