test_sources += files(
  'device_queue_test.cpp',
  'frame_store_test.cpp',
  'pacer_test.cpp',
  'plan_test.cpp',
)
