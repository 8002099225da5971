test_sources += files(
  'backend_choice_test.cpp',
  'caps_test.cpp',
  'endurance_test.cpp',
  'fault_test.cpp',
  'life_cycle_test.cpp',
  'live_test.cpp',
  'manners_test.cpp',
  'metadata_test.cpp',
  'neighbours_test.cpp',
)
