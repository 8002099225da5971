project(
  'cudafilters',
  'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 1.0.1',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=3'],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
if cpp.get_id() == 'gcc' and cpp.version().version_compare('< 13')
  # GCC 12 reports an overlap in every "text" + std::string that it inlines.
  add_project_arguments('-Wno-restrict', language: 'cpp')
endif

gst_version = '>= 1.22'
gst_dep = dependency('gstreamer-1.0', version: gst_version, include_type: 'system')
gst_deps = [
  gst_dep,
  dependency('gstreamer-allocators-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-app-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-base-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-video-1.0', version: gst_version, include_type: 'system'),
]
hwy_dep = dependency('libhwy', version: '>= 1.0.3', include_type: 'system')
yaml_dep = dependency('yaml-0.1', include_type: 'system')
threads_dep = dependency('threads')
# DLPack is one header, with no pkg-config file.
if not cpp.has_header('dlpack/dlpack.h')
  error('The header dlpack/dlpack.h is missing. Debian and Ubuntu have it in libdlpack-dev')
endif

subdir('cuda/toolkit')

gst_cuda_dep = dependency(
  'gstreamer-cuda-1.0',
  version: '>= 1.24',
  include_type: 'system',
  required: get_option('cudamemory').require(have_cuda, error_message: 'it needs CUDA'),
)
have_cuda_memory = gst_cuda_dep.found()
gst_analytics_dep = dependency(
  'gstreamer-analytics-1.0',
  include_type: 'system',
  required: get_option('analytics'),
)
have_analytics = gst_analytics_dep.found()
pango_deps = [
  dependency('pangocairo', include_type: 'system', required: get_option('pango')),
  dependency('libpng', version: '>= 1.6.31', include_type: 'system', required: get_option('pango')),
]
have_pango = pango_deps[0].found() and pango_deps[1].found()
media_deps = []
have_media = true
foreach name, version : {
  'libavformat': '>= 59.27',
  'libavcodec': [],
  'libavutil': [],
  'libswresample': [],
  'libswscale': [],
  'gio-2.0': [],
  'libexif': [],
  'libjpeg': [],
  'libpng': '>= 1.6.31',
  'gstreamer-tag-1.0': gst_version,
}
  media_deps += dependency(name, version: version, include_type: 'system', required: get_option('media'))
  have_media = have_media and media_deps[-1].found()
endforeach
add_project_arguments(
  '-DGST_USE_UNSTABLE_API',
  # Designated initialisers leave out the members that keep their defaults.
  '-Wno-missing-field-initializers',
  # A fused multiply-add rounds once, and only some processors have one.
  '-ffp-contract=off',
  language: 'cpp',
)

root_include = include_directories('.')
internal_library = {
  'include_directories': root_include,
  'implicit_include_directories': false,
  'gnu_symbol_visibility': 'inlineshidden',
  'pic': true,
  'override_options': ['unity=off'],
}

# For all but the pixel loops, where -O3 takes a quarter longer to compile.
plain_library = internal_library
if get_option('optimization') == '3'
  plain_library += {'override_options': ['unity=off', 'optimization=2']}
endif

subdir('core')
subdir('cpu')
subdir('transfer')
subdir('cuda')
subdir('gst')
if have_media
  subdir('cli')
endif
subdir('docs')
subdir('tests')
test('includes', find_program('tools/check-includes'))

summary(
  {
    'GStreamer': gst_dep.version(),
    'CUDA': have_cuda ? cuda_version : false,
    'cudakernel functions': have_nvrtc,
    'CUDAMemory': have_cuda_memory,
    'Analytics metas': have_analytics,
    'Overlay pictures and labels': have_pango,
    'Files, cameras and the command': have_media,
    'GPU architectures': have_cuda ? ' '.join(architectures) : 'none',
  },
  bool_yn: true,
)
