install_subdir('examples/kernels', install_dir: get_option('datadir') / meson.project_name())
