transfer_lib = static_library(
  'transfer',
  'budget.cpp',
  'device_queue.cpp',
  'fence.cpp',
  'frame.cpp',
  'frame_store.cpp',
  'host_pages.cpp',
  'pacer.cpp',
  'plan_memory.cpp',
  'residence.cpp',
  'staging.cpp',
  'submission.cpp',
  'user_memory.cpp',
  dependencies: cpu_dep,
  kwargs: internal_library,
)
transfer_dep = declare_dependency(link_with: transfer_lib, dependencies: cpu_dep)
