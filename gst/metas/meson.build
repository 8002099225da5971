plugin_sources += files(
  'box_mover.cpp',
  'detection.cpp',
  'held_boxes.cpp',
  'metas.cpp',
  'notes.cpp',
  'sightings.cpp',
)
plugin_sources += files(have_analytics ? 'analytics.cpp' : 'analytics_absent.cpp')
