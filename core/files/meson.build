core_sources += files(
  'box_list.cpp',
  'calibration.cpp',
  'cube.cpp',
  'lens_numbers.cpp',
  'text_file.cpp',
  'words.cpp',
  'yaml_dialect.cpp',
  'yaml_tree.cpp',
)
