core_sources += files(
  'matrix.cpp',
)
