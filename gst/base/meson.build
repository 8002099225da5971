plugin_sources += files(
  'backend_properties.cpp',
  'filter_element.cpp',
  'filter_stream.cpp',
  'navigation.cpp',
  'repack.cpp',
  'turning_filter.cpp',
  'video_direction.cpp',
)
