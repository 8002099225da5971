command = executable(
  'cudafilters',
  'check.cpp',
  'filters.cpp',
  'folder.cpp',
  'main.cpp',
  'options.cpp',
  'pipeline.cpp',
  'progress.cpp',
  'run.cpp',
  cpp_args: [
    package_args,
    '-DBIN_DIR="@0@"'.format(get_option('prefix') / get_option('bindir')),
    '-DPLUGIN_DIR="@0@"'.format(get_option('prefix') / plugin_dir),
  ],
  cpp_pch: 'pch/cli.hpp',
  include_directories: root_include,
  implicit_include_directories: false,
  objects: media_plugin.extract_objects(shared_with_command),
  dependencies: [gst_deps, threads_dep, dependency('dl')],
  override_options: ['unity=off', 'optimization=1'],
  install: true,
)
install_man('cudafilters.1')

command_env = environment()
command_env.prepend('PATH', meson.current_build_dir())
meson.add_devenv(command_env)
