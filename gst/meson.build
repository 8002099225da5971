plugin_sources = files('plugin.cpp')
subdir('common')
subdir('caps')
subdir('device')
subdir('metas')
subdir('base')
subdir('elements')

package_args = ['-DPACKAGE="cudafilters"', '-DVERSION="@0@"'.format(meson.project_version())]
elements_deps = [cuda_dep, gst_deps, gst_cuda_dep, gst_analytics_dep, have_pango ? pango_deps : []]
elements_lib = static_library(
  'elements',
  plugin_sources,
  cpp_args: [package_args, '-DBUILT_WITH_CUDA_MEMORY=@0@'.format(have_cuda_memory)],
  cpp_pch: 'pch/elements.hpp',
  dependencies: elements_deps,
  kwargs: plain_library,
)
elements_dep = declare_dependency(link_with: elements_lib, dependencies: elements_deps)

plugin_dir = get_option('plugin_dir')
if plugin_dir == '' and get_option('prefix') in ['/usr', '/usr/local']
  # GStreamer does not look under /usr/local unless it is installed there itself.
  plugin_dir = gst_dep.get_variable('pluginsdir')
elif plugin_dir == ''
  plugin_dir = get_option('libdir') / 'gstreamer-1.0'
endif

# The plugin carries its own C++ runtime and unwinder, which exports.map hides. Shared ones are bound
# in the order that the host loaded its libraries, and an exception that starts in libgcc_s and goes
# on in GStreamer's libunwind ends the process.
own_runtime = ['-static-libgcc', '-static-libstdc++']
if not cpp.links('int main() { throw 1; }', args: own_runtime, name: 'the static C++ runtime')
  error('The static C++ library is missing. Debian and Ubuntu have it with g++, and Fedora in libstdc++-static')
endif

plugin = shared_library(
  'gstcudafilters',
  link_whole: elements_lib,
  dependencies: elements_deps,
  link_args: [own_runtime, '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  install: true,
  install_dir: plugin_dir,
)

plugins = [plugin]
if have_media
  subdir('media')
  plugins += media_plugin
endif

plugin_env = environment()
plugin_env.prepend('GST_PLUGIN_PATH', meson.current_build_dir())
plugin_env.set('GST_REGISTRY', meson.project_build_root() / 'registry.bin')
meson.add_devenv(plugin_env)
