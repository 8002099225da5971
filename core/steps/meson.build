core_sources += files(
  'integer_taps.cpp',
  'opacity.cpp',
  'pixel_map.cpp',
  'region_mask.cpp',
  'resample.cpp',
  'reweigh.cpp',
  'taps.cpp',
)
