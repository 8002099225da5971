test_sources += files(
  'audience_test.cpp',
  'backend_choice_test.cpp',
  'caps_test.cpp',
  'endurance_test.cpp',
  'fault_test.cpp',
  'life_cycle_test.cpp',
  'live_test.cpp',
  'manners_test.cpp',
  'metadata_test.cpp',
  'neighbours_test.cpp',
  'new_stream_test.cpp',
  'upright_test.cpp',
)
