test_sources += files(
  'workers_test.cpp',
)
