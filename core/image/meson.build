core_sources += files(
  'format.cpp',
)
