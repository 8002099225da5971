elements_deps = [cuda_dep, gst_deps, gst_cuda_dep]
elements_lib = static_library(
  'elements',
  'allocation.cpp',
  'buffer_access.cpp',
  'buffer_layout.cpp',
  'caps.cpp',
  'colour.cpp',
  have_cuda_memory ? 'cuda_bridge.cpp' : 'cuda_bridge_absent.cpp',
  'filter_element.cpp',
  'flip.cpp',
  'frame_memory.cpp',
  'frame_pool.cpp',
  'function_editor.cpp',
  'gradient_element.cpp',
  'gradient_source.cpp',
  'gray.cpp',
  'invert.cpp',
  'kernel.cpp',
  'metas.cpp',
  'negotiator.cpp',
  'neighbours.cpp',
  'plugin.cpp',
  'processor.cpp',
  'processor_properties.cpp',
  'repack.cpp',
  'reporter.cpp',
  'transform.cpp',
  'turned_caps.cpp',
  'turning_filter.cpp',
  'vertical_flip.cpp',
  'video_stream.cpp',
  cpp_args: ['-DPACKAGE="cudafilters"', '-DVERSION="@0@"'.format(meson.project_version())],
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
