test_deps = [elements_dep]
foreach name : ['gtest', 'gmock', 'gstreamer-check-1.0', 'gstreamer-app-1.0', 'gstreamer-controller-1.0', 'libjpeg']
  test_deps += dependency(name, required: get_option('tests'), include_type: 'system')
  if not test_deps[-1].found()
    subdir_done()
  endif
endforeach

test_args = ['-DSOURCE_DIR="@0@"'.format(meson.project_source_root())]
test_args += have_cuda ? ['-DHAVE_CUDA'] : []
test_args += have_cuda_memory ? ['-DHAVE_CUDA_MEMORY'] : []
test_args += have_nvjpeg ? ['-DHAVE_NVJPEG'] : []
test_args += have_analytics ? ['-DHAVE_ANALYTICS'] : []
test_args += have_pango ? ['-DHAVE_PANGO'] : []

sanitizer_sources = []
if get_option('b_sanitize') == 'thread'
  test_args += '-DTHREAD_SANITIZER'
  sanitizer_sources = files('support/thread_sanitizer.cpp')
elif get_option('b_sanitize').contains('address')
  test_args += '-DADDRESS_SANITIZER'
  sanitizer_sources = files('support/address_sanitizer.cpp')
endif

# These compute on their own copies of the pictures, where a sanitizer would only cost minutes.
reference_lib = static_library(
  'reference',
  'support/jpeg.cpp',
  'support/reference.cpp',
  'support/reference_alpha.cpp',
  'support/reference_balance.cpp',
  'support/reference_blur.cpp',
  'support/reference_colour.cpp',
  'support/reference_convert.cpp',
  'support/reference_deinterlace.cpp',
  'support/reference_demosaic.cpp',
  'support/reference_filter.cpp',
  'support/reference_lens.cpp',
  'support/reference_light.cpp',
  'support/reference_lut.cpp',
  'support/reference_overlay.cpp',
  'support/reference_warp.cpp',
  cpp_args: '-fno-sanitize=all',
  dependencies: test_deps,
  kwargs: internal_library,
)
support_lib = static_library(
  'support',
  'support/bin_under_test.cpp',
  'support/buffers.cpp',
  'support/cutout.cpp',
  'support/gpu_calls.cpp',
  'support/harness.cpp',
  'support/image.cpp',
  'support/properties.cpp',
  'support/ring.cpp',
  cpp_args: test_args,
  dependencies: test_deps,
  kwargs: internal_library,
)
support_dep = declare_dependency(
  link_with: [reference_lib, support_lib],
  compile_args: test_args,
  dependencies: test_deps,
)

# Each has a namespace of its own, so that -Dunity=on can compile them together, in half the time.
test_sources = []
subdir('core')
subdir('cpu')
subdir('gst/caps')
subdir('gst/device')
subdir('gst/metas')
subdir('gst/base')
subdir('gst/elements')
subdir('transfer')
subdir('cuda')

# These come last, so that in a unity build no test sees their own names.
test_sources += files(
  'support/backends.cpp',
  'support/filter_test.cpp',
  'support/gpu_stalls.cpp',
  'support/greedy_decoder.cpp',
  'support/main.cpp',
  'support/operation_test.cpp',
  'support/simulated_access.cpp',
  'support/simulated_device.cpp',
  'support/simulated_kernel.cpp',
  'support/tensors.cpp',
  '../docs/examples/threshold.cpp',
)
if have_cuda
  test_sources += files('support/pinning_refusals.cpp')
endif
test_sources += sanitizer_sources

# The pixel loops are in the libraries. Test bodies take far longer to optimise than to run, and
# twice as long to compile with checks for undefined behaviour.
suite = executable(
  'cudafilters-tests',
  test_sources,
  cpp_args: '-fno-sanitize=undefined,float-cast-overflow',
  cpp_pch: 'pch/tests.hpp',
  dependencies: support_dep,
  link_args: have_cuda ? ['-Wl,--wrap=cudaMemcpy2DAsync,--wrap=cudaLaunchKernel,--wrap=cudaHostRegister'] : [],
  implicit_include_directories: false,
  override_options: ['optimization=0'],
)

test_env = {
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'GST_PLUGIN_PATH': '',
  'GST_TRACERS': 'leaks',
  'G_DEBUG': 'fatal-criticals',
  'G_SLICE': 'always-malloc',
  'ASAN_OPTIONS': 'protect_shadow_gap=0',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
  'TSAN_OPTIONS': 'suppressions=' + meson.current_source_dir() / 'races.supp',
}

sanitized = get_option('b_sanitize') != 'none'
# All 2^24 colours, and every pair of a filter and a neighbour, take minutes under a sanitizer.
too_slow = sanitized ? ':*AllColours*:Neighbours.*Each/*' : ''

