core_sources += files(
  'curve.cpp',
  'light.cpp',
  'matrix.cpp',
)
