plugin_sources += files(
  'allocation.cpp',
  'buffer_access.cpp',
  'buffer_layout.cpp',
  'frame_memory.cpp',
  'frame_pool.cpp',
  'in_place_pins.cpp',
  'lasting_pages.cpp',
  'memory_pin.cpp',
  'pooled_memory.cpp',
  'repack.cpp',
  'tensor_memory.cpp',
)
plugin_sources += files(have_cuda_memory ? 'cuda_bridge.cpp' : 'cuda_bridge_absent.cpp')
