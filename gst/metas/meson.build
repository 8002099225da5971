plugin_sources += files(
  'metas.cpp',
)
