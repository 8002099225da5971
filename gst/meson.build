elements_deps = [cuda_dep, gst_deps, gst_cuda_dep]
elements_lib = static_library(
  'elements',
  'base/backend.cpp',
  'base/backend_properties.cpp',
  'base/bayer_caps.cpp',
  'base/caps.cpp',
  'base/colour.cpp',
  'base/effect.cpp',
  'base/filter_element.cpp',
  'base/filter_stream.cpp',
  'base/metas.cpp',
  'base/navigation.cpp',
  'base/negotiator.cpp',
  'base/neighbours.cpp',
  'base/reporter.cpp',
  'base/video_stream.cpp',
  'elements/balance.cpp',
  'elements/blur.cpp',
  'elements/convert.cpp',
  'elements/converted_caps.cpp',
  'elements/converted_size.cpp',
  'elements/demosaic.cpp',
  'elements/directed_filter.cpp',
  'elements/flip.cpp',
  'elements/function_editor.cpp',
  'elements/gradient_element.cpp',
  'elements/gradient_source.cpp',
  'elements/gray.cpp',
  'elements/gray_label.cpp',
  'elements/invert.cpp',
  'elements/kernel.cpp',
  'elements/kernel_caps.cpp',
  'elements/kernel_data.cpp',
  'elements/kernel_properties.cpp',
  'elements/lens.cpp',
  'elements/lut.cpp',
  'elements/tensor_element.cpp',
  'elements/tensor_signals.cpp',
  'elements/tensor_sink.cpp',
  'elements/turned_caps.cpp',
  'elements/turning_filter.cpp',
  'elements/vertical_flip.cpp',
  'memory/allocation.cpp',
  'memory/buffer_access.cpp',
  'memory/buffer_layout.cpp',
  'memory/frame_memory.cpp',
  'memory/frame_pool.cpp',
  'memory/in_place_pins.cpp',
  'memory/lasting_pages.cpp',
  'memory/memory_pin.cpp',
  'memory/repack.cpp',
  'memory/tensor_memory.cpp',
  'plugin.cpp',
  have_cuda_memory ? 'memory/cuda_bridge.cpp' : 'memory/cuda_bridge_absent.cpp',
  cpp_args: ['-DPACKAGE="cudafilters"', '-DVERSION="@0@"'.format(meson.project_version())],
  cpp_pch: 'pch/elements.hpp',
  dependencies: elements_deps,
  kwargs: internal_library,
)
elements_dep = declare_dependency(link_with: elements_lib, dependencies: elements_deps)

plugin_dir = get_option('plugin_dir')
if plugin_dir == '' and get_option('prefix') in ['/usr', '/usr/local']
  # GStreamer does not look under /usr/local unless it is installed there itself.
  plugin_dir = gst_dep.get_variable('pluginsdir')
elif plugin_dir == ''
  plugin_dir = get_option('libdir') / 'gstreamer-1.0'
endif

plugin = shared_library(
  'gstcudafilters',
  link_whole: elements_lib,
  dependencies: elements_deps,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  install: true,
  install_dir: plugin_dir,
)

plugin_env = environment()
plugin_env.prepend('GST_PLUGIN_PATH', meson.current_build_dir())
plugin_env.set('GST_REGISTRY', meson.project_build_root() / 'registry.bin')
meson.add_devenv(plugin_env)
