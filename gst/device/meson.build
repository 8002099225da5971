plugin_sources += files(
  'allocation.cpp',
  'backend.cpp',
  'buffer_access.cpp',
  'buffer_layout.cpp',
  'frame_memory.cpp',
  'frame_pool.cpp',
  'in_place_pins.cpp',
  'lasting_pages.cpp',
  'memory_pin.cpp',
  'pooled_memory.cpp',
  'tensor_memory.cpp',
)
if have_cuda_memory
  plugin_sources += files('context_search.cpp', 'cuda_bridge.cpp', 'cuda_contexts.cpp')
else
  plugin_sources += files('cuda_bridge_absent.cpp')
endif
