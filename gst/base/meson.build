plugin_sources += files(
  'element.cpp',
  'filter_element.cpp',
  'filter_stream.cpp',
  'follower.cpp',
  'navigation.cpp',
  'repack.cpp',
  'turning_filter.cpp',
  'video_direction.cpp',
)
