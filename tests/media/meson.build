media_tests = executable(
  'cudafilters-media-tests',
  'camera_test.cpp',
  'gpu_test.cpp',
  'main.cpp',
  'sink_test.cpp',
  'source_test.cpp',
  'stand_ins.cpp',
  sanitizer_sources,
  cpp_args: test_args,
  objects: media_plugin.extract_objects(shared_with_command, camera_source),
  dependencies: test_deps,
  implicit_include_directories: false,
  override_options: ['optimization=0'],
)

job_env = {
  'G_DEBUG': 'fatal-criticals',
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'GST_PLUGIN_PATH': fs.parent(plugin.full_path()),
  'PYTHONPATH': meson.project_source_root() / 'python',
  'CUDAFILTERS_COMMAND': command.full_path(),
}
media_test = {'depends': [plugins, command], 'suite': 'media', 'timeout': 900}
test('the bins', media_tests, args: plugins, env: test_env, kwargs: media_test)

# Under a sanitizer each run of the command takes several times as long.
jobs = {
  'command': 'command',
  'kept streams': 'keep',
  'pictures': 'picture',
  'servers': 'server',
  'videos': 'video',
  'Python examples': 'python_examples',
  'Python live': 'python_live',
  'Python open': 'python_open',
  'Python Writer': 'python_writer',
}
# The package opens GStreamer by name, and must get the one that the plugin was built against.
package_env = job_env + {'LD_LIBRARY_PATH': gst_dep.get_variable('libdir')}
foreach name, script : sanitized ? {} : jobs
  test(
    'whole jobs, ' + name,
    find_program('/usr/bin/python3', 'python3'),
    args: ['-B', files(script + '_test.py')],
    env: script.startswith('python') ? package_env : job_env,
    kwargs: media_test,
  )
endforeach