# These use nothing of GStreamer that differs between its versions.
operations = 'Operations.*:CameraOperations.*:Conversion.*:LightConversion.*:Nvrtc.*'

# A group with nothing to run on this machine is reported as skipped.
groups = {
  'elements on the CPU': '*/cpu',
  'elements on a simulated device': '*/simulated:-' + too_slow,
  'operations and elements on a GPU': '*/cuda',
  'operations on the CPU': operations + ':-*/cuda' + too_slow,
  'units': '-*/cpu:*/simulated:*/cuda:' + operations + too_slow,
}
foreach name, filter : groups
  test(
    name,
    suite,
    args: '--gtest_filter=' + filter,
    env: test_env,
    suite: filter.startswith(operations) ? 'engine' : [],
    timeout: 1800,
  )
endforeach

if have_media
  subdir('media')
endif
subdir('bench')

# The rest loads the plugin file into programs that have no sanitizer runtime.
if sanitized
  subdir_done()
endif

plugin_tests = {
  'env': {
    'GST_REGISTRY': meson.current_build_dir() / 'plugin-registry.bin',
    'GST_PLUGIN_PATH': fs.parent(plugin.full_path()),
    'G_DEBUG': 'fatal-criticals',
  },
  'depends': plugins,
  'timeout': 600,
}
check = executable(
  'cudafilters-check',
  'check/plugin.cpp',
  'support/bin_under_test.cpp',
  cpp_args: test_args,
  include_directories: root_include,
  dependencies: [
    dependency('gstreamer-check-1.0', include_type: 'system'),
    dependency('gstreamer-app-1.0', include_type: 'system'),
  ],
)
embed = executable(
  'embed',
  '../docs/examples/embed.cpp',
  dependencies: dependency('gstreamer-app-1.0', include_type: 'system'),
)
tensor_example = executable('tensor', '../docs/examples/tensor.cpp', dependencies: gst_dep)
exit_program = executable('cudafilters-exit', 'check/exit.cpp', dependencies: gst_dep)
examples = find_program('scripts/examples')
test('plugin', check, kwargs: plugin_tests)
test('exits', find_program('scripts/exits'), args: [exit_program, 'cpu'], kwargs: plugin_tests)
test('exports', find_program('scripts/exports'), args: plugins)
test('old system', find_program('scripts/old-system'), args: files('../dev'))
test('main job', find_program('scripts/main-job'), args: plugin.full_path(), kwargs: plugin_tests)
if have_media
  test('manual', find_program('scripts/manual'), args: [meson.project_source_root(), command], kwargs: plugin_tests)
  test('demo', find_program('scripts/demo'), args: [files('../tools/demo'), command], kwargs: plugin_tests)
endif
if have_cuda
  test('late start', find_program('scripts/late-start'), kwargs: plugin_tests)
endif
if have_nvrtc
  foreach folder : cuda_library_dirs
    if fs.exists(folder / 'libnvrtc.so') and not folder.contains('stubs')
      kernel_examples = meson.project_source_root() / 'docs/examples/kernels'
      test(
        'kernel checker',
        find_program('scripts/check-kernel'),
        args: [check_kernel, kernel_examples, folder / 'libnvrtc.so'],
        suite: 'engine',
        timeout: 600,
      )
      break
    endif
  endforeach
endif
test('C++ example', examples, args: ['cpp', embed], kwargs: plugin_tests)
test('C++ tensor example', examples, args: ['tensor', tensor_example], kwargs: plugin_tests)

# The package opens GStreamer by name, and must get the one that the plugin was built against.
python_tests = plugin_tests + {
  'env': plugin_tests['env'] + {
    'LD_LIBRARY_PATH': gst_dep.get_variable('libdir'),
    'PYTHONPATH': meson.project_source_root() / 'python',
  },
}
python = find_program('/usr/bin/python3', 'python3')
python_scripts = {
  'Python package': 'host',
  'Python package on a GPU': 'gpu',
  'hosts with other libraries': 'libraries',
}
foreach name, script : python_scripts
  test(name, python, args: ['-B', files('python' / script + '_test.py')], kwargs: python_tests)
endforeach

if gst_dep.get_variable('prefix') == '/usr'
  test('Python example', examples, args: ['python', files('../docs/examples/embed.py')], kwargs: plugin_tests)
  oracles = {
    'resizing as Pillow does': 'pillow',
    'lenses and warps as in OpenCV': 'opencv',
    'tables as in OpenColorIO': 'opencolorio',
  }
  foreach name, oracle : oracles
    script = files('scripts' / oracle + '_oracle.py')
    test(name, python, args: ['-B', script], kwargs: plugin_tests)
  endforeach
endif
