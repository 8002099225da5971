test_sources += files(
  'backend_choice_test.cpp',
  'downstream_memory_test.cpp',
  'fault_test.cpp',
  'layout_test.cpp',
  'pinning_test.cpp',
  'producers_test.cpp',
  'race_test.cpp',
  'residency_test.cpp',
)
if have_cuda_memory
  test_sources += files('context_test.cpp', 'cuda_memory_test.cpp')
endif
