test_sources += files(
  'analytics_test.cpp',
  'metadata_test.cpp',
)
