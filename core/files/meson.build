core_sources += files(
  'box_list.cpp',
  'calibration.cpp',
  'corners.cpp',
  'cube.cpp',
  'ini_reader.cpp',
  'jpeg_reader.cpp',
  'lens_model.cpp',
  'lens_numbers.cpp',
  'section.cpp',
  'text_file.cpp',
  'tree.cpp',
  'user_function.cpp',
  'words.cpp',
  'yaml_dialect.cpp',
  'yaml_reader.cpp',
)

# Apart, so that nothing else in core can include GLib.
xml_lib = static_library(
  'xml',
  'xml_reader.cpp',
  dependencies: dependency('glib-2.0', include_type: 'system'),
  kwargs: plain_library,
)
