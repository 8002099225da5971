test_sources += files(
  'audience_test.cpp',
  'caps_test.cpp',
  'memory_choice_test.cpp',
  'neighbours_test.cpp',
  'new_stream_test.cpp',
)
