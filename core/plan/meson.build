core_sources += files(
  'bands.cpp',
  'operation.cpp',
)
