core_sources += files(
  'box.cpp', 'format.cpp',
)
