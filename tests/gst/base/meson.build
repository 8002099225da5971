test_sources += files(
  'endurance_test.cpp',
  'life_cycle_test.cpp',
  'live_test.cpp',
  'manners_test.cpp',
  'upright_test.cpp',
)
