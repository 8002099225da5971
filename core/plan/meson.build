core_sources += files(
  'bands.cpp',
  'bindings.cpp',
  'operation.cpp',
  'schedule.cpp',
)
