core_sources += files(
  'integer_taps.cpp',
  'pixel_map.cpp',
  'region_mask.cpp',
  'resample.cpp',
  'taps.cpp',
)
