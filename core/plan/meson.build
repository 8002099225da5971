core_sources += files(
  'bands.cpp',
  'integer_taps.cpp',
  'operation.cpp',
  'pixel_map.cpp',
  'region_mask.cpp',
  'resample.cpp',
  'taps.cpp',
)
