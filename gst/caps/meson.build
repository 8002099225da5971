plugin_sources += files(
  'audience.cpp',
  'bayer_caps.cpp',
  'caps.cpp',
  'colour.cpp',
  'converted_caps.cpp',
  'converted_size.cpp',
  'effect.cpp',
  'graph.cpp',
  'negotiator.cpp',
  'neighbours.cpp',
  'turned_caps.cpp',
  'video_stream.cpp',
)
